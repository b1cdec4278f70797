package io.freshstats.spark.analyze;

import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonMap;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Ordering;
import com.google.common.collect.Sets;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Manifest;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ColumnStatistics;
import io.freshstats.spark.shim.HiveCatalog;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.stats.Analysis;
import io.freshstats.stats.ColumnRecord;
import io.freshstats.stats.ColumnSummary;
import io.freshstats.stats.Delivery;
import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import io.freshstats.support.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/**
 * Works out which partitions lack current column statistics in the metastore, and sends those
 * statistics to the listener as a {@link Delivery}. The listener stores them for Trino and Hive.
 *
 * <p>Both engines take the greatest distinct count of any partition as the table's. So each
 * partition is given the table's distinct count, and not its own.
 *
 * <p>A delivery can be lost, for example to another client's alter of the table. So a partition
 * counts as delivered only when a later analysis has seen the listener's record on it.
 */
final class Deliveries {
  /** All partitions are delivered again when a distinct count has moved by this factor. */
  private static final double REDELIVERY_FACTOR = 1.25;

  private static final long POLL_MILLIS = 200;

  private final TableSketches sketches;
  private final Manifest manifest;
  private final PartitionSet listing;
  private final Deque<ListedPartition> undelivered = new ArrayDeque<>();

  /** The table's distinct count of each column to deliver. */
  private Map<Column, Long> columns = emptyMap();

  /** See {@link Manifest#deliveredCounts}. */
  private Map<String, Long> deliveredCounts = emptyMap();

  /** A digest of what all partitions' analyses have in common, which is part of their ids. */
  private long commonDigest;

  Deliveries(TableSketches sketches, Manifest manifest, PartitionSet listing) {
    this.sketches = sketches;
    this.manifest = manifest;
    this.listing = listing;
  }

  /** Returns the partitions whose delivery the last analysis could not yet confirm. */
  static Set<String> unconfirmedIn(Manifest manifest) {
    return Maps.filterValues(manifest.partitions(), Manifest.Item::awaitsDelivery).keySet();
  }

  /**
   * Queues the partitions that need a delivery, those with the newest files first.
   *
   * @param counts the table's distinct count of each data column to deliver
   */
  void plan(Map<Column, Long> counts, StatsParameters table) {
    columns = counts;
    boolean haveMoved =
        counts.entrySet().stream().anyMatch(entry -> hasMoved(entry.getKey(), entry.getValue()));
    deliveredCounts = new HashMap<>();
    counts.forEach(
        (column, count) -> {
          long delivered =
              haveMoved ? count : manifest.deliveredCounts().getOrDefault(column.name(), count);
          deliveredCounts.put(column.name(), delivered);
          commonDigest += Digest.of(column.name(), column.id(), delivered);
        });
    Map<String, Analysis> waiting = Delivery.waitingIn(table);
    for (ListedPartition partition :
        Ordering.from(Comparator.comparingLong(ListedPartition::newestFile))
            .reverse()
            .sortedCopy(listing.filled())) {
      Analysis sent = waiting.get(partition.name());
      if (awaitsDelivery(partition) && (sent == null || sent.id() != idOf(partition))) {
        undelivered.add(partition);
      }
    }
  }

  private boolean hasMoved(Column column, long count) {
    Long before = manifest.deliveredCounts().get(column.name());
    return before == null || Math.max(count, before) > REDELIVERY_FACTOR * Math.min(count, before);
  }

  private long idOf(ListedPartition partition) {
    return Digest.of("", partition.entryId(), commonDigest);
  }

  /** Whether the metastore is not known to hold the partition's current analysis. */
  boolean awaitsDelivery(ListedPartition partition) {
    return !columns.isEmpty()
        && partition.files().size() > 0
        && seenId(partition) != idOf(partition);
  }

  /**
   * Returns the id of the analysis that the metastore was last seen to hold for a partition, or 0.
   * The manifest stands in for a partition that was not fetched from the catalog.
   */
  long seenId(ListedPartition partition) {
    Manifest.Item item = manifest.partitions().get(partition.name());
    if (item != null && !partition.partition().isScannable()) {
      return item.delivered();
    }
    return ColumnRecord.current(partition.partition().target(), partition.files().filesDigest())
        .map(ColumnRecord::analysis)
        .orElse(0L);
  }

  Map<String, Long> deliveredCounts() {
    return deliveredCounts;
  }

  /** Takes from the queue as many analyses as fit beside those that already wait in the table. */
  Map<String, Analysis> next(StatsParameters table) {
    int room = Delivery.MAX_SUMMARIES / (columns.size() + 1) + 1 - Delivery.waitingIn(table).size();
    Set<Long> wanted = Column.dataIds(columns.keySet());
    // A partition may lack a column whose statistics stayed from an earlier analysis or ANALYZE.
    Map<Set<Long>, ListMultimap<Long, ListedPartition>> byColumns = new HashMap<>();
    for (; room > 0 && !undelivered.isEmpty(); room--) {
      ListedPartition partition = undelivered.remove();
      Optional<EntryHeader> header = sketches.header(partition.entryId());
      if (header.isPresent()) {
        Set<Long> covered = Sets.intersection(wanted, header.get().columns()).immutableCopy();
        byColumns
            .computeIfAbsent(covered, unused -> ArrayListMultimap.create())
            .put(partition.entryId(), partition);
      }
    }
    Map<String, Analysis> analyses = new TreeMap<>();
    byColumns.forEach(
        (covered, byEntry) ->
            sketches.read(
                new ArrayList<>(byEntry.keySet()),
                covered,
                Detail.COUNTS,
                (id, entry) ->
                    byEntry
                        .get(id)
                        .forEach(each -> analyses.put(each.name(), analysis(each, entry)))));
    return analyses;
  }

  private Analysis analysis(ListedPartition partition, Entry entry) {
    SketchUnion merged = new SketchUnion().add(entry);
    Map<String, ColumnSummary> summaries = new TreeMap<>();
    columns.forEach(
        (column, count) -> {
          if (entry.columns().containsKey(column.id())) {
            ColumnStatistics.ifSafe(column, merged.column(column.id()), 0)
                .map(statistics -> ColumnStatistics.fields(singletonMap(column.name(), statistics)))
                .map(ColumnSummary::parse)
                .orElse(emptyMap())
                .forEach((name, summary) -> summaries.put(name, summary.withDistinct(count)));
          }
        });
    return Analysis.of(
        idOf(partition),
        partition.files().filesDigest(),
        partition.newestFile(),
        entry.rows(),
        summaries);
  }

  /**
   * Delivers the remaining analyses in batches, each after the listener has taken the one before.
   * Returns false if some are left, which the next analysis then sends.
   *
   * @param patience how long to wait for the listener to take one batch
   * @param limit how long to go on in all
   */
  boolean deliverRest(Supplier<HiveCatalog.RawTable> table, Duration patience, Duration limit)
      throws InterruptedException {
    long end = Threads.now() + limit.toMillis();
    long deadline = Threads.now() + patience.toMillis();
    while (!undelivered.isEmpty() && Threads.now() < Math.min(deadline, end)) {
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
}
