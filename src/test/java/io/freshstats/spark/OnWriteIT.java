package io.freshstats.spark;

import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.stats.AnalysisNote;
import io.freshstats.stats.StatsParameters;
import io.freshstats.testing.Child;
import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import io.freshstats.testing.SparkAuthorizer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.metastore.api.LongColumnStatsData;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The analyses that statements lead to, and what decides whether a partition is scanned again. */
@ParameterizedClass(name = "Spark {0}")
@EnumSource(names = {"V3_5", "V4_3"})
@Tag("slow")
class OnWriteIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String COLUMNS = Figures.SPARK + "colStats.";
  private static final String ROWS = Figures.SPARK + "numRows";
  private static final String ON_WRITE = "spark.freshstats.analyze.on.write";

  private static Metastore metastore;
  private static Client client;
  private static Spark spark;

  private int earlierWarnings;

  OnWriteIT(Spark.Version unused) {}

  @BeforeParameterizedClassInvocation
  static void start(Spark.Version version) throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withBothListeners()
                .set("hive.freshstats.wait", "30s"));
    client = metastore.client();
    String extensions = FreshStatsExtension.class.getName() + "," + SparkAuthorizer.class.getName();
    spark =
        servers.startSpark(
            version, metastore, Map.of("spark.sql.extensions", extensions, ON_WRITE, "true"));
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  @BeforeEach
  void resetSettings() {
    spark.newSession();
    earlierWarnings = spark.warnings().size();
  }

  private List<String> warnings() {
    return spark.warnings().stream().skip(earlierWarnings).toList();
  }

  private static void assertPublished(String table, long rows, long greatestId) throws Exception {
    assertThat(client.parameters(table))
        .containsEntry(ROWS, "" + rows)
        .containsEntry(COLUMNS + "id.max", "" + greatestId);
  }

  private static LongColumnStatsData idsOf(String table, Object partition) throws Exception {
    eventually().until(() -> !client.columns(table, partition, List.of("id")).isEmpty());
    return client.columns(table, partition, List.of("id")).get("id").getLongStats();
  }

  @ParameterizedTest
  @ValueSource(strings = {"USING parquet", "STORED AS TEXTFILE"})
  void eachKindOfWriteEndsWithCurrentStatistics(String format) throws Exception {
    spark.sql("DROP TABLE IF EXISTS loads");
    spark.sql(
        "CREATE TABLE loads "
            + format
            + " PARTITIONED BY (P) AS SELECT id, concat('a:', id % 2) AS P FROM range(100)");
    assertPublished("loads", 100, 99);
    assertThat(idsOf("loads", "a%3A0"))
        .extracting("lowValue", "highValue", "numDVs")
        .containsExactly(0L, 98L, 100L);

    spark.sql("INSERT INTO loads PARTITION (P = 'b') SELECT id FROM range(100, 110)");
    assertPublished("loads", 110, 109);
    assertThat(idsOf("loads", "b")).extracting("lowValue", "numDVs").containsExactly(100L, 110L);
    assertThat(idsOf("loads", "a%3A0").getNumDVs()).as("not rewritten for a tenth").isEqualTo(100);

    spark.set("spark.sql.sources.partitionOverwriteMode", "dynamic");
    spark.sql("INSERT OVERWRITE loads SELECT id, 'b' FROM range(100, 300)");
    assertPublished("loads", 300, 299);
    assertThat(client.parameters("loads")).containsEntry(COLUMNS + "P.distinctCount", "3");
    eventually().until(() -> idsOf("loads", "a%3A0").getNumDVs() == 300);

    spark.sql("ALTER TABLE loads DROP PARTITION (P = 'b')");
    assertPublished("loads", 100, 99);
    assertThat(spark.analyze("loads"))
        .extracting("status", "scanned")
        .containsExactly("UNCHANGED", 0);
    assertThat(warnings()).isEmpty();
  }

  @Test
  void optingOutTakesWhatWasPublishedAndLeavesWhatWasAnalyzed() throws Exception {
    for (String table : List.of("saved", "analyzed")) {
      spark.saveAsTable("SELECT id FROM range(5)", table, "overwrite", "parquet", List.of());
    }
    spark.saveAsTable("SELECT id FROM range(5, 9)", "saved", "append", "parquet", List.of());
    assertPublished("saved", 9, 8);
    assertThat(client.columns("saved", List.of("id")).get("id").getLongStats().getHighValue())
        .isEqualTo(8);
    spark.sql("ANALYZE TABLE analyzed COMPUTE STATISTICS FOR ALL COLUMNS");

    for (String table : List.of("saved", "analyzed")) {
      spark.sql("ALTER TABLE " + table + " SET TBLPROPERTIES ('freshstats.enabled' = 'false')");
      eventually().until(() -> client.columns(table, List.of("id")).isEmpty());
      assertThat(client.parameters(table).keySet())
          .noneMatch(key -> key.matches("spark.*freshstats.*"));
    }
    spark.sql("INSERT INTO saved VALUES (9)");
    assertThat(client.parameters("saved").keySet()).noneMatch(key -> key.startsWith(Figures.SPARK));
    assertPublished("analyzed", 5, 4);
    assertThat(warnings()).isEmpty();
  }

  @Test
  void eachWriteWorksOffABoundedPartOfTheBacklog() throws Exception {
    spark.set(ON_WRITE + ".exclude", "other.*, default.be?ind");
    spark.sql("CREATE TABLE behind (id BIGINT) USING parquet PARTITIONED BY (p INT)");
    // Each of these three files is larger than the budget.
    spark.sql(
        "INSERT INTO behind SELECT xxhash64(id) % 1000000000000, 0 FROM range(0, 90000, 1, 3)");
    assertThat(client.parameters("behind")).doesNotContainKey(ROWS);
    spark.set(ON_WRITE + ".exclude", "");
    spark.set(ON_WRITE + ".budget", "100KB");

    for (int day = 1; day <= 3; day++) {
      assertThat(client.parameters("behind")).doesNotContainKey(ROWS);
      spark.takeInput();
      spark.sql("INSERT INTO behind VALUES (7, " + day + ")");
      assertThat(spark.takeInput().rows()).isEqualTo(30_001);
      assertThat(StatsParameters.of(client.parameters("behind")).analysisNote())
          .map(AnalysisNote::unscannedPartitions)
          .contains(day < 3 ? 1 : 0);
    }
    TrueStatistics.assertPublished(spark, client, "default", "behind");
    assertThat(warnings())
        .hasSize(2)
        .allMatch(
            line ->
                line.contains("1 of its") && line.contains("freshstats analyze default.behind"));

    spark.set(ON_WRITE + ".include", "default.ahead");
    spark.sql("INSERT INTO behind VALUES (7, 9)");
    assertThat(client.parameters("behind")).doesNotContainKey(ROWS);
    assertThat(spark.analyzeAll("default.behin?", "--exclude=*.behind")).isEmpty();
  }

  @Test
  void lineageToolsMultiInsertsAndCancellationsWorkAsOnStock() throws Exception {
    spark.sql("CREATE TABLE one (id BIGINT) USING parquet");
    spark.sql("CREATE TABLE other (id BIGINT) STORED AS TEXTFILE");
    assertThat(spark.lineageOf("INSERT INTO one SELECT id FROM range(5)"))
        .containsExactly("Execute InsertIntoHadoopFsRelationCommand", "5");

    spark.sql(
        "FROM range(5, 9) INSERT INTO one SELECT id INSERT INTO other SELECT id WHERE id < 7");
    assertPublished("one", 9, 8);
    assertPublished("other", 2, 6);
    spark.sql("INSERT INTO other SELECT max(id) FROM range(20) GROUP BY id % 2");
    assertPublished("other", 4, 19);
    assertThat(warnings()).isEmpty();

    for (String shuffle : List.of("", " DISTRIBUTE BY id")) {
      assertThat(
              spark.cancelDuringAnalysis("INSERT INTO one SELECT id FROM range(2000000)" + shuffle))
          .isFalse();
    }
    assertThat(spark.number("SELECT count(*) FROM one")).isEqualTo(4_000_009);
    assertThat(warnings())
        .hasSize(2)
        .allMatch(line -> line.matches(".*default.one.*analysis was cancelled.*"));
  }

  @Test
  void aUserWhoMayNotSeeAllRowsPublishesNothing() throws Exception {
    spark.sql("CREATE TABLE salaries (id BIGINT, code CHAR(4)) USING parquet");
    for (String restriction : List.of(SparkAuthorizer.DENIED, SparkAuthorizer.FILTERED)) {
      spark.set(restriction, "salaries");
      spark.sql("INSERT INTO salaries VALUES (900, 'a')");
      assertThat(client.parameters("salaries")).doesNotContainKey(COLUMNS + "id.max");
      spark.set(restriction, "");
    }
    assertThat(warnings()).hasSize(2).first().asString().contains("salaries", "Permission denied");
    assertThat(warnings()).last().asString().contains("row filter");
    spark.sql("INSERT INTO salaries VALUES (5, 'b')");
    assertPublished("salaries", 3, 900);
  }

  @Test
  void aChangeOfAnOldPartitionsSerdeIsFound() throws Exception {
    spark.sql("CREATE TABLE cut (id INT) STORED AS TEXTFILE PARTITIONED BY (p INT)");
    spark.sql("INSERT INTO cut PARTITION (p = 1) VALUES (193)");
    spark.sql("INSERT INTO cut PARTITION (p = 2) VALUES (2)");
    spark.analyze("cut");
    spark.sql(
        "ALTER TABLE cut PARTITION (p = 1) SET SERDEPROPERTIES ('serialization.null.format' ="
            + " '193')");
    assertPublished("cut", 2, 2);
  }

  @Test
  void aDeliveryThatWasLostIsSentAgainByTheNextWrite() throws Exception {
    spark.sql(
        "CREATE TABLE resent USING parquet PARTITIONED BY (p) AS SELECT id, 1 AS p FROM range(99)");
    idsOf("resent", 1);
    // The partition is now as it would be if its delivery had never arrived.
    client.alter("resent", 1, partition -> partition.getParameters().remove("freshstats.columns"));
    eventually().until(() -> client.columns("resent", 1, List.of("id")).isEmpty());
    spark.sql("INSERT INTO resent PARTITION (p = 2) VALUES (5)");
    assertThat(idsOf("resent", 1).getHighValue()).isEqualTo(98);
  }

  @Test
  void aTableWithWideArraysIsNotPlannedByItsRows() throws Exception {
    String select =
        "SELECT id, transform(sequence(1, %d), n -> xxhash64(id, n)) AS list FROM range(5000)";
    spark.sql("CREATE TABLE wide USING parquet AS " + select.formatted(400));
    spark.sql("CREATE TABLE slim USING parquet AS " + select.formatted(3));
    spark.set("spark.freshstats.enabled", false);
    spark.set("spark.sql.cbo.enabled", true);
    assertThat(spark.plannedSize("SELECT * FROM wide")).isGreaterThan(15_000_000);
    assertThat(client.columns("wide", List.of("id"))).as("for Trino").isNotEmpty();
    assertThat(spark.analyze("wide").text()).contains("unchanged", "list", "no row count");
    assertPublished("slim", 5000, 4999);
  }

  @Test
  void badInputGivesOneMessageAndLeavesTheWrite() throws Exception {
    spark.sql("CREATE TABLE sound USING parquet AS SELECT id, array(id) AS list FROM range(3)");
    spark.sql("INSERT INTO sound VALUES (3, NULL)");
    assertThat(warnings()).singleElement().asString().contains("default.sound", "array<bigint>");
    assertPublished("sound", 4, 3);

    spark.set(
        "spark.freshstats.store.url", "jdbc:postgresql://127.0.0.1:" + Child.freePort() + "/down");
    spark.saveAsTable(
        "SELECT 4L AS id, array(4L) AS list", "sound", "append", "parquet", List.of());
    assertThat(warnings())
        .hasSize(2)
        .last()
        .asString()
        .contains("default.sound", "spark.freshstats.store.url");

    spark.set(ON_WRITE, "yes");
    spark.sql("INSERT INTO sound VALUES (5, NULL)");
    assertThat(warnings()).last().asString().contains(ON_WRITE);
    assertThat(spark.number("SELECT count(*) FROM sound")).isEqualTo(6);
    assertThat(client.parameters("sound")).doesNotContainKey(ROWS);
  }

  @Test
  void sparksOwnStatementRunsTheJob() throws Exception {
    spark.set(ON_WRITE, false);
    spark.set("spark.freshstats.analyze.sql", true);
    spark.sql(
        "CREATE TABLE stated USING parquet PARTITIONED BY (p) AS SELECT id, -id AS b, id % 2 AS p"
            + " FROM range(6)");

    spark.sql("ANALYZE TABLE stated COMPUTE STATISTICS FOR COLUMNS ID");
    assertPublished("stated", 6, 5);
    assertThat(client.parameters("stated")).doesNotContainKey(COLUMNS + "b.min");
    spark.sql("ANALYZE TABLE default.stated COMPUTE STATISTICS FOR ALL COLUMNS");
    assertThat(client.parameters("stated")).containsEntry(COLUMNS + "b.min", "-5");
    assertThat(spark.analyze("stated", "--dry-run").scanned()).isZero();

    assertThatThrownBy(
            () -> spark.sql("ANALYZE TABLE stated COMPUTE STATISTICS FOR COLUMNS absent"))
        .hasMessageContaining("absent");
    spark.set("spark.freshstats.store.url", "jdbc:none");
    spark.sql("INSERT INTO stated VALUES (6, 0, 0)");
    spark.sql("ANALYZE TABLE stated COMPUTE STATISTICS FOR ALL COLUMNS");
    assertPublished("stated", 7, 6);
  }

  @Test
  void whatChangesTheValuesThatAreReadCallsForAnotherScan() throws Exception {
    spark.set(ON_WRITE, false);
    Path data = servers.newDirectory("data");
    Directories.write(data.resolve("p=1/a"), "1;2024-01-01 12:00:00\n");
    spark.sql(
        "CREATE EXTERNAL TABLE split (id INT, t TIMESTAMP) STORED AS TEXTFILE PARTITIONED BY (p"
            + " INT) LOCATION '"
            + data
            + "'");
    spark.sql("ALTER TABLE split ADD PARTITION (p = 1)");
    spark.analyze("split");
    client.alter(
        "split",
        1,
        partition -> partition.getSd().getSerdeInfo().putToParameters("field.delim", ";"));
    assertThat(spark.analyze("split").text())
        .contains("p=1, because its SerDe reads it in another way");
    assertPublished("split", 1, 1);

    spark.sql(
        "CREATE TABLE zoned (id INT, t TIMESTAMP) USING csv OPTIONS (sep ';') LOCATION '"
            + data.resolve("p=1")
            + "'");
    List<String> reports = new ArrayList<>();
    for (String zone : List.of("+00:00", "+03:00")) {
      spark.set("spark.sql.session.timeZone", zone);
      reports.add(spark.analyze("zoned").text());
    }
    assertThat(reports.get(1)).endsWith("because the column t has another time zone");
    assertThat(client.parameters("zoned").get(COLUMNS + "t.max")).startsWith("2024-01-01 09:00");
  }

  @Test
  void noColumnGetsAnothersStatistics() throws Exception {
    spark.sql("CREATE TABLE retyped STORED AS TEXTFILE AS SELECT string(id) AS id FROM range(4)");
    assertThat(client.parameters("retyped")).containsKey(COLUMNS + "id.maxLen");
    client.alter("retyped", table -> table.getSd().getCols().get(0).setType("double"));
    eventually().until(() -> !client.parameters("retyped").containsKey(COLUMNS + "id.maxLen"));
    spark.set("spark.sql.cbo.enabled", true);
    assertThat(spark.estimates("SELECT * FROM retyped WHERE id > 1").get(0).rows()).isNotZero();

    spark.set("spark.sql.caseSensitive", true);
    spark.sql("CREATE TABLE cased USING parquet AS SELECT id, id + 100 AS ID FROM range(4)");
    assertPublished("cased", 4, 3);
    assertThat(client.parameters("cased")).containsEntry(COLUMNS + "ID.max", "103");
  }

  @Test
  void theBroadcastGuardStaysOnWhatNobodyAskedToAnalyze() throws Exception {
    spark.sql(
        "CREATE TABLE packed USING parquet PARTITIONED BY (p) AS SELECT repeat('x', 1000) AS text,"
            + " 1 AS p FROM range(50000)");
    assertThat(client.parameters("packed")).containsEntry(ROWS, "50000");
    eventually()
        .until(
            () -> Long.parseLong(client.parameters("packed").get(Figures.SPARK_SIZE)) > 2_000_000);
    assertThat(spark.analyze("packed").status()).isEqualTo("UNCHANGED");
  }
}
