package io.freshstats.hive;

import org.apache.hadoop.hive.metastore.api.InsertEventRequestData;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TField;
import org.apache.thrift.protocol.TList;
import org.apache.thrift.protocol.TProtocol;
import org.apache.thrift.protocol.TStruct;
import org.apache.thrift.protocol.TType;

/**
 * The data of an insert event that adds no file and replaces nothing, in a form that every
 * metastore version understands.
 *
 * <p>Hive 3 put the flag {@code replace} before the list of files, which moved that list from field
 * 1 to field 2. A server skips a field whose type is not the one that it expects, so both layouts
 * are sent at once. The flag must be sent, because Hive's replication takes a missing flag to mean
 * "replace".
 */
final class EmptyInsert extends InsertEventRequestData {
  @Override
  public void write(TProtocol out) throws TException {
    out.writeStructBegin(new TStruct("InsertEventRequestData"));
    out.writeFieldBegin(new TField("replace", TType.BOOL, (short) 1));
    out.writeBool(false);
    out.writeFieldEnd();
    for (short field = 1; field <= 2; field++) {
      out.writeFieldBegin(new TField("filesAdded", TType.LIST, field));
      out.writeListBegin(new TList(TType.STRING, 0));
      out.writeListEnd();
      out.writeFieldEnd();
    }
    out.writeFieldStop();
    out.writeStructEnd();
  }
}
