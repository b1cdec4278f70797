package io.freshstats.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No broadcast rests on an estimate, and a side that turns out small is still broadcast. */
@ParameterizedClass(name = "Spark {0}")
@EnumSource(names = {"V3_5", "V4_3"})
@Tag("slow")
class BroadcastBoundsIT {
  private static final String CBO = "spark.sql.cbo.enabled";
  private static final String THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";
  private static final String ADAPTIVE = "spark.sql.adaptive.enabled";
  private static final String ADAPTIVE_THRESHOLD = "spark.sql.adaptive.autoBroadcastJoinThreshold";

  /** 20 times the threshold. */
  private static final long GUARD = 20 << 20;

  /** The table {@code large} takes more than this in a shuffle. */
  private static final long LARGE_SHUFFLE = 2 << 20;

  /** Has no bound, and is small. */
  private static final String DOUBTFUL = "(SELECT k, inflate(s, 2) AS s FROM small)";

  /** A query for the columns {@code k} and {@code s}, and at most how many bytes it gives. */
  private record Side(String query, long bytes) {}

  private static Spark spark;
  private static Spark.Version version;

  BroadcastBoundsIT(Spark.Version unused) {}

  @BeforeParameterizedClassInvocation
  static void start(Spark.Version toStart, @TempDir Path directory) throws Exception {
    version = toStart;
    Map<String, String> settings = new HashMap<>(Spark.EXTENSION);
    settings.putAll(
        Map.of(
            "spark.freshstats.timeout",
            "1m",
            THRESHOLD,
            "1m",
            "spark.sql.shuffle.partitions",
            "20"));
    spark = Spark.start(version, directory, settings);
    create("large", "AS SELECT id AS k, xxhash64(id) AS v FROM range(300000)");
    create("small", "AS SELECT id AS k, lpad(id, 8, 'x') AS s FROM range(1000)");
    create(
        "skewed",
        "AS SELECT id AS k, repeat('x', 1000) AS s, if(id % 100 = 0, id DIV 100 % 39 + 1, 0) AS"
            + " kind, if(id = 0, date'9999-01-01', date_add(date'2024-01-01', int(id % 300))) AS"
            + " day FROM range(30000)");
    create(
        "arrays",
        "AS SELECT id AS k, repeat('x', 1000) AS s, sequence(1, 30) AS a FROM range(1000)");
    create(
        "fan", "AS SELECT id AS k, if(id < 600, 0, id) AS shared, 'a value' AS s FROM range(1200)");
    create(
        "growing",
        "PARTITIONED BY (p) AS SELECT id AS k, sha2(string(id), 256) AS s, 0 AS p FROM"
            + " range(10000)");
    spark.sql("INSERT INTO growing SELECT 7, repeat('y', 2000), 1 FROM range(15000)");
    spark.sql("CREATE TABLE defaulted USING parquet AS SELECT id AS k FROM range(15000)");
    spark.sql("ALTER TABLE defaulted ADD COLUMN s STRING DEFAULT '" + "x".repeat(2000) + "'");
    create(
        "facts",
        "PARTITIONED BY (day) AS SELECT xxhash64(id) AS v, id % 10 AS day FROM range(300000)");
  }

  private static void create(String table, String rest) {
    spark.sql("CREATE TABLE " + table + " USING parquet " + rest);
    spark.analyze(table);
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    List<String> warnings = spark.warnings();
    spark.close();
    assertThat(warnings).isEmpty();
  }

  @BeforeEach
  void resetSettings() {
    spark.newSession();
    spark.registerUdf();
  }

  private static String join(String side) {
    return "SELECT count(*), sum(length(concat(s, v))) FROM large JOIN " + side + " t USING (k)";
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "(SELECT * FROM skewed WHERE kind = 0)",
        "(SELECT * FROM skewed WHERE day < date'2025-01-01')",
        "(SELECT k + explode AS k, s FROM arrays LATERAL VIEW explode(a) AS explode)",
        "(SELECT a.k + b.k AS k, a.s FROM fan a JOIN fan b USING (shared))",
        "(SELECT k, inflate(s, 3000) AS s FROM small)",
        "(SELECT k, repeat(s, 3000) AS s FROM small)",
        "(SELECT k, lag(s) OVER (PARTITION BY day ORDER BY k) AS s FROM skewed WHERE kind = 0)",
        "defaulted",
        "growing"
      })
  void aSideThatIsFarLargerThanItsEstimateIsNotBroadcast(String side) {
    spark.set(CBO, true);
    assertThat(spark.run(join(side)).broadcasts()).allMatch(bytes -> bytes <= GUARD);
  }

  @Test
  void noBroadcastOfARandomSideExceedsTheGuard() {
    spark.set(CBO, true);
    spark.sql("CACHE LAZY TABLE cached AS SELECT k, s FROM skewed WHERE kind = 0");
    spark.sql("CACHE TABLE cached_few AS SELECT k, s FROM skewed WHERE kind = 3");
    spark.checkpoint("checkpointed", "SELECT k, s FROM skewed WHERE kind = 0");
    spark.checkpoint("checkpointed_few", "SELECT k, s FROM skewed WHERE kind = 3");
    Random random = new Random(version == Spark.Version.V3_5 ? 2 : 4);
    int broadcast = 0;
    int shuffled = 0;
    for (int i = 0; i < Integer.getInteger("freshstats.test.sides", 14); i++) {
      String query = join("(" + randomSide(random, 2).query() + ")");
      Set<List<List<String>>> results = new HashSet<>();
      for (boolean cbo : List.of(true, false)) {
        spark.set(CBO, cbo);
        Spark.Run run = spark.run(query);
        assertThat(run.broadcasts()).as("CBO %s: %s", cbo, query).allMatch(bytes -> bytes <= GUARD);
        results.add(run.rows());
        if (run.finalPlan().contains("SortMergeJoin")) {
          shuffled++;
        } else {
          broadcast++;
        }
      }
      assertThat(results).as(query).hasSize(1);
    }
    assertThat(List.of(broadcast, shuffled)).allMatch(count -> count >= 4);
    spark.sql("CLEAR CACHE");
  }

  /** Nests operators over random tables. It keeps each side below some 70 MB, to stay quick. */
  private static Side randomSide(Random random, int depth) {
    if (depth == 0) {
      List<Side> tables =
          List.of(
              new Side("SELECT k, s FROM small", 60_000),
              new Side("SELECT k, s FROM skewed WHERE kind = " + (1 + random.nextInt(39)), 10_000),
              new Side("SELECT k, s FROM skewed WHERE kind = 0", 32_000_000),
              new Side("SELECT k, s FROM growing WHERE p = 0", 1_200_000),
              new Side("SELECT k, s FROM growing", 32_000_000),
              new Side("SELECT * FROM cached", 32_000_000),
              new Side("SELECT * FROM cached_few", 10_000),
              new Side("SELECT * FROM checkpointed", 32_000_000),
              new Side("SELECT * FROM checkpointed_few", 10_000));
      return tables.get(random.nextInt(tables.size()));
    }
    Side input = randomSide(random, depth - 1);
    long copies = random.nextBoolean() ? 2 : Math.min(600, 35_000_000 / input.bytes());
    if (input.bytes() > 35_000_000) {
      return input;
    }
    Function<String, Side> multiplied =
        template -> new Side(template.formatted(input.query(), copies), input.bytes() * copies);
    return switch (random.nextInt(5)) {
      case 0 ->
          multiplied.apply(
              "SELECT k + n AS k, s FROM (%s) LATERAL VIEW explode(sequence(1, %d)) AS n");
      case 1 -> multiplied.apply("SELECT k, inflate(s, %2$d) AS s FROM (%1$s)");
      case 2 ->
          multiplied.apply(
              "SELECT a.k + b.k AS k, a.s FROM (%s) a JOIN fan b ON a.k DIV 1000000 = b.shared AND"
                  + " b.k < %d");
      case 3 -> {
        Side other = randomSide(random, 0);
        yield new Side(
            "(%s) UNION ALL (%s)".formatted(input.query(), other.query()),
            input.bytes() + other.bytes());
      }
      default ->
          new Side(
              "SELECT k, max(s) AS s FROM (%s) GROUP BY k".formatted(input.query()), input.bytes());
    };
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        DOUBTFUL,
        "(SELECT k, inflate(s, 2) AS s FROM small WHERE s LIKE '%x1')",
        "(SELECT * FROM skewed WHERE kind = 3)",
        "(SELECT k, string(collect_set(s)) AS s FROM small GROUP BY k)"
      })
  void aSideThatTurnsOutSmallIsBroadcastAndTheLargeSideIsNeverShuffled(String side) {
    Spark.Run run = spark.run(join(side));
    assertThat(run.broadcasts()).hasSize(1);
    assertThat(run.shuffledBytes()).isLessThan(100_000);
    spark.set(THRESHOLD, -1);
    Spark.Run unplanned = spark.run(join(side));
    assertThat(unplanned.rows()).isEqualTo(run.rows());
    assertThat(unplanned.broadcasts()).isEmpty();
    assertThat(unplanned.shuffledBytes()).isGreaterThan(LARGE_SHUFFLE);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "small",
        "(SELECT k, upper(concat(substr(s, 2), k)) AS s FROM small)",
        "(SELECT k, s FROM skewed WHERE kind = 3 LIMIT 10)",
        "(SELECT k, s FROM growing JOIN (SELECT k FROM small) USING (k) WHERE p = 0)"
      })
  void aSideWithABoundThatFitsNeedsNoShuffle(String side) {
    assertThat(spark.run(join(side)).finalPlan())
        .contains("BroadcastHashJoin")
        .doesNotContain("Exchange hashpartitioning");
  }

  @Test
  void aLongKeyCountsTwice() {
    String side = "(SELECT DISTINCT concat(k, s) AS text FROM skewed WHERE k < 15000)";
    assertThat(
            spark
                .run("SELECT count(*) FROM large JOIN " + side + " ON string(v) = text")
                .broadcasts())
        .isEmpty();
  }

  @Test
  void anAggregateIsJudgedByItsResultAndNotByItsPartialResults() {
    spark.set(CBO, true);
    String side = "(SELECT int(v % 30000) AS k, max(day) AS s FROM facts GROUP BY 1)";
    spark.set("spark.sql.files.maxPartitionBytes", "300k");
    Spark.Run run =
        spark.run(
            join(side)
                .replace(
                    "large",
                    "(SELECT * FROM large UNION ALL SELECT * FROM large UNION ALL SELECT * FROM"
                        + " large)"));
    assertThat(run.broadcasts()).hasSize(1);
    assertThat(run.shuffledBytes()).isLessThan(3 * LARGE_SHUFFLE);
  }

  @Test
  void aSizeBeyondTheRangeOfADoubleIsUnknown() {
    spark.checkpoint("joined0", "SELECT k, s FROM skewed");
    for (int i = 1; i <= 8; i++) {
      spark.checkpoint(
          "joined" + i,
          "SELECT /*+ MERGE(b) */ a.* FROM joined%d a JOIN joined%1$d b USING (k)"
              .formatted(i - 1));
    }
    assertThat(
            spark
                .run(join("(SELECT k, j.s FROM joined8 j JOIN growing g USING (k) WHERE g.p = 0)"))
                .broadcasts())
        .allMatch(bytes -> bytes <= GUARD);
    assertThat(spark.plan(join("(SELECT * FROM joined8 UNION ALL SELECT * FROM small)")))
        .doesNotContain("Broadcast");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void dynamicPruningWorksWhetherOrNotItsSideHasABound(boolean adaptive) {
    spark.set(ADAPTIVE, adaptive);
    for (String text : List.of("s", "inflate(s, 2)")) {
      String query =
          "SELECT count(*), max(concat(t, v)) FROM facts JOIN (SELECT k, %s AS t FROM growing WHERE p = 0 AND s = sha2('3', 256)) ON day = k"
              .formatted(text);
      spark.takeInput();
      assertThat(spark.number(query)).isEqualTo(30_000);
      assertThat(spark.takeInput().rows()).as(text).isLessThanOrEqualTo(30_000 + 2 * 10_000);
    }
  }

  @Test
  void aJoinWithoutAnEqualityKeepsItsSmallSide() {
    String query = "SELECT count(*), max(concat(s, v)) FROM large l %s JOIN %s t ON l.k < t.k";
    String few = "(SELECT k, inflate(s, 2) AS s FROM small WHERE k < 3)";
    assertThat(spark.run(query.formatted("FULL", few)).broadcasts())
        .singleElement()
        .matches(bytes -> bytes < 1000);
    assertThat(spark.run(query.formatted("INNER", few)).broadcasts())
        .singleElement()
        .matches(bytes -> bytes < 1000);
    String wide = "(SELECT k, inflate(s, 1000000) AS s FROM small WHERE k < 3)";
    assertThat(spark.run(query.formatted("INNER", wide)).broadcasts()).isEmpty();
    assertThat(spark.plan(query.formatted("FULL", "(SELECT * FROM skewed WHERE kind = 0)")))
        .contains("BuildRight");
  }

  @Test
  void aSampleIsBroadcastAsSparkWouldHaveIt() {
    String query =
        "SELECT count(a.v ^ b.v) FROM large a JOIN large TABLESAMPLE (1 PERCENT) b USING (k)";
    Spark.Run run = spark.run(query);
    assertThat(run.broadcasts()).hasSize(1);
    assertThat(run.shuffledBytes()).isLessThan(100_000);
  }

  @Test
  void theAdaptiveThresholdDecidesOnASideThatSparkTookForLarge() {
    String query =
        "SELECT sum(hash(id, v)) FROM range(1000000) JOIN (SELECT * FROM large WHERE v % 100 = 0)"
            + " ON id = k";
    assertThat(spark.run(query).shuffledBytes()).isLessThan(100_000);
    for (String threshold : List.of("-1", "10k")) {
      spark.set(ADAPTIVE_THRESHOLD, threshold);
      assertThat(spark.run(query).broadcasts()).as(threshold).isEmpty();
    }
  }

  @Test
  void withoutAdaptiveExecutionOnlyStocksOwnGuessesStand() {
    spark.set(ADAPTIVE, false);
    assertThat(spark.plan(join(DOUBTFUL))).contains("BroadcastHashJoin");
    assertThat(spark.plan(join("(SELECT * FROM growing WHERE p = 0)")))
        .contains("BroadcastHashJoin");
    assertThat(spark.plan(join("growing"))).doesNotContain("Broadcast");
  }

  @Test
  void aSideThatASubqueryHasAlreadyShuffledIsNotBroadcastUnmeasured() {
    String side = "(SELECT k, inflate(s, 3000) AS s FROM small)";
    String inner = "(SELECT sum(length(concat(s, v))) FROM large JOIN " + side + " USING (k))";
    String query =
        "SELECT count(*), max(length(concat(s, v))) FROM (SELECT * FROM large WHERE v % 2 < "
            + inner
            + ") JOIN "
            + side
            + " USING (k)";
    Spark.Run run = spark.run(query);
    assertThat(run.rows().get(0).get(0)).isEqualTo("1000");
    assertThat(run.broadcasts()).allMatch(bytes -> bytes <= GUARD);
  }

  @Test
  void theReportRunsNoStatementThatSparkWouldRunWhileAnalyzingIt() {
    List<String> statements =
        version == Spark.Version.V3_5
            ? List.of("DROP TABLE small")
            : List.of(
                "EXECUTE IMMEDIATE 'DROP TABLE small'",
                "CALL cleanup()",
                "BEGIN DROP TABLE small; END");
    for (String statement : statements) {
      assertThatThrownBy(() -> spark.sql("SELECT * FROM freshstats_joins(\"" + statement + "\")"))
          .hasMessageContaining("only a query");
    }
    assertThat(spark.number("SELECT count(*) FROM small")).isEqualTo(1000);
  }

  @Test
  void aJoinKeyIsKnownUnderAnAlias() {
    spark.set(CBO, true);
    spark.sql("CREATE TABLE partly USING parquet AS SELECT id AS k, id AS v FROM range(100)");
    spark.analyze("partly", "--columns=v");
    String query = "SELECT * FROM (SELECT k AS renamed, v FROM partly) JOIN small ON renamed = k";
    assertThat(spark.estimates(query).get(1).rows())
        .as("rows without statistics of the key")
        .isEqualTo(-1);
  }
}
