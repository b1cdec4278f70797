package io.freshstats.alter;

import static io.freshstats.testing.Background.inBackground;
import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.STAMP;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Write-backs that meet an alter in progress, mostly on two metastores with one PostgreSQL. */
@Tag("slow")
class LongAlterIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore patient;
  private static Metastore impatient;
  private static DatabaseServer database;

  @BeforeAll
  static void start() throws Exception {
    database =
        servers.start(DatabaseServer.Product.POSTGRESQL).withOfficialSchema(HiveVersion.V3_1);
    patient = servers.start(config());
    impatient = servers.start(config().set("hive.freshstats.write.back.wait", "200ms"));
  }

  private static MetastoreConfig config() {
    return new MetastoreConfig(HiveVersion.V3_1)
        .on(database)
        .withBothListeners()
        .withAlterDisturber();
  }

  private static void create(String name) throws Exception {
    Path data = writeRows(servers.newDirectory("data").resolve("a"), 1).getParent();
    patient.client().create(textTable(name, data));
    await(() -> patient.client().parameters(name), ofTable(1, 1));
  }

  /** Starts an alter, and returns the file whose deletion lets it commit. */
  private static Path holdAnAlter(Metastore metastore, String name, List<Future<?>> calls)
      throws Exception {
    Files.createFile(metastore.directory().resolve("hold-" + name));
    Client client = servers.closeLater(metastore.newClient());
    calls.add(
        inBackground(() -> client.alter(name, table -> table.putToParameters("team", "sales"))));
    Path held = metastore.directory().resolve("held-" + name);
    eventually().until(() -> Files.exists(held));
    return held;
  }

  @Test
  void aPartitionIsAddedBesideALongAlterOnMariaDb() throws Exception {
    DatabaseServer mariaDb =
        servers.start(DatabaseServer.Product.MARIADB).withOfficialSchema(HiveVersion.V3_1);
    Metastore metastore = servers.start(config().on(mariaDb));
    Client client = metastore.client();
    Table table = client.create(partitionedTable("growing", servers.newDirectory("data")));
    List<Future<?>> calls = new ArrayList<>();
    Path held = holdAnAlter(metastore, "growing", calls);

    client.addPartitions(table, List.of(1));

    assertThat(calls).noneMatch(Future::isDone);
    Files.delete(held);
    calls.get(0).get();
    assertThat(metastore.log()).doesNotContain("Retrying HMSHandler");
  }

  /** There are more waiting write-backs, and more tables, than the metastore has connections. */
  @Test
  void writeBacksOutwaitTheUsualLimitAndHoldNoConnection() throws Exception {
    List<String> names = IntStream.range(0, 6).mapToObj(i -> "long" + i).toList();
    List<Future<?>> calls = new ArrayList<>();
    List<Path> held = new ArrayList<>();
    create("bystander");
    for (String name : names) {
      create(name);
      Table copy = patient.client().get(name);
      held.add(holdAnAlter(impatient, name, calls));
      for (int writer = 0; writer < 3; writer++) {
        Client client = servers.closeLater(patient.newClient());
        calls.add(inBackground(() -> client.writeBack(copy.deepCopy())));
      }
    }
    Thread.sleep(ClientLocks.WAIT_MILLIS + 500);

    patient.client().alter("bystander", table -> table.putToParameters("team", "tax"));

    assertThat(calls).noneMatch(Future::isDone);
    for (Path file : held) {
      Files.delete(file);
    }
    for (Future<?> call : calls) {
      call.get();
    }
    for (String name : names) {
      assertThat(patient.client().parameters(name)).containsEntry("team", "sales");
    }
    assertThat(patient.problems()).isEmpty();
  }

  @Test
  void aWriteBackThatHasWaitedLongEnoughGoesAheadAndIsReported() throws Exception {
    create("endless");
    Client client = servers.closeLater(impatient.newClient());
    Table copy = client.get("endless");
    List<Future<?>> calls = new ArrayList<>();
    Path held = holdAnAlter(patient, "endless", calls);

    calls.add(inBackground(() -> client.writeBack(copy)));

    eventually().until(() -> impatient.jmx().outcome("alter_lost") == 1);
    Files.delete(held);
    for (Future<?> call : calls) {
      call.get();
    }
    assertThat(impatient.jmx().outcome("alter_unordered")).isOne();
    assertThat(impatient.log()).contains("default.endless: a write-back went ahead unprotected");
  }

  @Test
  void aStampThatAStockMetastoreHasStoredIsRemoved() throws Exception {
    create("leaked");
    Metastore stock = servers.start(config().withoutListener());
    stock.client().send(patient.client().get("leaked"));
    assertThat(stock.client().parameters("leaked")).containsKey(STAMP);

    eventually()
        .untilAsserted(
            () -> {
              patient.client().get("leaked");
              assertThat(stock.client().parameters("leaked")).doesNotContainKey(STAMP);
            });
  }
}
