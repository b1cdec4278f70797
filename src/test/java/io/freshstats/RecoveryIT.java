package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofPartition;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the sweep and the retries make good after a crash, an outage or a full queue. */
@Tag("slow")
class RecoveryIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private Path data;

  @BeforeEach
  void newDirectory() throws Exception {
    data = servers.newDirectory("data");
  }

  @Test
  void aKillInTheMiddleOfALoad() throws Exception {
    Metastore metastore = servers.start(onPostgres(HiveVersion.V4_0));
    Table table = metastore.client().create(partitionedTable("loading", data));
    for (int p = 0; p < 200; p++) {
      writeRows(data.resolve("p=" + p + "/a"), 1);
      if (p < 100) {
        metastore.client().addPartitions(table, List.of(p));
      }
    }
    metastore.client().addPartitions(table, IntStream.range(100, 200).boxed().toList());
    metastore.kill();
    IntStream.range(0, 200).forEach(p -> writeRows(data.resolve("p=" + p + "/b"), 2));

    metastore.resume();
    await(() -> metastore.client().parameters("loading"), ofTable(400, 600));
    assertThat(metastore.client().parameters("loading", 199))
        .containsAllEntriesOf(ofPartition(2, 3));
  }

  @Test
  void aDatabaseRestartAndAFileSystemOutage() throws Exception {
    DatabaseServer database = servers.start(DatabaseServer.Product.POSTGRESQL);
    Metastore metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .on(database)
                .withFaultyFileSystem()
                .set("hive.freshstats.sweep.period", "1s")
                .set("hikaricp.connectionTimeout", "1000"));
    Client client = metastore.client();
    writeRows(data.resolve("p=1/a"), 1);
    client.addPartitions(client.create(partitionedTable("t", "faulty://" + data)), List.of(1));
    await(() -> client.parameters("t"), ofTable(1, 1));

    database.stop();
    writeRows(data.resolve("p=1/b"), 2);
    eventually().until(() -> metastore.jmx().outcome("error") > 0);
    database.resume();
    eventually()
        .ignoreExceptions()
        .untilAsserted(
            () -> assertThat(client.parameters("t")).containsAllEntriesOf(ofTable(2, 3)));

    Path outage = Directories.write(data.resolve(".list-fails"), "");
    writeRows(data.resolve("p=1/c"), 4);
    client.announceWrite("t");
    eventually().until(() -> metastore.jmx().outcome("listing_failed") >= 3);
    assertThat(client.parameters("t"))
        .containsAllEntriesOf(ofPartition(2, 3))
        .containsEntry(SPARK_SIZE, "" + Long.MAX_VALUE);
    Files.delete(outage);
    await(() -> client.parameters("t"), ofTable(3, 7));
  }

  @Test
  void aFullQueueLosesNoChange() throws Exception {
    Metastore metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withFaultyFileSystem()
                .set("hive.freshstats.wait", "0")
                .set("hive.freshstats.queue.tables", "3")
                .set("hive.freshstats.queue.partitions", "5"));
    Client client = metastore.client();
    Path hang = Directories.write(data.resolve(".list-hangs"), "");
    Table table = client.create(partitionedTable("wide", "faulty://" + data.resolve("wide")));
    IntStream.range(0, 20).forEach(p -> writeRows(data.resolve("wide/p=" + p + "/a"), 1));
    client.addPartitions(table, IntStream.range(0, 20).boxed().toList());
    for (int i = 1; i <= 8; i++) {
      client.create(
          textTable("t" + i, "faulty://" + writeRows(data.resolve(i + "/a"), i).getParent()));
    }
    assertThat(metastore.jmx().outcome("queue_full")).isPositive();
    assertThat(metastore.jmx().freshStats().getWatchedTables()).isLessThanOrEqualTo(3);

    Files.delete(hang);
    await(() -> client.parameters("wide"), ofTable(20, 20));
    for (int i = 1; i <= 8; i++) {
      String name = "t" + i;
      await(() -> client.parameters(name), ofTable(1, i));
    }
  }

  @Test
  void twoMetastoresShareTheSweepAndAnOlderScanLoses() throws Exception {
    MetastoreConfig config =
        onPostgres(HiveVersion.V3_1)
            .withFaultyFileSystem()
            .set("hive.freshstats.file.timeout", "1h");
    Metastore first = servers.start(config.withoutListener());
    writeRows(data.resolve("a"), 1);
    first.client().create(textTable("t", "faulty://" + data));

    // The first metastore's sweep sees one file, and its answer is held back.
    Path gate = Directories.write(data.resolve(".answer-hangs"), "");
    config.withListener();
    first.restart();
    eventually().until(() -> Files.size(gate) > 0);

    writeRows(data.resolve("b"), 2);
    Metastore second = servers.start(config);
    second.client().announceWrite("t");
    await(() -> second.client().parameters("t"), ofTable(2, 3));

    Files.delete(gate);
    eventually().until(() -> first.jmx().freshStats().getSweepsCompleted() == 1);
    assertThat(first.jmx().outcome("gave_way")).isPositive();
    assertThat(first.jmx().outcome("written")).isZero();
    assertThat(second.client().parameters("t")).containsAllEntriesOf(ofTable(2, 3));
    assertThat(second.jmx().freshStats().getSweepTablesFound()).isZero();
  }

  private static MetastoreConfig onPostgres(HiveVersion version) throws Exception {
    return new MetastoreConfig(version)
        .on(servers.start(DatabaseServer.Product.POSTGRESQL).withOfficialSchema(version));
  }
}
