package io.freshstats.spark.analyze;

import static com.google.common.collect.ImmutableSet.toImmutableSet;
import static java.util.Collections.emptyList;

import io.freshstats.columns.Entry;
import io.freshstats.columns.ReadConditions;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Manifest;
import io.freshstats.columns.store.Store;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.spark.analyze.TableResult.Status;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.HiveCatalog;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.spark.shim.TableWrite;
import io.freshstats.stats.AnalysisNote;
import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt to bring a table's column statistics up to date. It lists the partitions, computes
 * the sketches that they lack, and merges all sketches. The result is published if the table and
 * its files are still the same then.
 */
final class AnalysisRound {
  private static final Logger LOG = LoggerFactory.getLogger("io.freshstats.spark.Analyze");

  /**
   * How many sketches of partitions the job reads in one run just to verify their checksums. A
   * merge reads few of them, so damage would otherwise be met only by queries, which cannot mend
   * it.
   */
  private static final int VERIFIED_SKETCHES = 1000;

  /** How long the job waits for the listener to take one delivery. */
  private static final Duration DELIVERY_PATIENCE = Duration.ofMinutes(1);

  /** How long the job goes on with one table's deliveries. */
  private static final Duration DELIVERY_LIMIT = Duration.ofHours(1);

  private final SparkSession spark;
  private final SparkSettings settings;
  private final AnalyzeRequest request;
  private final TableLister lister;
  private final SparkTable table;
  private final WantedColumns wanted;
  private final Set<Long> columnIds;
  private final TableSketches sketches;
  private final Manifest manifest;
  private final Optional<Migration> migration;
  private final Backlog backlog;
  private final UnusedEntries unusedEntries;
  private final Map<String, String> skippedColumns;
  private PartitionSet listing = new PartitionSet(emptyList());

  /** Whether {@link #listing} rests on the manifest and the listener's fingerprint. */
  private boolean isListedInPart;

  private int verifiedPartitions;
  private int deferredPartitions;

  /** Prepares a round for a table that was loaded with the parameters that Spark hides. */
  AnalysisRound(
      SparkSession spark,
      AnalyzeRequest request,
      Store store,
      TableLister lister,
      ScanReasons reasons,
      SparkTable table) {
    this.spark = spark;
    this.settings = new SparkSettings(spark);
    this.request = request;
    this.lister = lister;
    this.table = table;
    this.wanted = new WantedColumns(table, request.columns());
    this.columnIds = Column.dataIds(wanted.columns);
    this.skippedColumns = new LinkedHashMap<>(wanted.unsupported);
    boolean ignoresStore = request.dryRun() && request.full();
    this.sketches = ignoresStore ? TableSketches.none() : store.sketchesOf(table.note().tableId());
    this.migration = request.full() ? Optional.empty() : Migration.of(store, table);
    this.manifest = sketches.manifest();
    this.unusedEntries = new UnusedEntries(sketches);
    this.verifiedPartitions = manifest.verifiedPartitions();
    this.backlog = new Backlog(spark, table, sketches, lister, reasons, wanted.columns);
    reasons.compareWith(manifest);
  }

  /** Lists all of the table's partitions, and finds out what the store has of them. */
  void listAll() {
    listing = lister.all(table);
    sketches.loadHeaders(listing.entryIds());
  }

  /** Lists only what a write has changed, if the manifest and the listener vouch for the rest. */
  void listAfter(TableWrite write) {
    Set<Long> storedColumns =
        manifest.columns().values().stream().map(ReadConditions::id).collect(toImmutableSet());
    Optional<PartitionSet> known =
        manifest.layout() == layoutInStore() && storedColumns.containsAll(columnIds)
            ? lister.afterWrite(table, manifest, write, Deliveries.unconfirmedIn(manifest))
            : Optional.empty();
    if (!known.isPresent()) {
      listAll();
      return;
    }
    listing = known.get();
    isListedInPart = true;
    for (ListedPartition each : listing.filled()) {
      Manifest.Item item = manifest.partitions().get(each.name());
      if (item != null && item.entryId() == each.entryId()) {
        sketches.assumeHeader(
            item.entryId(), EntryHeader.of(item.rows(), EntryHeader.NO_PROOF, storedColumns));
      }
    }
    sketches.loadHeaders(listing.entryIds());
  }

  /** The manifest's items hold entry ids, which also depend on the table's id. */
  private long layoutInStore() {
    return Digest.of("", table.layout(), table.note().tableId());
  }

  /** Reads the sketches of the next few partitions in rotation, which removes the damaged ones. */
  void verifyChecksums() {
    List<Long> stored =
        listing.filter(each -> sketches.covers(each.entryId(), columnIds)).entryIds();
    int count =
        Math.min(stored.size(), Math.max(1, VERIFIED_SKETCHES / Math.max(1, columnIds.size())));
    List<Long> next = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      verifiedPartitions %= stored.size();
      next.add(stored.get(verifiedPartitions++));
    }
    sketches.read(next, columnIds, Detail.QUANTILES, (id, entry) -> {});
  }

  /** For a dry run, records which partitions would be scanned. */
  void plan() {
    migrate(ScanBudget.unlimited());
    backlog.plan(listing);
  }

  /**
   * Scans and publishes. Returns {@link Status#SKIPPED} if the budget did not cover all partitions,
   * and empty if the table, its files or its stored sketches changed, so that another round is
   * needed.
   *
   * @param isAfterWrite whether a statement waits for this, which then limits the wait for the
   *     listener
   */
  Optional<Status> run(ScanBudget budget, boolean isAfterWrite) throws Exception {
    SketchJob job = new SketchJob(spark, table);
    job.checkAuthorized(wanted.columns);
    if (!job.readsTheSameTable()) {
      return Optional.empty();
    }
    boolean isMigrated = migrate(budget);
    if (isMigrated) {
      backlog.workOff(listing, job, budget);
    }
    PartitionSet lacking = backlog.lacking(listing);
    if (!isMigrated || backlog.isOverBudget()) {
      defer(lacking);
      return Optional.of(Status.SKIPPED);
    }
    Optional<Publication> publication = lacking.count() > 0 ? Optional.empty() : merge();
    if (!publication.isPresent()) {
      return Optional.empty();
    }
    SparkTable now = SparkTable.loadWhole(spark, table.name());
    if (!isUnchanged(now)) {
      return Optional.empty();
    }
    Deliveries deliveries = new Deliveries(sketches, manifest, listing);
    Optional<Status> status =
        publication.get().publish(spark, now, deliveries, new HiddenWidths(now, lister, settings));
    if (status.isPresent()) {
      skippedColumns.putAll(publication.get().skippedColumns());
      deliverRest(deliveries, isAfterWrite ? settings.timeout() : DELIVERY_LIMIT);
      saveManifest(deliveries);
      unusedEntries.remove(listing, Column.dataIds(table.dataColumns()));
      migration.ifPresent(Migration::finish);
    }
    return status;
  }

  /** Copies what format 1 has of the partitions, and returns false if the budget left some out. */
  private boolean migrate(ScanBudget budget) {
    return migration.map(old -> old.copyInto(sketches, listing, budget)).orElse(true);
  }

  /** Merges the entries into the table's statistics. Empty if one of them is damaged. */
  private Optional<Publication> merge() {
    Optional<Entry> total =
        listing
            .rollup(sketches)
            .map(rollup -> rollup.merge(sketches, columnIds, Detail.QUANTILES))
            .orElse(Optional.of(new SketchUnion().pack()));
    int bins = settings.histogramBins(request.histograms());
    return total.map(entry -> new Publication(listing, this::rowsOf, entry, wanted.columns, bins));
  }

  private long rowsOf(ListedPartition partition) {
    return sketches.header(partition.entryId()).map(EntryHeader::rows).orElse(0L);
  }

  private boolean isUnchanged(SparkTable now) {
    if (!now.hasLayoutOf(table) || now.note().tableId() != table.note().tableId()) {
      return false;
    }
    return (isListedInPart && now.isFingerprintOf(listing))
        || lister.all(now).digest() == listing.digest();
  }

  /** Notes on the table how far behind it is, for the listener to report. */
  private void defer(PartitionSet lacking) {
    deferredPartitions = lacking.count();
    unusedEntries.remove(listing, Column.dataIds(table.dataColumns()));
    SparkTable shown = SparkTable.load(spark, table.name());
    Optional<HiveCatalog.RawTable> raw = shown.raw(spark);
    AnalysisNote note = shown.with(raw).note();
    // Another table may have been given the name during the scan.
    if (raw.isPresent() && note.tableId() == table.note().tableId()) {
      Map<String, String> statistics = new HashMap<>(raw.get().statistics.asMap());
      statistics.put(
          StatsParameters.ANALYSIS_NOTE,
          note.withUnscannedPartitions(deferredPartitions).toString());
      raw.get().replace(statistics);
    }
  }

  private void deliverRest(Deliveries deliveries, Duration limit) throws InterruptedException {
    if (!deliveries.deliverRest(() -> table.raw(spark).get(), DELIVERY_PATIENCE, limit)) {
      LOG.warn(
          "{}: the listener has not yet taken all partitions' statistics for Trino and Hive; the"
              + " next analysis sends them again",
          table.name());
    }
  }

  private void saveManifest(Deliveries deliveries) {
    // A delivery may have found an entry damaged. The manifest must not vouch for that one.
    if (backlog.lacking(listing).count() > 0) {
      sketches.replaceManifest(Manifest.EMPTY);
      return;
    }
    Map<String, Manifest.Item> items = new LinkedHashMap<>();
    for (ListedPartition each : listing.all()) {
      items.put(
          each.name(),
          Manifest.Item.of(
              each.partition().target().storage().location(),
              each.files(),
              each.newestFile(),
              each.entryId(),
              rowsOf(each),
              deliveries.seenId(each),
              deliveries.awaitsDelivery(each)));
    }
    Map<String, ReadConditions> columns = new LinkedHashMap<>();
    Set<Long> complete =
        sketches.columnsOfAll(listing.entryIds(), Column.dataIds(table.dataColumns()));
    table.dataColumns(complete).forEach(column -> columns.put(column.name(), column.conditions()));
    sketches.replaceManifest(
        Manifest.builder()
            .layout(layoutInStore())
            .rowConditions(table.rowConditions())
            .columns(columns)
            .partitions(items)
            .deliveredCounts(deliveries.deliveredCounts())
            .verifiedPartitions(verifiedPartitions)
            .build());
  }

  int partitionCount() {
    return listing.count();
  }

  /** How many partitions the budget has left unfinished. */
  int deferredPartitions() {
    return deferredPartitions;
  }

  Map<String, String> skippedColumns() {
    return skippedColumns;
  }

  Set<Long> damagedEntries() {
    return sketches.damagedEntries();
  }
}
