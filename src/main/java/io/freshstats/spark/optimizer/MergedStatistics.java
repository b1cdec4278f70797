package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyMap;
import static java.util.Collections.emptySet;

import com.google.common.collect.Maps;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Store;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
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

/**
 * What the store has of some partitions: the rows of the analyzed ones, and their merged columns.
 */
final class MergedStatistics {
  static final MergedStatistics NOTHING = new MergedStatistics(emptyMap(), emptySet(), emptyMap());

  /** By the ids of the entries. */
  final Map<Long, Long> rows;

  /** The positions of the data columns that have been asked for. */
  final Set<Integer> asked;

  /** Those of them that every entry covers, and that Spark can plan on. */
  final Map<Integer, CatalogColumnStat> columns;

  private MergedStatistics(
      Map<Long, Long> rows, Set<Integer> asked, Map<Integer, CatalogColumnStat> columns) {
    this.rows = rows;
    this.asked = asked;
    this.columns = columns;
  }

  static MergedStatistics read(
      @Nullable Store store, PartitionSet partitions, Collection<Column> wanted, int bins) {
    Set<Integer> asked = Column.dataPositions(wanted);
    if (store == null) {
      return new MergedStatistics(emptyMap(), asked, emptyMap());
    }
    Map<Long, EntryHeader> headers = store.headings(partitions.entryIds());
    Set<Integer> covered = new TreeSet<>(asked);
    covered.removeIf(
        position ->
            !headers.values().stream().allMatch(it -> it.covers(Collections.singleton(position))));
    List<ListedPartition> analyzed = new ArrayList<>(partitions.filled());
    analyzed.removeIf(partition -> !headers.containsKey(partition.entryId()));
    Optional<Entry> total =
        new PartitionSet(analyzed)
            .rollup()
            .flatMap(tree -> tree.read(store, headers, covered, bins > 0));
    if (!total.isPresent()) {
      return new MergedStatistics(emptyMap(), asked, emptyMap());
    }
    SketchUnion merged = new SketchUnion().add(total.get());
    Map<Integer, CatalogColumnStat> columns = new HashMap<>();
    for (Column column : wanted) {
      if (covered.contains(column.position())) {
        ColumnStatistics.ifSafe(column, merged.column(column.position()), bins)
            .ifPresent(statistics -> columns.put(column.position(), statistics));
      }
    }
    Map<Long, Long> rows = new HashMap<>(Maps.transformValues(headers, EntryHeader::rows));
    return new MergedStatistics(rows, asked, columns);
  }

  /** Roughly in hundreds of bytes. */
  int weight() {
    return 2
        + rows.size()
        + columns.values().stream().mapToInt(it -> it.histogram().isDefined() ? 100 : 5).sum();
  }
}
