package io.freshstats.spark.optimizer;

import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.PublicationMark;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Estimates one scan's statistics and size, from the cheapest source that is good enough. */
final class ScanEstimate {
  /**
   * A table with more files than this is planned from the catalog without a listing, even if the
   * catalog lacks statistics for some columns.
   */
  private static final int FEW_FILES = 1000;

  /** The statistics to give the scan; empty to keep Spark's own. */
  final Optional<CatalogStatistics> statistics;

  private final PlanningContext planning;
  private final TableScan scan;
  private final SparkTable table;
  private final ColumnUsage usage;
  private final Estimator estimator;
  private final Optional<PartitionSet> partitions;
  private final Optional<ScanSize> size;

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
    boolean catalogSuffices = catalogSuffices();
    this.partitions = planning.shared.resolver.resolve(planning, scan, table, catalogSuffices);
    this.statistics =
        !partitions.isPresent() || (catalogSuffices && listenersTotal().isPresent())
            ? estimator.fromCatalog()
            : estimator.from(
                new ScanEvidence(planning, table, partitions.get(), usage, hasHistograms()),
                usage.joined);
    this.size = size();
  }

  /** Returns the scan's leaf node with our statistics and size attached. */
  LogicalPlan leaf() {
    return size.map(scanSize -> scan.with(statistics, scanSize)).orElse(scan.leaf);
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
    return estimator.isSizedByListener()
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

  private Optional<ScanSize> size() {
    if (!partitions.isPresent() && !statistics.isPresent()) {
      return Optional.empty();
    }
    Optional<Measurement> total = listenersTotal();
    long bytes =
        partitions.isPresent()
            ? partitions.get().size()
            : total
                .map(Measurement::size)
                .orElseGet(() -> statistics.get().sizeInBytes().longValue());
    OptionalLong rows =
        statistics
            .flatMap(stats -> Scala.optional(stats.rowCount()))
            .map(count -> OptionalLong.of(count.longValue()))
            .orElse(total.map(measured -> measured.rows().value()).orElse(OptionalLong.empty()));
    Optional<DecodedSize> decoded = Optional.empty();
    boolean decode = readsUnknownLengths();
    if (partitions.isPresent() && couldBeBroadcast(bytes) && (decode || !rows.isPresent())) {
      Optional<Collection<Measurement>> contents =
          planning
              .shared
              .files
              .contents(planning, table, partitions.get(), decode)
              .map(Map::values);
      if (contents.isPresent()) {
        rows =
            OptionalLong.of(
                contents.get().stream()
                    .mapToLong(measured -> measured.rows().value().getAsLong())
                    .sum());
        decoded =
            contents.get().stream()
                .map(
                    measured ->
                        measured.decodedSize().orElse(DecodedSize.assumedFor(measured.size())))
                .reduce(DecodedSize::plus)
                .filter(sum -> !sum.isAssumed());
      }
    }
    String source =
        partitions.isPresent()
            ? "its files"
            : total.isPresent() ? "the listener's total" : "the catalog";
    return Optional.of(
        ScanSize.of(
            (long) ((double) bytes * scan.compressionFactor(planning.settings)),
            rows,
            decoded,
            estimator.guardFactor(),
            source));
  }

  /** Whether the scan reads a variable-width column that has no statistics. */
  private boolean readsUnknownLengths() {
    return Arrays.stream(table.catalogTable().dataSchema().fields())
        .filter(field -> usage.read.contains(field.name()) && !Width.isFixed(field.dataType()))
        .anyMatch(
            field ->
                !statistics.filter(stats -> stats.colStats().contains(field.name())).isPresent());
  }

  /**
   * Whether a projection of one narrow column would fit the broadcast threshold. Only then is it
   * worth opening the files.
   */
  private boolean couldBeBroadcast(long bytes) {
    double share = 12.0 / Width.assumedRow(table.catalogTable().schema());
    return (double) bytes * share <= (double) planning.settings.broadcastThreshold();
  }
}
