package io.freshstats.spark.analyze;

import static java.util.Collections.emptyMap;

import io.freshstats.columns.store.Store;
import io.freshstats.files.Measurer;
import io.freshstats.spark.analyze.TableResult.Status;
import io.freshstats.spark.shim.Causes;
import io.freshstats.spark.shim.Databases;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.spark.shim.TableWrite;
import io.freshstats.stats.Eligibility;
import io.freshstats.stats.Skip;
import io.freshstats.stats.TableName;
import java.time.Instant;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The analysis of one table. It runs {@link AnalysisRound}s until one ends with the table
 * unchanged, and turns any failure into a result.
 */
final class TableAnalysis {
  private static final Logger LOG = LoggerFactory.getLogger("io.freshstats.spark.Analyze");
  private static final int MAX_ROUNDS = 4;

  private final SparkSession spark;
  private final AnalyzeRequest request;
  private final Measurer measurer;
  private final Store store;
  private final TableName name;
  private final ScanBudget budget;
  private final TableLister lister;
  private final ScanReasons reasons;
  private Optional<TableWrite> write = Optional.empty();
  private @Nullable AnalysisRound lastRound;

  TableAnalysis(
      SparkSession spark,
      AnalyzeRequest request,
      Measurer measurer,
      Store store,
      TableName name,
      ScanBudget budget) {
    this.spark = spark;
    this.request = request;
    this.measurer = measurer;
    this.store = store;
    this.name = name;
    this.budget = budget;
    this.lister = new TableLister(spark, measurer, name);
    this.reasons = new ScanReasons(request.full());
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
      SparkTable table = SparkTable.loadWhole(spark, name);
      Optional<Skip> skip = Eligibility.ALL_NAMES.skip(table.stored());
      if (!skip.isPresent() && Databases.isSwitchedOff(spark, name)) {
        skip = Optional.of(Skip.DATABASE_OFF);
      }
      if (!skip.isPresent() && measurer.isStreamingSink(table.stored()).join()) {
        skip = Optional.of(Skip.STREAMING_SINK);
      }
      if (skip.isPresent()) {
        Status status = named ? Status.FAILED : Status.SKIPPED;
        return result(status, "it gets no statistics, because " + skip.get().reason());
      }
      return request.dryRun() ? plan(table) : analyze(table);
    } catch (Exception | LinkageError | AssertionError failure) {
      if (failure instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      LOG.debug("The analysis of {} failed", name, failure);
      return result(
          Status.FAILED,
          Causes.isCancellation(failure) ? TableResult.CANCELLED : Causes.describe(failure));
    }
  }

  private TableResult plan(SparkTable table) {
    AnalysisRound round = newRound(table);
    round.listAll();
    round.plan();
    return result(Status.DRY_RUN, "");
  }

  private TableResult analyze(SparkTable first) throws Exception {
    if (request.full()) {
      store.sketchesOf(first.note().tableId()).clear();
      store.format1().ifPresent(format1 -> format1.forget(name));
    }
    for (int number = 0; number < MAX_ROUNDS; number++) {
      SparkTable table = number == 0 ? first : SparkTable.loadWhole(spark, name);
      store.names().record(table.note().tableId(), name, Instant.now());
      AnalysisRound round = newRound(table);
      if (number == 0 && write.isPresent()) {
        round.listAfter(write.get());
      } else {
        round.listAll();
      }
      if (number == 0 && !write.isPresent()) {
        round.verifyChecksums();
      }
      Optional<Status> status = round.run(budget, write.isPresent());
      if (status.isPresent()) {
        return result(status.get(), status.get() == Status.SKIPPED ? describeBacklog(round) : "");
      }
      reasons.noteDamaged(round.damagedEntries());
    }
    throw new IllegalStateException(
        "its files kept changing; run it again when the load has ended");
  }

  private AnalysisRound newRound(SparkTable table) {
    lastRound = new AnalysisRound(spark, request, store, lister, reasons, table);
    return lastRound;
  }

  private String describeBacklog(AnalysisRound round) {
    return String.format(
        "%d of its %d partitions are beyond the budget; the next analysis goes on with them, and"
            + " freshstats analyze %s does them all",
        round.deferredPartitions(), round.partitionCount(), name);
  }

  private TableResult result(Status status, String message) {
    return TableResult.of(
        name.toString(),
        status,
        lastRound == null ? 0 : lastRound.partitionCount(),
        reasons.byPartition(),
        lastRound == null ? emptyMap() : lastRound.skippedColumns(),
        message);
  }
}
