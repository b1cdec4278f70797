package io.freshstats.columns.store;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import java.nio.ByteBuffer;
import java.util.Set;

/** An entry's row count, and the ids of the columns that it has sketches for. */
@AutoValue
public abstract class EntryHeader {
  /** Most entries of a table have the same columns, so their headers share one set. */
  private static final Interner<ImmutableSet<Long>> COLUMN_SETS = Interners.newWeakInterner();

  public abstract long rows();

  public abstract ImmutableSet<Long> columns();

  public static EntryHeader of(long rows, Set<Long> columns) {
    return new AutoValue_EntryHeader(rows, COLUMN_SETS.intern(ImmutableSet.copyOf(columns)));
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
