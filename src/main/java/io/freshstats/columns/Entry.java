package io.freshstats.columns;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The unit of the sketch store: the row count and the column sketches of one partition, or of
 * several merged partitions.
 */
@AutoValue
public abstract class Entry {
  public abstract long rows();

  /** The sketches, by the column's position in the table. */
  public abstract ImmutableSortedMap<Integer, SerializedSketch> columns();

  public static Entry of(long rows, SortedMap<Integer, SerializedSketch> columns) {
    return new AutoValue_Entry(rows, ImmutableSortedMap.copyOfSorted(columns));
  }

  /**
   * Encodes the entry for transfer within Spark, whatever its serializer. Never used for storage.
   */
  public byte[] toBytes() {
    ByteArrayDataOutput bytes = ByteStreams.newDataOutput();
    bytes.writeLong(rows());
    for (Map.Entry<Integer, SerializedSketch> column : columns().entrySet()) {
      bytes.writeInt(column.getKey());
      for (byte[] array :
          Arrays.asList(column.getValue().summary(), column.getValue().quantiles())) {
        bytes.writeInt(array.length);
        bytes.write(array);
      }
    }
    return bytes.toByteArray();
  }

  public static Entry fromBytes(byte[] array) {
    ByteBuffer bytes = ByteBuffer.wrap(array);
    long rows = bytes.getLong();
    SortedMap<Integer, SerializedSketch> columns = new TreeMap<>();
    while (bytes.hasRemaining()) {
      columns.put(bytes.getInt(), SerializedSketch.of(nextArray(bytes), nextArray(bytes)));
    }
    return Entry.of(rows, columns);
  }

  private static byte[] nextArray(ByteBuffer bytes) {
    byte[] array = new byte[bytes.getInt()];
    bytes.get(array);
    return array;
  }
}
