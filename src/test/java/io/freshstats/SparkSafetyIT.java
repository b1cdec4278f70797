package io.freshstats;

import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofPartition;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import io.freshstats.testing.guests.FaultyFileSystem;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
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

/**
 * Statistics give Spark neither old rows nor a size that is too small. The wait is raised from its
 * default so that a slow machine cannot fail the test.
 */
@ParameterizedClass(name = "Spark {0}")
@MethodSource("versions")
@Tag("slow")
class SparkSafetyIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Client client;
  private static Spark spark;
  private static int tables;
  private String table;
  private Path data;

  SparkSafetyIT(Spark.Version unused) {}

  @BeforeParameterizedClassInvocation
  static void start(Spark.Version version) throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withFaultyFileSystem()
                .set("hive.freshstats.file.timeout", "1h")
                .set("hive.freshstats.wait", "4s"));
    client = metastore.client();
    spark =
        servers.startSpark(
            version,
            metastore,
            Map.of("spark.hadoop.fs.faulty.impl", FaultyFileSystem.class.getName()));
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  @BeforeEach
  void newTable() throws Exception {
    table = "t" + ++tables;
    data = servers.newDirectory("data");
    spark.newSession();
  }

  @Test
  void aCachedDataFrameFollowsAnOverwrite() {
    sql("CREATE TABLE %s (id INT) STORED AS TEXTFILE");
    sql("INSERT INTO %s " + ids(10));
    Spark.Frame frame = cache(10);

    sql("INSERT OVERWRITE %s " + ids(3));
    assertCount(frame, 3);
    awaitRows(3);
    sql("REFRESH TABLE %s");
    assertCount(frame, 3);
  }

  @Test
  void aCachedDataFrameFollowsARefreshAfterAnotherWriter() throws Exception {
    Spark.Frame frame = cachePartitionedTable();
    Directories.write(data.resolve("p=1/more"), "1\n2\n");
    client.announceWrite(table);
    awaitRows(12);

    sql("REFRESH TABLE %s");
    assertCount(frame, 12);
    assertThat(frame.isCached()).isTrue();
  }

  @Test
  void aCachedDataFrameFollowsADroppedPartition() {
    Spark.Frame frame = cachePartitionedTable();

    sql("ALTER TABLE %s DROP PARTITION (p = 2)");
    assertCount(frame, 4);
    awaitRows(4);
    assertThat(frame.isCached()).isTrue();

    Directories.write(data.resolve("p=3/a"), "1\n");
    sql("ALTER TABLE %s ADD PARTITION (p = 3)");
    awaitRows(5);
    sql("ALTER TABLE %s DROP PARTITION (p = 1)");
    assertCount(frame, 1);
  }

  @Test
  void uncacheFindsADataFrameAfterAnotherWriter() throws Exception {
    Spark.Frame frame = cachePartitionedTable();
    Directories.write(data.resolve("p=1/more"), "1\n2\n");
    client.announceWrite(table);
    awaitRows(12);

    sql("UNCACHE TABLE %s");
    assertCount(frame, 12);
    assertThat(frame.isCached()).isFalse();
  }

  @ParameterizedTest
  @ValueSource(strings = {"STORED AS TEXTFILE", "STORED AS ORC", "USING parquet"})
  void aTablesDefinitionShowsNothingOfOurs(String format) {
    sql("CREATE TABLE %s (id INT, p INT) " + format + " PARTITIONED BY (p)");
    sql("INSERT INTO %s PARTITION (p = 1) " + ids(10));
    awaitRows(10);

    for (String show : List.of("SHOW CREATE TABLE %s", "SHOW TBLPROPERTIES %s")) {
      assertThat(sql(show).toString())
          .doesNotContain("freshstats", "totalSize", "numRows", "numFiles", "statistics");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"STORED AS TEXTFILE", "USING csv"})
  void aWriteThatOutlastsTheWaitIsNeverPlannedAtTheOldSize(String format) throws Exception {
    int partitions = 40;
    IntStream.range(0, partitions)
        .forEach(p -> Directories.write(data.resolve("p=" + p + "/a"), "1\n"));
    sql("CREATE TABLE %s (id INT, p INT) " + format + " PARTITIONED BY (p) " + at("faulty://"));
    sql("MSCK REPAIR TABLE %s");
    awaitRows(partitions);
    awaitPlannedSize();

    Path hang = Directories.write(data.resolve(".list-hangs"), "");
    try {
      for (int round = 1; round <= 3; round++) {
        sql("INSERT INTO %s PARTITION (p = 7) " + ids(1000));
        assertThat(plannedSize())
            .as("after insert %d", round)
            .isIn(Directories.bytes(data), Long.MAX_VALUE);
      }
    } finally {
      Files.delete(hang);
    }
    awaitPlannedSize();
  }

  @ParameterizedTest
  @ValueSource(strings = {"STORED AS PARQUET", "STORED AS ORC", "USING parquet"})
  void aSessionThatSawATableEmptyDoesNotBroadcastWhatAnotherLoads(String format) {
    String join = "SELECT * FROM range(1e9) r JOIN " + table + " t ON r.id = t.id";
    spark.useSession("reader");
    sql("CREATE TABLE %s (id INT, p INT) " + format + " PARTITIONED BY (p) " + at(""));
    awaitRows(0);
    assertThat(sql("SELECT * FROM %s")).isEmpty();

    spark.useSession("loader");
    assertThat(sql("SELECT * FROM %s")).isEmpty();
    sql("INSERT INTO %s SELECT int(id), int(id DIV 500) FROM range(0, 1000, 1, 1)");
    long plannedByLoader = plannedSize();

    spark.useSession("reader");
    assertThat(plannedSize()).isIn(Directories.bytes(data), Long.MAX_VALUE);
    spark.set("spark.sql.autoBroadcastJoinThreshold", Directories.bytes(data) / 2);
    assertThat(spark.plan(join)).doesNotContain("BroadcastHashJoin");
    assertThat(plannedByLoader).isEqualTo(Directories.bytes(data));
  }

  /** Each file has a number of rows of its own, so the count tells which files Spark has read. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "pathGlobFilter '*.csv'",
        "recursiveFileLookup 'true'",
        "modifiedBefore '2001-01-01T00:00:00'",
        "modifiedAfter '2101-01-01T00:00:00'"
      })
  void aPartitionedTableCountsTheFilesThatSparkReads(String option) throws Exception {
    Directories.writeRows(data.resolve("p=1/000000_0"), 3);
    Directories.writeRows(data.resolve("p=1/a.csv"), 10);
    Directories.writeRows(data.resolve("p=1/below/b.csv"), 100);
    sql(
        "CREATE TABLE %s (s STRING, p INT) USING csv OPTIONS ("
            + option
            + ") PARTITIONED BY (p) "
            + at(""));
    sql("ALTER TABLE %s ADD PARTITION (p = 1)");

    long rows = spark.number("SELECT count(*) FROM " + table);
    assertThat(rows).as("Spark ignores the option").isEqualTo(13);
    eventually().until(() -> client.parameters(table, 1).containsKey("numRows"));
    assertThat(client.parameters(table, 1)).containsAllEntriesOf(ofPartition(2, rows));
    await(() -> client.parameters(table), ofPartition(2, rows));
    sql("REFRESH TABLE %s");
    assertThat(plannedSize()).isEqualTo(130);
  }

  private Spark.Frame cachePartitionedTable() {
    sql("CREATE TABLE %s (id INT, p INT) STORED AS TEXTFILE PARTITIONED BY (p) " + at(""));
    sql("INSERT INTO %s SELECT int(id), if(id < 4, 1, 2) FROM range(0, 10, 1, 1)");
    return cache(10);
  }

  private Spark.Frame cache(int rows) {
    awaitRows(rows);
    Spark.Frame frame = spark.frame(table, "id >= 0");
    assertThat(frame.cache()).isEqualTo(rows);
    assertThat(frame.isCached()).isTrue();
    return frame;
  }

  private static void assertCount(Spark.Frame frame, int rows) {
    assertThat(frame.countKept()).as("the DataFrame that was cached").isEqualTo(rows);
    assertThat(frame.rows()).as("an equal DataFrame").hasSize(rows);
  }

  private void awaitRows(int rows) {
    await(() -> client.parameters(table), Map.of("numRows", "" + rows));
  }

  private void awaitPlannedSize() {
    eventually()
        .untilAsserted(
            () -> {
              sql("REFRESH TABLE %s");
              assertThat(plannedSize()).isEqualTo(Directories.bytes(data));
            });
  }

  private long plannedSize() {
    return spark.plannedSize("SELECT * FROM " + table);
  }

  private List<List<String>> sql(String statement) {
    return spark.sql(statement.replace("%s", table));
  }

  private String at(String scheme) {
    return "LOCATION '" + scheme + data + "'";
  }

  private static String ids(int count) {
    return "SELECT int(id) FROM range(0, " + count + ", 1, 1)";
  }

  static Stream<String> versions() {
    return Matrix.of(List.of("V3_5"), List.of("V4_1"));
  }
}
