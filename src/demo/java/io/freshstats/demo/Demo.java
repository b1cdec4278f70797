package io.freshstats.demo;

import io.freshstats.testing.Child;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * The program behind deploy/demo: the same load and query, without and with the one listener line.
 */
public final class Demo {
  /** What was measured on one metastore. */
  private record Run(
      List<Long> onDisk,
      List<Long> planned,
      List<String> joins,
      long shuffled,
      List<List<String>> result,
      SliceDemo.Result slice) {}

  private static final List<String> TABLES = List.of("sales", "products", "stores");
  private static final List<String> LOAD =
      List.of(
          """
          CREATE TABLE sales STORED AS PARQUET PARTITIONED BY (day) AS
          SELECT id, pmod(hash(id), 2000) AS product, pmod(hash(id, 1), 200) AS store,
                 pmod(hash(id, 2), 100000) AS cents, int(id DIV 300000) AS day
          FROM range(3000000)
          """,
          """
          CREATE TABLE products USING parquet PARTITIONED BY (category) AS
          SELECT id AS product, concat('product ', id) AS name, int(id % 5) AS category
          FROM range(2000)
          """,
          """
          CREATE TABLE stores STORED AS TEXTFILE PARTITIONED BY (region) AS
          SELECT id AS store, concat('store ', id) AS name, int(id % 4) AS region
          FROM range(200)
          """);
  private static final String QUERY =
      """
      SELECT region, category, sum(cents)
      FROM sales JOIN products USING (product) JOIN stores USING (store)
      GROUP BY region, category ORDER BY region, category
      """;

  private Demo() {}

  /** The one argument is a directory to work in, which the caller removes. */
  public static void main(String[] args) {
    try {
      step("Fetching Hive Metastore " + HiveVersion.V3_1 + " and Spark 3.5 (slow the first time)");
      HiveVersion.V3_1.classpath();
      Runtimes.classpath("spark-3.5");
      Path directory = Path.of(args[0]);
      Run without = run(false, directory);
      Run with = run(true, directory);
      print(without, with);
      System.exit(agree(without, with) ? 0 : 1);
    } catch (IOException | RuntimeException e) {
      if (!Child.isExiting()) {
        System.err.println("The demo failed: " + e.getMessage());
        System.exit(1);
      }
    }
  }

  private static Run run(boolean fresh, Path root) throws IOException {
    String label = fresh ? "With" : "Without";
    MetastoreConfig config = new MetastoreConfig(HiveVersion.V3_1);
    Path directory = root.resolve(label);
    step(label + " FreshStats: starting a metastore on Derby, and Spark");
    try (Metastore metastore =
            (fresh ? config.withListener() : config.withoutListener()).start(directory);
        Spark spark = Spark.start(directory.resolve("spark"), settings(metastore, fresh))) {
      step(label + " FreshStats: loading " + String.join(", ", TABLES));
      LOAD.forEach(spark::sql);

      step(label + " FreshStats: joining them");
      List<Long> onDisk = new ArrayList<>();
      List<Long> planned = new ArrayList<>();
      for (String table : TABLES) {
        onDisk.add(Directories.bytes(directory.resolve("warehouse").resolve(table)));
        planned.add(spark.plannedSize("SELECT * FROM " + table));
      }
      List<String> joins =
          Pattern.compile("\\w+Join\\b")
              .matcher(spark.plan(QUERY))
              .results()
              .map(MatchResult::group)
              .toList();
      long before = spark.shuffledBytes();
      List<List<String>> result = spark.sql(QUERY);
      long shuffled = spark.shuffledBytes() - before;
      step(label + " FreshStats: joining one small partition, with the cost-based optimizer");
      return new Run(onDisk, planned, joins, shuffled, result, SliceDemo.run(spark, fresh));
    }
  }

  /** The extension starts switched off, so that the first part shows the listener alone. */
  private static Map<String, String> settings(Metastore metastore, boolean fresh) {
    Map<String, String> settings = new HashMap<>(metastore.sparkSettings());
    if (fresh) {
      settings.putAll(Spark.EXTENSION);
      settings.put("spark.freshstats.enabled", "false");
    }
    return settings;
  }

  private static boolean agree(Run without, Run with) {
    return without.result.equals(with.result) && without.slice.rows().equals(with.slice.rows());
  }

  private static void print(Run without, Run with) {
    System.out.println();
    row("No ANALYZE", "without FreshStats", "with FreshStats");
    for (int i = 0; i < TABLES.size(); i++) {
      row(TABLES.get(i) + ": on disk", bytes(without.onDisk.get(i)), bytes(with.onDisk.get(i)));
      row(TABLES.get(i) + ": planned", bytes(without.planned.get(i)), bytes(with.planned.get(i)));
    }
    for (int i = 0; i < with.joins.size(); i++) {
      row("join " + (i + 1), without.joins.get(i), with.joins.get(i));
    }
    row("shuffled", bytes(without.shuffled), bytes(with.shuffled));
    System.out.println();
    row("One small day", "after ANALYZE", "job and extension");
    row("rows: real", "" + without.slice.realRows(), "" + with.slice.realRows());
    row("rows: planned", "" + without.slice.plannedRows(), "" + with.slice.plannedRows());
    row("join", without.slice.join(), with.slice.join());
    row("shuffled", bytes(without.slice.shuffled()), bytes(with.slice.shuffled()));
    System.out.println();
    System.out.println(
        "The two runs gave " + (agree(without, with) ? "the same" : "different") + " rows.");
  }

  private static void row(String label, String without, String with) {
    System.out.printf("%-18s %20s %20s%n", label, without, with);
  }

  private static String bytes(long count) {
    return count == Long.MAX_VALUE ? "Long.MAX_VALUE" : String.format(Locale.ROOT, "%,d B", count);
  }

  private static void step(String what) {
    System.err.println("==> " + what);
  }
}
