package io.freshstats;

import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import io.freshstats.testing.Tpch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A driver of 1 GB joins tables that are small on disk and hundreds of megabytes in memory, as it
 * does on a stock metastore. Ordinary small tables are still broadcast.
 */
@Tag("slow")
class BroadcastGuardIT {
  enum Format {
    PARQUET("PARQUET"),
    ORC("ORC"),
    GZIP("TEXTFILE"),
    TEXT("TEXTFILE");

    final String storedAs;

    Format(String storedAs) {
      this.storedAs = storedAs;
    }
  }

  /** One file's rows, which are all that is generated. The table is made of copies. */
  enum Shape {
    LONG_STRINGS("id DIV 100 AS id, " + KILOBYTE + " AS s", 40_000, 25, "t.*"),
    CONSTANT_ROWS("7L AS id, " + columns("7L", 7), 100_000, 50, "t.*"),
    ARRAYS("id DIV 100 AS id, array_repeat(7L, 400) AS a", 5_000, 20, "t.*"),
    NARROW_COLUMN("7L AS id, " + columns("''", 12), 100_000, 150, "t.id"),
    HEAVY_COLUMN("id DIV 100 AS id, " + KILOBYTE + " AS s, " + columns("''", 30), 20_000, 16, "s");

    final String select;
    final int rowsInFile;
    final int files;

    /** What the join reads besides its key. */
    final String projection;

    Shape(String select, int rowsInFile, int files, String projection) {
      this.select = select;
      this.rowsInFile = rowsInFile;
      this.files = files;
      this.projection = projection;
    }

    long rows() {
      return (long) rowsInFile * files;
    }

    private static String columns(String value, int count) {
      return IntStream.range(0, count).mapToObj(i -> value + " AS c" + i).collect(joining(", "));
    }
  }

  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  /** One of 400 strings of 1 KB. */
  private static final String KILOBYTE = "repeat(md5(string(id DIV 100)), 32)";

  private static final long THRESHOLD = 10 << 20;
  private static final String EXTENSION_ENABLED = "spark.freshstats.enabled";

  private static Metastore metastore;
  private static Spark spark;
  private Path data;

  @BeforeAll
  static void start() throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    startSpark();
    // Its ids alone are planned above the threshold, so the other side is the one to broadcast.
    Path larger = servers.newDirectory("larger");
    String padding = "\1" + "x".repeat(1000) + "\n";
    Directories.write(
        larger.resolve("a"),
        IntStream.range(0, 40_000).mapToObj(id -> id + padding).collect(joining()));
    spark.sql(
        "CREATE TABLE larger (id BIGINT, s STRING) STORED AS TEXTFILE LOCATION '" + larger + "'");
  }

  private static void startSpark() throws IOException {
    Map<String, String> settings = new HashMap<>(Spark.EXTENSION);
    settings.put(EXTENSION_ENABLED, "false");
    settings.put("spark.freshstats.timeout", "1m");
    settings.put("spark.driver.memory", "1g");
    spark = servers.startSpark(metastore, settings);
  }

  @BeforeEach
  void newSession() throws Exception {
    data = servers.newDirectory("data");
    spark.newSession();
  }

  /**
   * Every shape is tried in Parquet, and in one of the two other formats. The matrix has the rest.
   */
  static Stream<Arguments> expandingTables() {
    List<Format> others = new ArrayList<>(List.of(Format.ORC, Format.GZIP));
    List<Arguments> usual = new ArrayList<>();
    List<Arguments> rest = new ArrayList<>();
    for (Shape shape : Shape.values()) {
      usual.add(Arguments.of(shape, Format.PARQUET));
      usual.add(Arguments.of(shape, others.get(0)));
      rest.add(Arguments.of(shape, others.get(1)));
      Collections.reverse(others);
    }
    return Matrix.of(usual, rest);
  }

  @ParameterizedTest(name = "{0} in {1}")
  @MethodSource("expandingTables")
  void aJoinWithATableThatExpandsFinishes(Shape shape, Format format) throws Exception {
    String table = (shape + "_" + format).toLowerCase(Locale.ROOT);
    create(table, format, shape.select);
    copy(writeFile(format, shape.select, shape.rowsInFile), shape.files);
    spark.sql("ALTER TABLE " + table + " ADD PARTITION (p = 1)");
    awaitStatistics(table, shape.rows());

    assertThat(Directories.bytes(data)).isLessThan(THRESHOLD);
    assertJoinFinishes(table, shape);
  }

  @ParameterizedTest
  @EnumSource(names = {"PARQUET", "ORC", "GZIP"})
  void aJoinWithAnExplodedArrayFinishes(Format format) throws Exception {
    String table = "exploded_" + format.name().toLowerCase(Locale.ROOT);
    String select = "repeat(md5(string(id)), 32) AS s, array_repeat(id, 100) AS ids";
    create(table, format, select);
    copy(writeFile(format, select, 10_000), 1);
    spark.sql("ALTER TABLE " + table + " ADD PARTITION (p = 1)");
    awaitStatistics(table, 10_000);
    String join =
        "SELECT count(*), max(hash(t.s, l.id)) FROM (SELECT s, explode(ids) AS id FROM %s) t JOIN (SELECT id FROM larger) l ON t.id = l.id"
            .formatted(table);

    assertThat(Directories.bytes(data)).isLessThan(THRESHOLD);
    assertThat(spark.plan(join)).contains("SortMergeJoin");
    if (format == Format.PARQUET) {
      assertThat(spark.number(join)).isEqualTo(1_000_000);
    }
  }

  /** Spark plans a pruned scan of text on the partition's statistics, which stock never updates. */
  @Test
  void aJoinWithAPartitionThatWasWrittenByPathFinishes() throws Exception {
    Shape shape = Shape.LONG_STRINGS;
    create("by_path", Format.GZIP, shape.select);
    Path file = writeFile(Format.GZIP, shape.select, shape.rowsInFile);
    spark.sql("ALTER TABLE by_path ADD PARTITION (p = 1)");
    await(() -> metastore.client().parameters("by_path", 1), Map.of("numRows", "0"));
    copy(file, shape.files);
    awaitStatistics("by_path", shape.rows());

    assertThat(Directories.bytes(data)).isLessThan(THRESHOLD);
    assertJoinFinishes("(SELECT * FROM by_path WHERE p = 1)", shape);
  }

  @ParameterizedTest
  @EnumSource
  void anOrdinaryTableKeepsItsExactSize(Format format) throws Exception {
    String table = "ordinary_" + format.name().toLowerCase(Locale.ROOT);
    String select = "id, concat('Customer#', lpad(string(id), 9, '0')) AS name";
    create(table, format, select);
    copy(writeFile(format, select, 100_000), 1);
    spark.sql("ALTER TABLE " + table + " ADD PARTITION (p = 1)");
    awaitStatistics(table, 100_000);

    assertBroadcastAtExactSize(table, "id", data);
  }

  @Test
  void theSmallTablesOfTpchKeepTheirExactSize() throws Exception {
    Tpch.load(spark, data, 0.01);
    Map<String, String> keys =
        Map.of(
            "region", "r_regionkey",
            "nation", "n_nationkey",
            "supplier", "s_suppkey",
            "customer", "c_custkey",
            "part", "p_partkey");
    keys.forEach(
        (name, key) -> {
          awaitStatistics("tpch." + name, spark.number("SELECT count(*) FROM " + name));
          assertBroadcastAtExactSize(name, key, data.resolve("tpch").resolve(name));
        });
  }

  /** Every row has one match. The hash makes the join carry the projection. */
  private static void assertJoinFinishes(String source, Shape shape) {
    String join =
        "SELECT count(*), max(hash(%s, l.id)) FROM %s t JOIN (SELECT id FROM larger) l ON t.id = l.id"
            .formatted(shape.projection, source);
    assertThat(spark.plan(join)).as("with the listener alone").contains("SortMergeJoin");
    assertThat(spark.number(join)).isEqualTo(shape.rows());

    spark.set(EXTENSION_ENABLED, true);
    assertThat(spark.plan(join)).as("with the extension").contains("SortMergeJoin");
    // All shapes have the plan that has just run, so the largest one stands for the others.
    if (shape == Shape.LONG_STRINGS) {
      assertThat(spark.number(join)).isEqualTo(shape.rows());
    }
    assertThat(spark.warnings()).isEmpty();
  }

  private static void assertBroadcastAtExactSize(String table, String key, Path directory) {
    for (boolean extension : List.of(false, true)) {
      spark.set(EXTENSION_ENABLED, extension);
      assertThat(spark.plannedSize("SELECT * FROM " + table))
          .as("%s, extension %s", table, extension)
          .isEqualTo(Directories.bytes(directory));
      assertThat(spark.plan("SELECT * FROM range(1e9) r JOIN " + table + " t ON r.id = t." + key))
          .contains("BroadcastHashJoin");
    }
    spark.set(EXTENSION_ENABLED, false);
  }

  /** A table without a size is never broadcast, and would pass for one that is guarded. */
  private static void awaitStatistics(String table, long rows) {
    await(() -> metastore.client().parametersAsRead(table), Map.of("numRows", "" + rows));
    eventually()
        .until(
            () -> {
              spark.sql("REFRESH TABLE " + table);
              return spark.plannedSize("SELECT * FROM " + table) < Long.MAX_VALUE;
            });
  }

  private void create(String table, Format format, String select) {
    String columns =
        spark.sql("DESCRIBE QUERY SELECT " + select + " FROM range(1)").stream()
            .map(column -> column.get(0) + " " + column.get(1))
            .collect(joining(", "));
    spark.sql(
        "CREATE TABLE %s (%s) PARTITIONED BY (p INT) STORED AS %s LOCATION '%s'"
            .formatted(table, columns, format.storedAs, data));
  }

  private static Path writeFile(Format format, String select, int rows) throws IOException {
    Path directory = servers.newDirectory("file").resolve("out");
    spark.set("hive.exec.compress.output", format == Format.GZIP);
    spark.set(
        "mapreduce.output.fileoutputformat.compress.codec",
        "org.apache.hadoop.io.compress.GzipCodec");
    spark.sql(
        "INSERT OVERWRITE DIRECTORY '%s' STORED AS %s SELECT %s FROM range(0, %d, 1, 1)"
            .formatted(directory, format.storedAs, select, rows));
    Path file = Directories.dataFiles(directory).get(0);
    assertThat(file.toString().endsWith(".gz")).isEqualTo(format == Format.GZIP);
    return file;
  }

  /** Each copy appears whole, since the listener may list at any time. */
  private void copy(Path file, int copies) throws IOException {
    Path partition = Files.createDirectories(data.resolve("p=1"));
    for (int i = 0; i < copies; i++) {
      Path hidden = Files.copy(file, partition.resolve(".copy"));
      Files.move(hidden, partition.resolve(i + "-" + file.getFileName()));
    }
  }
}
