package io.freshstats;

import static io.freshstats.testing.Figures.SPARK;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.TABLE_FINGERPRINT;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Directories;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * How FreshStats, on its default settings, gets along with ANALYZE and the cost-based optimizer.
 */
@Tag("slow")
class SparkAnalyzeIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Spark spark;
  private static Map<String, String> analyzedBeforeInstall;

  @BeforeAll
  static void analyzeAndThenInstall() throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1).withoutListener());
    spark = servers.startSpark(metastore, Map.of());
    createAndAnalyze("old");
    analyzedBeforeInstall = sparkKeys("old");
    spark.sql("CREATE TABLE never_analyzed USING parquet PARTITIONED BY (p) AS SELECT 1 id, 1 p");
    assertThat(spark.plannedSize("SELECT * FROM never_analyzed")).isEqualTo(Long.MAX_VALUE);

    metastore.config().withListener();
    metastore.restart();
    eventually().until(() -> metastore.jmx().freshStats().getSweepsCompleted() == 1);
  }

  @BeforeEach
  void forgetCachedTables() {
    spark.newSession();
  }

  @Test
  void theSweepSizesATableThatNoEventNames() {
    assertThat(spark.plannedSize("SELECT * FROM never_analyzed"))
        .isEqualTo(Directories.bytes(directoryOf("never_analyzed")));
  }

  @Test
  void resultsFromBeforeTheInstallStayUntilTheFilesChange() throws Exception {
    await(() -> metastore.client().parameters("old"), Map.of("numRows", "100"));
    assertThat(sparkKeys("old"))
        .isEqualTo(analyzedBeforeInstall)
        .containsKey(SPARK + "colStats.id.max");
    assertThat(metastore.client().parameters("old", 1)).containsEntry(SPARK + "numRows", "50");

    spark.save("SELECT id FROM range(7)", "parquet", directoryOf("old").resolve("p=1"));
    metastore.client().alter("old", table -> table.putToParameters("comment", "touched"));
    await(() -> metastore.client().parameters("old"), Map.of("numRows", "107"));
    assertThat(sparkKeys("old")).containsOnlyKeys(SPARK_SIZE);
    assertThat(metastore.client().parameters("old", 1).keySet())
        .noneMatch(key -> key.startsWith(SPARK));
    assertThat(metastore.client().parameters("old", 0)).containsEntry(SPARK + "numRows", "50");
    assertThat(spark.number("SELECT count(*) FROM old")).isEqualTo(107);
  }

  @Test
  void resultsSurviveLooksAltersAndARename() throws Exception {
    createAndAnalyze("new");
    Map<String, String> analyzed = sparkKeys("new");
    assertThat(analyzed).containsEntry(SPARK + "numRows", "100");

    spark.sql("ALTER TABLE new SET TBLPROPERTIES ('note' = 'x')");
    spark.sql("ALTER TABLE new RENAME TO newer");
    eventually().until(() -> metastore.jmx().freshStats().getQueuedTables() == 0);
    assertThat(metastore.client().parameters("newer")).containsKey(TABLE_FINGERPRINT);
    assertThat(sparkKeys("newer")).isEqualTo(analyzed);
  }

  @Test
  void theSettingsInTheManualKeepResultsRightOverAnOutdatedCount() throws Exception {
    spark.sql("CREATE TABLE lagging (id INT) PARTITIONED BY (p INT) STORED AS TEXTFILE");
    spark.sql("INSERT INTO lagging PARTITION (p = 1) VALUES (0)");
    await(() -> metastore.client().parameters("lagging", 1), Map.of("numRows", "1"));
    // With the listener off, the count stays out of date for as long as the test needs.
    metastore.config().withoutListener();
    metastore.restart();
    try {
      // Spark then sees the count, as Spark 3.4.1 does with or without this key.
      metastore
          .client()
          .alter("lagging", 1, partition -> partition.getParameters().remove(Figures.SPARK_SIZE));
      spark.save(
          "SELECT string(id % 10) FROM range(999)", "text", directoryOf("lagging").resolve("p=1"));
      // Spark plans again when the digits are ready, while the other side has only its estimate.
      String join =
          "SELECT /*+ BROADCAST(digits) */ count(*) FROM (%s) JOIN VALUES 0, 1, 2, 3, 4, 5, 6, 7,"
              + " 8, 9 AS digits(id) USING (id)";
      String limited = join.formatted("SELECT id FROM lagging WHERE p = 1 LIMIT 500");
      String distinct = join.formatted("SELECT DISTINCT id FROM lagging WHERE p = 1");
      spark.sql("SET spark.sql.cbo.enabled = true");
      spark.sql("SET spark.sql.adaptive.enabled = true");
      assertThat(List.of(spark.number(limited), spark.number(distinct)))
          .as("without the settings")
          .isNotEqualTo(List.of(500L, 10L));

      Files.readAllLines(Runtimes.PROJECT.resolve("docs/column-statistics.md")).stream()
          .map(String::strip)
          .filter(line -> line.startsWith("spark.sql.adaptive."))
          .forEach(line -> spark.sql("SET " + line.replaceFirst("[ =]+", "=")));
      assertThat(spark.number(limited)).isEqualTo(500);
      assertThat(spark.number(distinct)).isEqualTo(10);
    } finally {
      metastore.config().withListener();
      metastore.restart();
    }
  }

  private static void createAndAnalyze(String table) {
    spark.sql(
        "CREATE TABLE "
            + table
            + " USING parquet PARTITIONED BY (p)"
            + " AS SELECT id, id % 2 AS p FROM range(100)");
    spark.sql("ANALYZE TABLE " + table + " PARTITION (p) COMPUTE STATISTICS");
    spark.sql("ANALYZE TABLE " + table + " COMPUTE STATISTICS FOR ALL COLUMNS");
  }

  private static Path directoryOf(String table) {
    return metastore.directory().resolve("warehouse").resolve(table);
  }

  private static Map<String, String> sparkKeys(String table) throws Exception {
    return metastore.client().parameters(table).entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(SPARK))
        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
  }
}
