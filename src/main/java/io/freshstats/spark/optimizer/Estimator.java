package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyMap;

import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StoredTable;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.spark.sql.catalyst.catalog.CatalogColumnStat;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;

/**
 * Decides the statistics of one scan, and neither reads nor changes anything itself.
 * docs/spark-extension.md has the cases as a table. An empty result leaves the scan as Spark has
 * it.
 */
final class Estimator {
  /** What is known of the partitions that a scan reads. Every method but {@code size} is costly. */
  interface Evidence {
    long size();

    /** The bytes of the partitions that have not been analyzed yet. */
    long pendingSize();

    /** The rows of all the partitions; empty if any of them has no count. */
    OptionalLong rows();

    /**
     * Returns each column that is read and has a supported type, with its statistics if known.
     * Those come from {@code wholeTable} if it is present, and otherwise from the sketch store.
     */
    Map<String, Optional<CatalogColumnStat>> columns(Optional<CatalogStatistics> wholeTable);
  }

  /** The sketch store is used only if at most this fraction of the bytes is not analyzed yet. */
  private static final double MAX_PENDING = 0.2;

  /** What ANALYZE wrote to the catalog, if that has rows and columns. */
  final Optional<CatalogStatistics> published;

  private final StoredTable table;
  private final Optional<Long> listenersSize;
  private final boolean pruned;
  private final boolean plansOnRows;
  private final double compressionFactor;

  Estimator(
      StoredTable table,
      Optional<CatalogStatistics> inCatalog,
      boolean pruned,
      boolean plansOnRows,
      double compressionFactor) {
    this.published =
        inCatalog.filter(
            statistics -> statistics.rowCount().isDefined() && !statistics.colStats().isEmpty());
    this.table = table;
    this.listenersSize =
        table
            .target()
            .statistics()
            .fingerprint()
            .map(fingerprint -> fingerprint.measurement().size());
    this.pruned = pruned;
    this.plansOnRows = plansOnRows;
    this.compressionFactor = compressionFactor;
  }

  /** Estimates a scan from the catalog alone, without a listing. Empty for a pruned scan. */
  Optional<CatalogStatistics> fromCatalog() {
    if (pruned) {
      return Optional.empty();
    }
    if (published.isPresent() && (plansOnRows || !listenersSize.isPresent())) {
      return published;
    }
    // Where the listener has suppressed the size, its last total is outdated.
    return listenersSize
        .filter(bytes -> sparkSize().orElse(0) != BroadcastGuard.UNKNOWN_SIZE)
        .flatMap(this::sizeOnly);
  }

  /** Whether the listener's total is valid: no write has removed or suppressed its size. */
  boolean isSizedByListener() {
    return listenersSize.isPresent()
        && sparkSize().orElse(BroadcastGuard.UNKNOWN_SIZE) != BroadcastGuard.UNKNOWN_SIZE;
  }

  private OptionalLong sparkSize() {
    return table.target().statistics().number(StatsParameters.SPARK_TOTAL_SIZE);
  }

  /**
   * Estimates a scan whose files are known. Rows are given only together with column statistics
   * that cover every join key; otherwise Spark gets the size alone, or keeps its own estimate.
   */
  Optional<CatalogStatistics> from(Evidence evidence, Set<String> joinKeys) {
    long size = evidence.size();
    if (!plansOnRows || size == 0) {
      return sizeOnly(size);
    }
    boolean storeSuffices = evidence.pendingSize() <= MAX_PENDING * size;
    if (!storeSuffices && !isPublishedCurrent(size)) {
      return sizeOnly(size);
    }
    if (!storeSuffices && !pruned) {
      return published;
    }
    OptionalLong rows = evidence.rows();
    if (!rows.isPresent()) {
      return storeSuffices ? sizeOnly(size) : Optional.empty();
    }
    Map<String, Optional<CatalogColumnStat>> read =
        evidence.columns(storeSuffices ? Optional.empty() : published);
    Map<String, CatalogColumnStat> columns = new HashMap<>();
    read.forEach((name, found) -> found.ifPresent(statistics -> columns.put(name, statistics)));
    // Spark divides by the number of distinct values.
    columns.values().removeIf(statistics -> ColumnStatistics.distinctValues(statistics) <= 0);
    if (!columns.keySet().containsAll(joinKeys) || (columns.isEmpty() && !read.isEmpty())) {
      return sizeOnly(size);
    }
    return Optional.of(ColumnStatistics.ofTable(size, rows, columns));
  }

  /** Whether the statistics in the catalog still describe the files, judging by their size. */
  private boolean isPublishedCurrent(long size) {
    return published
        .map(statistics -> statistics.sizeInBytes().longValue())
        .filter(
            whole ->
                pruned ? whole >= size && listenersSize.orElse(whole).equals(whole) : whole == size)
        .isPresent();
  }

  private Optional<CatalogStatistics> sizeOnly(long size) {
    double guard = guardFactor();
    double factor = guard > 1 ? Math.max(guard, compressionFactor) : compressionFactor;
    long planned = (long) ((double) size * factor);
    return Optional.of(ColumnStatistics.ofTable(planned, OptionalLong.empty(), emptyMap()));
  }

  /** The factor by which the listener's broadcast guard has raised the table's size; 1 if not. */
  private double guardFactor() {
    long whole = table.lastMeasuredSize();
    long planned = table.target().statistics().plannedSize().orElse(whole);
    if (planned == BroadcastGuard.UNKNOWN_SIZE) {
      return (double) planned;
    }
    return planned > whole && whole > 0 ? (double) planned / whole : 1;
  }
}
