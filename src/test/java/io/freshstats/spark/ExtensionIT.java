package io.freshstats.spark;

import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import io.freshstats.testing.Tpch;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What Spark plans with the extension, beside what the same Spark plans with it switched off. */
@ParameterizedClass(name = "Spark {0}")
@EnumSource(names = {"V3_5", "V4_3"})
@Tag("slow")
class ExtensionIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String ENABLED = "spark.freshstats.enabled";
  private static final String CBO = "spark.sql.cbo.enabled";
  private static final String EXCLUDED = "spark.sql.adaptive.optimizer.excludedRules";

  /** Day d1 has 3 rows, d2 has 27, d3 has 270 and so on. Day d0 is empty. */
  private static final String SKEWED =
      "SELECT id, md5(string(id)) AS text, concat('d', length(string(id DIV 3)) + if(id < 3, 0, 1))"
          + " AS day FROM range(30000)";

  private static Metastore metastore;
  private static Spark spark;

  ExtensionIT(Spark.Version unused) {}

  @BeforeParameterizedClassInvocation
  static void start(Spark.Version version) throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1).set("hive.freshstats.tables.exclude", "grown"));
    Map<String, String> settings = new HashMap<>(Spark.EXTENSION);
    settings.put("spark.freshstats.timeout", "1m");
    spark = servers.startSpark(version, metastore, settings);
    createSkewed("files", "USING parquet");
    createSkewed("serde", "STORED AS TEXTFILE");
  }

  private static void createSkewed(String table, String format) {
    spark.sql("CREATE TABLE " + table + " " + format + " PARTITIONED BY (day) AS " + SKEWED);
    spark.sql("ALTER TABLE " + table + " ADD PARTITION (day = 'd0')");
    spark.analyze(table);
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  @BeforeEach
  void resetSettings() {
    spark.newSession();
  }

  @ParameterizedTest
  @ValueSource(strings = {"files", "serde"})
  void aSliceGetsItsExactSizeRowsAndBounds(String table) {
    Map<String, List<Integer>> filters =
        Map.of(
            "day = 'd2'", List.of(2),
            "day IN ('d0', 'd1', 'd3')", List.of(1, 3),
            "day >= 'd0' AND day < 'd3'", List.of(1, 2),
            "day = 'd1' OR day = 'd4'", List.of(1, 4),
            "day != 'd5'", List.of(1, 2, 3, 4));
    filters.forEach(
        (filter, days) -> {
          String query = "SELECT * FROM " + table + " WHERE " + filter;
          spark.set(CBO, false);
          assertThat(spark.plannedSize(query)).as(query).isEqualTo(bytes(table, days));
          List<String> truth = spark.sql("SELECT count(*), max(id) FROM (" + query + ")").get(0);
          spark.set(CBO, true);
          assertThat(spark.estimates(query))
              .as(query)
              .map(it -> "" + it.rows())
              .containsOnly(truth.get(0));
          Spark.Estimate scan = spark.scan(query);
          assertThat(scan.columns().get("id")).containsEntry("max", truth.get(1));
          assertThat(scan.columns().get("day")).containsEntry("distinctCount", "" + days.size());
          assertThat(spark.sql("SELECT count(*), max(id) FROM (" + query + ")"))
              .containsExactly(truth);
        });
    assertThat(spark.plannedSize("SELECT * FROM " + table + " WHERE day = 'd0'")).isZero();
    assertThat(spark.sql("EXPLAIN COST SELECT * FROM " + table + " WHERE day = 'd2'").toString())
        .contains("rowCount=27");
  }

  @ParameterizedTest
  @ValueSource(strings = {"files", "serde"})
  void aSmallSliceIsBroadcastWhereSparkAfterItsOwnAnalyzeShuffles(String table) {
    spark.sql("ANALYZE TABLE " + table + " COMPUTE STATISTICS FOR ALL COLUMNS");
    spark.set(CBO, true);
    spark.set("spark.sql.autoBroadcastJoinThreshold", "50k");
    String query = "SELECT * FROM range(1e7) r JOIN " + table + " t USING (id) WHERE day < 'd3'";
    assertThat(spark.plan(query)).contains("BroadcastHashJoin");
    spark.set(ENABLED, false);
    assertThat(spark.plan(query)).contains("SortMergeJoin");
  }

  @ParameterizedTest
  @CsvSource({"growing_files, USING parquet", "growing_serde, STORED AS TEXTFILE"})
  void whilePartitionsAwaitAnalysisNoBoundExcludesThem(String table, String format) {
    createSkewed(table, format);
    spark.set(CBO, true);
    spark.sql(
        "INSERT INTO "
            + table
            + " PARTITION (day = 'd6') SELECT id, 'new' FROM range(70000, 70100)");
    String all = "SELECT * FROM " + table;

    assertThat(spark.scan(all).rows()).isEqualTo(30_100);
    assertThat(spark.scan(all).columns()).containsOnlyKeys("id", "text", "day");
    assertThat(spark.estimates(all + " WHERE id = 70050").get(0).rows()).isPositive();
    assertThat(spark.estimates(all + " WHERE id BETWEEN 70000 AND 70099").get(0).rows())
        .isGreaterThanOrEqualTo(100);
    assertThat(spark.scan(all + " WHERE day = 'd2'").columns().get("id"))
        .containsEntry("max", "29");
    assertThat(spark.scan(all + " WHERE day = 'd6'"))
        .as("a count never comes without column statistics")
        .isEqualTo(new Spark.Estimate(bytes(table, List.of(6)), -1, Map.of()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "PARTITIONED BY (p)"})
  void aLongLivedSessionSeesAnotherWritersFiles(String partitions) {
    spark.sql("DROP TABLE IF EXISTS shared");
    spark.sql(
        "CREATE TABLE shared USING parquet " + partitions + " AS SELECT id, 1 AS p FROM range(10)");
    spark.set("spark.freshstats.refresh.interval", "1h");
    Path directory = directoryOf("shared").resolve(partitions.isEmpty() ? "" : "p=1");
    String query = "SELECT * FROM shared WHERE p = 1";
    long before = spark.plannedSize(query);
    Path elsewhere = directoryOf("elsewhere" + partitions.length());
    spark.save("SELECT id, 1 AS p FROM range(5000)", "parquet", elsewhere);
    Directories.dataFiles(elsewhere)
        .forEach(
            file ->
                assertThat(file.toFile().renameTo(directory.resolve(file.getFileName()).toFile()))
                    .isTrue());

    assertThat(spark.plannedSize(query)).isEqualTo(before);
    spark.set("spark.freshstats.refresh.interval", "1ms");
    // The listener's fingerprint tells of the new files.
    eventually().untilAsserted(() -> assertThat(spark.sql(query)).hasSize(5010));
    assertThat(spark.plannedSize(query)).isEqualTo(Directories.bytes(directory));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "PARTITIONED BY (p)"})
  void aDataFrameThatIsHeldKeepsItsFiles(String partitions) {
    String table = "held" + partitions.length();
    spark.sql(
        "CREATE TABLE %s USING parquet %s AS SELECT id, 1 AS p FROM range(10)"
            .formatted(table, partitions));
    spark.set("spark.freshstats.refresh.interval", "1ms");
    Spark.Frame held = spark.frame(table, "p = 1");
    assertThat(held.countKept()).isEqualTo(10);
    appendByPath(table, partitions.isEmpty() ? "" : "p=1");
    eventually().untilAsserted(() -> assertThat(held.rows()).hasSize(5010));
    assertThat(held.countKept()).isEqualTo(10);
  }

  private static void appendByPath(String table, String partition) {
    spark.save(
        "SELECT xxhash64(id) AS id, 1 AS p FROM range(5000)",
        "parquet",
        directoryOf(table).resolve(partition));
  }

  @Test
  void aTableThatHasGrownLosesItsOldSizeThoughTheStoreIsDown() throws Exception {
    // The listener leaves this table alone, so the catalog keeps the size from ANALYZE.
    spark.sql("CREATE TABLE grown USING parquet AS SELECT id, 1 AS p FROM range(10)");
    spark.sql("ANALYZE TABLE grown COMPUTE STATISTICS FOR COLUMNS p");
    spark.set("spark.freshstats.refresh.interval", "1ms");
    spark.set(CBO, true);
    spark.plannedSize("SELECT * FROM grown");
    appendByPath("grown", "");
    try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      spark.set("spark.freshstats.timeout", "1s");
      spark.set(
          "spark.freshstats.store.url",
          "jdbc:mariadb://127.0.0.1:" + silent.getLocalPort() + "/grown");
      eventually().untilAsserted(() -> assertThat(spark.sql("SELECT * FROM grown")).hasSize(5010));
      assertThat(spark.plannedSize("SELECT * FROM grown"))
          .isEqualTo(Directories.bytes(directoryOf("grown")));
      assertThat(spark.explainJoins("SELECT * FROM grown JOIN range(9) USING (id)").get(0).get(10))
          .contains("spark.freshstats.timeout");
    }
    // The store answers again, so that its next failure is logged.
    spark.newSession();
    spark.set(CBO, true);
    spark.plannedSize("SELECT * FROM grown");
  }

  @Test
  void aTableThatCannotBeListedCostsOnlyItsOwnStatistics() {
    spark.sql("CREATE TABLE unlistable (id BIGINT) PARTITIONED BY (p INT) STORED AS TEXTFILE");
    spark.sql(
        "ALTER TABLE unlistable ADD PARTITION (p = 1) LOCATION '"
            + directoryOf("unlistable")
            + "/glob*'");
    Directories.delete(directoryOf("unlistable").resolve("glob*"));
    spark.set(CBO, true);
    assertThat(
            spark
                .estimates(
                    "SELECT * FROM serde JOIN unlistable USING (id) WHERE day = 'd2' AND p = 1")
                .get(1)
                .rows())
        .isEqualTo(27);
  }

  @Test
  void publishedBoundsDoNotExcludeFilesThatTheListenerHasYetToSee() {
    createSkewed("unseen", "USING parquet");
    spark.save(
        "SELECT 90000L AS id, 'new' AS text", "parquet", directoryOf("unseen").resolve("day=d1"));
    spark.set(CBO, true);

    assertThat(
            spark.estimates("SELECT * FROM unseen WHERE day = 'd1' AND id = 90000").get(0).rows())
        .isNotZero();
  }

  @Test
  void aLowEstimateDoesNotChangeTheResult() {
    spark.sql(
        "CREATE TABLE twins USING parquet AS SELECT id, id % 10 AS a, id % 10 AS b FROM"
            + " range(10000)");
    spark.sql("ANALYZE TABLE twins COMPUTE STATISTICS FOR ALL COLUMNS");
    // Spark plans again when the other side is ready, while the limited one has only its estimate.
    String query =
        "SELECT /*+ BROADCAST(r) */ count(*) FROM (SELECT a FROM twins WHERE a = 1 AND b = 1 LIMIT"
            + " 500) t JOIN VALUES (1L) r(a) USING (a)";
    String theirs = "org.apache.spark.sql.execution.adaptive.DynamicJoinSelection";
    spark.set(CBO, true);
    spark.set(EXCLUDED, theirs);

    assertThat(spark.number(query)).isEqualTo(500);
    assertThat(spark.sql("SET " + EXCLUDED).get(0).get(1)).isEqualTo(theirs);
    spark.set("spark.freshstats.adaptive.guard", false);
    spark.set(ENABLED, false);
    assertThat(spark.number(query)).isEqualTo(500);
  }

  @Test
  void withoutAStoreSizesWorkAndNoneIsCreated() throws Exception {
    Path nowhere = servers.newDirectory("store").resolve("absent");
    spark.set("spark.freshstats.store.url", "jdbc:derby:" + nowhere);
    spark.set(CBO, true);
    spark.sql("CREATE TABLE unanalyzed STORED AS TEXTFILE PARTITIONED BY (day) AS " + SKEWED);
    spark.sql("ALTER TABLE unanalyzed ADD PARTITION (day = 'd0')");

    assertThat(spark.scan("SELECT * FROM unanalyzed WHERE day < 'd3'"))
        .isEqualTo(new Spark.Estimate(bytes("unanalyzed", List.of(1, 2)), -1, Map.of()));
    assertThat(nowhere).doesNotExist();
  }

  @Test
  void aStoreThatNeverAnswersCostsOneWarning() throws Exception {
    String query = "SELECT * FROM files WHERE day < 'd3'";
    spark.set(CBO, true);
    spark.set(ENABLED, false);
    Spark.Estimate stock = spark.scan(query);
    int warnings = spark.warnings().size();
    try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      spark.set(ENABLED, true);
      spark.set("spark.freshstats.timeout", "300ms");
      spark.set(
          "spark.freshstats.store.url",
          "jdbc:mariadb://127.0.0.1:" + silent.getLocalPort() + "/x?password=s3cret");
      assertThat(spark.scan(query)).isEqualTo(stock);
      assertThat(spark.sql(query)).hasSize(30);
    }
    assertThat(spark.warnings().stream().skip(warnings))
        .singleElement()
        .asString()
        .contains("did not answer")
        .doesNotContain("s3cret");
  }

  @Test
  void allOfTpchGivesTheSameResults() throws Exception {
    Tpch.load(spark, servers.newDirectory("tpch"), 0.01);
    assertThat(spark.analyzeAll("tpch.*"))
        .hasSize(8)
        .allMatch(it -> it.status().equals("PUBLISHED"));
    int warnings = spark.warnings().size();
    // At this scale, compiling the queries would take longer than running them.
    spark.set("spark.sql.codegen.wholeStage", false);
    for (int number = 1; number <= Tpch.QUERIES; number++) {
      String query = Tpch.query(spark, number);
      Stream.of(ENABLED, CBO, "spark.sql.cbo.joinReorder.enabled")
          .forEach(key -> spark.set(key, false));
      List<List<String>> stock = spark.sql(query);
      Stream.of(ENABLED, CBO, "spark.sql.cbo.joinReorder.enabled")
          .forEach(key -> spark.set(key, true));
      assertThat(spark.sql(query)).as("query %d", number).isNotEmpty().isEqualTo(stock);
      assertThat(spark.estimates(query).stream().skip(1)).allMatch(scan -> scan.rows() > 0);
    }
    assertThat(spark.warnings()).hasSize(warnings);
  }

  private static Path directoryOf(String table) {
    return metastore.directory().resolve("warehouse").resolve(table);
  }

  private static long bytes(String table, List<Integer> days) {
    return days.stream()
        .mapToLong(day -> Directories.bytes(directoryOf(table).resolve("day=d" + day)))
        .sum();
  }
}
