package io.freshstats.spark.analyze;

import static java.util.Collections.emptyMap;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.common.collect.Ordering;
import com.google.common.collect.Sets;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Manifest;
import io.freshstats.columns.store.Rollup;
import io.freshstats.columns.store.Store;
import io.freshstats.files.Measurer;
import io.freshstats.spark.analyze.TableResult.Status;
import io.freshstats.spark.shim.Causes;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.ScanPartition;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.spark.shim.TableWrite;
import io.freshstats.stats.Eligibility;
import io.freshstats.stats.Skip;
import io.freshstats.stats.TableName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The analysis of one table. It lists the partitions, scans those without a stored entry, and
 * merges all entries. The result is published if a second listing finds the same files. Otherwise
 * another round handles what has changed.
 */
final class TableAnalysis {
  private static final Logger LOG = LoggerFactory.getLogger("io.freshstats.spark.Analyze");
  private static final int MAX_ROUNDS = 4;

  private final SparkSession spark;
  private final AnalyzeRequest request;
  private final Measurer measurer;
  private final TableLister lister;
  private final ScanBudget budget;
  private final @Nullable Store storeIfAny;
  private final TableName name;
  private final Map<String, String> skippedColumns = new LinkedHashMap<>();
  private int partitionCount;
  private int scanned;
  private Optional<TableWrite> write = Optional.empty();

  /** The store may be null only in a dry run. */
  TableAnalysis(
      SparkSession spark,
      AnalyzeRequest request,
      Measurer measurer,
      @Nullable Store store,
      TableName name,
      ScanBudget budget) {
    this.budget = budget;
    this.lister = new TableLister(spark, measurer, name);
    this.spark = spark;
    this.request = request;
    this.measurer = measurer;
    this.storeIfAny = store;
    this.name = name;
  }

  /**
   * Analyzes the table after a write by this session. Where possible, only changed partitions are
   * listed. The wait for the listener is limited by {@code spark.freshstats.timeout}.
   */
  TableResult runAfter(TableWrite finished) {
    write = Optional.of(finished);
    return run(false);
  }

  /**
   * Analyzes the table, and reports any failure in the result.
   *
   * @param named whether the user named this table. If so, an ineligible table counts as failed; if
   *     a wildcard matched it, as skipped.
   */
  TableResult run(boolean named) {
    try {
      SparkTable table = SparkTable.load(spark, name);
      Optional<Skip> skip = Eligibility.ALL_NAMES.skip(table.stored());
      if (!skip.isPresent() && measurer.isStreamingSink(table.stored()).join()) {
        skip = Optional.of(Skip.STREAMING_SINK);
      }
      if (skip.isPresent()) {
        Status status = named ? Status.FAILED : Status.SKIPPED;
        return result(status, "it gets no statistics, because " + skip.get().reason());
      }
      return request.dryRun() ? result(plan(table), "") : analyze(table.with(table.raw(spark)));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return result(Status.FAILED, "it was interrupted");
    } catch (Exception | LinkageError | AssertionError failure) {
      LOG.debug("The analysis of {} failed", name, failure);
      return result(Status.FAILED, Causes.describe(failure));
    }
  }

  private TableResult result(Status status, String message) {
    return TableResult.of(
        name.toString(), status, partitionCount, scanned, skippedColumns, message);
  }

  /** For a dry run, counts the partitions that would be scanned. */
  private Status plan(SparkTable table) {
    PartitionSet listing = lister.all(table);
    partitionCount = listing.count();
    Map<Long, EntryHeader> stored =
        storeIfAny == null || request.full() ? emptyMap() : storeIfAny.headers(listing.entryIds());
    scanned = lacking(listing, stored, Column.dataPositions(wantedColumns(table))).count();
    return Status.DRY_RUN;
  }

  private TableResult analyze(SparkTable first) throws InterruptedException {
    Store store = requireNonNull(storeIfAny);
    SparkTable table = first;
    List<Column> columns = wantedColumns(table);
    if (request.full()) {
      store.forget(name);
    }
    Manifest stored = store.manifest(name);
    Manifest manifest = stored.layout == first.layout() ? stored : Manifest.EMPTY;
    Optional<PartitionSet> shortcut =
        write.flatMap(finished -> lister.afterWrite(first, manifest, finished));
    PartitionSet listing = shortcut.orElseGet(() -> lister.all(first));
    for (int round = 0; round < MAX_ROUNDS; round++) {
      partitionCount = listing.count();
      Map<Long, EntryHeader> headers =
          headers(store, listing, shortcut.isPresent() ? manifest : Manifest.EMPTY);
      int deferred = scanLacking(store, table, listing, headers, Column.dataPositions(columns));
      Deliveries deliveries = new Deliveries(store, manifest, listing, headers);
      if (deferred > 0) {
        // A session that reads the table with other settings has other entry ids. It must not
        // delete the entries that all other sessions use.
        if (table.stored().isPartitioned()
            && (stored.partitions.isEmpty() || stored.layout == table.layout())) {
          retain(store, table, listing, deliveries);
        }
        return result(
            Status.SKIPPED,
            deferred
                + " of its "
                + partitionCount
                + " partitions are beyond the budget; run freshstats analyze "
                + name);
      }
      Optional<Publication> publication = compute(store, listing, headers, columns);
      SparkTable now = SparkTable.load(spark, name);
      now = now.with(now.raw(spark));
      boolean proven =
          shortcut.isPresent()
              && publication.isPresent()
              && now.hasLayoutOf(table)
              && TableLister.agreesWithListener(now, listing);
      PartitionSet relisted = proven ? listing : lister.all(now);
      if (publication.isPresent()
          && now.hasLayoutOf(table)
          && relisted.digest() == listing.digest()) {
        Optional<Status> status = publication.get().publish(spark, now, deliveries);
        if (status.isPresent()) {
          skippedColumns.putAll(publication.get().unsafeColumns);
          deliverRest(now, deliveries);
          retain(store, table, listing, deliveries);
          return result(status.get(), "");
        }
        relisted = lister.all(now);
      }
      shortcut = Optional.empty();
      table = now;
      listing = relisted;
      columns = wantedColumns(table);
    }
    throw new IllegalStateException(
        "its files kept changing; run it again when the load has ended");
  }

  /** Returns the entries' headers, and queries the store only for those that the manifest lacks. */
  private static Map<Long, EntryHeader> headers(
      Store store, PartitionSet listing, Manifest manifest) {
    Map<Long, EntryHeader> headers = new HashMap<>();
    manifest
        .partitions
        .values()
        .forEach(item -> item.header().ifPresent(header -> headers.put(item.entryId(), header)));
    headers.putAll(
        store.headers(
            listing.filter(partition -> !headers.containsKey(partition.entryId())).entryIds()));
    return headers;
  }

  /**
   * Scans the partitions that lack an entry, as far as the budget allows, and adds their headers to
   * {@code headers}. Returns how many partitions the budget left out.
   */
  private int scanLacking(
      Store store,
      SparkTable table,
      PartitionSet listing,
      Map<Long, EntryHeader> headers,
      Set<Integer> positions) {
    List<ListedPartition> lacking = new ArrayList<>(lacking(listing, headers, positions).filled());
    Set<ListedPartition> chosen = Sets.newIdentityHashSet();
    chosen.addAll(
        budget.choose(
            Ordering.from(Comparator.comparingLong(ListedPartition::newestFile))
                .reverse()
                .sortedCopy(lacking)));
    int deferred = lacking.size() - chosen.size();
    // A partition known only from the manifest cannot be scanned. The next round fetches it.
    lacking.removeIf(
        partition -> !chosen.contains(partition) || !partition.partition().isScannable());
    if (!lacking.isEmpty()) {
      List<Long> ids = new PartitionSet(lacking).entryIds();
      // An entry is replaced as a whole, so the columns that it already had are scanned too.
      Set<Integer> toScan = new TreeSet<>(positions);
      ids.stream()
          .map(headers::get)
          .filter(Objects::nonNull)
          .forEach(header -> header.columns().forEach(toScan::add));
      scan(store, table, lacking, toScan);
      headers.putAll(store.headers(ids));
    }
    return deferred;
  }

  /**
   * Merges the entries into the table's statistics. Empty if an entry is missing, because its files
   * changed during the scan or another run removed it.
   */
  private Optional<Publication> compute(
      Store store, PartitionSet listing, Map<Long, EntryHeader> headers, List<Column> columns) {
    Set<Integer> positions = Column.dataPositions(columns);
    if (lacking(listing, headers, positions).count() > 0) {
      return Optional.empty();
    }
    Optional<Entry> total =
        listing
            .rollup()
            .map(rollup -> rollup.update(store, name, headers, positions))
            .orElse(Optional.of(new SketchUnion().pack()));
    int bins = new SparkSettings(spark).histogramBins(request.histograms());
    return total.map(entry -> new Publication(listing, headers, entry, columns, bins));
  }

  private void deliverRest(SparkTable table, Deliveries deliveries) throws InterruptedException {
    Duration patience =
        write.isPresent() ? new SparkSettings(spark).timeout() : Duration.ofMinutes(1);
    if (!deliveries.deliverRest(() -> table.raw(spark).get(), patience)) {
      LOG.warn(
          "{}: the listener has not taken its partitions' statistics for Trino and Hive; run"
              + " freshstats analyze",
          name);
    }
  }

  /**
   * Removes the table's entries that this listing does not need, and saves the manifest of a
   * partitioned table.
   */
  private void retain(Store store, SparkTable table, PartitionSet listing, Deliveries deliveries) {
    Set<Long> ids = listing.rollup().map(Rollup::ids).orElse(Stream.empty()).collect(toSet());
    if (table.stored().isPartitioned() && !ids.isEmpty()) {
      store.retain(name, deliveries.toManifest(table), ids);
    } else {
      store.retain(name, ids);
    }
  }

  /**
   * Scans the partitions in batches. Each batch is stored as it ends, so a killed run loses at most
   * one. A partition whose files changed during its scan is not stored.
   */
  private void scan(
      Store store, SparkTable table, List<ListedPartition> partitions, Set<Integer> positions) {
    SketchJob scan = new SketchJob(spark, table, positions);
    int batchSize =
        Math.max(1, new SparkSettings(spark).batchSketches() / Math.max(1, positions.size()));
    int done = 0;
    for (List<ListedPartition> batch : Lists.partition(partitions, batchSize)) {
      List<ScanPartition> plain = batch.stream().map(ListedPartition::partition).collect(toList());
      int first = done + 1;
      done += batch.size();
      LOG.info("{}: scanning partitions {} to {} of {}", name, first, done, partitions.size());
      List<Entry> entries;
      try {
        entries = scan.run(plain);
      } catch (Exception failure) {
        if (new PartitionSet(lister.list(plain)).digest() == new PartitionSet(batch).digest()) {
          throw failure;
        }
        // The files changed during the scan, which explains the failure. The next round retries.
        continue;
      }
      List<ListedPartition> after = lister.list(plain);
      SortedMap<Long, Entry> unchanged = new TreeMap<>();
      for (int i = 0; i < batch.size(); i++) {
        if (after.get(i).entryId() == batch.get(i).entryId()) {
          unchanged.put(batch.get(i).entryId(), entries.get(i));
        }
      }
      store.write(name, unchanged);
      scanned += batch.size();
    }
  }

  /**
   * Returns the partitions that have no entry with all of these columns. Partitions that share a
   * location share an entry, so only one of them is returned.
   */
  private static PartitionSet lacking(
      PartitionSet listing, Map<Long, EntryHeader> headers, Set<Integer> positions) {
    Set<Long> seen = new HashSet<>();
    return listing.filter(
        partition -> {
          EntryHeader header = headers.get(partition.entryId());
          return (header == null || !header.covers(positions)) && seen.add(partition.entryId());
        });
  }

  private List<Column> wantedColumns(SparkTable table) {
    Map<String, Column> columns = table.columns();
    Map<String, String> unsupported = table.unsupportedColumns();
    skippedColumns.clear();
    if (request.columns().isEmpty()) {
      skippedColumns.putAll(unsupported);
      return new ArrayList<>(columns.values());
    }
    Set<Column> wanted = new LinkedHashSet<>();
    for (String text : request.columns()) {
      String columnName = text.trim().replaceFirst("^`(.*)`$", "$1");
      Column column = columns.get(table.key(columnName));
      if (column != null) {
        wanted.add(column);
        continue;
      }
      String field =
          unsupported.keySet().stream()
              .filter(candidate -> table.key(candidate).equals(table.key(columnName)))
              .findFirst()
              .orElseThrow(() -> new IllegalStateException("it has no column " + columnName));
      skippedColumns.put(field, unsupported.get(field));
    }
    return new ArrayList<>(wanted);
  }
}
