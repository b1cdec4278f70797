package io.freshstats.testing;

import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.hive.metastore.api.ClientCapabilities;
import org.apache.hadoop.hive.metastore.api.ClientCapability;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsData;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsObj;
import org.apache.hadoop.hive.metastore.api.DeleteColumnStatisticsRequest;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.FireEventRequest;
import org.apache.hadoop.hive.metastore.api.FireEventRequestData;
import org.apache.hadoop.hive.metastore.api.GetTableRequest;
import org.apache.hadoop.hive.metastore.api.GetTablesRequest;
import org.apache.hadoop.hive.metastore.api.InsertEventRequestData;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.PartitionsStatsRequest;
import org.apache.hadoop.hive.metastore.api.SerDeInfo;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.api.TableStatsRequest;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.TException;
import org.apache.thrift.protocol.TBinaryProtocol;
import org.apache.thrift.protocol.TField;
import org.apache.thrift.protocol.TList;
import org.apache.thrift.protocol.TProtocol;
import org.apache.thrift.protocol.TType;
import org.apache.thrift.transport.THttpClient;
import org.apache.thrift.transport.TSocket;
import org.apache.thrift.transport.TTransport;

/**
 * A bare Thrift connection, which unlike Hive's client neither retries nor hides an error. Tables
 * are in the database {@code default} unless their name has a dot, and are partitioned by {@code
 * p}.
 */
public final class Client implements AutoCloseable {
  public final ThriftHiveMetastore.Client thrift;
  private final TTransport socket;

  Client(int port, boolean overHttp) {
    try {
      socket = overHttp ? httpTo(port) : new TSocket("127.0.0.1", port, 300_000);
      socket.open();
    } catch (TException e) {
      throw new IllegalStateException(e);
    }
    thrift = new ThriftHiveMetastore.Client(new TBinaryProtocol(socket));
  }

  private static TTransport httpTo(int port) throws TException {
    THttpClient http = new THttpClient("http://127.0.0.1:" + port + "/metastore");
    http.setCustomHeader("x-actor-username", System.getProperty("user.name"));
    return http;
  }

  /** An external text table that has not been created yet. The location is a path or a URI. */
  public static Table textTable(String name, Object location) {
    StorageDescriptor storage = new StorageDescriptor();
    storage.setCols(new ArrayList<>(List.of(new FieldSchema("line", "string", null))));
    storage.setLocation(location == null ? null : location.toString());
    storage.setInputFormat("org.apache.hadoop.mapred.TextInputFormat");
    storage.setOutputFormat("org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat");
    storage.setSerdeInfo(
        new SerDeInfo(null, "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", new HashMap<>()));
    storage.setParameters(new HashMap<>());
    Table table = new Table();
    table.setDbName(database(name));
    table.setTableName(table(name));
    table.setTableType("EXTERNAL_TABLE");
    table.setSd(storage);
    table.setPartitionKeys(new ArrayList<>());
    table.setParameters(new HashMap<>(Map.of("EXTERNAL", "TRUE")));
    return table;
  }

  public static Table partitionedTable(String name, Object location) {
    Table table = textTable(name, location);
    table.addToPartitionKeys(new FieldSchema("p", "string", null));
    return table;
  }

  /** A partition in its usual place below the table. */
  public static Partition partitionOf(Table table, Object value) {
    Partition partition = new Partition();
    partition.setDbName(table.getDbName());
    partition.setTableName(table.getTableName());
    partition.setValues(new ArrayList<>(List.of(value.toString())));
    partition.setParameters(new HashMap<>());
    partition.setSd(table.getSd().deepCopy());
    String root = table.getSd().getLocation();
    partition.getSd().setLocation(root == null ? null : root + "/p=" + value);
    return partition;
  }

  public Table create(Table table) throws TException {
    thrift.create_table(table);
    return table;
  }

  public void addPartitions(Table table, Iterable<?> values) throws TException {
    List<Partition> partitions = new ArrayList<>();
    values.forEach(value -> partitions.add(partitionOf(table, value)));
    thrift.add_partitions(partitions);
  }

  public Table get(String name) throws TException {
    GetTableRequest request = new GetTableRequest(database(name), table(name));
    request.setCapabilities(new ClientCapabilities(List.of(ClientCapability.INSERT_ONLY_TABLES)));
    return thrift.get_table_req(request).getTable();
  }

  public Partition get(String name, Object value) throws TException {
    return thrift.get_partition(database(name), table(name), List.of(value.toString()));
  }

  /** The table as it is stored. This call fires no read event, so it starts no check. */
  public Table stored(String name) throws TException {
    GetTablesRequest request = new GetTablesRequest(database(name));
    request.setTblNames(List.of(table(name)));
    request.setCapabilities(new ClientCapabilities(List.of(ClientCapability.INSERT_ONLY_TABLES)));
    return thrift.get_table_objects_by_name_req(request).getTables().get(0);
  }

  /** The parameters as they are stored, so that a check on read cannot make up for a lost event. */
  public Map<String, String> parameters(String name) throws TException {
    return stored(name).getParameters();
  }

  /** The parameters as an engine gets them. */
  public Map<String, String> parametersAsRead(String name) throws TException {
    return get(name).getParameters();
  }

  /** Sends a copy of a table in an alter. */
  public void send(Table table) throws TException {
    thrift.alter_table(table.getDbName(), table.getTableName(), table);
  }

  /** Sends a copy back as Spark does after a write: without its statistics and its DDL time. */
  public void writeBack(Table copy) throws TException {
    copy.getParameters().keySet().removeIf(key -> key.startsWith(Figures.SPARK));
    copy.getParameters().remove("transient_lastDdlTime");
    send(copy);
  }

  public Map<String, String> parameters(String name, Object value) throws TException {
    return get(name, value).getParameters();
  }

  /** The metastore's own statistics of those of the columns that have any. */
  public Map<String, ColumnStatisticsData> columns(String name, List<String> columns)
      throws TException {
    return byName(
        thrift
            .get_table_statistics_req(new TableStatsRequest(database(name), table(name), columns))
            .getTableStats());
  }

  public Map<String, ColumnStatisticsData> columns(String name, Object value, List<String> columns)
      throws TException {
    PartitionsStatsRequest request =
        new PartitionsStatsRequest(database(name), table(name), columns, List.of("p=" + value));
    return byName(
        thrift
            .get_partitions_statistics_req(request)
            .getPartStats()
            .getOrDefault("p=" + value, List.of()));
  }

  private static Map<String, ColumnStatisticsData> byName(List<ColumnStatisticsObj> columns) {
    return columns.stream()
        .collect(toMap(ColumnStatisticsObj::getColName, ColumnStatisticsObj::getStatsData));
  }

  /** Deletes one column's statistics of a partition. Hive 4.1 has replaced the call for that. */
  public void deleteColumnStatistics(
      String name, String partition, String column, HiveVersion version) throws TException {
    if (version.isAtLeast(HiveVersion.V4_1)) {
      DeleteColumnStatisticsRequest request =
          new DeleteColumnStatisticsRequest(database(name), table(name));
      request.setPart_names(List.of(partition));
      request.setCol_names(List.of(column));
      thrift.delete_column_statistics_req(request);
    } else {
      thrift.delete_partition_column_statistics(
          database(name), table(name), partition, column, "hive");
    }
  }

  /** Reads, changes and writes back, as every client does. */
  public void alter(String name, Consumer<Table> change) throws TException {
    Table table = get(name);
    change.accept(table);
    thrift.alter_table(database(name), table(name), table);
  }

  public void alter(String name, Object value, Consumer<Partition> change) throws TException {
    Partition partition = get(name, value);
    change.accept(partition);
    thrift.alter_partition(database(name), table(name), partition);
  }

  /** The alter that Spark sends after a write. */
  public void announceWrite(String name) throws TException {
    alter(
        name,
        table -> table.getParameters().keySet().removeIf(key -> key.startsWith(Figures.SPARK)));
  }

  public void dropPartition(String name, Object value) throws TException {
    thrift.drop_partition(database(name), table(name), List.of(value.toString()), false);
  }

  public void fire(String name, List<String> values, FireEventRequestData event) throws TException {
    FireEventRequest request = new FireEventRequest(true, event);
    request.setDbName(database(name));
    request.setTableName(table(name));
    request.setPartitionVals(values.isEmpty() ? null : values);
    thrift.fire_listener_event(request);
  }

  /** Hive 3 renumbered this structure's fields, so for 2.3 it is written out by hand. */
  public static FireEventRequestData insertEvent(HiveVersion version) {
    if (version.isAtLeast(HiveVersion.V3_1)) {
      return FireEventRequestData.insertData(new InsertEventRequestData(List.of()));
    }
    return FireEventRequestData.insertData(
        new InsertEventRequestData() {
          @Override
          public void write(TProtocol out) throws TException {
            out.writeFieldBegin(new TField("filesAdded", TType.LIST, (short) 1));
            out.writeListBegin(new TList(TType.STRING, 0));
            out.writeFieldStop();
          }
        });
  }

  private static String database(String name) {
    return name.contains(".") ? name.substring(0, name.indexOf('.')) : "default";
  }

  private static String table(String name) {
    return name.substring(name.indexOf('.') + 1);
  }

  @Override
  public void close() {
    socket.close();
  }
}
