package io.freshstats.benchmark;

import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import io.freshstats.testing.Tpch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

/** A set of tables, and the queries that run on them. */
enum Suite {
  TPCH("TPC-H"),
  TPCDS("TPC-DS schema"),
  SHOP("The shop");

  final String title;

  Suite(String title) {
    this.title = title;
  }

  /** The database that {@link #load} creates. */
  String database() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Creates the suite's database, with its data below the directory. */
  void load(Spark spark, Path directory) throws IOException {
    switch (this) {
      case TPCH -> Tpch.load(spark, directory, 1);
      case TPCDS -> Tpcds.load(spark, directory);
      case SHOP -> Shop.load(spark, directory);
    }
  }

  /** The queries by their names. Asking for a query's text creates any view that it needs. */
  Map<String, Callable<String>> queries(Spark spark) throws IOException {
    Map<String, Callable<String>> queries = new LinkedHashMap<>();
    if (this == TPCH) {
      IntStream.rangeClosed(1, Tpch.QUERIES)
          .forEach(number -> queries.put("" + number, () -> Tpch.query(spark, number)));
      return queries;
    }
    // In these files, a comment before each query holds its name.
    Path file = Runtimes.PROJECT.resolve("src/benchmark").resolve(database() + ".sql");
    for (String query : Files.readString(file).strip().split(";\\s*", 0)) {
      String[] parts = query.split("\n", 2);
      queries.put(parts[0].replace("-- ", ""), () -> parts[1]);
    }
    return queries;
  }
}
