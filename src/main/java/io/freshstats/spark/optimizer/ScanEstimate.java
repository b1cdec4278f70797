package io.freshstats.spark.optimizer;

import com.google.common.base.Suppliers;
import io.freshstats.spark.joins.ScanSize;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.PublicationMark;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;

/** Estimates one scan's statistics and size, from the cheapest source that is good enough. */
final class ScanEstimate {
  /**
   * A table with more files than this is planned from the catalog without a listing, even if the
   * catalog lacks statistics for some columns.
   */
  private static final int FEW_FILES = 1000;

  private final PlanningContext planning;
  private final TableScan scan;
  private final SparkTable table;
  private final ColumnUsage usage;
  private final Estimator estimator;
  private final Optional<PartitionSet> partitions;
  private final boolean catalogSuffices;
  private final Supplier<ScanEvidence> evidence = Suppliers.memoize(this::newEvidence);

  /** Finds the files that the scan reads, where that is needed. It does not ask the store yet. */
  ScanEstimate(PlanningContext planning, TableScan scan, ColumnUsage usage) {
    this.planning = planning;
    this.scan = scan;
    this.usage = usage;
    this.table = planning.shared.tables.latest(planning, scan);
    this.estimator =
        new Estimator(
            table.stored(),
            Scala.optional(table.catalogTable().stats()).filter(stats -> fitsColumns(stats, table)),
            scan.isPruned(),
            planning.settings.plansOnRows(),
            scan.compressionFactor(planning.settings));
    this.catalogSuffices = catalogSuffices();
    this.partitions = planning.shared.resolver.resolve(planning, scan, table, catalogSuffices);
  }

  /** The bytes of the scan's files, if they have been listed. */
  Optional<Long> listedBytes() {
    return partitions.map(PartitionSet::size);
  }

  /** The statistics to give the scan; empty to keep Spark's own. */
  Optional<CatalogStatistics> statistics() {
    return !partitions.isPresent() || (catalogSuffices && listenersTotal().isPresent())
        ? estimator.fromCatalog()
        : estimator.from(evidence.get(), usage.joined);
  }

  private ScanEvidence newEvidence() {
    return new ScanEvidence(planning, table, partitions.get(), usage, hasHistograms());
  }

  /**
   * Whether the statistics still fit the table's columns. Our job's mark shows any change of the
   * columns. For ANALYZE's statistics, we can only check that the bounds suit each column's type.
   */
  private static boolean fitsColumns(CatalogStatistics statistics, SparkTable table) {
    return !PublicationMark.isOfOtherColumns(table.stored())
        && table.columns().values().stream()
            .allMatch(
                column ->
                    Scala.optional(statistics.colStats().get(column.name()))
                        .map(columnStats -> ColumnStatistics.fit(column, columnStats))
                        .orElse(true));
  }

  private boolean hasHistograms() {
    return estimator.published.isPresent()
        && Scala.javaMap(estimator.published.get().colStats()).values().stream()
            .anyMatch(column -> column.histogram().isDefined());
  }

  /**
   * Whether the catalog is enough for this scan, so that no listing is needed. That is possible
   * only for a whole table with a fingerprint: the listener keeps its size correct, and removes its
   * outdated column statistics.
   */
  private boolean catalogSuffices() {
    Optional<Measurement> total = table.listenersTotal();
    if (!total.isPresent() || scan.isPruned()) {
      return false;
    }
    boolean nothingInStore =
        !planning.settings.plansOnRows() || planning.settings.store().isAbsent();
    if (total.get().files() > FEW_FILES) {
      return estimator.published.isPresent() || nothingInStore;
    }
    boolean lacksWidths = couldBeBroadcast(total.get().size()) && !publishedWidths().isComplete();
    return estimator.isSizedByListener()
        && !lacksWidths
        && (estimator.published.isPresent()
            ? !planning.settings.plansOnRows() || isAllPublished(estimator.published.get())
            : nothingInStore);
  }

  private boolean isAllPublished(CatalogStatistics published) {
    Map<String, Column> supported = table.columns();
    return (hasHistograms() || planning.settings.histogramBins(false) == 0)
        && usage.read.stream()
            .allMatch(
                name ->
                    published.colStats().contains(name) || !supported.containsKey(table.key(name)));
  }

  /** The listener's total, if it describes exactly the files that the scan reads. */
  private Optional<Measurement> listenersTotal() {
    return table
        .listenersTotal()
        .filter(total -> !scan.isPruned() && partitions.map(table::isFingerprintOf).orElse(true));
  }

  /**
   * Returns the scan's size. Its rows and widths are bounds, so they come only from sources that
   * describe exactly the scan's files.
   */
  Optional<ScanSize> size(Optional<CatalogStatistics> statistics) {
    if (!partitions.isPresent() && !statistics.isPresent()) {
      return Optional.empty();
    }
    Optional<Measurement> total = listenersTotal().filter(unused -> estimator.isSizedByListener());
    long bytes =
        listedBytes()
            .orElseGet(
                () ->
                    total
                        .map(Measurement::size)
                        .orElseGet(() -> statistics.get().sizeInBytes().longValue()));
    OptionalLong rows = total.map(measured -> measured.rows().value()).orElse(OptionalLong.empty());
    ScanWidths widths = total.isPresent() ? publishedWidths() : new ScanWidths(table, usage);
    if (partitions.isPresent() && couldBeBroadcast(bytes)) {
      if (!rows.isPresent()) {
        rows = evidence.get().rows();
      }
      widths.completeFromFiles(planning, partitions.get(), evidence);
    }
    String source =
        partitions.isPresent()
            ? "its files"
            : total.isPresent() ? "the listener's total" : "the catalog";
    long scaled = (long) ((double) bytes * scan.compressionFactor(planning.settings));
    return Optional.of(ScanSize.of(scaled, rows, widths.byPosition(), source));
  }

  private ScanWidths publishedWidths() {
    ScanWidths widths = new ScanWidths(table, usage);
    estimator.published.ifPresent(
        whole -> widths.add(Scala.javaMap(whole.colStats()), whole.rowCount().get().longValue()));
    return widths;
  }

  /**
   * Whether a projection of one narrow column would fit the broadcast threshold. Only then is it
   * worth opening the files.
   */
  private boolean couldBeBroadcast(long bytes) {
    double share = 12.0 / (BroadcastGuard.WORD + table.catalogTable().schema().defaultSize());
    return (double) bytes * share <= (double) planning.settings.broadcastThreshold();
  }
}
