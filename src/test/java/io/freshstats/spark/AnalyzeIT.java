package io.freshstats.spark;

import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.freshstats.testing.Directories;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The job beside Spark's own ANALYZE, on a metastore with the listener. */
@ParameterizedClass(name = "Spark {0}")
@MethodSource("versions")
@Tag("slow")
class AnalyzeIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String COLUMNS = Figures.SPARK + "colStats.";
  private static final String EVERY_TYPE =
      """
      SELECT id % 2 = 0 AS Flag, tinyint(id % 100 - 50) AS tiny, smallint(id % 3000) AS small,
        if(id % 7 = 0, NULL, int(id)) AS MixedCase, id * 1000000007 AS big, float(id / 10 + 0.1) AS single,
        double(id) / 3 AS real, CAST(id / 7 AS DECIMAL(12, 3)) AS narrow,
        CAST(id AS DECIMAL(38, 5)) * 1000000000000000000 AS wide,
        date_add(DATE '1969-12-01', int(id % 900)) AS day, timestamp_micros(id * 1000001) AS moment,
        CASE id % 11 WHEN 0 THEN NULL WHEN 1 THEN '' WHEN 2 THEN concat('é is in the first word ', id) ELSE concat(id, ' ends with é') END AS text,
        binary(string(id % 500)) AS bytes, int(NULL) AS no_number, string(NULL) AS no_text,
        if(id = 5, double('NaN'), 1.0) AS nan, array(id) AS list,
        if(id % 5 = 0, NULL, int(id % 5)) AS P
      FROM range(FROM, TO)
      """;

  private static Metastore metastore;
  private static Spark spark;

  AnalyzeIT(Spark.Version unused) {}

  static Stream<String> versions() {
    return Matrix.of(List.of("V3_5"), List.of("V4_3"));
  }

  @BeforeParameterizedClassInvocation
  static void start(Spark.Version version) throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    spark = servers.startSpark(version, metastore, Map.of());
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  @BeforeEach
  void resetSettings() {
    spark.newSession();
  }

  private static String everyType(int from, int to) {
    return EVERY_TYPE.replace("FROM, TO", from + ", " + to);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "USING parquet PARTITIONED BY (P)",
        "STORED AS TEXTFILE PARTITIONED BY (P)",
        "STORED AS ORC"
      })
  void everyTypeAgreesWithSparksOwnAnalyze(String layout) throws Exception {
    spark.sql("DROP TABLE IF EXISTS types");
    spark.sql("CREATE TABLE types " + layout + " AS " + everyType(0, 30_000));
    boolean partitioned = layout.contains("PARTITIONED");
    assertThat(spark.analyze("Types").skipped()).containsExactlyInAnyOrder("list", "nan");
    spark.sql("INSERT INTO types " + everyType(30_001, 30_002));
    if (partitioned) {
      spark.sql("ALTER TABLE types ADD PARTITION (P = 99)");
    }
    assertThat(spark.analyze("types").scanned()).isEqualTo(1);
    Map<String, String> ours = published("types");

    assertThat(spark.analyze("types", "--full").scanned()).isEqualTo(partitioned ? 5 : 1);
    Map<String, String> full = published("types");
    List<String> columns =
        spark.sql("SHOW COLUMNS IN types").stream()
            .map(row -> row.get(0))
            .filter(column -> !List.of("list", "nan").contains(column))
            .toList();
    // Otherwise Spark 4 cannot read the null partition of a SerDe table.
    spark.set("spark.sql.ansi.enabled", false);
    spark.sql("ANALYZE TABLE types COMPUTE STATISTICS FOR COLUMNS " + String.join(",", columns));
    assertThat(exactPart(ours)).isEqualTo(exactPart(full)).isEqualTo(exactPart(published("types")));
    List<String> truths =
        spark
            .sql(
                columns.stream()
                    .map(
                        column ->
                            "size(collect_set("
                                + (column.equals("bytes") ? "hex(bytes)" : column)
                                + "))")
                    .collect(joining(", ", "SELECT ", " FROM types")))
            .get(0);
    for (int i = 0; i < columns.size(); i++) {
      for (Map<String, String> result : List.of(ours, full)) {
        assertThat(Long.parseLong(result.get(COLUMNS + columns.get(i) + ".distinctCount")))
            .as(columns.get(i))
            .isCloseTo(Long.parseLong(truths.get(i)), withinPercentage(3));
      }
    }
  }

  @Test
  void histogramsFollowSkewAndNoFilterOrJoinMakesThePlannerThrow() throws Exception {
    spark.sql(
        "CREATE TABLE shaped USING parquet PARTITIONED BY (P) AS SELECT if(big % 10 = 0, big, 1) AS"
            + " skewed, double('Infinity') AS endless, TIMESTAMP_NTZ '2024-01-01 00:00:00' AS"
            + " local, * FROM ("
            + everyType(0, 5000)
            + ")");
    assertThat(spark.analyze("shaped", "--histograms").skipped()).contains("endless", "local");
    spark.set("spark.sql.cbo.enabled", true);

    assertThat(spark.estimates("SELECT * FROM shaped WHERE skewed = 1").get(0).rows())
        .isCloseTo(4500L, withinPercentage(5));
    List<String> columns =
        List.of(
            "tiny",
            "MixedCase",
            "single",
            "real",
            "narrow",
            "wide",
            "day",
            "moment",
            "no_number",
            "nan",
            "endless",
            "local",
            "P");
    List<String> bounds =
        spark
            .sql(
                columns.stream()
                    .map("string(min(%s)), string(max(%<s))"::formatted)
                    .collect(joining(", ", "SELECT ", " FROM shaped")))
            .get(0);
    for (int i = 0; i < columns.size(); i++) {
      String column = columns.get(i);
      for (String literal : bounds.subList(2 * i, 2 * i + 2)) {
        String query =
            "SELECT * FROM shaped a JOIN shaped b USING (%s) WHERE a.%<s = V OR a.%<s < V OR a.%<s >= V"
                .formatted(column)
                .replace("V", literal.equals("null") ? "1" : "'" + literal + "'");
        assertThat(spark.estimates(query).get(0).rows()).as(query).isNotNegative();
      }
    }
  }

  @Test
  void aBadlyWrittenJoinIsReorderedAsAfterSparksOwnAnalyze() {
    spark.sql("CREATE DATABASE star");
    spark.sql("USE star");
    Map<String, String> tables =
        Map.of(
            "sales",
                "id, id % 5000 AS customer, id % 300 AS item, id % 40 AS store FROM range(60000)",
            "visits", "id % 5000 AS customer FROM range(20000)",
            "customers", "id, id % 50 AS city FROM range(5000)",
            "items", "id, id % 100 AS brand FROM range(300)",
            "stores", "id, id % 4 AS region FROM range(40)");
    tables.forEach(
        (table, rows) ->
            spark.sql(
                "CREATE TABLE %s USING parquet PARTITIONED BY (p) AS SELECT int(id %% 2) AS p, %s"
                    .formatted(table, rows)));
    String query =
        """
        SELECT count(*), sum(s.id) FROM visits v JOIN sales s ON v.customer = s.customer
        JOIN customers c ON c.id = s.customer JOIN stores t ON t.id = s.store JOIN items i ON i.id = s.item
        WHERE i.brand = 7 AND t.region = 3
        """;
    spark.set("spark.sql.cbo.enabled", true);
    spark.set("spark.sql.cbo.joinReorder.enabled", true);
    List<String> asWritten = spark.joinOrder(query);
    List<List<String>> result = spark.sql(query);

    assertThat(spark.analyzeAll("*")).hasSize(5).allMatch(it -> it.status().equals("PUBLISHED"));
    List<String> reordered = spark.joinOrder(query);
    assertThat(reordered).isNotEqualTo(asWritten);
    assertThat(spark.sql(query)).isEqualTo(result);
    assertThat(spark.warnings()).anyMatch(line -> line.contains("OptimizeOneRowPlan"));
    tables
        .keySet()
        .forEach(
            table -> spark.sql("ANALYZE TABLE " + table + " COMPUTE STATISTICS FOR ALL COLUMNS"));
    assertThat(spark.joinOrder(query)).isEqualTo(reordered);
  }

  @Test
  void theListenerKeepsTheResultUntilFilesChange() throws Exception {
    spark.sql(
        "CREATE TABLE kept STORED AS PARQUET PARTITIONED BY (p) AS SELECT id, id AS b, 1 AS p FROM"
            + " range(9)");
    assertThat(spark.analyze("kept", "--dry-run"))
        .extracting("status", "scanned")
        .containsExactly("DRY_RUN", 1);
    assertThat(published("kept")).containsOnlyKeys(SPARK_SIZE);
    spark.analyze("kept", "--columns=ID");
    assertThat(published("kept"))
        .containsKey(COLUMNS + "id.max")
        .doesNotContainKey(COLUMNS + "b.max");
    spark.analyze("kept", "--columns=`b`,p");
    assertThat(spark.analyze("kept"))
        .extracting("status", "scanned")
        .containsExactly("UNCHANGED", 0);

    metastore.client().alter("kept", table -> table.putToParameters("comment", "looked at"));
    assertThat(published("kept")).containsEntry(COLUMNS + "id.max", "8");
    spark.save("SELECT 50L AS id, 50L AS b", "parquet", directoryOf("kept").resolve("p=1"));
    eventually().until(() -> published("kept").size() == 1);
    spark.analyze("kept");
    assertThat(published("kept")).containsEntry(COLUMNS + "id.max", "50");
  }

  @Test
  void theSameFilesUnderAnotherSchemaAreScannedAgain() throws Exception {
    Path data =
        Directories.write(servers.newDirectory("data").resolve("a.csv"), "1,20,300\n").getParent();
    String create = "CREATE TABLE again (%s) USING csv LOCATION '" + data + "'";
    spark.sql(create.formatted("a INT, b INT"));
    spark.analyze("again");
    spark.sql("ALTER TABLE again ADD COLUMNS (c INT)");
    spark.analyze("again");
    assertThat(published("again")).containsEntry(COLUMNS + "c.max", "300");

    spark.sql("DROP TABLE again");
    spark.sql(create.formatted("b INT, a STRING"));
    spark.analyze("again");
    assertThat(published("again"))
        .containsEntry(COLUMNS + "b.max", "1")
        .containsEntry(COLUMNS + "a.maxLen", "2")
        .doesNotContainKeys(COLUMNS + "a.max", COLUMNS + "c.max");
  }

  @Test
  void aColumnThatOldFilesLackOrThatHasMovedNeedsNoScan() throws Exception {
    for (String format : List.of("parquet", "orc")) {
      String create =
          "CREATE TABLE moved (%s) USING "
              + format
              + " LOCATION '"
              + servers.newDirectory(format)
              + "'";
      spark.sql(create.formatted("a INT, b STRING, c INT"));
      spark.sql("INSERT INTO moved VALUES (1, 'x', 30), (2, 'yy', 40)");
      spark.analyze("moved");
      spark.sql("DROP TABLE moved");
      spark.sql(create.formatted("c INT, A INT"));
      spark.sql("ALTER TABLE moved ADD COLUMNS (d DATE DEFAULT DATE '2020-02-02', e INT)");
      assertThat(spark.analyze("moved", "--dry-run").scanned()).isZero();
      assertThat(spark.analyze("moved").scanned()).isZero();
      TrueStatistics.assertPublished(spark, metastore.client(), "default", "moved");
      assertThat(published("moved")).containsEntry(COLUMNS + "d.max", "2020-02-02");
      spark.sql("DROP TABLE moved");
    }
  }

  @Test
  void anAnalysisOfSomeColumnsKeepsWhatTheOthersCanStartFrom() {
    spark.sql("CREATE TABLE some USING parquet AS SELECT id AS a, id AS b FROM range(100)");
    spark.analyze("some");
    spark.sql("INSERT INTO some VALUES (100, 100)");
    spark.analyze("some", "--columns=a");
    spark.takeInput();
    spark.analyze("some");
    assertThat(spark.takeInput().rows()).isOne();
  }

  @Test
  void orcFilesWithoutColumnNamesAreScannedWhenAColumnMoves() throws Exception {
    Path data = servers.newDirectory("data");
    spark.save("SELECT 1 AS _col0, 20 AS _col1", "orc", data);
    String create = "CREATE TABLE unnamed (%s) USING orc LOCATION '" + data + "'";
    spark.sql(create.formatted("a INT, b INT"));
    spark.analyze("unnamed");
    spark.sql("DROP TABLE unnamed");
    spark.sql(create.formatted("b INT, a INT"));
    assertThat(spark.analyze("unnamed").text()).contains("the column a has another position");
    assertThat(published("unnamed")).containsEntry(COLUMNS + "a.max", "20");
  }

  @Test
  void filesOfTheSameNameLengthAndTimeAreNotMixedUp() throws Exception {
    for (int digit = 1; digit <= 3; digit++) {
      spark.sql("CREATE TABLE twins" + digit + " (id INT) STORED AS TEXTFILE");
      Path file = Directories.write(directoryOf("twins" + digit).resolve("000000_0"), digit + "\n");
      Files.setLastModifiedTime(file, FileTime.fromMillis(1_700_000_000_000L));
      spark.analyze("twins" + digit);
    }
    assertThat(published("twins2")).containsEntry(COLUMNS + "id.max", "2");
    spark.sql("ALTER TABLE twins1 SET LOCATION '" + directoryOf("twins3") + "'");
    spark.analyze("twins1");
    assertThat(published("twins1")).containsEntry(COLUMNS + "id.max", "3");
  }

  @Test
  void aFailingTableStopsNoOtherAndKeepsItsFinishedPartitions() throws Exception {
    spark.set("spark.freshstats.batch.sketches", 1);
    for (String table : List.of("mixed_bad", "mixed_good")) {
      spark.sql(
          "CREATE TABLE "
              + table
              + " USING parquet PARTITIONED BY (p) AS SELECT id, id AS p FROM range(3)");
    }
    spark.sql("CREATE VIEW mixed_view AS SELECT 1");
    Path damaged = writeRows(directoryOf("mixed_bad").resolve("p=2/damaged"), 5);

    List<Spark.Analysis> results = spark.analyzeAll("default.mixed_*", "default.absent");
    assertThat(results)
        .map(Spark.Analysis::status)
        .containsExactly("FAILED", "FAILED", "PUBLISHED", "SKIPPED");
    assertThat(results.get(1).message()).contains("p=2/damaged");
    assertThat(published("mixed_bad")).doesNotContainKey(COLUMNS + "id.max");
    Files.delete(damaged);
    assertThat(spark.analyze("mixed_bad").scanned()).isEqualTo(1);
  }

  @Test
  void nothingIsPublishedWhileFilesKeepChanging() throws Exception {
    spark.sql("CREATE TABLE busy (line STRING) STORED AS TEXTFILE");
    AtomicInteger rows = new AtomicInteger(1);
    Path file = writeRows(directoryOf("busy").resolve("data"), 1);
    ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
    Future<?> writing =
        writer.scheduleWithFixedDelay(
            () -> writeRows(file, rows.incrementAndGet()), 0, 2, TimeUnit.MILLISECONDS);
    Spark.Analysis result = spark.analyzeAll("busy").get(0);
    writing.cancel(false);
    writer.shutdown();

    assertThat(result.message()).contains("kept changing");
    assertThat(published("busy")).doesNotContainKey(Figures.SPARK + "numRows");
    assertThat(writer.awaitTermination(1, TimeUnit.MINUTES)).isTrue();
    spark.analyze("busy");
    assertThat(published("busy")).containsEntry(Figures.SPARK + "numRows", "" + rows.get());
  }

  private static Path directoryOf(String table) {
    return metastore.directory().resolve("warehouse").resolve(table);
  }

  private static Map<String, String> published(String table) throws Exception {
    Map<String, String> parameters = new TreeMap<>(metastore.client().parameters(table));
    parameters
        .keySet()
        .removeIf(key -> !key.startsWith(Figures.SPARK) || key.contains("freshstats"));
    return parameters;
  }

  private static Map<String, String> exactPart(Map<String, String> statistics) {
    Map<String, String> exact = new TreeMap<>(statistics);
    exact.keySet().removeIf(key -> key.endsWith(".distinctCount"));
    return exact;
  }
}
