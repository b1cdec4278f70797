package io.freshstats.columns;

import com.google.common.collect.Maps;
import java.util.SortedMap;
import java.util.TreeMap;

/** Merges entries. Its memory grows with the number of columns, not with the number of entries. */
public final class SketchUnion {
  private final SortedMap<Integer, ColumnSketch> columns = new TreeMap<>();
  private long rows;

  public SketchUnion add(Entry entry) {
    rows += entry.rows();
    entry.columns().forEach((position, serialized) -> column(position).add(serialized));
    return this;
  }

  /** Returns a column's merged sketch, which is empty if no entry had that column. */
  public ColumnSketch column(int position) {
    return columns.computeIfAbsent(position, unused -> new ColumnSketch());
  }

  public Entry pack() {
    return Entry.of(rows, new TreeMap<>(Maps.transformValues(columns, ColumnSketch::pack)));
  }
}
