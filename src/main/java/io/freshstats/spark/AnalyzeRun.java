package io.freshstats.spark;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import io.freshstats.columns.store.Store;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.files.Measurer;
import io.freshstats.settings.Identifiers;
import io.freshstats.settings.NamePatterns;
import io.freshstats.spark.AnalyzeResult.Status;
import io.freshstats.spark.bridge.AdaptiveGuard;
import io.freshstats.spark.bridge.Scala;
import io.freshstats.spark.bridge.SparkSettings;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One run over all the tables of a request. */
final class AnalyzeRun {
  private static final Logger LOG = LoggerFactory.getLogger(Analyze.class);

  private final SparkSession spark;
  private final SessionCatalog catalog;
  private final Analyze request;

  AnalyzeRun(SparkSession spark, Analyze request) {
    SparkSettings.checkVersion(spark.version());
    this.spark = spark;
    this.catalog = spark.sessionState().catalog();
    this.request = request;
  }

  static List<AnalyzeResult> inNewSession(Analyze request, Consumer<AnalyzeResult> report) {
    Object builder = Scala.call(Scala.object(SparkSession.class.getName()), "builder");
    Scala.call(builder, "enableHiveSupport");
    SparkSession spark = Scala.call(builder, "getOrCreate");
    try {
      return new AnalyzeRun(spark, request).run(report);
    } finally {
      spark.stop();
    }
  }

  /** Reports each result as soon as it is there, and returns them all. */
  List<AnalyzeResult> run(Consumer<AnalyzeResult> report) {
    warnOfWrongResults();
    List<AnalyzeResult> results = new ArrayList<>();
    Consumer<AnalyzeResult> done = report.andThen(results::add);
    Map<TableName, Boolean> tables = resolve(done);
    StoreAddress address = new SparkSettings(spark).store();
    try (Measurer measurer = Measurer.forCurrentUser(spark.sessionState().newHadoopConf());
        Store store =
            request.isDryRun()
                ? Store.openIfExists(address).orElse(null)
                : Store.openOrCreate(address)) {
      tables.forEach(
          (name, named) ->
              done.accept(new TableAnalysis(spark, request, measurer, store, name).run(named)));
      if (store != null && !request.isDryRun()) {
        forgetDroppedTables(store, tables.keySet());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return results;
  }

  private void warnOfWrongResults() {
    boolean extensionGuards =
        new SparkSettings(spark).enabled()
            && new SparkSettings(spark).guardsAdaptiveExecution()
            && spark.conf().get("spark.sql.extensions", "").contains("FreshStatsExtension");
    if (AdaptiveGuard.isExposed(spark) && !extensionGuards) {
      LOG.warn(
          "CBO and AQE are both on, so Spark can drop a LIMIT or DISTINCT and return wrong rows."
              + " Set {}={}",
          AdaptiveGuard.EXCLUDED_RULES,
          String.join(",", AdaptiveGuard.RULES));
    }
  }

  /** The tables, each with whether it was named outright. A pattern that finds none fails. */
  private Map<TableName, Boolean> resolve(Consumer<AnalyzeResult> failed) {
    Map<TableName, Boolean> tables = new LinkedHashMap<>();
    for (String pattern : request.patterns) {
      List<String> parts = new ArrayList<>(Identifiers.split(pattern));
      if (parts.size() == 3 && parts.get(0).equals("spark_catalog")) {
        parts.remove(0);
      } else if (parts.size() == 1) {
        parts.add(0, catalog.getCurrentDatabase());
      }
      boolean named = parts.stream().noneMatch(Identifiers::hasWildcard);
      List<TableName> found = parts.size() == 2 ? find(parts.get(0), parts.get(1)) : emptyList();
      found.forEach(table -> tables.merge(table, named, Boolean::logicalOr));
      if (found.isEmpty()) {
        String why =
            "no table matches; write it as DATABASE.TABLE, and check the metastore's address";
        failed.accept(AnalyzeResult.unstarted(pattern, Status.FAILED, why));
      }
    }
    return tables;
  }

  private List<TableName> find(String databasePattern, String tablePattern) {
    List<String> databases =
        Identifiers.hasWildcard(databasePattern)
            ? Scala.callForList(catalog, "listDatabases")
            : singletonList(databasePattern);
    NamePatterns tables = NamePatterns.of(singletonList(tablePattern));
    return databases.stream()
        .filter(NamePatterns.of(singletonList(databasePattern))::matches)
        .flatMap(database -> tablesIn(database).stream())
        .filter(name -> tables.matches(name.table()))
        .collect(toList());
  }

  private List<TableName> tablesIn(String database) {
    if (!catalog.databaseExists(database)) {
      return emptyList();
    }
    return Scala.<String>callForList(catalog.externalCatalog(), "listTables", database).stream()
        .sorted()
        .map(table -> new TableName(null, database, table))
        .collect(toList());
  }

  private void forgetDroppedTables(Store store, Set<TableName> justSeen) {
    Map<String, Set<TableName>> byDatabase = new HashMap<>();
    for (TableName table : store.tables()) {
      try {
        if (!justSeen.contains(table)
            && !byDatabase
                .computeIfAbsent(table.database(), database -> new HashSet<>(tablesIn(database)))
                .contains(table)) {
          store.forget(table);
        }
      } catch (Exception e) {
        LOG.warn(
            "The store keeps {}, which may have been dropped: {}", table, Failures.describe(e));
      }
    }
  }
}
