package io.freshstats.engines;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Hive;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Trino;
import io.freshstats.testing.guests.HoldingPreListener;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.Table;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Trino and Hive write and plan while FreshStats runs. */
@Tag("slow")
class WritesIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  /** FreshStats leaves tables with this prefix alone, so they show what stock does. */
  private static final String STOCK = "stock_";

  /** More than a contradicted flag is left alone where no insert of Hive's is under way. */
  private static final long PAST_SHORT_GRACE_MILLIS = 5000;

  private static Metastore metastore;
  private static Trino trino;
  private static Hive hive;

  @BeforeAll
  static void start() throws Exception {
    Trino.installation();
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .set("hive.metastore.pre.event.listeners", HoldingPreListener.class.getName())
                .set("hive.freshstats.tables.exclude", STOCK + "*")
                .set("hive.freshstats.count.budget", Layout.COUNT_BUDGET)
                .set("hive.freshstats.sweep.period", "1s"));
    trino = servers.startTrino(metastore);
    hive = servers.startHive(metastore);
  }

  @Test
  void trinosStatisticsSurviveItsInsertsAndOptingOut() throws Exception {
    List<String> tables = new ArrayList<>();
    List<String> inserts = new ArrayList<>();
    for (Layout layout : List.of(Layout.ORC, Layout.TEXT_OVER_BUDGET)) {
      for (boolean partitioned : List.of(false, true)) {
        String table = layout.tableName("grown", partitioned);
        tables.add(table);
        for (String twin : List.of(table, STOCK + table)) {
          trino.sql(
              "CREATE TABLE %s %s AS %s"
                  .formatted(twin, layout.trinoProperties(partitioned), layout.trinoRows()));
          inserts.add("INSERT INTO " + twin + " " + layout.trinoRows());
        }
      }
    }
    awaitSweep();
    for (int round = 0; round < 2 || (round < 6 && !countsAreTrinos(tables)); round++) {
      inserts.forEach(trino::sql);
      awaitSweep();
    }
    SoftAssertions softly = new SoftAssertions();
    tables.forEach(table -> compareWithStock(softly, table, "after the inserts"));

    for (String table : tables) {
      metastore.client().alter(table, it -> it.putToParameters("freshstats.enabled", "false"));
    }
    awaitSweep();
    tables.forEach(table -> compareWithStock(softly, table, "after opting out"));
    softly.assertAll();
  }

  @Test
  void loadingOneRowKeepsTheDataSizeAndTheMergeJoin() throws Exception {
    String rows = " STORED AS ORC AS SELECT 1 AS id, repeat('x', 500) AS text FROM ";
    hive.sql("CREATE TABLE loaded" + rows + Layout.hiveNumbers(200_000));
    hive.sql("CREATE TABLE larger" + rows + Layout.hiveNumbers(300_000));
    hive.sql("CREATE TABLE " + STOCK + "one_row" + rows + Layout.hiveNumbers(1));
    String join = "SELECT * FROM loaded JOIN larger ON loaded.id = larger.id";
    awaitSweep();
    long before = hive.scan("loaded").dataSize();
    assertThat(before).isGreaterThan(100_000_000);
    assertThat(hive.plan(join)).contains("Merge Join Operator");

    Path file = Directories.dataFiles(location(STOCK + "one_row")).get(0);
    hive.sql("LOAD DATA INPATH '" + file + "' INTO TABLE loaded");
    awaitSweep();

    assertSoftly(
        softly -> {
          Hive.Estimate after = hive.scan("loaded");
          softly.assertThat(after.rows()).isEqualTo(200_001);
          softly.assertThat(after.dataSize()).isCloseTo(before, withinPercentage(1));
          softly
              .assertThat(hive.plan(join).contains("Merge Join Operator"))
              .as("merge join")
              .isTrue();
        });
  }

  /** For a static partition, Hive's statistics task reads the flag again. */
  @ParameterizedTest
  @CsvSource({"1, p = 1, ''", "40, p, ', id % 40'"})
  void aSlowInsertOfHivesKeepsItsFlagsAndColumnStatistics(int partitions, String spec, String value)
      throws Exception {
    String table = "slow" + partitions;
    hive.sql(
        "CREATE TABLE %s %s TBLPROPERTIES ('%s' = '%d')"
            .formatted(
                table, Layout.ORC.hiveDefinition(true), HoldingPreListener.HOLD_AFTER, partitions));
    String statement =
        "INSERT INTO %s PARTITION (%s) SELECT id, 'name'%s FROM %s"
            .formatted(table, spec, value, Layout.hiveNumbers(400));
    CompletableFuture<?> insert = CompletableFuture.runAsync(() -> hive.sql(statement));
    Path hold = metastore.directory().resolve(HoldingPreListener.HOLD_FILE);
    // This includes Hive's start and its job, which take minutes on a loaded machine.
    eventually().atMost(Duration.ofMinutes(15)).until(() -> Files.exists(hold) || insert.isDone());
    try {
      assertThat(insert).isNotDone();
      awaitSweep();
      Thread.sleep(PAST_SHORT_GRACE_MILLIS);
      awaitSweep();
    } finally {
      Files.deleteIfExists(hold);
      insert.join();
    }
    awaitSweep();

    // Hive answers so only if every partition has its flags.
    assertSoftly(
        softly -> {
          for (String query :
              List.of("SELECT count(*) FROM " + table, "SELECT max(id) FROM " + table)) {
            softly.assertThat(hive.answersFromStatistics(query)).as(query).isTrue();
          }
          softly
              .assertThat(hive.sql("SELECT count(*), max(id) FROM " + table))
              .containsExactly("400\t399");
          softly.assertThat(hive.scanWithColumns(table).columnStatistics()).isEqualTo("COMPLETE");
        });
  }

  @Test
  void aFewCountedPartitionsDoNotMakeTrinoPlanALargeTableTiny() throws Exception {
    Path data = servers.newDirectory("data");
    IntStream.range(0, 100)
        .forEach(p -> writeRows(data.resolve("p=" + p + "/a"), p < 5 ? 3 : 1000));
    Client client = metastore.client();
    Table table = client.create(partitionedTable("skewed", data));
    client.addPartitions(table, IntStream.range(0, 5).boxed().toList());
    eventually()
        .untilAsserted(
            () -> assertThat(trino.statistics("skewed")).containsEntry(Trino.ROWS, "15.0"));

    client.addPartitions(table, IntStream.range(5, 100).boxed().toList());
    awaitSweep();

    assertThat(trino.statistics("skewed").get(Trino.ROWS))
        .satisfiesAnyOf(
            rows -> assertThat(rows).isNull(),
            rows ->
                assertThat(rows)
                    .isNotNull()
                    .satisfies(
                        it ->
                            assertThat(Double.valueOf(it))
                                .isCloseTo(95_015, withinPercentage(50))));
  }

  /**
   * A listing that falls between an insert's files and its statistics makes the count ours until
   * the next insert, and opting out then takes it away.
   */
  private static boolean countsAreTrinos(List<String> tables) throws Exception {
    Client client = metastore.client();
    List<Map<String, String>> counted = new ArrayList<>();
    for (String table : tables) {
      counted.addAll(
          client.get(table).getPartitionKeysSize() == 0
              ? List.of(client.parameters(table))
              : List.of(client.parameters(table, 0), client.parameters(table, 1)));
    }
    return counted.stream().allMatch(it -> it.toString().contains(";foreign="));
  }

  private static void compareWithStock(SoftAssertions softly, String table, String when) {
    Map<String, String> stock = View.of(STOCK + table, trino, hive);
    assertThat(stock).containsKeys(View.TRINO_ROWS, "trino.name.dataSize");
    softly
        .assertThat(View.of(table, trino, hive))
        .as("%s %s", table, when)
        .containsAllEntriesOf(stock);
  }

  private static Path location(String table) {
    return metastore.directory().resolve("warehouse").resolve(table);
  }

  /** Waits for the end of a sweep that has not begun yet. */
  private static void awaitSweep() {
    long completed = metastore.jmx().freshStats().getSweepsCompleted();
    eventually().until(() -> metastore.jmx().freshStats().getSweepsCompleted() >= completed + 2);
  }
}
