package io.freshstats.spark.analyze;

import static io.freshstats.spark.shim.SparkSettings.ADAPTIVE_EXCLUDED_RULES;
import static io.freshstats.spark.shim.SparkSettings.UNSAFE_ADAPTIVE_RULES;

import io.freshstats.columns.store.Store;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.columns.store.StoreException;
import io.freshstats.files.Measurer;
import io.freshstats.settings.QualifiedPatterns;
import io.freshstats.settings.SettingException;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run over all the tables of a request. */
public final class AnalyzeRun {
  private static final Logger LOG = LoggerFactory.getLogger("io.freshstats.spark.Analyze");

  private final SparkSession spark;
  private final TableFinder finder;
  private final AnalyzeRequest request;
  final QualifiedPatterns excluded;

  public AnalyzeRun(SparkSession spark, AnalyzeRequest request) {
    SparkSettings.checkVersion(spark.version());
    this.spark = spark;
    this.finder = new TableFinder(spark);
    this.request = request;
    String exclusions = String.join(",", request.excluded());
    this.excluded =
        QualifiedPatterns.parse(exclusions)
            .orElseThrow(
                () ->
                    new SettingException("--exclude", exclusions, "patterns such as sales.tmp_*"));
  }

  static List<TableResult> inNewSession(AnalyzeRequest request, Consumer<TableResult> report) {
    try (SparkSession spark = SparkSession.builder().enableHiveSupport().getOrCreate()) {
      List<TableResult> results = new ArrayList<>();
      new AnalyzeRun(spark, request).run(report.andThen(results::add));
      return results;
    }
  }

  /** Reports each result as soon as it is there. */
  public void run(Consumer<TableResult> done) {
    warnOfWrongResults();
    analyze(resolve(done), ScanBudget.unlimited(), (name, result) -> done.accept(result));
  }

  /**
   * Analyzes the tables in order, and then removes dropped tables from the sketch store.
   *
   * @param tables for each table, true if the user named it and false if a wildcard matched it
   */
  void analyze(
      Map<TableName, Boolean> tables, ScanBudget budget, BiConsumer<TableName, TableResult> done) {
    StoreAddress address = new SparkSettings(spark).store();
    try (Measurer measurer = Measurer.forCurrentUser(spark.sessionState().newHadoopConf());
        Store store =
            request.dryRun() ? Store.openReadOnly(address) : Store.openOrCreate(address)) {
      tables.forEach(
          (name, named) ->
              done.accept(
                  name,
                  new TableAnalysis(spark, request, measurer, store, name, budget).run(named)));
      if (!request.dryRun()) {
        forgetDroppedTables(store, tables.keySet());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * Warns if the session's settings let row estimates change a query's result; see {@link
   * SparkSettings#UNSAFE_ADAPTIVE_RULES}.
   */
  void warnOfWrongResults() {
    SparkSettings settings = new SparkSettings(spark);
    boolean extensionGuards =
        settings.guardsAdaptiveExecution()
            && spark.conf().get("spark.sql.extensions", "").contains("FreshStatsExtension");
    if (settings.adaptsOnRows()
        && !settings.rules(ADAPTIVE_EXCLUDED_RULES).containsAll(UNSAFE_ADAPTIVE_RULES)
        && !extensionGuards) {
      LOG.warn(
          "CBO and AQE are both on, so Spark can drop a LIMIT or DISTINCT and return wrong rows."
              + " Set {}={}",
          ADAPTIVE_EXCLUDED_RULES,
          String.join(",", UNSAFE_ADAPTIVE_RULES));
    }
  }

  /**
   * Expands the patterns. A table maps to true if it was named without a wildcard. A pattern that
   * matches nothing is reported as a failed result.
   */
  private Map<TableName, Boolean> resolve(Consumer<TableResult> failed) {
    Map<TableName, Boolean> tables = new LinkedHashMap<>();
    for (String pattern : request.patterns()) {
      List<TableName> found = finder.find(pattern);
      found.forEach(table -> tables.merge(table, TableFinder.isName(pattern), Boolean::logicalOr));
      if (found.isEmpty()) {
        failed.accept(TableFinder.noMatch(pattern));
      }
    }
    tables.keySet().removeIf(excluded::matches);
    return tables;
  }

  private void forgetDroppedTables(Store store, Set<TableName> justSeen) {
    Map<String, Set<TableName>> byDatabase = new HashMap<>();
    Predicate<TableName> isGone =
        table -> {
          try {
            return !justSeen.contains(table)
                && !byDatabase.computeIfAbsent(table.database(), finder::tablesIn).contains(table);
          } catch (Exception e) {
            LOG.warn(
                "The store keeps {}, which may have been dropped: {}", table, Failures.describe(e));
            return false;
          }
        };
    try {
      store.names().forgetDropped(isGone, Instant.now());
      store.format1().ifPresent(old -> old.tables().stream().filter(isGone).forEach(old::forget));
    } catch (StoreException failure) {
      // The tables' results have already said what is wrong with the store.
      LOG.debug("Dropped tables stay in the store", failure);
    }
  }
}
