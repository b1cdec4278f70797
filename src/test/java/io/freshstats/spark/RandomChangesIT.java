package io.freshstats.spark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Applies seeded random writes and schema changes to a table. After each analysis, the incremental
 * statistics must be those of the table's rows, and at the end those of a full analysis.
 *
 * <p>{@code -Dfreshstats.test.seed} and {@code -Dfreshstats.test.steps} give other and longer runs.
 */
@ParameterizedClass(name = "Spark {0}")
@MethodSource("versions")
@Tag("slow")
class RandomChangesIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final long SEED = Long.getLong("freshstats.test.seed", 1);
  private static final int STEPS = Integer.getInteger("freshstats.test.steps", 10);
  private static final String ON_WRITE = "spark.freshstats.analyze.on.write";

  /** How each type's values are made from a number. */
  private static final Map<String, String> VALUES =
      new TreeMap<>(
          Map.of(
              "int", "int(N % 100)",
              "bigint", "bigint(N * 1000003)",
              "string", "concat('s', N)",
              "date", "date_add(DATE '2020-01-01', int(N % 900))"));

  private static final Map<String, String> DEFAULTS =
      Map.of("int", "7", "bigint", "-7", "string", "'a long default'", "date", "DATE '1999-09-09'");

  private record Field(String name, String type, boolean hasDefault) {
    String definition() {
      return name + " " + type + (hasDefault ? " DEFAULT " + DEFAULTS.get(type) : "");
    }
  }

  private static Client client;
  private static Spark spark;

  private final List<Field> fields = new ArrayList<>();
  private final List<String> history = new ArrayList<>();
  private Random random;
  private String layout;
  private Path directory;
  private String name;
  private int names;

  RandomChangesIT(Spark.Version unused) {}

  static Stream<String> versions() {
    return Matrix.of(List.of("V4_1"), List.of("V3_5", "V4_3"));
  }

  @BeforeParameterizedClassInvocation
  static void start(Spark.Version version) throws Exception {
    Metastore metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    client = metastore.client();
    spark = servers.startSpark(version, metastore, Spark.EXTENSION);
    // Each step has a new schema, and compiling code for it would take longer than the rows do.
    spark.set("spark.sql.codegen.wholeStage", false);
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "USING parquet PARTITIONED BY (p INT)",
        "USING orc",
        "STORED AS TEXTFILE PARTITIONED BY (p INT)",
        "USING csv OPTIONS (mode 'DROPMALFORMED')",
        "USING json"
      })
  void theIncrementalResultIsThatOfAFullAnalysis(String tableLayout) throws Exception {
    layout = tableLayout;
    random = new Random(SEED * 31 + layout.hashCode());
    directory = servers.newDirectory("table");
    name = newName();
    Stream.of("int", "string", "date")
        .forEach(type -> fields.add(new Field("c" + names++, type, false)));
    create();
    insert("INTO");
    for (int step = 0; step < STEPS; step++) {
      // Some writes are analyzed within a budget of one file, which leaves partitions half done.
      spark.set(ON_WRITE, random.nextInt(4) == 0);
      spark.set(ON_WRITE + ".budget", "1B");
      change();
      if (step == 0 || random.nextInt(3) > 0) {
        history.add(spark.analyze(name).text());
        assertThatCode(() -> TrueStatistics.assertPublished(spark, client, "default", name))
            .as("seed %d after%n%s", SEED, String.join("\n", history))
            .doesNotThrowAnyException();
      }
    }
    spark.analyze(name);
    Map<String, String> incremental = exactStatistics();
    spark.analyze(name, "--full");
    assertThat(incremental)
        .as(String.join("\n", history))
        .isNotEmpty()
        .isEqualTo(exactStatistics());
  }

  private Map<String, String> exactStatistics() throws Exception {
    Map<String, String> exact = new TreeMap<>(client.parameters(name));
    exact.keySet().removeIf(key -> !key.contains("colStats") || key.endsWith("distinctCount"));
    return exact;
  }

  private void change() throws Exception {
    switch (random.nextInt(10)) {
      case 0, 1, 2 -> insert("INTO");
      case 3 -> insert("OVERWRITE");
      case 4, 5 -> addColumn();
      case 6 -> rename();
      case 7 -> deleteFile();
      default -> redefine();
    }
  }

  private void run(String statement) {
    history.add(statement);
    spark.sql(statement);
  }

  private String newName() {
    return "t" + directory.getFileName().toString().replaceAll("\\D", "") + "_" + names++;
  }

  private boolean isPartitioned() {
    return layout.contains("PARTITIONED");
  }

  private void create() {
    String columns = fields.stream().map(Field::definition).collect(joining(", "));
    run("CREATE TABLE %s (%s) %s LOCATION '%s'".formatted(name, columns, layout, directory));
  }

  private void insert(String mode) {
    int first = random.nextInt(5000);
    String values =
        fields.stream()
            .map(
                field ->
                    "if(id %% %d = 0, NULL, %s)"
                        .formatted(
                            2 + random.nextInt(20),
                            VALUES
                                .get(field.type())
                                .replace("N", "(id + " + random.nextInt(50) + ")")))
            .collect(joining(", "));
    run(
        "INSERT %s %s %s SELECT %s FROM range(%d, %d, 1, %d)"
            .formatted(
                mode,
                name,
                isPartitioned() ? "PARTITION (p = " + random.nextInt(3) + ")" : "",
                values,
                first,
                first + 3 + random.nextInt(random.nextBoolean() ? 20 : 3000),
                1 + random.nextInt(3)));
  }

  private void addColumn() {
    String type = List.copyOf(VALUES.keySet()).get(random.nextInt(VALUES.size()));
    Field added =
        new Field("c" + names++, type, layout.startsWith("USING") && random.nextBoolean());
    fields.add(added);
    run("ALTER TABLE %s ADD COLUMNS (%s)".formatted(name, added.definition()));
  }

  private void rename() {
    String old = name;
    name = newName();
    run("ALTER TABLE %s RENAME TO %s".formatted(old, name));
  }

  private void deleteFile() throws Exception {
    List<Path> files = Directories.dataFiles(directory);
    if (files.size() > 1) {
      // Spark's names hold a random id, so they cannot give the same order in each run.
      Path file =
          files.stream()
              .sorted(Comparator.comparingLong(each -> each.toFile().length()))
              .toList()
              .get(random.nextInt(files.size()));
      history.add("delete " + file);
      Files.delete(file);
      run("REFRESH TABLE " + name);
    }
  }

  /**
   * Moves, drops, renames or retypes a column. Spark can do that only by dropping the table and
   * creating it again over the same files.
   */
  private void redefine() {
    int position = random.nextInt(fields.size());
    Field field = fields.get(position);
    switch (random.nextInt(4)) {
      case 0 -> Collections.shuffle(fields, random);
      case 1 -> fields.removeIf(each -> each.equals(field) && fields.size() > 2);
      case 2 -> fields.set(position, new Field("c" + names++, field.type(), field.hasDefault()));
      default -> fields.replaceAll(this::retyped);
    }
    run("DROP TABLE " + name);
    create();
    if (isPartitioned()) {
      run("MSCK REPAIR TABLE " + name);
    }
  }

  /** Text can be read as any type. Parquet on Spark 3.5 cannot even widen an int. */
  private Field retyped(Field field) {
    if (layout.contains("parquet") || !field.type().equals("int")) {
      return field;
    }
    return new Field(
        field.name(), layout.contains("orc") ? "bigint" : "string", field.hasDefault());
  }
}
