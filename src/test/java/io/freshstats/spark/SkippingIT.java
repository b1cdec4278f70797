package io.freshstats.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Spark;
import io.freshstats.testing.guests.EtagFileSystem;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Which partitions a scan leaves out, and that it reads all those for which it has no proof. */
@ParameterizedClass(name = "Spark {0}")
@EnumSource(names = {"V3_5", "V4_3"})
@Tag("slow")
class SkippingIT {
  private static final String SKIP = "spark.freshstats.skip.partitions";

  /** Ten partitions of 100 rows, whose ids and times grow from one to the next. */
  private static final String ROWS =
      "SELECT id, timestamp_seconds(1704110400 + id * 864) AS at, if(id < 900, NULL, 'new') AS"
          + " note, int(id % 7) AS k, int(id DIV 100) AS p FROM range(1000)";

  private static Spark spark;
  private static Path directory;

  SkippingIT(Spark.Version unused) {}

  @BeforeParameterizedClassInvocation
  static void start(Spark.Version version, @TempDir Path temporary) throws Exception {
    directory = temporary;
    Map<String, String> settings = new HashMap<>(Spark.SKIPPING);
    settings.put("spark.freshstats.timeout", "1m");
    settings.put("spark.sql.session.timeZone", "UTC");
    settings.put("spark.hadoop.fs.etag.impl", EtagFileSystem.class.getName());
    spark = Spark.start(version, directory, settings);
    for (String format : List.of("parquet", "orc", "csv", "json")) {
      spark.sql("CREATE TABLE of_%s USING %1$s PARTITIONED BY (p) AS %s".formatted(format, ROWS));
      spark.analyze("of_" + format);
    }
    spark.sql("CREATE TABLE keys USING parquet AS SELECT id, int(id % 100) AS k FROM range(1000)");
    spark.analyze("keys");
  }

  @AfterParameterizedClassInvocation
  static void stop() {
    spark.close();
  }

  @BeforeEach
  void resetSettings() {
    spark.newSession();
  }

  /** Runs a query with skipping and without, and returns how many partitions the plan skipped. */
  private static int skipped(String query) {
    spark.set(SKIP, false);
    Spark.Run whole = spark.run(query);
    assertThat(whole.finalPlan()).doesNotContain("skipped");
    spark.set(SKIP, true);
    Spark.Run run = spark.run(query);
    assertThat(run.rows()).as(query).containsExactlyInAnyOrderElementsOf(whole.rows());
    return Pattern.compile("skipped (\\d+) of")
        .matcher(run.finalPlan())
        .results()
        .mapToInt(found -> Integer.parseInt(found.group(1)))
        .sum();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          parquet | id = 250                                  | 9
          parquet | id = 250 AND p < 5                        | 4
          parquet | id IN (1, 999) OR id BETWEEN 450 AND 500  | 6
          parquet | NOT (id < 800 OR k = 3)                   | 8
          parquet | id > 5000                                 | 10
          parquet | id > 899.5D                               | 9
          parquet | at < date'2024-01-02'                     | 9
          parquet | note IS NOT NULL                          | 9
          parquet | note IS NULL                              | 1
          parquet | k = 3                                     | 0
          parquet | id = 250 OR k = 3                         | 0
          parquet | id % 1000 = 250                           | 0
          orc     | id = 250                                  | 9
          csv     | id = 250                                  | 9
          json    | id = 250                                  | 0
          """)
  void aFilterSkipsThePartitionsThatCannotMatch(String format, String filter, int partitions) {
    assertThat(skipped("SELECT * FROM of_" + format + " WHERE " + filter)).isEqualTo(partitions);
  }

  @Test
  void aSkippedPartitionIsNotRead() {
    spark.takeInput();
    assertThat(spark.sql("SELECT * FROM of_csv WHERE id = 250")).hasSize(1);
    long oneOfTen = spark.takeInput().bytes();
    spark.sql("SELECT * FROM of_csv WHERE id = 250 AND p = 2");
    assertThat(oneOfTen).isEqualTo(spark.takeInput().bytes());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          of_parquet f JOIN few ON f.id = few.id                                    | 8
          of_parquet f LEFT SEMI JOIN few ON f.id = few.id                          | 8
          (SELECT id AS other FROM of_parquet) JOIN few ON other = few.id           | 8
          (SELECT id FROM of_parquet UNION ALL SELECT id FROM of_orc) JOIN few USING (id) | 16
          of_parquet f JOIN few ON f.id = few.id AND f.id > 500                     | 9
          of_parquet f WHERE EXISTS (SELECT 1 FROM few WHERE few.id = f.id)         | 8
          few WHERE EXISTS (SELECT 1 FROM of_parquet f WHERE f.k = few.id % 7 AND f.id < 9) | 9
          of_parquet f LEFT JOIN few ON f.id = few.id                               | 0
          of_parquet f LEFT ANTI JOIN few ON f.id = few.id                          | 0
          """)
  void aJoinSkipsByTheKeysOfItsBroadcastSide(String from, int partitions) {
    spark.sql(
        "CREATE TEMPORARY VIEW few AS SELECT /*+ BROADCAST(keys) */ id, k - 50 AS k FROM keys WHERE"
            + " k = 50 AND id IN (150, 850)");
    assertThat(skipped("SELECT * FROM " + from)).isEqualTo(partitions);
  }

  @Test
  void aJoinWithManyKeysSkipsByTheLeastAndTheGreatest() {
    assertThat(
            skipped(
                "SELECT /*+ BROADCAST(r) */ f.* FROM of_parquet f JOIN range(750, 20000) r ON f.id"
                    + " = r.id"))
        .isEqualTo(7);
  }

  @Test
  void aFieldOfTheFilesMetadataIsNoColumn() {
    spark.sql(
        "CREATE TABLE sizes USING parquet PARTITIONED BY (p) AS SELECT 1L AS file_size, 1 AS p");
    spark.analyze("sizes");
    assertThat(spark.number("SELECT count(*) FROM sizes WHERE _metadata.file_size > 100"))
        .isEqualTo(1);
  }

  @Test
  void theReportCountsSkippedPartitions() {
    assertThat(
            spark.explainJoins("SELECT * FROM of_parquet f JOIN keys USING (k) WHERE f.id < 150"))
        .map(row -> row.get(11))
        .containsExactly("8", "0");
  }

  @Test
  void aPartitionThatHasChangedIsReadUntilItIsAnalyzedAgain() {
    spark.sql("CREATE TABLE changing USING parquet PARTITIONED BY (p) AS " + ROWS);
    String query = "SELECT * FROM changing WHERE id = 250";
    spark.analyze("changing");
    spark.sql(
        "INSERT INTO changing VALUES (250, NULL, NULL, 0, 7), (1, NULL, NULL, 0, 0), (250, NULL,"
            + " NULL, 0, 10)");
    assertThat(skipped(query)).isEqualTo(7);
    spark.analyze("changing");
    spark.set("spark.freshstats.refresh.interval", "1ms");
    assertThat(skipped(query)).isEqualTo(8);
  }

  /** Creates a table whose one partition holds the id 1 in a file of the given time. */
  private static Path createWithOneFile(String table, String scheme, Instant time)
      throws IOException {
    Path file = Files.createDirectories(directory.resolve(table + "/p=0")).resolve("data.csv");
    write(file, "1", time);
    spark.sql(
        "CREATE TABLE %s (id INT, p INT) USING csv PARTITIONED BY (p) LOCATION '%s://%s'"
            .formatted(table, scheme, directory.resolve(table)));
    spark.sql("MSCK REPAIR TABLE " + table);
    spark.analyze(table);
    return file;
  }

  private static void write(Path file, String line, Instant time) throws IOException {
    Files.writeString(file, line + "\n");
    Files.setLastModifiedTime(file, FileTime.from(time));
  }

  @Test
  void aRewriteThatKeepsNameLengthAndTimeIsNoticedByItsEtag() throws IOException {
    Instant time = Instant.now().minusSeconds(3600);
    Path file = createWithOneFile("tagged", "etag", time);
    assertThat(skipped("SELECT * FROM tagged WHERE id = 2")).isEqualTo(1);
    write(file, "2", time);
    spark.sql("REFRESH TABLE tagged");
    assertThat(spark.sql("SELECT * FROM tagged WHERE id = 2")).hasSize(1);
  }

  @Test
  void aSketchFromBeforeTheTimeOfItsFileProvesNothing() throws IOException {
    Instant time = Instant.now().plusSeconds(3600);
    Path file = createWithOneFile("early", "file", time);
    write(file, "2", time);
    spark.sql("REFRESH TABLE early");
    assertThat(spark.sql("SELECT * FROM early WHERE id = 2")).hasSize(1);
  }

  @Test
  void anAnalysisWaitsUntilNoRewriteCanShareTheTimeOfAFile() throws IOException {
    Instant time = Instant.now().truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
    createWithOneFile("coarse", "file", time);
    assertThat(skipped("SELECT * FROM coarse WHERE id = 2")).isEqualTo(1);
  }

  @Test
  void aStoreThatIsDownCostsOnlyTheSkipping() throws IOException {
    int warnings = spark.warnings().size();
    try (ServerSocket silent = new ServerSocket(0, 5, InetAddress.getLoopbackAddress())) {
      spark.set("spark.freshstats.timeout", "300ms");
      spark.set(
          "spark.freshstats.store.url", "jdbc:mariadb://127.0.0.1:" + silent.getLocalPort() + "/x");
      assertThat(skipped("SELECT * FROM of_parquet JOIN keys USING (id) WHERE id = 250")).isZero();
    }
    assertThat(spark.warnings().stream().skip(warnings))
        .singleElement()
        .asString()
        .contains("did not answer");
  }
}
