package io.freshstats.columns.store;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableSet;
import java.nio.ByteBuffer;
import java.util.Set;

/** An entry's row count, and the ids of the columns that it has sketches for. */
@AutoValue
public abstract class EntryHeader {
  public abstract long rows();

  public abstract ImmutableSet<Long> columns();

  public static EntryHeader of(long rows, Set<Long> columns) {
    return new AutoValue_EntryHeader(rows, ImmutableSet.copyOf(columns));
  }

  public boolean covers(Set<Long> wanted) {
    return columns().containsAll(wanted);
  }

  byte[] toBytes() {
    ByteBuffer bytes = ByteBuffer.allocate((1 + columns().size()) * Long.BYTES).putLong(rows());
    columns().forEach(bytes::putLong);
    return bytes.array();
  }

  static EntryHeader fromBytes(byte[] array) {
    ByteBuffer bytes = ByteBuffer.wrap(array);
    long rows = bytes.getLong();
    ImmutableSet.Builder<Long> columns = ImmutableSet.builder();
    while (bytes.hasRemaining()) {
      columns.add(bytes.getLong());
    }
    return of(rows, columns.build());
  }
}
