package io.freshstats.spark.optimizer;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.PartitionSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.catalog.CatalogColumnStat;

/**
 * What the sketch store holds for a set of partitions: the row count of each analyzed partition,
 * and the merged statistics of their columns.
 */
@AutoValue
abstract class MergedStatistics {
  /** The row count of each analyzed partition, by the id of its entry. */
  abstract ImmutableMap<Long, Long> rows();

  /** The ids of the data columns that have been asked for. */
  abstract ImmutableSet<Long> asked();

  /** The statistics of the requested columns that every entry has and that Spark can plan on. */
  abstract ImmutableMap<Long, CatalogColumnStat> columns();

  static MergedStatistics nothing(Set<Long> asked) {
    return new AutoValue_MergedStatistics(
        ImmutableMap.of(), ImmutableSet.copyOf(asked), ImmutableMap.of());
  }

  static MergedStatistics read(
      TableSketches sketches, PartitionSet partitions, List<Column> wanted, int bins) {
    Set<Long> asked = Column.dataIds(wanted);
    sketches.loadHeaders(partitions.entryIds());
    Map<Long, Long> rows = new HashMap<>();
    for (long entryId : partitions.entryIds()) {
      sketches.header(entryId).ifPresent(header -> rows.put(entryId, header.rows()));
    }
    Set<Long> covered = sketches.columnsOfAll(new ArrayList<>(rows.keySet()), asked);
    Detail detail = bins > 0 ? Detail.QUANTILES : Detail.DISTINCT_VALUES;
    Optional<Entry> total =
        partitions
            .filter(partition -> rows.containsKey(partition.entryId()))
            .rollup(sketches)
            .flatMap(tree -> tree.merge(sketches, covered, detail));
    if (!total.isPresent()) {
      return nothing(asked);
    }
    SketchUnion merged = new SketchUnion().add(total.get());
    Map<Long, CatalogColumnStat> columns = new HashMap<>();
    for (Column column : wanted) {
      if (covered.contains(column.id())) {
        ColumnStatistics.ifSafe(column, merged.column(column.id()), bins)
            .ifPresent(statistics -> columns.put(column.id(), statistics));
      }
    }
    return new AutoValue_MergedStatistics(
        ImmutableMap.copyOf(rows), ImmutableSet.copyOf(asked), ImmutableMap.copyOf(columns));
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
