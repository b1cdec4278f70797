package io.freshstats.columns.store;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.Sets;
import java.nio.ByteBuffer;
import java.util.Set;

/** An entry's row count, its proof, and the ids of the columns that it has sketches for. */
@AutoValue
public abstract class EntryHeader {
  /** Stands for the proof of an entry that has none. Such an entry serves only for estimates. */
  public static final long NO_PROOF = 0;

  /** Most entries of a table have the same columns, so their headers share one set. */
  private static final Interner<ImmutableSet<Long>> COLUMN_SETS = Interners.newWeakInterner();

  public abstract long rows();

  /** Ties the sketches to the content of their files. {@code files.FileProof} computes it. */
  public abstract long proof();

  public abstract ImmutableSet<Long> columns();

  public static EntryHeader of(long rows, long proof, Set<Long> columns) {
    return new AutoValue_EntryHeader(rows, proof, COLUMN_SETS.intern(ImmutableSet.copyOf(columns)));
  }

  public boolean covers(Set<Long> wanted) {
    return columns().containsAll(wanted);
  }

  /**
   * The header after more sketches have been added. It has a proof only if all sketches share it.
   */
  EntryHeader plus(EntryHeader added) {
    boolean isProven = proof() == added.proof() || added.covers(columns());
    return of(
        added.rows(), isProven ? added.proof() : NO_PROOF, Sets.union(columns(), added.columns()));
  }

  byte[] toBytes() {
    ByteBuffer bytes =
        ByteBuffer.allocate((2 + columns().size()) * Long.BYTES).putLong(rows()).putLong(proof());
    columns().forEach(bytes::putLong);
    return bytes.array();
  }

  static EntryHeader fromBytes(byte[] array) {
    ByteBuffer bytes = ByteBuffer.wrap(array);
    long rows = bytes.getLong();
    long proof = bytes.getLong();
    ImmutableSet.Builder<Long> columns = ImmutableSet.builder();
    while (bytes.hasRemaining()) {
      columns.add(bytes.getLong());
    }
    return of(rows, proof, columns.build());
  }
}
