package io.freshstats.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A lookup by id in 1,000 partitions, beside the same with a filter on the partition column. */
final class LookupBenchmark {
  private static final String BY_ID = "SELECT * FROM facts WHERE id = 1234567";
  private static final String BY_ID_AND_DAY = BY_ID + " AND day = 617";

  private LookupBenchmark() {}

  static void run(Path directory) throws Exception {
    try (Lake lake = new Lake(directory, config -> config);
        Spark spark = lake.startSpark(withStore(lake))) {
      spark.sql(
          "CREATE TABLE facts USING parquet PARTITIONED BY (day) AS SELECT id, md5(string(id)) AS"
              + " text, int(id DIV 2000) AS day FROM range(2000000)");
      spark.analyze("facts");
      lake.awaitIdle();
      Report.table("Session", "With a filter on the day", "Skipping", "Without the extension");
      compare(spark, "long-lived", /* newSession= */ false, 10, 21);
      compare(spark, "new", /* newSession= */ true, 0, 3);
      assertThat(spark.warnings()).isEmpty();
    }
  }

  private static Map<String, String> withStore(Lake lake) {
    Map<String, String> settings = new HashMap<>(Spark.SKIPPING);
    settings.putAll(lake.database.storeSettings());
    return settings;
  }

  private static void compare(Spark spark, String name, boolean newSession, int warmUps, int rounds)
      throws Exception {
    List<Samples> times =
        Samples.inTurn(
            warmUps,
            rounds,
            () -> time(spark, BY_ID_AND_DAY, false, newSession),
            () -> time(spark, BY_ID, true, newSession),
            () -> time(spark, BY_ID, false, newSession));
    Report.row(name, times.get(0), times.get(1), times.get(2));
    Report.compare(
        "a lookup by id in a " + name + " session, beside a partition filter",
        times.get(1).median(),
        times.get(0).median());
  }

  private static double time(Spark spark, String query, boolean extension, boolean newSession)
      throws Exception {
    if (newSession) {
      spark.newSession();
    }
    spark.set("spark.freshstats.enabled", extension);
    spark.forgetGeneratedCode();
    return Samples.millis(() -> assertThat(spark.sql(query)).hasSize(1));
  }
}
