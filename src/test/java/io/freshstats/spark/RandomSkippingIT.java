package io.freshstats.spark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Seeded queries give the same rows with skipping on and off, while the table's files and columns
 * change. {@code -Dfreshstats.test.queries} sets the number of queries for each format.
 */
@Tag("slow")
class RandomSkippingIT {
  private static final int QUERIES = Integer.getInteger("freshstats.test.queries", 200);

  /** The number of filters, and of joins, that follow each change of the table. */
  private static final int FILTERS = 45;

  private static final int JOINS = 5;

  private static final int PARTITIONS = 4;
  private static final String SKIP = "spark.freshstats.skip.partitions";

  private static final List<String> ZONES =
      List.of("UTC", "America/Los_Angeles", "Asia/Kolkata", "America/St_Johns", "Pacific/Apia");

  /** A column's type, its values in ascending order, and what a query may cast it to. */
  private record Kind(String type, List<String> values, List<String> casts) {
    Kind(String type, String values, String casts) {
      this(type, List.of(values.split(", ")), List.of(casts.split(" ")));
    }

    String literal(int position) {
      return "CAST('%s' AS %s)".formatted(values.get(position), type);
    }
  }

  private static final String FLOATS =
      "-Infinity, -1e30, -1.5, -0.0, 0.0, 0.1, 16777217, 1e30, Infinity, NaN";

  private static final List<Kind> KINDS =
      List.of(
          new Kind(
              "INT",
              "-2147483648, -300, -1, 0, 1, 127, 16777217, 2147483647",
              "BIGINT FLOAT DOUBLE TINYINT DECIMAL(12,1) STRING"),
          new Kind(
              "BIGINT",
              "-9223372036854775808, -1, 0, 4294967296, 9007199254740992, 9007199254740993,"
                  + " 9223372036854775807",
              "INT DOUBLE DECIMAL(20,0)"),
          new Kind("DOUBLE", FLOATS, "FLOAT INT"),
          new Kind("FLOAT", FLOATS, "DOUBLE"),
          new Kind(
              "DECIMAL(9,2)",
              "-9999999.99, -1.25, 0, 0.01, 0.1, 1.5, 9999999.99",
              "DOUBLE INT DECIMAL(20,4) DECIMAL(3,1)"),
          new Kind(
              "DECIMAL(30,4)",
              "-1e25, -0.0001, 0, 2.5, 10000000000000000000000000.0001,"
                  + " 10000000000000000000000000.0002",
              "DOUBLE DECIMAL(38,6)"),
          new Kind(
              "DATE",
              "0001-01-01, 1582-10-04, 1582-10-15, 1899-12-31, 1970-01-01, 2011-12-30, 2024-03-10,"
                  + " 9999-12-31",
              "TIMESTAMP STRING"),
          new Kind(
              "TIMESTAMP",
              "1000-01-01 00:00:00, 1582-10-15 00:00:00, 1883-11-18 12:00:00, 1969-12-31"
                  + " 23:59:59.999999, 2024-03-10 02:30:00, 2024-11-03 01:30:00, 2024-11-03"
                  + " 23:59:59",
              "DATE BIGINT"),
          new Kind("BOOLEAN", "false, false, true, true", "INT"),
          new Kind("STRING", "1, 10, 9, a", "INT"));

  private final List<Kind> columns = new ArrayList<>(KINDS);
  private Random random;
  private Spark spark;
  private String format;
  private Path location;
  private int nextId;

  @ParameterizedTest
  @MethodSource("versionsAndFormats")
  void skippingChangesNoResult(String versionAndFormat, @TempDir Path directory)
      throws IOException {
    Spark.Version version = Spark.Version.valueOf(versionAndFormat.substring(0, 4));
    format = versionAndFormat.substring(5);
    random = new Random((version == Spark.Version.V3_5 ? 62 : 124) + format.length());
    location = directory.resolve("t");
    Map<String, String> settings = new HashMap<>(Spark.EXTENSION);
    settings.put("spark.freshstats.timeout", "1m");
    settings.put("spark.sql.ansi.enabled", "false");
    settings.put("spark.sql.codegen.wholeStage", "false");
    settings.put("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    // Spark turns a longer list of an IN into a set, which is another kind of expression.
    settings.put("spark.sql.optimizer.inSetConversionThreshold", "2");
    // With this on, Spark fails to read ORC files under some of these filters, with skipping off
    // too.
    settings.put("spark.sql.orc.filterPushdown", "false");
    settings.put("spark.sql.files.minPartitionNum", "1");
    settings.put("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED");
    settings.put("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED");
    try (Spark started = Spark.start(version, directory, settings)) {
      spark = started;
      createTable();
      IntStream.range(0, PARTITIONS).forEach(partition -> insert("INTO", partition));
      long skipping = 0;
      for (int batch = 0; batch < QUERIES / (FILTERS + JOINS); batch++) {
        spark.analyze("t");
        change(batch);
        spark.dropHadoopDefaults();
        skipping += compare(FILTERS, this::randomFilter) + compare(JOINS, this::randomJoin);
      }
      assertThat(skipping).as("queries that skipped a partition").isGreaterThan(QUERIES / 5);
      assertThat(spark.warnings()).isEmpty();
    }
  }

  /** Runs numbered queries as one union, and returns how many of them skipped a partition. */
  private long compare(int count, IntFunction<String> query) {
    String union = IntStream.range(0, count).mapToObj(query).collect(joining("\nUNION ALL "));
    spark.set(SKIP, false);
    List<List<String>> expected = spark.sql(union);
    spark.set(SKIP, true);
    Spark.Run run = spark.run(union);
    assertThat(run.rows()).as(union).containsExactlyInAnyOrderElementsOf(expected);
    return run.finalPlan().lines().filter(line -> line.contains("FreshStats skipped")).count();
  }

  private void createTable() {
    String definitions =
        IntStream.range(0, columns.size())
            .mapToObj(i -> "c" + i + " " + columns.get(i).type())
            .collect(joining(", "));
    spark.sql("DROP TABLE IF EXISTS t");
    spark.sql(
        "CREATE TABLE t (id INT, %s, p INT) USING %s PARTITIONED BY (p) LOCATION '%s'"
            .formatted(definitions, format, location));
    if (Files.exists(location)) {
      spark.sql("MSCK REPAIR TABLE t");
    }
  }

  /** Writes three rows. Each column's values are neighbours, so that its bounds are narrow. */
  private void insert(String how, int partition) {
    List<List<String>> rows =
        Stream.generate(() -> (List<String>) Lists.newArrayList("" + nextId++)).limit(3).toList();
    for (Kind kind : columns) {
      int least = random.nextInt(kind.values().size() - 1);
      int nullsInFour = List.of(0, 0, 0, 1, 4).get(random.nextInt(5));
      for (List<String> row : rows) {
        row.add(random.nextInt(4) < nullsInFour ? "NULL" : kind.literal(least + random.nextInt(2)));
      }
    }
    String values =
        rows.stream().map(row -> "(" + String.join(", ", row) + ")").collect(joining(", "));
    spark.sql(
        "INSERT %s t PARTITION (p = %d) SELECT /*+ COALESCE(1) */ * FROM VALUES %s"
            .formatted(how, partition, values));
  }

  /** Changes the table after its analysis, in a way that makes some sketches wrong. */
  private void change(int batch) throws IOException {
    int partition = random.nextInt(PARTITIONS);
    switch (batch % 6) {
      case 0 -> insert("INTO", partition);
      case 1 -> insert("OVERWRITE", partition);
      case 2 -> exchangeContents(partition, (partition + 1) % PARTITIONS);
      case 3 -> {
        spark.set("spark.sql.session.timeZone", pick(ZONES));
        spark.sql("REFRESH TABLE t");
      }
      case 4 -> changeColumns();
      default -> IntStream.range(0, PARTITIONS).forEach(each -> insert("OVERWRITE", each));
    }
  }

  /** Gives a file of each partition the content of the other's, under its old name. */
  private void exchangeContents(int first, int second) throws IOException {
    List<Path> files =
        Stream.of(first, second)
            .map(p -> Collections.min(Directories.dataFiles(location.resolve("p=" + p))))
            .toList();
    List<byte[]> contents =
        List.of(Files.readAllBytes(files.get(1)), Files.readAllBytes(files.get(0)));
    for (int i = 0; i < 2; i++) {
      Files.write(files.get(i), contents.get(i));
      Files.deleteIfExists(files.get(i).resolveSibling("." + files.get(i).getFileName() + ".crc"));
    }
    spark.sql("REFRESH TABLE t");
  }

  /** Adds a column, or defines the same files anew without the columns that were added. */
  private void changeColumns() {
    if (columns.size() == KINDS.size()) {
      spark.sql("ALTER TABLE t ADD COLUMNS (c" + columns.size() + " INT)");
      columns.add(KINDS.get(0));
    } else {
      columns.remove(KINDS.size());
      createTable();
    }
  }

  private String randomFilter(int number) {
    return "SELECT %d, id FROM t WHERE %s".formatted(number, randomCondition(2));
  }

  private String randomJoin(int number) {
    int column = random.nextInt(columns.size());
    Operand key = randomOperand(column);
    String keys =
        Stream.generate(key.constants())
            .limit(1 + random.nextInt(3))
            .collect(joining("), (", "(", ")"));
    return "SELECT /*+ BROADCAST(v) */ %d, id FROM t %s JOIN VALUES %s v(k) ON %s %s k%s"
        .formatted(
            number,
            pick(
                List.of(
                    "INNER", "INNER", "INNER", "LEFT SEMI", "LEFT", "RIGHT", "FULL", "LEFT ANTI")),
            keys,
            key.text(),
            pick(List.of("=", "=", "=", "<=>")),
            random.nextInt(3) == 0 ? " AND " + randomCondition(1) : "");
  }

  /** A column or a function of it, and a source of constants to compare it with. */
  private record Operand(String text, Supplier<String> constants) {}

  private Operand randomOperand(int column) {
    Kind kind = columns.get(column);
    String function = "%s";
    if (random.nextInt(3) == 0) {
      function =
          kind.type().equals("DATE") && random.nextBoolean()
              ? "year(%s)"
              : "CAST(%s AS " + pick(kind.casts()) + ")";
    }
    String template = function;
    return new Operand(
        template.formatted("c" + column),
        () ->
            template.formatted(
                random.nextInt(12) == 0
                    ? "CAST(NULL AS " + kind.type() + ")"
                    : kind.literal(random.nextInt(kind.values().size()))));
  }

  private String randomCondition(int depth) {
    if (depth > 0 && random.nextBoolean()) {
      return pick(List.of(
              "(%s AND %s)",
              "(%s OR %s)",
              "NOT (%s AND %s)",
              "NOT (%s OR %s)",
              "NOT (%s)",
              "((%s) IS NULL OR %s)"))
          .formatted(randomCondition(depth - 1), randomCondition(depth - 1));
    }
    Operand operand = randomOperand(random.nextInt(columns.size()));
    String comparison = pick(List.of("=", "<=>", "<", "<=", ">", ">=", "!="));
    return switch (random.nextInt(6)) {
      case 0 -> operand.text() + pick(List.of(" IS NULL", " IS NOT NULL"));
      case 1 ->
          operand.text()
              + Stream.generate(operand.constants())
                  .limit(1 + random.nextInt(4))
                  .collect(joining(", ", " IN (", ")"));
      case 2 -> operand.constants().get() + " " + comparison + " " + operand.text();
      default -> operand.text() + " " + comparison + " " + operand.constants().get();
    };
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  static Stream<String> versionsAndFormats() {
    return Matrix.of(List.of("V3_5 parquet", "V4_3 orc"), List.of("V3_5 csv", "V4_3 parquet"));
  }
}
