package io.freshstats.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.List;

/** What the extension adds to the planning of a query over 100 of 10,000 partitions. */
final class PlanningBenchmark {
  private static final String QUERY =
      "SELECT sum(id) FROM large WHERE p >= 5000 AND p < 5100 AND id > 10";

  private PlanningBenchmark() {}

  static void run(Path directory) throws Exception {
    try (Lake lake = new Lake(directory, config -> config);
        Spark spark = lake.startSpark(Spark.EXTENSION)) {
      lake.create("large", Lake.writePartitions(directory.resolve("data"), 10_000), 10_000);
      lake.announce("large");
      lake.awaitRows("large", 10_000);
      spark.analyze("large");
      spark.set("spark.sql.cbo.enabled", true);
      Report.table("Read path", "Switched off", "With the extension", "Ratio");
      for (String path : List.of("file", "SerDe")) {
        spark.set("spark.sql.hive.convertMetastoreParquet", path.equals("file"));
        List<Samples> times =
            Samples.inTurn(10, 21, () -> plan(spark, false), () -> plan(spark, true));
        spark.set("spark.freshstats.enabled", true);
        assertThat(spark.scan(QUERY).rows()).isEqualTo(100 * Lake.ROWS_PER_FILE);
        String label = "planning on the " + path + " path, beside stock";
        Report.row(
            path,
            times.get(0),
            times.get(1),
            Report.compare(label, times.get(1).median(), times.get(0).median(), 1.1));
      }
    }
  }

  private static double plan(Spark spark, boolean extension) {
    spark.set("spark.freshstats.enabled", extension);
    return spark.planningMillis(QUERY, 5);
  }
}
