package io.freshstats.spark.analyze;

import static java.util.Collections.emptySet;
import static java.util.Collections.singletonList;

import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Multimap;
import com.google.common.util.concurrent.Uninterruptibles;
import io.freshstats.settings.SettingException;
import io.freshstats.spark.shim.Causes;
import io.freshstats.spark.shim.HiveCatalog;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import io.freshstats.support.Threads;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps analyzing the tables whose fingerprints say that their files have changed. */
final class Watch {
  private static final Logger LOG = LoggerFactory.getLogger("io.freshstats.spark.Analyze");

  private static final int TABLES_AT_A_TIME = 100;

  /** Polls are spaced so that they take at most 1 / POLL_SPACING of the time in a large catalog. */
  private static final int POLL_SPACING = 5;

  /** High enough that our shutdown hook runs before the one that stops Spark. */
  private static final int SHUTDOWN_PRIORITY = FileSystem.SHUTDOWN_HOOK_PRIORITY + 50;

  private static final long SHUTDOWN_SECONDS = 20;

  private final SparkSession spark;
  private final AnalyzeRequest request;
  private final AnalyzeRun run;
  private final long budget;
  private final Consumer<TableResult> report;
  private final WatchedTables tables = new WatchedTables();
  private final CountDownLatch stopping = new CountDownLatch(1);
  private final CountDownLatch stopped = new CountDownLatch(1);

  /** This round's problems. One is logged only if the previous round did not have it too. */
  private Set<String> problems = new HashSet<>();

  private Set<String> lastProblems = emptySet();

  private Watch(
      SparkSession spark, AnalyzeRequest request, long budget, Consumer<TableResult> report) {
    this.spark = spark;
    this.request = request;
    this.run = new AnalyzeRun(spark, request);
    this.budget = budget;
    this.report = report;
  }

  /** Returns when the JVM is told to end, and throws if Spark has stopped by itself. */
  static void inNewSession(
      AnalyzeRequest request, Duration interval, long budget, Consumer<TableResult> report)
      throws InterruptedException {
    SparkSession spark = SparkSession.builder().enableHiveSupport().getOrCreate();
    Watch watch = new Watch(spark, request, budget, report);
    ShutdownHookManager.get().addShutdownHook(watch::stop, SHUTDOWN_PRIORITY);
    try {
      watch.run.warnOfWrongResults();
      watch.repeat(interval);
    } finally {
      watch.stopped.countDown();
    }
  }

  private void repeat(Duration interval) throws InterruptedException {
    long pause;
    long lastPollMillis = 0;
    do {
      if (spark.sparkContext().isStopped()) {
        throw new IllegalStateException("Spark has stopped; see its log");
      }
      lastProblems = problems;
      problems = new HashSet<>();
      pause = interval.toMillis();
      try {
        long start = Threads.now();
        Map<TableName, Boolean> toAnalyze = Maps.toMap(tables.due(poll()), name -> false);
        long took = Threads.now() - start;
        // Go by the faster of the last two polls. A single slow one, such as the first or one
        // during a restart, says little.
        pause = Math.max(pause, (POLL_SPACING - 1) * Math.min(took, lastPollMillis));
        lastPollMillis = took;
        if (!toAnalyze.isEmpty()) {
          run.analyze(toAnalyze, ScanBudget.of(budget), this::finish);
        }
      } catch (SettingException e) {
        throw e;
      } catch (Exception e) {
        problem("Trying again soon: " + Causes.describe(e));
      }
    } while (!stopping.await(pause, TimeUnit.MILLISECONDS));
  }

  private Map<TableName, WatchedTables.State> poll() {
    Multimap<String, String> names = LinkedHashMultimap.create();
    for (String pattern : request.patterns()) {
      List<TableName> found = new TableFinder(spark).find(pattern);
      found.stream()
          .filter(name -> !run.excluded.matches(name))
          .forEach(name -> names.put(name.database(), name.table()));
      if (found.isEmpty()) {
        problem(TableFinder.noMatch(pattern).toString());
      }
    }
    Map<TableName, WatchedTables.State> polled = new HashMap<>();
    names
        .asMap()
        .forEach(
            (database, all) ->
                Iterables.partition(all, TABLES_AT_A_TIME)
                    .forEach(page -> fetch(database, page, polled)));
    polled.values().removeIf(table -> !table.statistics.fingerprint().isPresent());
    if (polled.isEmpty() && !names.isEmpty()) {
      problem(
          "None of the tables has a fingerprint, and --watch needs the listener; run freshstats"
              + " doctor");
    }
    return polled;
  }

  /**
   * Fetches the tables in one call. One table that Spark cannot read fails the whole call, and the
   * tables are then fetched one by one.
   */
  private void fetch(
      String database, List<String> names, Map<TableName, WatchedTables.State> into) {
    try {
      HiveCatalog.of(spark)
          .get()
          .tables(database, names)
          .forEach(
              table ->
                  into.put(
                      TableName.of(null, database, table.identifier().table()), stateOf(table)));
    } catch (Exception e) {
      if (names.size() == 1) {
        problem(database + "." + names.get(0) + " is not watched: " + Causes.describe(e));
      } else if (SparkShim.catalog(spark).databaseExists(database)) {
        names.forEach(name -> fetch(database, singletonList(name), into));
      }
    }
  }

  private static WatchedTables.State stateOf(CatalogTable table) {
    Map<String, String> properties = new TreeMap<>(Scala.javaMap(table.properties()));
    StatsParameters statistics = StatsParameters.of(properties);
    properties
        .keySet()
        .removeIf(key -> StatsParameters.isKey(key) || key.equals("transient_lastDdlTime"));
    return new WatchedTables.State(
        statistics,
        Digest.of(table.schema().catalogString() + properties, table.storage().hashCode()));
  }

  private void finish(TableName name, TableResult result) {
    if (stopping.getCount() == 0) {
      throw new CancellationException();
    }
    if (tables.finish(name, result)) {
      report.accept(result);
    }
  }

  private void problem(String what) {
    if (stopping.getCount() > 0 && problems.add(what) && !lastProblems.contains(what)) {
      LOG.warn("{}", Failures.oneLine(what));
    }
  }

  /** Cancels any running scan and waits for the loop to end. Finished batches stay in the store. */
  private void stop() {
    stopping.countDown();
    for (int waited = 0; waited < SHUTDOWN_SECONDS && stopped.getCount() > 0; waited++) {
      spark.sparkContext().cancelAllJobs();
      if (Uninterruptibles.awaitUninterruptibly(stopped, 1, TimeUnit.SECONDS)) {
        return;
      }
    }
  }
}
