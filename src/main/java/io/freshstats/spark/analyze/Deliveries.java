package io.freshstats.spark.analyze;

import static java.util.Collections.emptyMap;
import static java.util.Collections.singleton;
import static java.util.Collections.singletonMap;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Manifest;
import io.freshstats.columns.store.Store;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.HiveCatalog;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.Analysis;
import io.freshstats.stats.ColumnRecord;
import io.freshstats.stats.ColumnSummary;
import io.freshstats.stats.Delivery;
import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import io.freshstats.support.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * Works out which partitions lack current column statistics in the metastore, and sends those
 * statistics to the listener as a {@link Delivery}. The listener stores them for Trino and Hive.
 *
 * <p>Both engines take the greatest distinct count of any partition as the table's. So each
 * partition is given the table's distinct count, and not its own.
 */
final class Deliveries {
  /** All partitions are delivered again when a distinct count has moved by this factor. */
  private static final double REDELIVERY_FACTOR = 1.25;

  /** Replaces the id of a delivered analysis whose distinct counts have since moved too far. */
  private static final long OUTDATED = -1;

  private static final long POLL_MILLIS = 200;

  private final Store store;
  private final Manifest manifest;
  private final PartitionSet listing;
  private final Map<Long, EntryHeader> headers;
  private final Map<String, Long> delivered = new HashMap<>();
  private final Deque<ListedPartition> undelivered = new ArrayDeque<>();
  private Map<String, Long> distinctCounts;
  private Map<Column, Long> columns = emptyMap();

  Deliveries(Store store, Manifest manifest, PartitionSet listing, Map<Long, EntryHeader> headers) {
    this.store = store;
    this.manifest = manifest;
    this.listing = listing;
    this.headers = headers;
    this.distinctCounts = manifest.distinctCounts;
    listing
        .filled()
        .forEach(partition -> delivered.put(partition.name(), lastDelivered(partition)));
  }

  /**
   * Returns the id of the partition's last delivered analysis, or 0. The catalog's record is used
   * if the partition was fetched from the catalog, unless the manifest marks it as outdated.
   */
  private long lastDelivered(ListedPartition partition) {
    Manifest.Item item = manifest.partitions.get(partition.name());
    if (item != null && (item.delivered() == OUTDATED || !partition.partition().isScannable())) {
      return item.delivered();
    }
    return ColumnRecord.current(partition.partition().target(), partition.files().filesDigest())
        .map(ColumnRecord::analysis)
        .orElse(0L);
  }

  /**
   * Queues the partitions that need a delivery, those with the newest files first.
   *
   * @param counts the table's distinct count of each data column to deliver
   */
  void plan(Map<Column, Long> counts, StatsParameters table) {
    columns = counts;
    if (counts.entrySet().stream().anyMatch(entry -> hasMoved(entry.getKey(), entry.getValue()))) {
      distinctCounts = new HashMap<>();
      counts.forEach((column, count) -> distinctCounts.put(column.name(), count));
      delivered.replaceAll((name, id) -> OUTDATED);
    }
    Delivery.waitingIn(table)
        .forEach(
            (name, waiting) ->
                delivered.computeIfPresent(name, (key, id) -> id == OUTDATED ? id : waiting.id()));
    long columnsDigest = digestOfColumns();
    listing.filled().stream()
        .filter(
            partition ->
                !Objects.equals(delivered.get(partition.name()), idOf(partition, columnsDigest)))
        .sorted(Comparator.comparingLong(ListedPartition::newestFile).reversed())
        .forEach(undelivered::add);
  }

  private boolean hasMoved(Column column, long count) {
    Long before = distinctCounts.get(column.name());
    return before == null || Math.max(count, before) > REDELIVERY_FACTOR * Math.min(count, before);
  }

  private long digestOfColumns() {
    return columns.keySet().stream().mapToLong(column -> Digest.of(column.name())).sum();
  }

  private static long idOf(ListedPartition partition, long columnsDigest) {
    return Digest.of("", partition.entryId(), columnsDigest);
  }

  /** Takes from the queue as many analyses as fit beside those that already wait in the table. */
  Map<String, Analysis> next(StatsParameters table) {
    int room = Delivery.MAX_SUMMARIES / (columns.size() + 1) + 1 - Delivery.waitingIn(table).size();
    Map<String, Analysis> analyses = new LinkedHashMap<>();
    while (!undelivered.isEmpty() && analyses.size() < room) {
      ListedPartition partition = undelivered.remove();
      read(partition).ifPresent(analysis -> analyses.put(partition.name(), analysis));
    }
    analyses.forEach((name, analysis) -> delivered.put(name, analysis.id()));
    return analyses;
  }

  /** Builds a partition's analysis from its entry; empty if another run has removed the entry. */
  private Optional<Analysis> read(ListedPartition partition) {
    EntryHeader header = requireNonNull(headers.get(partition.entryId()));
    Map<Column, Long> covered =
        Maps.filterKeys(columns, column -> header.covers(singleton(column.position())));
    return store
        .read(partition.entryId(), header, Column.dataPositions(covered.keySet()), false)
        .map(
            entry ->
                Analysis.of(
                    idOf(partition, digestOfColumns()),
                    partition.files().filesDigest(),
                    partition.newestFile(),
                    entry.rows(),
                    summaries(entry, covered)));
  }

  private static Map<String, ColumnSummary> summaries(Entry entry, Map<Column, Long> counts) {
    SketchUnion sketches = new SketchUnion().add(entry);
    Map<String, ColumnSummary> summaries = new TreeMap<>();
    counts.forEach(
        (column, count) ->
            ColumnStatistics.ifSafe(column, sketches.column(column.position()), 0)
                .ifPresent(
                    statistics ->
                        ColumnSummary.parse(
                                ColumnStatistics.fields(singletonMap(column.name(), statistics)))
                            .forEach(
                                (name, summary) ->
                                    summaries.put(name, summary.withDistinct(count)))));
    return summaries;
  }

  /**
   * Delivers the remaining analyses in batches, each after the listener has taken the one before.
   * Returns false if the listener leaves a batch waiting for longer than {@code patience}.
   */
  boolean deliverRest(Supplier<HiveCatalog.RawTable> table, Duration patience)
      throws InterruptedException {
    long deadline = Threads.now() + patience.toMillis();
    while (!undelivered.isEmpty() && Threads.now() < deadline) {
      if (table.get().statistics.hasDelivery()) {
        Thread.sleep(POLL_MILLIS);
      } else {
        Map<String, Analysis> analyses = next(StatsParameters.NONE);
        HiveCatalog.RawTable raw = table.get();
        raw.replace(Delivery.add(raw.statistics, analyses));
        deadline = Threads.now() + patience.toMillis();
      }
    }
    return undelivered.isEmpty();
  }

  /**
   * Records the partitions and what was delivered for them, for the next analysis to start from.
   */
  Manifest toManifest(SparkTable table) {
    Map<String, Manifest.Item> items = new LinkedHashMap<>();
    for (ListedPartition each : listing.all()) {
      items.put(
          each.name(),
          Manifest.Item.of(
              each.partition().target().storage().location(),
              each.files(),
              each.newestFile(),
              each.entryId(),
              Optional.ofNullable(headers.get(each.entryId())),
              delivered.getOrDefault(each.name(), 0L)));
    }
    return new Manifest(table.layout(), items, distinctCounts);
  }
}
