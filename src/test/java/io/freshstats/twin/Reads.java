package io.freshstats.twin;

import static io.freshstats.twin.Statement.call;
import static io.freshstats.twin.Statement.sql;

import io.freshstats.testing.Spark;
import java.util.List;

/** The statements that read a table, or change what Spark has cached of it. */
record Reads(Twins twins, Dice dice) {
  /** One filter for all DataFrames, so that a later one can find an earlier one's cache. */
  private static final String FILTER = "id >= 0";

  void changeCache(TableModel table) {
    String name = table.name;
    String frame = frameText(name);
    switch (dice.below(12)) {
      case 0, 1, 2, 3 ->
          twins.run(
              new Statement(
                  frame + ".cache().count()",
                  (spark, root) -> List.of(List.of("" + spark.frame(name, FILTER).cache()))));
      case 4 ->
          twins.run(call(frame + ".unpersist()", spark -> spark.frame(name, FILTER).unpersist()));
      case 5, 6 -> twins.run(sql("CACHE " + dice.pick("", "LAZY ") + "TABLE " + name));
      case 7 -> twins.run(sql("UNCACHE TABLE " + name));
      case 8 -> {
        twins.run(sql("DROP VIEW IF EXISTS " + name + "_totals"));
        twins.run(sql("CACHE TABLE " + name + "_totals AS " + totals(name)));
      }
      case 9 -> twins.run(sql("REFRESH '" + table.location + "'"));
      default -> twins.run(sql("REFRESH TABLE " + name));
    }
  }

  void read(TableModel table, TableModel other) {
    String name = table.name;
    switch (dice.below(20)) {
      case 14, 15, 16, 17, 18, 19 -> twins.run(sql(trustingTheRowCount(table)));
      case 0, 1, 2, 3 ->
          twins.run(
              new Statement(
                  frameText(name) + ".collect(), and whether it is cached",
                  (spark, root) -> collect(spark.frame(name, FILTER))));
      case 4, 5 -> twins.run(sql("SELECT * FROM " + name + filter(table)));
      case 6 -> twins.run(sql(totals(name)));
      case 7 -> twins.run(sql("SELECT count(*) FROM " + name + filter(table)));
      case 8, 9, 10 -> {
        String join = dice.pick("JOIN", "LEFT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN");
        twins.run(
            sql(
                "SELECT * FROM (SELECT * FROM %s%s) a %s %s b ON a.id = b.id"
                    .formatted(name, filter(table), join, other.name)));
      }
      case 11, 12 ->
          twins.run(
              new Statement(
                  "count() of the kept " + frameText(name),
                  (spark, root) -> List.of(List.of("" + spark.frame(name, FILTER).countKept()))));
      default -> {
        String show =
            dice.pick(
                "SHOW TBLPROPERTIES %s",
                "SHOW CREATE TABLE %s AS SERDE", "SHOW PARTITIONS %s", "DESCRIBE %s");
        twins.run(sql(show.formatted(name)));
      }
    }
  }

  /** A query from which Spark's optimizer drops a step if it takes an estimate for a maximum. */
  private String trustingTheRowCount(TableModel table) {
    String column = dice.pick("id % 2 AS k", "explode(sequence(0, 40 + id % 2)) AS k");
    String source = "SELECT %s FROM %s%s".formatted(column, table.name, filter(table));
    String reduced =
        dice.pick(
            "SELECT DISTINCT k FROM (" + source + ")",
            source + " LIMIT " + dice.pick("3", "8", "30"));
    return "SELECT /*+ BROADCAST(r) */ count(*) FROM (%s) l JOIN VALUES (-1) r(k) ON least(l.k, -1) = r.k"
        .formatted(reduced);
  }

  private static List<List<String>> collect(Spark.Frame frame) {
    List<String> rows = frame.rows().stream().map(Object::toString).sorted().toList();
    return List.of(List.of("cached: " + frame.isCached()), rows);
  }

  private String filter(TableModel table) {
    return table.kind.partitioned() && dice.percent(50)
        ? " WHERE p " + dice.pick("= ", "> ") + dice.oldPartition(table)
        : "";
  }

  private static String totals(String table) {
    return "SELECT id % 2 AS odd, count(*) AS n, max(s) AS s FROM " + table + " GROUP BY 1";
  }

  private static String frameText(String table) {
    return "table(" + table + ").where(" + FILTER + ")";
  }
}
