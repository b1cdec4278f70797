package io.freshstats.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which sides are broadcast with the extension, beside the same Spark with it switched off. */
@ParameterizedClass(name = "Spark {0}")
@MethodSource("versions")
class JoinsIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String ENABLED = "spark.freshstats.enabled";
  private static final String CBO = "spark.sql.cbo.enabled";
  private static final String THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";

  /** Some 0.5 MB on disk, and 5 MB as the cost-based optimizer sees it. */
  private static final String COMPACT = join("compact");

  private static Metastore metastore;
  private static Spark spark;

  JoinsIT(Spark.Version unused) {}

  @BeforeParameterizedClassInvocation
  static void start(Spark.Version version) throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1).withBothListeners());
    Map<String, String> settings = new HashMap<>(Spark.EXTENSION);
    settings.putAll(Map.of("spark.freshstats.timeout", "1m", THRESHOLD, "1m", CBO, "true"));
    spark = servers.startSpark(version, metastore, settings);
    create("compact", "AS SELECT id, concat('category ', id % 10) AS s FROM range(100000)");
    // The first partition holds 32 MB in memory, and next to nothing on disk.
    create(
        "arrays",
        "PARTITIONED BY (p) AS SELECT id, array_repeat(7L, if(id < 10000, 400, 1)) AS a,"
            + " int(id DIV 10000) AS p FROM range(20000)");
    create("flat_arrays", "AS SELECT id, a FROM arrays");
    create("repeated", "AS SELECT id DIV 50000 AS id FROM range(300000)");
    create("random", "AS SELECT xxhash64(id) AS id, id % 20 AS k FROM range(20000)");
    create("tiny", "PARTITIONED BY (k) AS SELECT 'x' AS name, id AS k FROM range(20)");
  }

  private static void create(String table, String rest) {
    spark.sql("CREATE TABLE " + table + " USING parquet " + rest);
    spark.analyze(table);
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    assertThat(spark.warnings()).isEmpty();
    servers.closeAll();
  }

  @BeforeEach
  void resetSettings() {
    spark.newSession();
  }

  private static String join(String side) {
    return "SELECT t.* FROM range(200000) r JOIN " + side + " t ON r.id = t.id";
  }

  private static boolean isBroadcast(String query, boolean extension) {
    spark.set(ENABLED, extension);
    // Without the extension, some of these broadcasts are too large to run.
    String plan =
        extension ? spark.finalPlan("SELECT sum(hash(*)) FROM (" + query + ")") : spark.plan(query);
    return plan.contains("BroadcastHashJoin");
  }

  @Test
  void aSideThatFitsOnDiskIsBroadcastWhereTheOptimizerShufflesIt() {
    String query = "SELECT count(*), max(s) FROM (" + COMPACT + ")";
    assertThat(isBroadcast(query, false)).isFalse();
    assertThat(isBroadcast(query, true)).isTrue();

    long before = spark.shuffledBytes();
    assertThat(spark.sql(query)).containsExactly(List.of("100000", "category 9"));
    assertThat(spark.shuffledBytes() - before).isLessThan(10_000);
  }

  @Test
  void onlyAFilterOfKnownSelectivityMakesASideFit() {
    spark.set(THRESHOLD, "200k");
    assertThat(isBroadcast(join("(SELECT * FROM compact WHERE s = 'category 9')"), false))
        .isFalse();
    assertThat(isBroadcast(join("(SELECT * FROM compact WHERE s = 'category 9')"), true)).isTrue();
    assertThat(isBroadcast(join("(SELECT * FROM compact WHERE s LIKE '%9')"), true)).isFalse();
  }

  @Test
  void ofTwoSidesThatFitTheOneWithTheSmallerHashTableIsBroadcast() {
    List<List<String>> report = spark.explainJoins("SELECT * FROM random JOIN repeated USING (id)");
    assertThat(Long.parseLong(report.get(0).get(6)))
        .isGreaterThan(Long.parseLong(report.get(1).get(6)));
    assertThat(report).map(row -> row.get(4)).containsExactly("true", "false");
  }

  @Test
  void aJoinsEstimateOutlastsTheBroadcastBelowIt() {
    String query =
        "SELECT count(*) FROM random r JOIN tiny t ON r.k = t.k JOIN repeated m ON r.id = m.id";
    assertThat(spark.finalPlan(query)).containsOnlyOnce("BuildLeft");
  }

  @Test
  void aJoinDoesNotMultiplyTheFootersOfATinyTable() {
    String side = "(SELECT id, name FROM random JOIN tiny USING (k))";
    List<String> joined = spark.explainJoins(join(side)).get(3);
    assertThat(joined.get(5)).isEqualTo("20000");
    // Spark counts 29 bytes a row.
    assertThat(Long.parseLong(joined.get(6))).isLessThan(20_000 * 25);
  }

  @Test
  void hintsAndAThresholdOfMinusOneWin() {
    assertThat(isBroadcast(COMPACT.replace("SELECT", "SELECT /*+ MERGE(t) */"), true)).isFalse();
    assertThat(isBroadcast(join("arrays").replace("SELECT", "SELECT /*+ BROADCAST(t) */"), true))
        .isTrue();
    spark.set(THRESHOLD, -1);
    assertThat(isBroadcast(COMPACT, true)).isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whatDoesNotFitInMemoryIsNotBroadcast(boolean cbo) {
    spark.set(CBO, cbo);
    for (String side : List.of("arrays", "flat_arrays", "(SELECT * FROM arrays WHERE p = 0)")) {
      // Spark gets no row count of these, so the listener's guard covers a whole partitioned table.
      assertThat(isBroadcast(join(side), false)).as(side).isEqualTo(!side.equals("arrays"));
      assertThat(isBroadcast(join(side), true)).as(side).isFalse();
    }
    assertThat(isBroadcast(join("(SELECT * FROM arrays WHERE p = 1)"), true)).isTrue();
    assertThat(isBroadcast(join("(SELECT id FROM arrays)"), true)).isTrue();
    assertThat(isBroadcast(join("(SELECT id, reverse(a) FROM flat_arrays)"), true)).isFalse();
    spark.set("spark.freshstats.guard.ratio", 1000);
    assertThat(isBroadcast(join("flat_arrays"), true)).isTrue();
  }

  @Test
  void theCompressionFactorApplies() {
    spark.set(CBO, false);
    long bytes = spark.plannedSize("SELECT * FROM compact");
    assertThat(isBroadcast(COMPACT, true)).isTrue();
    spark.set("spark.sql.sources.fileCompressionFactor", 100);
    assertThat(spark.plannedSize("SELECT * FROM compact")).isEqualTo(100 * bytes);
    assertThat(isBroadcast(COMPACT, true)).isFalse();
  }

  @Test
  void aPartitionFilterIsEstimatedOnceHoweverItIsSpelt() {
    assertThat(spark.estimates("SELECT * FROM arrays WHERE P % 2 = 1 AND P > 0").get(0).rows())
        .isEqualTo(10_000);
  }

  @Test
  void theReportSaysWhyASideIsNotBroadcast() {
    String query = join("flat_arrays");
    List<List<String>> report = spark.sql("SELECT * FROM freshstats_joins('" + query + "')");
    assertThat(report).isEqualTo(spark.explainJoins(query)).hasSize(2);
    List<String> right = report.get(1);
    assertThat(right.subList(0, 6))
        .containsExactly(
            "1", "SortMergeJoin INNER", "right", "default.flat_arrays", "false", "20000");
    assertThat(Long.parseLong(right.get(6))).isLessThan(1 << 20);
    assertThat(Long.parseLong(right.get(7))).isBetween(32_000_000L, 4 * 35_000_000L);
    assertThat(right.subList(8, 10))
        .containsExactly("1048576", "default.flat_arrays: its files and column statistics");
    assertThat(right.get(10)).contains("in memory", "runs first");

    assertThat(spark.explainJoins(COMPACT))
        .map(row -> row.get(10))
        .containsExactly("The other side is broadcast.", "It fits.");
    assertThat(spark.explainJoins(COMPACT.replace("JOIN", "RIGHT JOIN")).get(1).get(10))
        .contains("never broadcasts this side");
  }

  @Test
  void theReportTakesAQueryWithoutQuotesAndNeverExplainsAnotherOne() {
    String query = "WITH t AS (SELECT * FROM compact WHERE s = 's') " + join("t");
    List<List<String>> report = spark.explainJoins(query);
    String function = "SELECT * FROM freshstats_joins(%s)";

    assertThat(spark.sql(function.formatted("TABLE(" + query + ")"))).isEqualTo(report).hasSize(2);
    assertThat(spark.sql(function.formatted("'" + query.replace("'", "\\'") + "'")))
        .isEqualTo(report);
    try {
      assertThat(spark.sql(function.formatted("'" + query.replace("'", "''") + "'")))
          .as("a Spark that reads doubled quotes as the standard does")
          .isEqualTo(report);
    } catch (Spark.QueryException refusal) {
      assertThat(refusal).hasMessageContaining("doubled quotes");
    }
  }

  @Test
  void aDatabaseThatIsSwitchedOffIsLeftToSpark() {
    spark.sql("CREATE DATABASE unwanted WITH DBPROPERTIES ('freshstats.enabled' = 'false')");
    spark.sql("CREATE TABLE unwanted.t USING parquet AS SELECT id FROM range(10)");

    assertThatThrownBy(() -> spark.analyze("unwanted.t")).hasMessageContaining("its database");
    assertThat(spark.explainJoins(join("unwanted.t")).get(1).get(9))
        .isEqualTo("unwanted.t: Spark's own estimate");
  }

  @Test
  void theReportRunsNothing() {
    assertThat(spark.sql("SELECT * FROM freshstats_joins('INSERT INTO compact " + COMPACT + "')"))
        .hasSize(2);
    assertThat(spark.number("SELECT count(*) FROM compact")).isEqualTo(100_000);
    assertThatThrownBy(() -> spark.sql("SELECT * FROM freshstats_joins(1)"))
        .hasMessageContaining("the text of a query");
  }

  @Test
  void onlyAJoinReadsTheStore() throws Exception {
    try (ServerSocket store = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      spark.set(
          "spark.freshstats.store.url", "jdbc:mariadb://127.0.0.1:" + store.getLocalPort() + "/x");
      assertThat(spark.number("SELECT max(id) FROM arrays WHERE p = 0")).isEqualTo(9999);
      store.setSoTimeout(1);
      assertThatThrownBy(store::accept).isInstanceOf(SocketTimeoutException.class);
    }
  }

  static Stream<String> versions() {
    return Matrix.of(List.of("V3_5"), List.of("V4_3"));
  }
}
