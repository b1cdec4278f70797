package io.freshstats.columns;

import com.google.common.collect.Maps;
import java.util.HashMap;
import java.util.Map;

/**
 * Merges the entries of different files. Its memory grows with the number of columns, not with the
 * number of entries.
 */
public final class SketchUnion {
  private final Map<Long, ColumnSketch> columns = new HashMap<>();
  private long rows;

  public SketchUnion add(Entry entry) {
    rows += entry.rows();
    entry.columns().forEach((id, serialized) -> column(id).add(serialized));
    return this;
  }

  /** Returns a column's merged sketch, which is empty if no entry had that column. */
  public ColumnSketch column(long id) {
    return columns.computeIfAbsent(id, unused -> new ColumnSketch());
  }

  public Entry pack() {
    return Entry.of(rows, Maps.transformValues(columns, ColumnSketch::pack));
  }
}
