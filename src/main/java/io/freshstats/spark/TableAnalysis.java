package io.freshstats.spark;

import static java.util.Collections.emptyMap;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import io.freshstats.columns.Entry;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Rollup;
import io.freshstats.columns.store.Store;
import io.freshstats.files.CountMode;
import io.freshstats.files.Decoding;
import io.freshstats.files.Measurer;
import io.freshstats.files.TableListing;
import io.freshstats.spark.AnalyzeResult.Status;
import io.freshstats.spark.bridge.Causes;
import io.freshstats.spark.bridge.Column;
import io.freshstats.spark.bridge.ListedPartition;
import io.freshstats.spark.bridge.PartitionSet;
import io.freshstats.spark.bridge.ScanPartition;
import io.freshstats.spark.bridge.SparkSettings;
import io.freshstats.spark.bridge.SparkTable;
import io.freshstats.stats.Eligibility;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The analysis of one table: list, scan what the store lacks, merge, and publish if a second
 * listing finds the same files. If it does not, another round deals with what has changed.
 */
final class TableAnalysis {
  private static final Logger LOG = LoggerFactory.getLogger(Analyze.class);
  private static final int MAX_ROUNDS = 4;

  private final SparkSession spark;
  private final Analyze request;
  private final Measurer measurer;
  private final @Nullable Store storeIfAny;
  private final TableName name;
  private final Map<String, String> skippedColumns = new LinkedHashMap<>();
  private int partitions;
  private int scanned;

  /** Only a dry run can do without a store. */
  TableAnalysis(
      SparkSession spark,
      Analyze request,
      Measurer measurer,
      @Nullable Store store,
      TableName name) {
    this.spark = spark;
    this.request = request;
    this.measurer = measurer;
    this.storeIfAny = store;
    this.name = name;
  }

  /**
   * To be skipped is a failure for a table that was named, but not for one that a pattern found.
   */
  AnalyzeResult run(boolean named) {
    try {
      SparkTable table = SparkTable.load(spark, name);
      Optional<Skip> skip = skip(table);
      if (skip.isPresent()) {
        Status status = named ? Status.FAILED : Status.SKIPPED;
        return result(status, "it gets no statistics, because " + skip.get().reason());
      }
      return result(request.isDryRun() ? plan(table) : analyze(table), "");
    } catch (Exception | LinkageError | AssertionError failure) {
      LOG.debug("The analysis of {} failed", name, failure);
      return result(Status.FAILED, Causes.describe(failure));
    }
  }

  private Optional<Skip> skip(SparkTable table) {
    Optional<Skip> skip = Eligibility.ALL_NAMES.skip(table.stored());
    if (skip.isPresent()) {
      return skip;
    }
    return measurer.isStreamingSink(table.stored()).join()
        ? Optional.of(Skip.STREAMING_SINK)
        : Optional.empty();
  }

  private AnalyzeResult result(Status status, String message) {
    return new AnalyzeResult(name.toString(), status, partitions, scanned, skippedColumns, message);
  }

  private Status plan(SparkTable table) {
    PartitionSet slice = list(table);
    Map<Long, EntryHeader> stored =
        storeIfAny == null || request.isFull() ? emptyMap() : storeIfAny.headings(slice.entryIds());
    scanned = lacking(slice, stored, positions(wantedColumns(table))).size();
    return Status.DRY_RUN;
  }

  private Status analyze(SparkTable first) {
    Store store = requireNonNull(storeIfAny);
    SparkTable table = first;
    List<Column> columns = wantedColumns(table);
    PartitionSet slice = list(table);
    if (request.isFull()) {
      store.forget(name);
    }
    for (int round = 0; round < MAX_ROUNDS; round++) {
      Optional<Publication> publication = compute(store, table, slice, columns);
      SparkTable now = SparkTable.load(spark, name);
      PartitionSet sliceNow = list(now);
      if (publication.isPresent()
          && now.hasLayoutOf(table)
          && sliceNow.digest() == slice.digest()) {
        boolean written = publication.get().publish(spark, name);
        skippedColumns.putAll(publication.get().unsafeColumns());
        store.retain(name, slice.rollup().map(Rollup::ids).orElse(Stream.empty()).collect(toSet()));
        return written ? Status.PUBLISHED : Status.UNCHANGED;
      }
      table = now;
      slice = sliceNow;
      columns = wantedColumns(table);
    }
    throw new IllegalStateException(
        "its files kept changing; run it again when the load has ended");
  }

  /** Empty if files changed under the scan, or another run removed an entry. */
  private Optional<Publication> compute(
      Store store, SparkTable table, PartitionSet slice, List<Column> columns) {
    Set<Integer> positions = positions(columns);
    Map<Long, EntryHeader> headings = store.headings(slice.entryIds());
    List<ListedPartition> lacking = lacking(slice, headings, positions);
    if (!lacking.isEmpty()) {
      // An entry is replaced whole, so it is given again the columns that it had.
      Set<Integer> toScan = new TreeSet<>(positions);
      lacking.stream()
          .map(part -> headings.get(part.entryId()))
          .filter(Objects::nonNull)
          .forEach(heading -> heading.columns().forEach(toScan::add));
      scan(store, table, lacking, toScan);
      headings.putAll(store.headings(new PartitionSet(lacking).entryIds()));
    }
    if (!lacking(slice, headings, positions).isEmpty()) {
      return Optional.empty();
    }
    Optional<Entry> total =
        slice
            .rollup()
            .map(rollup -> rollup.update(store, name, headings, positions))
            .orElse(Optional.of(new SketchUnion().pack()));
    int bins = new SparkSettings(spark).histogramBins(request.wantsHistograms());
    return total.map(entry -> new Publication(slice, headings, entry, columns, bins));
  }

  /** Each batch is stored as it ends, so a run that is killed loses one batch at most. */
  private void scan(
      Store store, SparkTable table, List<ListedPartition> parts, Set<Integer> positions) {
    SketchJob scan = new SketchJob(spark, table, positions);
    int batchSize =
        Math.max(1, new SparkSettings(spark).batchSketches() / Math.max(1, positions.size()));
    for (int start = 0; start < parts.size(); start += batchSize) {
      List<ListedPartition> batch = parts.subList(start, Math.min(parts.size(), start + batchSize));
      List<ScanPartition> plain = batch.stream().map(ListedPartition::part).collect(toList());
      LOG.info(
          "{}: scanning partitions {} to {} of {}",
          name,
          start + 1,
          start + batch.size(),
          parts.size());
      List<Entry> entries;
      try {
        entries = scan.run(plain);
      } catch (Exception failure) {
        if (new PartitionSet(list(plain)).digest() == new PartitionSet(batch).digest()) {
          throw failure;
        }
        // A writer took files away under the scan.
        continue;
      }
      List<ListedPartition> after = list(plain);
      SortedMap<Long, Entry> sound = new TreeMap<>();
      for (int i = 0; i < batch.size(); i++) {
        if (after.get(i).entryId() == batch.get(i).entryId()) {
          sound.put(batch.get(i).entryId(), entries.get(i));
        }
      }
      store.write(name, sound);
      scanned += batch.size();
    }
  }

  /** Partitions that share a location share an entry, and are scanned once. */
  private static List<ListedPartition> lacking(
      PartitionSet slice, Map<Long, EntryHeader> headings, Set<Integer> positions) {
    Set<Long> seen = new HashSet<>();
    List<ListedPartition> lacking = new ArrayList<>();
    for (ListedPartition part : slice.filled()) {
      EntryHeader heading = headings.get(part.entryId());
      if ((heading == null || !heading.covers(positions)) && seen.add(part.entryId())) {
        lacking.add(part);
      }
    }
    return lacking;
  }

  private PartitionSet list(SparkTable table) {
    PartitionSet slice = new PartitionSet(list(table.parts(spark)));
    partitions = slice.parts();
    return slice;
  }

  private List<ListedPartition> list(List<ScanPartition> parts) {
    List<StatsTarget> subjects = parts.stream().map(ScanPartition::target).collect(toList());
    return PartitionSet.listed(
        parts,
        measurer.measureAndWait(
            name, subjects, CountMode.SIZES_ONLY, TableListing.NONE, Decoding.NONE));
  }

  private List<Column> wantedColumns(SparkTable table) {
    Map<String, Column> columns = table.columns();
    Map<String, String> unsupported = table.unsupportedColumns();
    skippedColumns.clear();
    if (request.columnNames.isEmpty()) {
      skippedColumns.putAll(unsupported);
      return new ArrayList<>(columns.values());
    }
    Set<Column> wanted = new LinkedHashSet<>();
    for (String text : request.columnNames) {
      String columnName = text.trim().replaceFirst("^`(.*)`$", "$1");
      Column column = columns.get(columnName.toLowerCase(Locale.ROOT));
      if (column != null) {
        wanted.add(column);
        continue;
      }
      String field =
          unsupported.keySet().stream()
              .filter(columnName::equalsIgnoreCase)
              .findFirst()
              .orElseThrow(() -> new IllegalStateException("it has no column " + columnName));
      skippedColumns.put(field, unsupported.get(field));
    }
    return new ArrayList<>(wanted);
  }

  private static Set<Integer> positions(List<Column> columns) {
    return columns.stream()
        .filter(column -> !column.isPartitioning())
        .map(Column::position)
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
