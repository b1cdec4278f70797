package io.freshstats.spark.plan;

import static java.util.Collections.emptyMap;
import static java.util.Collections.emptySet;
import static java.util.stream.Collectors.toSet;

import io.freshstats.columns.Entry;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Store;
import io.freshstats.spark.bridge.Column;
import io.freshstats.spark.bridge.ColumnStatistics;
import io.freshstats.spark.bridge.ListedPartition;
import io.freshstats.spark.bridge.PartitionSet;
import io.freshstats.support.Threads;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.catalyst.catalog.CatalogColumnStat;
import org.jspecify.annotations.Nullable;

/** What the store says of one slice: the rows of its analyzed parts, and their merged columns. */
final class Analyzed {
  static final Analyzed NOTHING = new Analyzed(emptyMap(), emptySet(), emptyMap());

  /** By the ids of the entries. */
  final Map<Long, Long> rows;

  /** The positions of the data columns that have been asked for. */
  final Set<Integer> asked;

  /** Those of them that every entry covers, and that Spark can plan on. */
  final Map<Integer, CatalogColumnStat> columns;

  final long readAt = Threads.now();

  private Analyzed(
      Map<Long, Long> rows, Set<Integer> asked, Map<Integer, CatalogColumnStat> columns) {
    this.rows = rows;
    this.asked = asked;
    this.columns = columns;
  }

  static Analyzed read(
      @Nullable Store store, PartitionSet slice, Collection<Column> wanted, int bins) {
    Set<Integer> asked = wanted.stream().map(Column::position).collect(toSet());
    if (store == null) {
      return new Analyzed(emptyMap(), asked, emptyMap());
    }
    Map<Long, EntryHeader> headings = store.headings(slice.entryIds());
    Set<Integer> covered = new TreeSet<>(asked);
    covered.removeIf(
        position ->
            !headings.values().stream().allMatch(it -> it.covers(Collections.singleton(position))));
    List<ListedPartition> analyzed = new ArrayList<>(slice.filled());
    analyzed.removeIf(part -> !headings.containsKey(part.entryId()));
    Optional<Entry> total =
        new PartitionSet(analyzed)
            .rollup()
            .flatMap(tree -> tree.read(store, headings, covered, bins > 0));
    if (!total.isPresent()) {
      return new Analyzed(emptyMap(), asked, emptyMap());
    }
    SketchUnion merged = new SketchUnion().add(total.get());
    Map<Integer, CatalogColumnStat> columns = new HashMap<>();
    for (Column column : wanted) {
      if (covered.contains(column.position())) {
        ColumnStatistics.ifSafe(column, merged.column(column.position()), bins)
            .ifPresent(statistics -> columns.put(column.position(), statistics));
      }
    }
    Map<Long, Long> rows = new HashMap<>();
    headings.forEach((id, heading) -> rows.put(id, heading.rows()));
    return new Analyzed(rows, asked, columns);
  }

  /** Roughly in hundreds of bytes. */
  int weight() {
    return 2
        + rows.size()
        + columns.values().stream().mapToInt(it -> it.histogram().isDefined() ? 100 : 5).sum();
  }
}
