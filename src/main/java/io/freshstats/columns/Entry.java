package io.freshstats.columns;

import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;

/** The rows and column sketches of one partition, or of several together. */
public final class Entry {
  private final long rows;
  private final SortedMap<Integer, SerializedSketch> columns;

  /** Columns are keyed by their position in the table. */
  public Entry(long rows, SortedMap<Integer, SerializedSketch> columns) {
    this.rows = rows;
    this.columns = Collections.unmodifiableSortedMap(columns);
  }

  public long rows() {
    return rows;
  }

  public SortedMap<Integer, SerializedSketch> columns() {
    return columns;
  }

  /** A form in which to cross Spark's network, whatever its serializer. It is not stored. */
  public byte[] toBytes() {
    int length = Long.BYTES;
    for (SerializedSketch column : columns.values()) {
      length += 3 * Integer.BYTES + column.summary().length + column.quantiles().length;
    }
    ByteBuffer bytes = ByteBuffer.allocate(length).putLong(rows);
    columns.forEach(
        (position, column) ->
            bytes
                .putInt(position)
                .putInt(column.summary().length)
                .put(column.summary())
                .putInt(column.quantiles().length)
                .put(column.quantiles()));
    return bytes.array();
  }

  public static Entry fromBytes(byte[] array) {
    ByteBuffer bytes = ByteBuffer.wrap(array);
    long rows = bytes.getLong();
    SortedMap<Integer, SerializedSketch> columns = new TreeMap<>();
    while (bytes.hasRemaining()) {
      columns.put(bytes.getInt(), new SerializedSketch(nextArray(bytes), nextArray(bytes)));
    }
    return new Entry(rows, columns);
  }

  private static byte[] nextArray(ByteBuffer bytes) {
    byte[] array = new byte[bytes.getInt()];
    bytes.get(array);
    return array;
  }
}
