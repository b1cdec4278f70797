package io.freshstats.spark.analyze;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Uninterruptibles;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.columns.SketchUnion;
import io.freshstats.columns.store.NewSketches;
import io.freshstats.columns.store.StoreException;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.files.DataFile;
import io.freshstats.files.FileProof;
import io.freshstats.spark.shim.Causes;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Computes the sketches that a table's partitions lack, and reads as little as it can for that.
 *
 * <p>It takes the partitions in batches, those with the newest files first. For each batch it lists
 * the files, tries the {@link FooterShortcuts}, and then runs {@link ScanStep}s until nothing is
 * lacking or the budget is spent. Each step is stored as it ends, so a killed run loses at most one
 * batch.
 */
final class Backlog {
  private static final Logger LOG = LoggerFactory.getLogger("io.freshstats.spark.Analyze");

  /**
   * A batch that fails does not hold up the others, since one bad file may be the cause. After this
   * many, the cause is taken to be the whole table.
   */
  private static final int MAX_FAILED_BATCHES = 3;

  private final SparkSettings settings;
  private final FooterShortcuts footers;
  private final SparkTable table;
  private final TableSketches sketches;
  private final TableLister lister;
  private final ScanReasons reasons;
  private final List<Column> columns;
  private final Set<Long> columnIds;
  private boolean isOverBudget;

  Backlog(
      SparkSession spark,
      SparkTable table,
      TableSketches sketches,
      TableLister lister,
      ScanReasons reasons,
      List<Column> wanted) {
    this.settings = new SparkSettings(spark);
    this.table = table;
    this.sketches = sketches;
    this.lister = lister;
    this.reasons = reasons;
    this.columns =
        table.reader().readsColumnsTogether()
            ? table.dataColumns()
            : table.dataColumns(Column.dataIds(wanted));
    this.columnIds = Column.dataIds(columns);
    this.footers = new FooterShortcuts(spark, table, sketches, columns);
  }

  /** Returns the partitions whose entry lacks a wanted column. Their headers must be loaded. */
  PartitionSet lacking(PartitionSet listing) {
    return listing.filter(partition -> !sketches.covers(partition.entryId(), columnIds));
  }

  /** Whether the budget has kept {@link #workOff} from scanning something. */
  boolean isOverBudget() {
    return isOverBudget;
  }

  /** Records which partitions would be scanned, and why. It reads nothing but footers. */
  void plan(PartitionSet listing) {
    for (List<ListedPartition> batch : batches(listing)) {
      prepare(batch, ScanBudget.unlimited())
          .forEach((files, why) -> reasons.record(files.listed, why));
    }
  }

  /**
   * Stores the lacking sketches, as far as the budget goes. A partition whose files change
   * meanwhile stays lacking.
   */
  void workOff(PartitionSet listing, SketchJob job, ScanBudget budget) throws Exception {
    List<Exception> failures = new ArrayList<>();
    List<List<ListedPartition>> batches = batches(listing);
    for (int i = 0; i < batches.size() && failures.size() < MAX_FAILED_BATCHES; i++) {
      if (budget.isSpent()) {
        isOverBudget = true;
        break;
      }
      LOG.info("{}: analyzing batch {} of {}", table.name(), i + 1, batches.size());
      try {
        scanBatch(prepare(batches.get(i), budget), job, budget);
      } catch (Exception failure) {
        if (failure instanceof StoreException || Causes.isCancellation(failure)) {
          throw failure;
        }
        failures.add(failure);
      }
    }
    if (!failures.isEmpty()) {
      throw failures.get(0);
    }
  }

  /**
   * Partitions that share a directory share an entry, so only one of them is taken. A partition
   * that is known only from the manifest cannot be scanned, and is left to the next round.
   */
  private List<List<ListedPartition>> batches(PartitionSet listing) {
    Set<Long> seen = new HashSet<>();
    List<ListedPartition> toScan =
        lacking(listing).filled().stream()
            .filter(
                partition -> partition.partition().isScannable() && seen.add(partition.entryId()))
            .sorted(Comparator.comparingLong(ListedPartition::newestFile).reversed())
            .collect(toList());
    int sketchesPerBatch = settings.batchSketches();
    return Lists.partition(toScan, Math.max(1, sketchesPerBatch / Math.max(1, columns.size())));
  }

  /** Does all that needs no scan, and returns the partitions that do need one, with the reason. */
  private Map<PartitionFiles, String> prepare(List<ListedPartition> batch, ScanBudget budget) {
    sketches.loadHeadersAt(Lists.transform(batch, each -> each.partition().locationId()));
    Map<String, List<DataFile>> found = lister.filesOf(table, batch);
    List<PartitionFiles> partitions = new ArrayList<>();
    for (ListedPartition listed : batch) {
      partitions.add(new PartitionFiles(table, listed, requireNonNull(found.get(listed.name()))));
    }
    partitions.removeIf(files -> !files.areAsListed());
    footers.apply(partitions, budget);
    Map<PartitionFiles, String> toScan = new LinkedHashMap<>();
    for (PartitionFiles files : partitions) {
      if (!sketches.covers(files.listed.entryId(), columnIds)) {
        toScan.put(files, reasons.explain(files, table, sketches, columns));
      }
    }
    return toScan;
  }

  /** Runs each partition's steps. The steps that read the same columns share one Spark job. */
  private void scanBatch(Map<PartitionFiles, String> batch, SketchJob job, ScanBudget budget) {
    boolean together = table.reader().readsColumnsTogether();
    List<PartitionFiles> unfinished = new ArrayList<>(batch.keySet());
    while (!unfinished.isEmpty()) {
      ListMultimap<Set<Long>, ScanStep> byColumns = LinkedListMultimap.create();
      for (PartitionFiles files : unfinished) {
        Optional<ScanStep> needed = ScanStep.next(files, sketches, columnIds, together);
        Optional<ScanStep> paid = needed.flatMap(step -> step.within(budget));
        paid.ifPresent(step -> byColumns.put(step.columns, step));
        isOverBudget |= needed.isPresent() && !paid.isPresent();
      }
      unfinished.clear();
      for (Set<Long> ids : byColumns.keySet()) {
        for (ScanStep step : run(new ArrayList<>(byColumns.get(ids)), ids, job)) {
          reasons.record(step.files.listed, requireNonNull(batch.get(step.files)));
          unfinished.add(step.files);
        }
      }
    }
  }

  /**
   * Scans and stores steps of the same columns. Returns those whose files did not change meanwhile.
   */
  private List<ScanStep> run(List<ScanStep> steps, Set<Long> ids, SketchJob job) {
    List<DataFile> files =
        steps.stream().flatMap(step -> step.scannedFiles().stream()).collect(toList());
    Uninterruptibles.sleepUninterruptibly(
        FileProof.millisToWait(System.currentTimeMillis(), files), TimeUnit.MILLISECONDS);
    long start = System.currentTimeMillis();
    List<Entry> entries;
    try {
      entries = job.run(Lists.transform(steps, ScanStep::input), table.dataColumns(ids));
    } catch (Exception failure) {
      if (Causes.isCancellation(failure) || undisturbed(steps).size() == steps.size()) {
        throw failure;
      }
      // Files changed during the scan, which explains the failure. The next round tries again.
      return ImmutableList.of();
    }
    Set<ScanStep> undisturbed = undisturbed(steps);
    Map<ScanStep, Entry> scanned = new LinkedHashMap<>();
    for (int i = 0; i < steps.size(); i++) {
      if (undisturbed.contains(steps.get(i))) {
        scanned.put(steps.get(i), entries.get(i));
      }
    }
    store(scanned, start);
    return ImmutableList.copyOf(scanned.keySet());
  }

  private Set<ScanStep> undisturbed(List<ScanStep> steps) {
    Map<String, List<DataFile>> after =
        lister.filesOf(table, Lists.transform(steps, step -> step.files.listed));
    return steps.stream()
        .filter(step -> step.wasUndisturbed(requireNonNull(after.get(step.files.listed.name()))))
        .collect(toSet());
  }

  /** Merges each step's sketches with those that it started from, and stores the result. */
  private void store(Map<ScanStep, Entry> scanned, long scanStart) {
    List<NewSketches> additions = new ArrayList<>();
    List<Long> obsolete = new ArrayList<>();
    scanned.forEach(
        (step, ofStep) -> {
          Entry entry = ofStep;
          if (step.from > 0) {
            long startId = step.files.entryId(step.from);
            Optional<Entry> start = sketches.read(startId, step.columns, Detail.QUANTILES);
            if (!start.isPresent()) {
              // The damaged entry is gone now, so the partition's next step starts before it.
              return;
            }
            entry = new SketchUnion().add(start.get()).add(ofStep).pack();
            if (step.columns.containsAll(sketches.header(startId).get().columns())) {
              obsolete.add(startId);
            }
          }
          long id = step.files.entryId(step.to);
          long rows = entry.rows();
          if (sketches.header(id).filter(header -> header.rows() != rows).isPresent()) {
            // Malformed JSON can give other rows for other columns. The next step reads them
            // together.
            obsolete.add(id);
          } else {
            boolean isProven =
                step.files.isProven(step.from, sketches)
                    && FileProof.isLateEnough(scanStart, step.scannedFiles());
            additions.add(step.files.addition(step.to, entry, isProven));
          }
        });
    sketches.add(additions);
    sketches.remove(obsolete);
  }
}
