package io.freshstats;

import static io.freshstats.testing.Figures.SPARK;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Real Spark plans on the bytes that are on disk, right after each kind of statement returns. The
 * wait is raised from its default so that a slow machine cannot fail the test.
 */
@ParameterizedClass(name = "Hive {0}")
@MethodSource("versions")
@Tag("slow")
class SparkPlanningIT {
  enum Kind {
    HIVE_TEXT("STORED AS TEXTFILE", "text"),
    HIVE_PARQUET("STORED AS PARQUET", "parquet"),
    HIVE_ORC("STORED AS ORC", "orc"),
    USING_PARQUET("USING parquet", "parquet"),
    EXTERNAL_CSV("USING csv", "csv");

    final String clause;
    final String fileFormat;

    Kind(String clause, String fileFormat) {
      this.clause = clause;
      this.fileFormat = fileFormat;
    }

    boolean isHive() {
      return clause.startsWith("STORED");
    }
  }

  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Spark spark;
  private Path data;

  SparkPlanningIT(HiveVersion unused) {}

  static Stream<String> versions() {
    return Matrix.of(List.of("V3_1"), List.of("V4_0"));
  }

  @BeforeParameterizedClassInvocation
  static void start(HiveVersion version) throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(version)
                .set("hive.freshstats.wait", "20s")
                // Hive 4 would make every table external, and Spark truncates none of those.
                .set("metastore.metadata.transformer.class", " "));
    spark = servers.startSpark(metastore, Map.of());
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  @BeforeEach
  void newDirectory() throws Exception {
    data = servers.newDirectory("data");
  }

  @AfterEach
  void nothingWentWrong() {
    assertThat(metastore.problems()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource
  void partitionedTable(Kind kind) throws Exception {
    String table = create("partitioned", kind, "(id STRING, p INT)", "PARTITIONED BY (p)", "");
    Path root = locationOf(table);
    // Spark caches the other kinds, and a cached 0 would outlive another session's load.
    assertThat(spark.plannedSize("SELECT * FROM " + table))
        .isEqualTo(kind == Kind.HIVE_TEXT ? 0 : Long.MAX_VALUE);

    spark.sql("INSERT INTO " + table + " PARTITION (p = 1) " + rows(10));
    assertPlanned(table, root);
    spark.sql("INSERT INTO " + table + " PARTITION (p = 1) " + rows(3000));
    assertPlanned(table, root);
    assertPlanned(table + " WHERE p = 1", root.resolve("p=1"));
    spark.sql("INSERT OVERWRITE " + table + " PARTITION (p = 1) " + rows(500));
    assertPlanned(table, root);

    spark.save(rows(200), kind.fileFormat, root.resolve("p=2"));
    spark.sql("ALTER TABLE " + table + " ADD PARTITION (p = 2)");
    assertPlanned(table, root);
    spark.save(rows(300), kind.fileFormat, root.resolve("p=3"));
    spark.sql("MSCK REPAIR TABLE " + table);
    assertPlanned(table, root);
    assertPlanned(table + " WHERE p > 1", root.resolve("p=2"), root.resolve("p=3"));
    assertBroadcast(table);
    await(() -> metastore.client().parameters(table), Map.of("numRows", "1000"));

    if (kind.isHive()) {
      spark.save(rows(400), kind.fileFormat, data.resolve("load"));
      spark.sql(load(table) + " PARTITION (p = 3)");
      assertPlanned(table, root);
      assertPlanned(table + " WHERE p = 3", root.resolve("p=3"));
    }
    if (kind != Kind.EXTERNAL_CSV) {
      spark.sql("TRUNCATE TABLE " + table + " PARTITION (p = 3)");
      assertPlanned(table, root);
    }
    spark.sql("ALTER TABLE " + table + " DROP PARTITION (p = 3)");
    assertPlanned(table, root.resolve("p=1"), root.resolve("p=2"));

    Path elsewhere = data.resolve("elsewhere");
    spark.save(rows(5000), kind.fileFormat, elsewhere);
    spark.sql("ALTER TABLE " + table + " PARTITION (p = 2) SET LOCATION '" + elsewhere + "'");
    assertPlanned(table, root.resolve("p=1"), elsewhere);
    assertPlanned(table + " WHERE p = 2", elsewhere);
    spark.sql("DROP TABLE " + table);
  }

  @ParameterizedTest
  @EnumSource
  void unpartitionedTable(Kind kind) throws Exception {
    String table = create("plain", kind, "(id STRING)", "", "");
    Path root = locationOf(table);
    assertPlanned(table, root);

    // Into an empty table that it lists by itself, Spark writes without an event.
    spark.sql("INSERT INTO " + table + " " + rows(10));
    awaitNextLook(table, root);
    spark.sql("INSERT INTO " + table + " " + rows(3000));
    assertPlanned(table, root);
    spark.sql("INSERT OVERWRITE " + table + " " + rows(500));
    assertPlanned(table, root);
    assertBroadcast(table);
    await(() -> metastore.client().parameters(table), Map.of("numRows", "500"));

    if (kind.isHive()) {
      spark.save(rows(400), kind.fileFormat, data.resolve("load"));
      spark.sql(load(table));
      assertPlanned(table, root);
    }
    Path elsewhere = data.resolve("elsewhere");
    spark.save(rows(5000), kind.fileFormat, elsewhere);
    spark.sql("ALTER TABLE " + table + " SET LOCATION '" + elsewhere + "'");
    assertPlanned(table, elsewhere);
    if (kind != Kind.EXTERNAL_CSV) {
      spark.sql("TRUNCATE TABLE " + table);
      assertPlanned(table, elsewhere);
    }
    spark.sql("DROP TABLE " + table);
  }

  @ParameterizedTest
  @EnumSource
  void createTableAsSelect(Kind kind) throws Exception {
    String query = "AS SELECT string(id) AS id, int(id % 3) AS p FROM range(900)";
    String partitioned = create("ctas_partitioned", kind, "", "PARTITIONED BY (p)", query);
    assertPlanned(partitioned, locationOf(partitioned));
    assertPlanned(partitioned + " WHERE p = 1", locationOf(partitioned).resolve("p=1"));
    assertBroadcast(partitioned);

    String plain = create("ctas_plain", kind, "", "", query);
    assertPlanned(plain, locationOf(plain));
  }

  @ParameterizedTest
  @EnumSource(names = {"HIVE_PARQUET", "HIVE_ORC", "USING_PARQUET", "EXTERNAL_CSV"})
  void emptyTableWrittenByPathIsNeverPlannedAtZero(Kind kind) throws Exception {
    String table = create("by_path", kind, "(id STRING)", "", "");
    assertThat(metastore.client().parameters(table).keySet())
        .noneMatch(key -> key.startsWith(SPARK));

    spark.save(rows(100), kind.fileFormat, locationOf(table));
    assertPlanned(table, locationOf(table));
  }

  private String create(
      String purpose, Kind kind, String columns, String partitions, String query) {
    String table = purpose + "_" + kind.name().toLowerCase(Locale.ROOT);
    String location = kind == Kind.EXTERNAL_CSV ? "LOCATION '" + data.resolve(table) + "'" : "";
    if (kind == Kind.EXTERNAL_CSV && query.isEmpty()) {
      assertThat(data.resolve(table).toFile().mkdirs()).isTrue();
    }
    spark.sql(
        String.join(" ", "CREATE TABLE", table, columns, kind.clause, partitions, location, query));
    return table;
  }

  private String load(String table) {
    Path file = Directories.dataFiles(data.resolve("load")).get(0);
    return "LOAD DATA INPATH '" + file + "' INTO TABLE " + table;
  }

  private static String rows(int count) {
    return "SELECT string(id) AS id FROM range(0, " + count + ", 1, 1)";
  }

  private static Path locationOf(String table) {
    return spark.sql("DESCRIBE EXTENDED " + table).stream()
        .filter(row -> row.get(0).equals("Location"))
        .map(row -> Path.of(row.get(1).replace("file:", "")))
        .findFirst()
        .orElseThrow();
  }

  private static void awaitNextLook(String table, Path root) {
    String bytes = Long.toString(Directories.bytes(root));
    eventually()
        .until(() -> bytes.equals(metastore.client().parametersAsRead(table).get(SPARK_SIZE)));
    spark.sql("REFRESH TABLE " + table);
    assertPlanned(table, root);
  }

  private static void assertPlanned(String source, Path... directories) {
    long bytes = 0;
    for (Path directory : directories) {
      bytes += Directories.bytes(directory);
    }
    assertThat(spark.plannedSize("SELECT * FROM " + source)).as(source).isEqualTo(bytes);
  }

  private static void assertBroadcast(String table) {
    assertThat(spark.plan("SELECT * FROM range(1e9) r JOIN " + table + " t ON string(r.id) = t.id"))
        .contains("BroadcastHashJoin");
  }
}
