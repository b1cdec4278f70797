package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeGzip;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.FINGERPRINT;
import static io.freshstats.testing.Figures.SPARK;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.TABLE_FINGERPRINT;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import io.freshstats.testing.Runtimes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** From a build of release 0.1.0 to this one, on a warehouse that the release has filled. */
@Tag("slow")
class UpgradeIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final List<String> TABLES = List.of("plain", "text", "small", "large", "analyzed");
  private static final String ANALYZED_ROWS = SPARK + "numRows";

  private DatabaseServer database;
  private Metastore old;
  private Path data;

  @BeforeEach
  void fillWithTheRelease() throws Exception {
    data = servers.newDirectory("data");
    database =
        servers.start(DatabaseServer.Product.POSTGRESQL).withOfficialSchema(HiveVersion.V3_1);
    old = servers.start(config().withFreshStats(Runtimes.releasedJar(Runtimes.FIRST_RELEASE)));
    Client client = old.client();
    client.create(
        textTable("plain", faulty(writeGzip(data.resolve("plain/a.gz"), "row\n", 3).getParent())));
    writeRows(data.resolve("text/p=1/a"), 3);
    writeRows(data.resolve("analyzed/p=1/a"), 3);
    writeGzip(data.resolve("small/p=1/a.gz"), "x".repeat(9999) + "\n", 3000);
    writeGzip(data.resolve("large/p=1/a.gz"), "row\n", 1);
    writeRows(data.resolve("large/p=1/b"), 20_000);
    for (String name : TABLES.subList(1, TABLES.size())) {
      client.addPartitions(
          client.create(partitionedTable(name, faulty(data.resolve(name)))), List.of(1));
    }
    for (String name : TABLES) {
      eventually()
          .until(() -> Long.parseLong(client.parameters(name).getOrDefault("numRows", "0")) > 0);
    }
    client.alter("analyzed", table -> table.putToParameters(ANALYZED_ROWS, "3"));
    eventually().until(() -> old.jmx().freshStats().getQueuedTables() == 0);
  }

  @Test
  void fingerprintsAreUsedAsTheyAreAndOnlyTheGuardReadsAgain() throws Exception {
    Map<String, Map<String, String>> before = new HashMap<>();
    for (String name : TABLES) {
      before.put(name, old.client().parameters(name));
    }
    String ofPartition = old.client().parameters("small", 1).get(FINGERPRINT);
    old.kill();
    Path calls = Directories.write(data.resolve(".calls"), "");

    Client client = servers.start(config()).client();

    for (String name : TABLES) {
      eventually()
          .until(
              () -> {
                Map<String, String> now = client.parameters(name);
                assertThat(now.keySet())
                    .as("never both, never neither")
                    .containsAnyOf(FINGERPRINT, TABLE_FINGERPRINT)
                    .filteredOn(key -> key.endsWith(FINGERPRINT))
                    .hasSize(1);
                return now.containsKey(TABLE_FINGERPRINT)
                    && !now.get(SPARK_SIZE).equals("" + Long.MAX_VALUE);
              });
      Map<String, String> kept = new HashMap<>(before.get(name));
      kept.put(TABLE_FINGERPRINT, kept.remove(FINGERPRINT));
      kept.keySet().removeIf(key -> name.equals("small") && key.equals(SPARK_SIZE));
      assertThat(client.parameters(name)).as(name).containsAllEntriesOf(kept);
    }
    assertThat(client.parameters("small", 1)).containsEntry(FINGERPRINT, ofPartition);
    assertThat(Long.parseLong(client.parameters("small").get(SPARK_SIZE)))
        .isGreaterThan(30_000_000 / 20);
    assertThat(Files.readAllLines(calls))
        .filteredOn(call -> call.startsWith("open "))
        .isNotEmpty()
        .allMatch(call -> call.contains("/small/p=1/a.gz"));
  }

  @Test
  void anOldAndANewMetastoreShareTheDatabaseAndRemoveKnowsBothKeys() throws Exception {
    Metastore upgraded = servers.start(config());
    Client client = upgraded.client();

    for (int round = 1; round <= 6; round++) {
      Client turn = round % 2 == 0 ? client : old.client();
      writeRows(data.resolve("text/p=1/" + round), 1);
      turn.announceWrite("text");
      await(() -> client.parameters("text"), ofTable(1 + round, 3 + round));
      String property = "round" + round;
      for (String name : TABLES) {
        turn.alter(name, table -> table.putToParameters(property, "done"));
      }
      assertThat(client.parameters("analyzed"))
          .containsAllEntriesOf(ofTable(1, 3))
          .containsEntry(ANALYZED_ROWS, "3");
      await(() -> client.parameters("small"), Map.of("numRows", "3000"));
    }
    assertThat(client.parameters("plain").keySet())
        .filteredOn(key -> key.startsWith("round"))
        .hasSize(6);
    assertThat(old.problems()).singleElement().asString().contains("unknown key");
    assertThat(upgraded.problems()).isEmpty();

    // The release writes its key beside the new one.
    upgraded.kill();
    old.client().announceWrite("text");
    eventually().until(() -> old.client().parameters("text").containsKey(FINGERPRINT));
    assertThat(old.client().parameters("text")).containsKey(TABLE_FINGERPRINT);
    old.kill();
    upgraded.config().withoutListener();
    upgraded.resume();
    Release.checkout()
        .onHostOf(upgraded)
        .run("remove", "--yes", "--uri", upgraded.uri())
        .exitsWith(0);

    for (String name : TABLES) {
      assertThat(upgraded.client().parameters(name).keySet())
          .as(name)
          .noneMatch(
              key ->
                  key.contains("freshstats")
                      || (key.startsWith(SPARK) && !name.equals("analyzed")));
    }
    assertThat(upgraded.client().parameters("small", 1).keySet())
        .noneMatch(
            key ->
                key.contains("freshstats") || key.equals("rawDataSize") || key.equals("numRows"));
    assertThat(upgraded.client().parameters("analyzed")).containsEntry(ANALYZED_ROWS, "3");
  }

  private MetastoreConfig config() {
    return new MetastoreConfig(HiveVersion.V3_1)
        .on(database)
        .withFaultyFileSystem()
        .set("hive.freshstats.small.table.size", "100KB")
        .set("hive.freshstats.wait", "30s");
  }

  private static String faulty(Path directory) {
    return "faulty://" + directory;
  }
}
