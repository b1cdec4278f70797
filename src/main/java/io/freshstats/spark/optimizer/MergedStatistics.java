package io.freshstats.spark.optimizer;

import static java.util.Collections.singleton;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Store;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.PartitionSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.spark.sql.catalyst.catalog.CatalogColumnStat;

/**
 * What the sketch store holds for a set of partitions: the row count of each analyzed partition,
 * and the merged statistics of their columns.
 */
@AutoValue
abstract class MergedStatistics {
  /** The row count of each analyzed partition, by the id of its entry. */
  abstract ImmutableMap<Long, Long> rows();

  /** The positions of the data columns that have been asked for. */
  abstract ImmutableSet<Integer> asked();

  /** The statistics of the requested columns that every entry has and that Spark can plan on. */
  abstract ImmutableMap<Integer, CatalogColumnStat> columns();

  static MergedStatistics nothing(Set<Integer> asked) {
    return new AutoValue_MergedStatistics(
        ImmutableMap.of(), ImmutableSet.copyOf(asked), ImmutableMap.of());
  }

  static MergedStatistics read(
      Store store, PartitionSet partitions, List<Column> wanted, int bins) {
    Set<Integer> asked = Column.dataPositions(wanted);
    Map<Long, EntryHeader> headers = store.headers(partitions.entryIds());
    Set<Integer> covered = new TreeSet<>(asked);
    headers
        .values()
        .forEach(header -> covered.removeIf(position -> !header.covers(singleton(position))));
    Optional<Entry> total =
        partitions
            .filter(partition -> headers.containsKey(partition.entryId()))
            .rollup()
            .flatMap(tree -> tree.read(store, headers, covered, bins > 0));
    if (!total.isPresent()) {
      return nothing(asked);
    }
    SketchUnion merged = new SketchUnion().add(total.get());
    Map<Integer, CatalogColumnStat> columns = new HashMap<>();
    for (Column column : wanted) {
      if (covered.contains(column.position())) {
        ColumnStatistics.ifSafe(column, merged.column(column.position()), bins)
            .ifPresent(statistics -> columns.put(column.position(), statistics));
      }
    }
    ImmutableMap<Long, Long> rows =
        ImmutableMap.copyOf(Maps.transformValues(headers, EntryHeader::rows));
    return new AutoValue_MergedStatistics(
        rows, ImmutableSet.copyOf(asked), ImmutableMap.copyOf(columns));
  }

  /** The approximate memory use, in hundreds of bytes, for the cache's limit. */
  int weight() {
    return 2
        + rows().size()
        + columns().values().stream()
            .mapToInt(column -> column.histogram().isDefined() ? 100 : 5)
            .sum();
  }
}
