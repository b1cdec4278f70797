package io.freshstats.columns;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableSortedMap;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The row count of one set of files, and the sketches of some of their columns. */
@AutoValue
public abstract class Entry {
  public abstract long rows();

  /** The sketches, by the id of their column's {@link ReadConditions}. */
  public abstract ImmutableSortedMap<Long, SerializedSketch> columns();

  public static Entry of(long rows, Map<Long, SerializedSketch> columns) {
    return new AutoValue_Entry(rows, ImmutableSortedMap.copyOf(columns));
  }

  /** Returns an entry of the same rows, with the columns of both. */
  public Entry withColumnsOf(Entry other) {
    Map<Long, SerializedSketch> both = new HashMap<>(columns());
    both.putAll(other.columns());
    return of(rows(), both);
  }

  /**
   * Encodes the entry for transfer within Spark, whatever its serializer. Never used for storage.
   */
  public byte[] toBytes() {
    ByteArrayDataOutput bytes = ByteStreams.newDataOutput();
    bytes.writeLong(rows());
    columns()
        .forEach(
            (column, sketch) -> {
              bytes.writeLong(column);
              for (byte[] part :
                  Arrays.asList(sketch.counts(), sketch.distinctValues(), sketch.quantiles())) {
                bytes.writeInt(part.length);
                bytes.write(part);
              }
            });
    return bytes.toByteArray();
  }

  public static Entry fromBytes(byte[] array) {
    ByteBuffer bytes = ByteBuffer.wrap(array);
    long rows = bytes.getLong();
    Map<Long, SerializedSketch> columns = new HashMap<>();
    while (bytes.hasRemaining()) {
      columns.put(
          bytes.getLong(), SerializedSketch.of(nextPart(bytes), nextPart(bytes), nextPart(bytes)));
    }
    return Entry.of(rows, columns);
  }

  private static byte[] nextPart(ByteBuffer bytes) {
    byte[] part = new byte[bytes.getInt()];
    bytes.get(part);
    return part;
  }
}
