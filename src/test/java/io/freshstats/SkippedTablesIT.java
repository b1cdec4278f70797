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
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Nothing of ours stays behind on a table that we have stopped keeping fresh. */
class SkippedTablesIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Client client;
  private Path data;

  @BeforeAll
  static void start() throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withFaultyFileSystem()
                .set("hive.freshstats.file.timeout", "1h"));
    client = metastore.client();
  }

  @BeforeEach
  void newDirectory() throws Exception {
    data = servers.newDirectory("data");
  }

  @Test
  void aReplicaKeepsNoCopiedSizeAndIsServedAfterItsPromotion() throws Exception {
    writeRows(data.resolve("source/a"), 1);
    client.create(textTable("source", data.resolve("source")));
    await(() -> client.parameters("source"), ofTable(1, 1));
    Map<String, String> replicated = Map.of("repl.last.id", "42", "hive.repl.ckpt.key", "/dump");
    Database database =
        new Database("replica", null, "file:" + data.resolve("db"), new HashMap<>(replicated));
    database.putToParameters("repl.target.for", "true");
    client.thrift.create_database(database);

    Table copy = textTable("replica.copy", writeRows(data.resolve("copy/a"), 1).getParent());
    copy.getParameters().putAll(client.parameters("source"));
    copy.getParameters().putAll(replicated);
    client.create(copy);
    eventually()
        .untilAsserted(
            () -> assertThat(client.parameters("replica.copy")).doesNotContainKey(SPARK_SIZE));

    database.setParameters(replicated);
    client.thrift.alter_database("replica", database);
    writeRows(data.resolve("copy/b"), 4);
    client.announceWrite("replica.copy");
    await(() -> client.parameters("replica.copy"), ofTable(2, 5));
  }

  @Test
  void optingOutClearsThePartitionsOfATableThatNeverHadATotal() throws Exception {
    Directories.write(data.resolve("p=2/.list-fails"), "");
    createWithoutTotal("unlistable");

    optOut("unlistable");

    awaitNothingOfOurs("unlistable", 1);
  }

  @Test
  void optingOutClearsWhatACountUnderWayWritesAfterwards() throws Exception {
    writeRows(data.resolve("p=1/a"), 1);
    Table table = client.create(partitionedTable("counting", "faulty://" + data));
    Path gate = Directories.write(data.resolve("p=1/.answer-hangs"), "");
    client.addPartitions(table, List.of(1));
    eventually().until(() -> Files.size(gate) > 0);

    optOut("counting");
    eventually().until(() -> !client.parameters("counting").containsKey(SPARK_SIZE));
    long written = metastore.jmx().outcome("written");
    Files.delete(gate);
    eventually().until(() -> metastore.jmx().outcome("written") > written);

    awaitNothingOfOurs("counting", 1);
  }

  private void createWithoutTotal(String name) throws Exception {
    writeRows(data.resolve("p=1/a"), 1);
    Table table = partitionedTable(name, "faulty://" + data);
    table.putToParameters("freshstats.enabled", "false");
    client.addPartitions(client.create(table), List.of(1, 2));
    client.alter(name, stored -> stored.getParameters().remove("freshstats.enabled"));
    await(() -> client.parameters(name, 1), ofPartition(1, 1));
    assertThat(client.parameters(name)).doesNotContainKey(SPARK_SIZE);
  }

  private static void optOut(String name) throws Exception {
    client.alter(name, table -> table.putToParameters("freshstats.enabled", "false"));
  }

  private static void awaitNothingOfOurs(String name, int partition) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(client.parameters(name, partition).keySet())
                    .noneMatch(key -> key.startsWith("freshstats.") || key.equals("numRows")));
  }
}
