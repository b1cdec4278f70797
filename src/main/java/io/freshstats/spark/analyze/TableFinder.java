package io.freshstats.spark.analyze;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.ImmutableSet;
import io.freshstats.settings.Identifiers;
import io.freshstats.settings.NamePatterns;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;

/** Finds the tables that a pattern such as {@code sales.dim_*} matches. */
final class TableFinder {
  private final SessionCatalog catalog;

  TableFinder(SparkSession spark) {
    this.catalog = SparkShim.catalog(spark);
  }

  static boolean isName(String pattern) {
    return Identifiers.split(pattern).stream().noneMatch(Identifiers::hasWildcard);
  }

  List<TableName> find(String pattern) {
    List<String> names = new ArrayList<>(Identifiers.splitSparkName(pattern));
    if (names.size() == 1) {
      names.add(0, catalog.getCurrentDatabase());
    }
    return names.size() == 2 ? find(names.get(0), names.get(1)) : emptyList();
  }

  static TableResult noMatch(String pattern) {
    return TableResult.of(
        pattern,
        TableResult.Status.FAILED,
        0,
        emptyMap(),
        emptyMap(),
        "no table matches; write it as DATABASE.TABLE, and check the metastore's address");
  }

  private List<TableName> find(String databasePattern, String tablePattern) {
    List<String> databases =
        Identifiers.hasWildcard(databasePattern)
            ? SparkShim.databases(catalog)
            : singletonList(databasePattern);
    NamePatterns tables = NamePatterns.of(singletonList(tablePattern));
    return databases.stream()
        .filter(NamePatterns.of(singletonList(databasePattern))::matches)
        .flatMap(database -> tablesIn(database).stream())
        .filter(name -> tables.matches(name.table()))
        .collect(toList());
  }

  Set<TableName> tablesIn(String database) {
    if (!catalog.databaseExists(database)) {
      return ImmutableSet.of();
    }
    return SparkShim.tables(catalog, database).stream()
        .sorted()
        .map(table -> TableName.of(null, database, table))
        .collect(ImmutableSet.toImmutableSet());
  }
}
