package io.freshstats.spark.plan;

import static java.util.Collections.emptyMap;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.freshstats.spark.bridge.Column;
import io.freshstats.spark.bridge.ColumnStatistics;
import io.freshstats.spark.bridge.ListedPartition;
import io.freshstats.spark.bridge.PartitionSet;
import io.freshstats.spark.bridge.Scala;
import io.freshstats.spark.bridge.SparkSettings;
import io.freshstats.spark.bridge.SparkTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.ToLongFunction;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogColumnStat;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/** Decides the statistics of one scan. docs/spark-extension.md has the cases as a table. */
final class Estimator {
  /** The share of the bytes that may await analysis while the rest still speaks for the columns. */
  private static final double MAX_AWAITING = 0.2;

  private final Planning planning;
  private final ExtensionState shared;

  Estimator(SparkSession session, SparkSettings settings, ExtensionState shared) {
    this.planning = new Planning(session, settings);
    this.shared = shared;
  }

  /** Empty to leave the scan as Spark has it. */
  Optional<CatalogStatistics> estimate(TableScan scan, Usage usage) {
    SparkTable table = shared.freshness.latest(planning, scan);
    Optional<CatalogStatistics> published =
        Scala.optional(table.catalogTable().stats())
            .filter(it -> it.rowCount().isDefined() && !it.colStats().isEmpty());
    Optional<PartitionSet> slice = sliceOf(scan, table, published.isPresent());
    if (!slice.isPresent()) {
      if (scan.isPruned()) {
        return Optional.empty();
      }
      return published.isPresent()
          ? published
          : table
              .listenersTotal()
              .filter(it -> !table.isUnsized())
              .map(it -> sizeOnly(table, it.size()));
    }
    if (!planning.settings.plansOnRows() || slice.get().filled().isEmpty()) {
      return Optional.of(sizeOnly(table, slice.get().size()));
    }
    return withRows(scan, table, slice.get(), usage, published);
  }

  private Optional<PartitionSet> sliceOf(TableScan scan, SparkTable table, boolean hasPublished) {
    if (scan.listing().isPresent()) {
      return Optional.of(PartitionSetResolver.fromListing(table, scan.listing().get()));
    }
    Optional<List<CatalogTablePartition>> chosen = scan.prunedPartitions();
    if (chosen.isPresent()) {
      return shared.slices.ofPartitions(planning, table, chosen.get());
    }
    // The listener keeps a large table's size true, and removes outdated column statistics.
    boolean catalogSuffices =
        table.listenersTotal().filter(total -> total.files() > Freshness.FEW_FILES).isPresent()
            && (hasPublished
                || !planning.settings.plansOnRows()
                || planning.settings.store().isAbsent());
    return catalogSuffices ? Optional.empty() : shared.slices.ofTable(planning, table);
  }

  private Optional<CatalogStatistics> withRows(
      TableScan scan,
      SparkTable table,
      PartitionSet slice,
      Usage usage,
      Optional<CatalogStatistics> published) {
    Map<String, Column> columns = table.columns();
    columns.keySet().retainAll(usage.read);
    Set<Integer> positions =
        columns.values().stream()
            .filter(column -> !column.isPartitioning())
            .map(Column::position)
            .collect(toSet());
    int bins =
        planning.settings.histogramBins(published.filter(Estimator::hasHistograms).isPresent());
    Analyzed analyzed = shared.stored.get(planning, table, slice, positions, bins);
    List<ListedPartition> awaiting = new ArrayList<>(slice.filled());
    awaiting.removeIf(part -> analyzed.rows.containsKey(part.entryId()));
    Optional<CatalogStatistics> sizeOnly = Optional.of(sizeOnly(table, slice.size()));

    boolean storeSpeaks = new PartitionSet(awaiting).size() <= MAX_AWAITING * slice.size();
    if (!storeSpeaks
        && !(published.isPresent() && describesFiles(published.get(), scan, table, slice))) {
      return sizeOnly;
    }
    if (!storeSpeaks && !scan.isPruned()) {
      return published;
    }
    Optional<Map<Long, Long>> counted = shared.slices.count(planning, table, awaiting);
    if (!counted.isPresent()) {
      return storeSpeaks ? sizeOnly : Optional.empty();
    }
    Map<Long, Long> rowsById = counted.get();
    rowsById.putAll(analyzed.rows);
    ToLongFunction<ListedPartition> rowsOf = part -> requireNonNull(rowsById.get(part.entryId()));
    long rows = slice.filled().stream().mapToLong(rowsOf).sum();

    Map<String, CatalogColumnStat> statistics = new HashMap<>();
    columns.forEach(
        (name, column) -> {
          Optional<CatalogColumnStat> found;
          if (column.isPartitioning()) {
            found = ColumnStatistics.ifSafe(column, slice.sketch(column, rowsOf), 0);
          } else {
            found =
                storeSpeaks
                    ? Optional.ofNullable(analyzed.columns.get(column.position()))
                    : ColumnStatistics.narrowed(published.get(), column, rows);
            found =
                awaiting.isEmpty()
                    ? found
                    : admittingNewData(column, found, usage.compared.contains(name));
          }
          // Spark divides by the number of distinct values.
          found
              .filter(it -> ColumnStatistics.distinctValues(it) > 0)
              .ifPresent(it -> statistics.put(name, it));
        });
    if (!statistics.keySet().containsAll(usage.joined)
        || (statistics.isEmpty() && !columns.isEmpty())) {
      return sizeOnly;
    }
    return Optional.of(
        ColumnStatistics.ofTable(slice.size(), OptionalLong.of(rows), spelledAs(scan, statistics)));
  }

  /** Files that no entry describes may hold any value, whatever the table's statistics say. */
  private static Optional<CatalogColumnStat> admittingNewData(
      Column column, Optional<CatalogColumnStat> known, boolean compared) {
    return compared ? Optional.empty() : known.flatMap(it -> ColumnStatistics.widened(column, it));
  }

  /** Whether what ANALYZE published is of today's files, as far as can be told. */
  private static boolean describesFiles(
      CatalogStatistics published, TableScan scan, SparkTable table, PartitionSet slice) {
    long size = published.sizeInBytes().longValue();
    if (!scan.isPruned()) {
      return size == slice.size();
    }
    return size >= slice.size()
        && table.listenersTotal().map(total -> total.size() == size).orElse(true);
  }

  private static boolean hasHistograms(CatalogStatistics statistics) {
    return Scala.javaMap(statistics.colStats()).values().stream()
        .anyMatch(column -> column.histogram().isDefined());
  }

  private static Map<String, CatalogColumnStat> spelledAs(
      TableScan scan, Map<String, CatalogColumnStat> byLowerCase) {
    Map<String, CatalogColumnStat> spelled = new HashMap<>();
    for (Attribute attribute : scan.output()) {
      Optional.ofNullable(byLowerCase.get(attribute.name().toLowerCase(Locale.ROOT)))
          .ifPresent(statistics -> spelled.put(attribute.name(), statistics));
    }
    return spelled;
  }

  private static CatalogStatistics sizeOnly(SparkTable table, long size) {
    return ColumnStatistics.ofTable(table.guarded(size), OptionalLong.empty(), emptyMap());
  }
}
