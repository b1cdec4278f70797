package io.freshstats.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.freshstats.testing.Client;
import io.freshstats.testing.Figures;
import io.freshstats.testing.Spark;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Compares a table's published statistics with what Spark's own queries find in its rows. */
final class TrueStatistics {
  private static final String COLUMNS = Figures.SPARK + "colStats.";

  private TrueStatistics() {}

  /** Asserts exact counts, bounds and lengths, and distinct counts within the sketch's error. */
  static void assertPublished(Spark spark, Client client, String database, String table)
      throws Exception {
    Map<String, String> published = client.parameters(database + "." + table);
    String name = "spark_catalog." + database + "." + table;
    spark.sql("REFRESH TABLE " + name);
    Map<String, String> expressions = new LinkedHashMap<>();
    expressions.put(Figures.SPARK + "numRows", "count(*)");
    for (List<String> column : spark.sql("DESCRIBE QUERY SELECT * FROM " + name)) {
      Map<String, String> fields =
          column.get(1).equals("string")
              ? Map.of("maxLen", "coalesce(max(length(%s)), 20)")
              : Map.of("min", "min(%s)", "max", "max(%s)");
      String prefix = COLUMNS + column.get(0) + ".";
      fields.forEach((field, sql) -> expressions.put(prefix + field, sql.formatted(column.get(0))));
      expressions.put(prefix + "nullCount", "count_if(%s IS NULL)".formatted(column.get(0)));
      expressions.put(prefix + "distinctCount", "size(collect_set(%s))".formatted(column.get(0)));
    }
    Iterator<String> truths =
        spark
            .sql("SELECT " + String.join(", ", expressions.values()) + " FROM " + name)
            .get(0)
            .iterator();
    for (String key : expressions.keySet()) {
      String truth = truths.next();
      if (key.endsWith(".distinctCount")) {
        long distinct = Long.parseLong(truth);
        assertThat(published).containsKey(key);
        assertThat(Long.parseLong(published.get(key)))
            .as(key)
            .isCloseTo(distinct, within(distinct / 33));
      } else {
        assertThat(String.valueOf(published.get(key)))
            .as("%s with %s", key, spark.warnings())
            .isEqualTo(truth);
      }
    }
  }
}
