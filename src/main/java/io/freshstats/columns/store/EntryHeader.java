package io.freshstats.columns.store;

import java.util.Base64;
import java.util.BitSet;
import java.util.Set;
import java.util.stream.IntStream;

/** An entry's row count and the positions of the columns that it has sketches for. */
public final class EntryHeader {
  private final long rows;
  private final BitSet columns;

  EntryHeader(long rows, String covered) {
    this.rows = rows;
    this.columns = BitSet.valueOf(Base64.getDecoder().decode(covered));
  }

  /** The stored form of a set of column positions. */
  static String covering(Set<Integer> positions) {
    BitSet columns = new BitSet();
    positions.forEach(columns::set);
    return Base64.getEncoder().encodeToString(columns.toByteArray());
  }

  String covered() {
    return Base64.getEncoder().encodeToString(columns.toByteArray());
  }

  public long rows() {
    return rows;
  }

  public IntStream columns() {
    return columns.stream();
  }

  public boolean covers(Set<Integer> positions) {
    return positions.stream().allMatch(columns::get);
  }
}
