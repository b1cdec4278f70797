package io.freshstats.spark.analyze;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheBuilder;
import io.freshstats.columns.store.Store;
import io.freshstats.files.Measurer;
import io.freshstats.spark.shim.Causes;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.TableWrite;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.command.AnalyzeColumnCommand;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the analyses that a session's own statements trigger: after a write, or in place of ANALYZE.
 * A failed analysis does not fail the statement, except that a cancelled ANALYZE stays cancelled.
 */
final class SessionAnalysis {
  private static final Logger LOG = LoggerFactory.getLogger("io.freshstats.spark.Analyze");

  /** The skipped columns that were already warned of, so that each write does not warn again. */
  private static final Set<String> MENTIONED =
      Collections.newSetFromMap(
          CacheBuilder.newBuilder().maximumSize(1000).<String, Boolean>build().asMap());

  /**
   * The Spark local property that identifies the running write. A thread-local would not do, since
   * Spark 4 runs the insert nested in {@code saveAsTable} on another thread.
   */
  private static final String RUNNING_ID = "spark.freshstats.internal.write";

  private static final Map<String, TableWrite> RUNNING = new ConcurrentHashMap<>();

  private SessionAnalysis() {}

  /** Runs a command through {@code execution}, with an analysis after it or in its place. */
  static InternalRow[] execute(Object command, Supplier<InternalRow[]> execution) {
    return command instanceof AnalyzeColumnCommand
        ? insteadOf((AnalyzeColumnCommand) command, execution)
        : afterWrite(command, execution);
  }

  /** Runs a command, and then analyzes the table that it has written, if any. */
  private static InternalRow[] afterWrite(Object command, Supplier<InternalRow[]> execution) {
    SparkSession spark = SparkSession.active();
    Optional<TableWrite> write =
        safely("A write", () -> TableWrite.of(spark, command)).flatMap(found -> found);
    SparkContext context = spark.sparkContext();
    TableWrite outer = RUNNING.get(String.valueOf(context.getLocalProperty(RUNNING_ID)));
    if (!write.isPresent() || outer != null) {
      InternalRow[] rows = execution.get();
      write.ifPresent(nested -> requireNonNull(outer).include(nested));
      return rows;
    }
    String id = UUID.randomUUID().toString();
    InternalRow[] rows;
    RUNNING.put(id, write.get());
    context.setLocalProperty(RUNNING_ID, id);
    try {
      rows = execution.get();
    } finally {
      context.setLocalProperty(RUNNING_ID, null);
      RUNNING.remove(id);
    }
    analyzeCommitted(spark, write.get());
    return rows;
  }

  /**
   * Analyzes a table whose write has been committed. A cancellation now ends only the analysis. The
   * thread's interrupt is cleared, or Spark would report the write as failed, and its user would
   * repeat it.
   */
  private static void analyzeCommitted(SparkSession spark, TableWrite write) {
    safely(write.table.toString(), () -> analyzeIfIncluded(spark, write))
        .flatMap(result -> result)
        .ifPresent(SessionAnalysis::log);
    if (Thread.interrupted()) {
      LOG.debug("The write to {} was interrupted after its commit", write.table);
    }
  }

  private static Optional<TableResult> analyzeIfIncluded(SparkSession spark, TableWrite write)
      throws IOException {
    SparkSettings settings = new SparkSettings(spark);
    if (!settings.includedOnWrite().matches(write.table)
        || settings.excludedOnWrite().matches(write.table)) {
      return Optional.empty();
    }
    ScanBudget budget = ScanBudget.afterWrite(write.bytes(), settings.onWriteBudget());
    AnalyzeRequest request = AnalyzeRequest.of().build();
    return Optional.of(
        analyze(spark, write.table, request, budget, analysis -> analysis.runAfter(write)));
  }

  /**
   * Runs our job in place of Spark's ANALYZE. Falls back to Spark's command if the job fails, skips
   * the table, or skips a column that the statement names.
   */
  private static InternalRow[] insteadOf(
      AnalyzeColumnCommand command, Supplier<InternalRow[]> execution) {
    SparkSession spark = SparkSession.active();
    TableName table = TableWrite.nameOf(spark, command.tableIdent());
    Optional<TableResult> result =
        SparkShim.catalog(spark).isTempView(command.tableIdent())
            ? Optional.empty()
            : safely(
                table.toString(),
                () -> {
                  AnalyzeRequest request =
                      AnalyzeRequest.of()
                          .columns(SparkShim.columnNames(command).toArray(new String[0]))
                          .build();
                  return analyze(
                      spark,
                      table,
                      request,
                      ScanBudget.unlimited(),
                      analysis -> analysis.run(false));
                });
    if (result.filter(outcome -> outcome.message().equals(TableResult.CANCELLED)).isPresent()) {
      throw new CancellationException(result.get().toString());
    }
    result.ifPresent(SessionAnalysis::log);
    boolean done =
        result
            .filter(
                outcome ->
                    outcome.message().isEmpty()
                        && (command.allColumns() || outcome.skippedColumns().isEmpty()))
            .isPresent();
    return done ? new InternalRow[0] : execution.get();
  }

  private static TableResult analyze(
      SparkSession spark,
      TableName table,
      AnalyzeRequest request,
      ScanBudget budget,
      Function<TableAnalysis, TableResult> run)
      throws IOException {
    SparkSettings settings = new SparkSettings(spark);
    try (Measurer measurer = Measurer.forCurrentUser(spark.sessionState().newHadoopConf());
        Store store = Store.openOrCreate(settings.store(), settings.timeout())) {
      return run.apply(new TableAnalysis(spark, request, measurer, store, table, budget));
    }
  }

  private static void log(TableResult result) {
    boolean mentionsColumns =
        !result.skippedColumns().isEmpty()
            && MENTIONED.add(result.table() + result.skippedColumns().keySet());
    if (mentionsColumns || result.status() == TableResult.Status.FAILED || result.isDeferred()) {
      LOG.warn("Column statistics of {}", Failures.oneLine(result.toString()));
    } else {
      LOG.info("Column statistics of {}", Failures.oneLine(result.toString()));
    }
  }

  /** Runs the work; if it fails, logs a warning and returns empty. */
  static <T> Optional<T> safely(String subject, Callable<T> work) {
    try {
      return Optional.of(work.call());
    } catch (Exception | LinkageError | AssertionError failure) {
      LOG.warn(
          "{} was not analyzed incrementally: {}",
          subject,
          Failures.oneLine(Causes.describe(failure)));
      LOG.debug("The cause", failure);
      return Optional.empty();
    }
  }
}
