package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.FINGERPRINT;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.onDisk;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.DropPartitionsRequest;
import org.apache.hadoop.hive.metastore.api.RequestPartsSpec;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Clients alter and drop while the files change and the listeners write. No two clients change the
 * same object, so any lost alter, deadlock or retry is our doing.
 *
 * <p>{@code -Dfreshstats.test.soak=10000} makes it the full soak.
 */
@Tag("slow")
class RaceIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final int OPERATIONS = Integer.getInteger("freshstats.test.soak", 200);
  private static final int STEADY_PARTITIONS = 4;
  private static final int BRIEF_PARTITIONS = 6;

  private Path data;

  @BeforeEach
  void newDirectory() throws Exception {
    data = servers.newDirectory("data");
  }

  static Stream<Arguments> pairs() {
    return Matrix.of(
        List.of(
            Arguments.of("POSTGRESQL", "V4_0"),
            Arguments.of("MARIADB", "V3_1"),
            Arguments.of("MYSQL", "V4_0")),
        List.of(
            Arguments.of("POSTGRESQL", "V3_1"),
            Arguments.of("MARIADB", "V4_0"),
            Arguments.of("MYSQL", "V3_1")));
  }

  @ParameterizedTest
  @MethodSource("pairs")
  void twoMetastoresOnOneDatabase(DatabaseServer.Product product, HiveVersion version)
      throws Exception {
    DatabaseServer database = servers.start(product).withOfficialSchema(version);
    Metastore first = servers.start(config(version).on(database));
    Table table = createTables(first);
    Metastore second = servers.start(config(version).on(database));

    race(table, first, second);
    new ColumnScenario(first, data).run();
    assertThat(database.deadlocks()).as(database::log).isZero();
  }

  @Test
  void derby() throws Exception {
    Metastore metastore = servers.start(config(HiveVersion.V3_1));
    race(createTables(metastore), metastore, metastore);
  }

  /** Without the wait, our writes fall into the clients' next calls. */
  private static MetastoreConfig config(HiveVersion version) {
    return new MetastoreConfig(version).set("hive.freshstats.wait", "0");
  }

  /** Also uses each call once, because Hive locks whole tables while it creates its schema. */
  private Table createTables(Metastore metastore) throws Exception {
    Client client = metastore.client();
    client.create(textTable("plain", data.resolve("plain")));
    Table table = client.create(partitionedTable("raced", data.resolve("raced")));
    client.addPartitions(table, IntStream.range(-1, STEADY_PARTITIONS).boxed().toList());
    client.dropPartition("raced", -1);
    return table;
  }

  private void race(Table table, Metastore first, Metastore second) throws Exception {
    second.client().addPartitions(table, List.of("warm"));
    second.client().dropPartition("raced", "warm");
    int firstLogStart = first.log().length();
    int secondLogStart = second.log().length();

    Callable<Void> alters = () -> alter(first);
    Callable<Void> drops = () -> addAndDrop(second, table);
    ExecutorService clients = Executors.newFixedThreadPool(2);
    try {
      // Derby's readers lock, so that there two clients can deadlock without our help.
      if (first.equals(second)) {
        alters.call();
        drops.call();
      } else {
        for (Future<Void> done : clients.invokeAll(List.of(alters, drops))) {
          done.get();
        }
      }
    } finally {
      clients.shutdownNow();
    }

    Client client = first.client();
    List<Path> directories = new ArrayList<>();
    for (int p = 0; p < STEADY_PARTITIONS; p++) {
      int value = p;
      directories.add(data.resolve("raced/p=" + p));
      await(() -> client.parameters("raced", value), onDisk(List.of(directories.get(p))));
    }
    await(() -> client.parameters("raced"), onDisk(directories));
    await(() -> client.parameters("plain"), onDisk(List.of(data.resolve("plain"))));

    String logs = first.log().substring(firstLogStart) + second.log().substring(secondLogStart);
    assertThat(
            logs.lines().filter(line -> line.matches("(?i).*(retrying|falling back|deadlock).*")))
        .isEmpty();
    assertThat(first.problems()).isEmpty();
    assertThat(second.problems()).isEmpty();
    assertThat(first.jmx().outcome("written") + second.jmx().outcome("written"))
        .as("writes of ours that the clients raced with")
        .isGreaterThan(OPERATIONS / 10);
  }

  /** Each alter raises a counter in what it read, so a lost one shows in the end. */
  private Void alter(Metastore metastore) throws Exception {
    Random random = new Random(1);
    int rounds = OPERATIONS / 4;
    try (Client client = metastore.newClient()) {
      for (int round = 0; round < rounds; round++) {
        int p = round % STEADY_PARTITIONS;
        writeRows(data.resolve("raced/p=" + p + "/" + random.nextInt(5)), 1 + random.nextInt(50));
        writeRows(data.resolve("plain/" + random.nextInt(5)), 1 + random.nextInt(50));
        client.alter(
            "raced", p, partition -> partition.getParameters().merge("alters", "1", RaceIT::plus));
        for (String name : List.of("raced", "plain")) {
          boolean likeSpark = random.nextBoolean();
          client.alter(
              name,
              table -> {
                table.getParameters().merge("alters", "1", RaceIT::plus);
                table
                    .getParameters()
                    .keySet()
                    .removeIf(key -> likeSpark && key.startsWith("spark."));
              });
        }
      }
      int partitionAlters = 0;
      for (int p = 0; p < STEADY_PARTITIONS; p++) {
        partitionAlters += Integer.parseInt(client.parameters("raced", p).get("alters"));
      }
      assertThat(partitionAlters).isEqualTo(rounds);
      assertThat(client.parameters("raced")).containsEntry("alters", "" + rounds);
      assertThat(client.parameters("plain")).containsEntry("alters", "" + rounds);
    }
    return null;
  }

  /**
   * Adds some partitions and drops them one by one without a pause, in both of Hive's ways. One
   * transaction of ours writes all that are left, so whenever it comes it meets a drop. A round
   * counts only if that is seen: its first partition went without statistics and its last with
   * them.
   */
  private Void addAndDrop(Metastore metastore, Table table) throws Exception {
    int hits = 0;
    try (Client client = metastore.newClient()) {
      for (int round = 0;
          hits == 0 || (hits < OPERATIONS / 16 && round < OPERATIONS / 8);
          round++) {
        assertThat(round).as("rounds that missed our write").isLessThan(5 * OPERATIONS);
        String prefix = "brief" + round + "-";
        List<String> values =
            IntStream.range(0, BRIEF_PARTITIONS).mapToObj(i -> prefix + i).toList();
        values.forEach(value -> writeRows(data.resolve("raced/p=" + value + "/a"), 3));
        client.addPartitions(table, values);

        boolean before = dropFindsStatistics(client, values.get(0));
        for (String value : values.subList(1, BRIEF_PARTITIONS - 1)) {
          if (round % 2 == 0) {
            client.dropPartition("raced", value);
          } else {
            dropFindsStatistics(client, value);
          }
        }
        boolean after = dropFindsStatistics(client, values.get(BRIEF_PARTITIONS - 1));
        hits += !before && after ? 1 : 0;
      }
    }
    return null;
  }

  private static boolean dropFindsStatistics(Client client, String value) throws Exception {
    RequestPartsSpec names = RequestPartsSpec.names(List.of("p=" + value));
    DropPartitionsRequest request = new DropPartitionsRequest("default", "raced", names);
    return client
        .thrift
        .drop_partitions_req(request)
        .getPartitions()
        .get(0)
        .getParameters()
        .containsKey(FINGERPRINT);
  }

  private static String plus(String left, String right) {
    return Integer.toString(Integer.parseInt(left) + Integer.parseInt(right));
  }
}
