package io.freshstats.demo;

import io.freshstats.testing.Spark;
import java.util.List;

/**
 * The demo's second part: a small partition of a large table, which ANALYZE takes for a large one.
 */
final class SliceDemo {
  record Result(
      long realRows, long plannedRows, String join, long shuffled, List<List<String>> rows) {}

  private static final String DAY = "SELECT * FROM visits WHERE day >= '2024-01-03'";
  private static final String QUERY =
      "SELECT count(*), max(page) FROM sales JOIN (" + DAY + ") USING (id)";

  private SliceDemo() {}

  static Result run(Spark spark, boolean fresh) {
    spark.sql(
        """
        CREATE TABLE visits USING parquet PARTITIONED BY (day) AS
        SELECT id, concat('/page/', id % 1000) AS page, concat('2024-01-0', 1 + id DIV 500000) AS day
        FROM range(1002000)
        """);
    for (String table : List.of("sales", "visits")) {
      if (fresh) {
        spark.analyze(table);
      } else {
        spark.sql("ANALYZE TABLE " + table + " COMPUTE STATISTICS FOR ALL COLUMNS");
      }
    }
    spark.set("spark.sql.cbo.enabled", true);
    spark.set("spark.freshstats.enabled", fresh);
    long before = spark.shuffledBytes();
    List<List<String>> rows = spark.sql(QUERY);
    long shuffled = spark.shuffledBytes() - before;
    return new Result(
        spark.number("SELECT count(*) FROM (" + DAY + ")"),
        spark.estimates(DAY).get(0).rows(),
        spark.plan(QUERY).replaceFirst("(?s).*?(\\w+Join)\\b.*", "$1"),
        shuffled,
        rows);
  }
}
