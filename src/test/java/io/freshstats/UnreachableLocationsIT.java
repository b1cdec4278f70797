package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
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
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Locations that vanish with their mount, or are moved to where they cannot be listed. */
@Tag("slow")
class UnreachableLocationsIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Path mounted;
  private Client client;
  private Path data;

  @BeforeAll
  static void start() throws Exception {
    mounted = servers.newDirectory("mounted");
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withFaultyFileSystem()
                .set("hive.freshstats.schemes", "file,faulty,viewfs")
                .set("fs.viewfs.mounttable.lake.link./sales", "file:" + mounted)
                .set("hive.freshstats.file.timeout", "1h")
                .set("hive.freshstats.withdraw.after", "8s"));
  }

  @BeforeEach
  void newDirectory() throws Exception {
    client = metastore.client();
    data = servers.newDirectory("data");
  }

  @ParameterizedTest
  @CsvSource({"false, mount", "true, mount", "false, mount/t", "true, mount/t"})
  void aMountThatIsEmptyForAWhileChangesNothing(boolean partitioned, String mountPoint)
      throws Exception {
    String name = "outage_" + partitioned + mountPoint.length();
    Map<String, String> analyzed =
        createAnalyzed(name, data.resolve("mount/t"), data.resolve("mount/t"), partitioned);
    Path mount = data.resolve(mountPoint);

    Path away = Files.move(mount, data.resolve("away"));
    Files.createDirectory(mount);
    awaitWarningWithoutChange(name, analyzed);
    assertThat(metastore.jmx().outcome("location_missing")).isPositive();

    Files.delete(mount);
    Files.move(away, mount);
    client.alter(name, table -> {});
    assertThat(client.parameters(name)).containsAllEntriesOf(analyzed);
  }

  @Test
  void aViewFsMountThatTheMetastoreDoesNotKnowChangesNothing() throws Exception {
    Map<String, String> analyzed =
        createAnalyzed("unmounted", "viewfs://lake/sales/t", mounted.resolve("t"), true);

    metastore
        .config()
        .set("fs.viewfs.mounttable.lake.link./other", "file:" + data)
        .unset("fs.viewfs.mounttable.lake.link./sales");
    metastore.restart();
    client = metastore.client();

    awaitWarningWithoutChange("unmounted", analyzed);
  }

  @Test
  void aPartitionThatIsDeletedFromItsTableIsEmpty() throws Exception {
    writeRows(data.resolve("p=1/a"), 1);
    writeRows(data.resolve("p=2/a"), 2);
    client.addPartitions(client.create(partitionedTable("thinned", data)), List.of(1, 2));
    await(() -> client.parameters("thinned"), ofTable(2, 3));

    Directories.delete(data.resolve("p=2"));

    await(() -> client.parametersAsRead("thinned"), ofTable(1, 1));
  }

  @Test
  void aMoveIsNotSettledByARefreshThatBeganBeforeIt() throws Exception {
    createOnFaultyFileSystem("overtaken");
    Path gate = Directories.write(data.resolve("t/p=1/.answer-hangs"), "");
    client.alter("overtaken", table -> {});
    eventually().until(() -> Files.size(gate) > 0);

    moveOutOfReach("overtaken");
    Files.delete(gate);

    awaitNoSize("overtaken");
  }

  @Test
  void aMoveIsNotForgottenInARestart() throws Exception {
    createOnFaultyFileSystem("restarted");
    metastore.config().set("hive.freshstats.withdraw.after", "1h");
    metastore.restart();
    client = metastore.client();
    moveOutOfReach("restarted");
    assertThat(client.parameters("restarted")).as("held").containsAllEntriesOf(ofTable(1, 1));

    metastore.config().set("hive.freshstats.withdraw.after", "8s");
    metastore.restart();
    client = metastore.client();

    awaitNoSize("restarted");
  }

  private Map<String, String> createAnalyzed(
      String name, Object location, Path directory, boolean partitioned) throws Exception {
    writeRows(directory.resolve(partitioned ? "p=1/a" : "a"), 3);
    if (partitioned) {
      client.addPartitions(client.create(partitionedTable(name, location)), List.of(1));
    } else {
      client.create(textTable(name, location));
    }
    await(() -> client.parameters(name), ofTable(1, 3));
    client.alter(name, table -> table.putToParameters(SPARK + "numRows", "3"));
    // A refresh that an event called for would be right to believe what it finds.
    eventually().until(() -> metastore.jmx().freshStats().getQueuedTables() == 0);
    Map<String, String> analyzed = new HashMap<>(ofTable(1, 3));
    analyzed.put(SPARK + "numRows", "3");
    return analyzed;
  }

  private void awaitWarningWithoutChange(String name, Map<String, String> expected)
      throws Exception {
    eventually()
        .until(
            () -> {
              // The read has the table listed.
              client.get(name);
              assertThat(client.parameters(name)).containsAllEntriesOf(expected);
              return metastore.problems().stream()
                  .anyMatch(line -> line.contains("default." + name) && line.contains("mount"));
            });
  }

  private void createOnFaultyFileSystem(String name) throws Exception {
    writeRows(data.resolve("t/p=1/a"), 1);
    client.addPartitions(
        client.create(partitionedTable(name, "faulty://" + data.resolve("t"))), List.of(1));
    await(() -> client.parameters(name), ofTable(1, 1));
  }

  private void moveOutOfReach(String name) throws Exception {
    Path far = writeRows(data.resolve("far/a"), 1000).getParent();
    Directories.write(far.resolve(".list-fails"), "");
    client.alter(name, 1, partition -> partition.getSd().setLocation("faulty://" + far));
    eventually()
        .until(() -> metastore.log().contains(name + " partition p=1: could not be listed"));
  }

  private void awaitNoSize(String name) {
    eventually()
        .untilAsserted(
            () -> assertThat(client.parameters(name)).doesNotContainKeys(SPARK_SIZE, "totalSize"));
  }
}
