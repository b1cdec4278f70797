package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyMap;

import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SkippingFileIndex;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * The work on one scan of a plan: first skipping, then statistics. The query takes the result when
 * the work has ended, has failed or is out of time. Until the work has ended, that is Spark's scan.
 */
final class ScanRewrite {
  final TableScan scan;

  private final Optional<PartitionSkipper> skipper;
  private final Optional<ColumnUsage> usage;

  private volatile LogicalPlan leaf;
  private volatile boolean hasRowsOfPartitions;

  /** Without a usage, the scan gets no statistics. */
  ScanRewrite(TableScan scan, Optional<PartitionSkipper> skipper, Optional<ColumnUsage> usage) {
    this.scan = scan;
    this.skipper = skipper;
    this.usage = usage;
    this.leaf = scan.leaf;
  }

  boolean hasWork() {
    return skipper.isPresent() || usage.isPresent();
  }

  void run(PlanningContext planning) {
    scan.listing().ifPresent(listing -> raiseSizeTo(listing.sizeInBytes()));
    Optional<SkippingFileIndex> index = skipper.map(each -> each.skip(planning));
    TableScan narrowed = index.map(files -> scan.reading(planning.session, files)).orElse(scan);
    if (!usage.isPresent()) {
      leaf = narrowed.leaf;
      return;
    }
    // A table of which nothing is skipped can often be estimated from the catalog alone.
    TableScan estimated =
        index.filter(files -> files.skippedCount() > 0).isPresent() ? narrowed : scan;
    ScanEstimate estimate = new ScanEstimate(planning, estimated, usage.get());
    estimate.listedBytes().ifPresent(this::raiseSizeTo);
    Optional<CatalogStatistics> statistics = estimate.statistics();
    leaf =
        estimate
            .size(statistics)
            .map(size -> narrowed.with(statistics, size.asProperties()))
            .orElse(narrowed.leaf);
    hasRowsOfPartitions =
        estimated.isPruned()
            && statistics.filter(known -> known.rowCount().isDefined()).isPresent();
  }

  /**
   * Corrects a size in the catalog that is below that of the files. If the work then fails, Spark
   * does not broadcast a table that has grown on its old size.
   */
  private void raiseSizeTo(long listedBytes) {
    boolean hasGrown =
        Scala.optional(scan.table.catalogTable().stats())
            .filter(stored -> stored.sizeInBytes().doubleValue() < (double) listedBytes)
            .isPresent();
    if (hasGrown) {
      CatalogStatistics size =
          ColumnStatistics.ofTable(listedBytes, OptionalLong.empty(), emptyMap());
      leaf = scan.with(Optional.of(size), emptyMap());
    }
  }

  LogicalPlan leaf() {
    return leaf;
  }

  /** Whether the leaf has the count of just those partitions that its filter has chosen. */
  boolean hasRowsOfPartitions() {
    return hasRowsOfPartitions;
  }
}
