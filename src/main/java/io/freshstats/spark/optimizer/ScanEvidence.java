package io.freshstats.spark.optimizer;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SparkTable;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.catalog.CatalogColumnStat;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;

/**
 * Answers the {@link Estimator} from listings and the sketch store. Reads are made on first use.
 */
final class ScanEvidence implements Estimator.Evidence {
  private final SparkTable table;
  private final PartitionSet partitions;
  private final ColumnUsage usage;
  private final Map<String, Column> columns = new HashMap<>();
  private final Supplier<MergedStatistics> stored;
  private final Supplier<Optional<Map<Long, Long>>> pendingRows;

  ScanEvidence(
      PlanningContext planning,
      SparkTable table,
      PartitionSet partitions,
      ColumnUsage usage,
      boolean histograms) {
    this.table = table;
    this.partitions = partitions;
    this.usage = usage;
    Map<String, Column> supported = table.columns();
    for (String name : usage.read) {
      Optional.ofNullable(supported.get(table.key(name)))
          .ifPresent(column -> columns.put(name, column));
    }
    Set<Long> columnIds = Column.dataIds(columns.values());
    int bins = planning.settings.histogramBins(histograms);
    this.stored =
        Suppliers.memoize(
            () -> planning.shared.store.get(planning, table, partitions, columnIds, bins));
    this.pendingRows =
        Suppliers.memoize(() -> planning.shared.files.count(planning, table, pending()));
  }

  @Override
  public long size() {
    return partitions.size();
  }

  @Override
  public long pendingSize() {
    return pending().size();
  }

  private PartitionSet pending() {
    Map<Long, Long> analyzed = stored.get().rows();
    return partitions.filter(partition -> !analyzed.containsKey(partition.entryId()));
  }

  /** The stored statistics of the data columns, by their names; none unless all is analyzed. */
  Map<String, CatalogColumnStat> exactColumns() {
    Map<String, CatalogColumnStat> exact = new HashMap<>();
    if (pending().count() == 0) {
      for (Column column : table.dataColumns(stored.get().columns().keySet())) {
        exact.put(column.name(), stored.get().columns().get(column.id()));
      }
    }
    return exact;
  }

  @Override
  public OptionalLong rows() {
    return pendingRows.get().isPresent()
        ? OptionalLong.of(partitions.filled().stream().mapToLong(this::rowsOf).sum())
        : OptionalLong.empty();
  }

  private long rowsOf(ListedPartition partition) {
    Long rows = stored.get().rows().get(partition.entryId());
    return rows != null ? rows : requireNonNull(pendingRows.get().get().get(partition.entryId()));
  }

  @Override
  public Map<String, Optional<CatalogColumnStat>> columns(Optional<CatalogStatistics> wholeTable) {
    long rows = rows().getAsLong();
    boolean allAnalyzed = pending().count() == 0;
    Map<String, Optional<CatalogColumnStat>> found = new HashMap<>();
    columns.forEach(
        (name, column) -> {
          if (column.isPartitioning()) {
            found.put(
                name, ColumnStatistics.ifSafe(column, partitions.sketch(column, this::rowsOf), 0));
            return;
          }
          Optional<CatalogColumnStat> known =
              wholeTable.isPresent()
                  ? ColumnStatistics.narrowed(wholeTable.get(), column, rows)
                  : Optional.ofNullable(stored.get().columns().get(column.id()));
          if (!allAnalyzed) {
            // Files that were not analyzed may hold any value, so the known bounds cannot be
            // trusted.
            known =
                usage.compared.contains(name)
                    ? Optional.empty()
                    : known.flatMap(statistics -> ColumnStatistics.widened(column, statistics));
          }
          found.put(name, known);
        });
    return found;
  }
}
