package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.TABLE_FINGERPRINT;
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
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** File systems that fail, break and hang, and clients that flood. */
class FaultsIT {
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

  /** A test that fails must not leave calls hanging for the next. */
  @AfterEach
  void endFaults() {
    Directories.delete(data);
  }

  @Test
  void listingsThatHangHoldUpNeitherDdlNorOtherTables() throws Exception {
    Path hang = Directories.write(data.resolve("hung/.list-hangs"), "");
    for (int i = 0; i < 5; i++) {
      Table table = client.create(partitionedTable("hung" + i, faulty("hung/" + i)));
      writeRows(data.resolve("hung/" + i + "/p=0/a"), 2);
      client.addPartitions(table, IntStream.range(0, 30).boxed().toList());
    }
    client.create(textTable("hung", faulty("hung/whole")));
    long expired = metastore.jmx().outcome("wait_expired");
    assertThat(expired).isPositive();
    // With the second that the create has waited, its listing is then outstanding for two waits.
    Thread.sleep(1100);
    client.announceWrite("hung");
    assertThat(metastore.jmx().outcome("wait_expired"))
        .as("waits for a listing that is long overdue")
        .isEqualTo(expired);

    writeRows(data.resolve("healthy/a"), 3);
    client.create(textTable("healthy", faulty("healthy")));
    await(() -> client.parameters("healthy"), ofTable(1, 3));
    assertThat(metastore.jmx().freshStats().getLagMillis()).isPositive();

    Files.delete(hang);
    await(() -> client.parameters("hung4"), ofTable(1, 2));
  }

  @Test
  void anErrorInOurThreadsNeverReachesTheClient() throws Exception {
    writeRows(data.resolve("t/a"), 4);
    Path fault = Directories.write(data.resolve("t/.list-breaks"), "");
    client.create(textTable("broken", faulty("t")));
    eventually().until(() -> metastore.jmx().outcome("listing_failed") >= 2);
    assertThat(metastore.problems())
        .filteredOn(line -> line.contains("default.broken"))
        .singleElement()
        .asString()
        .contains("could not be listed", "injected error");
    assertThat(client.parameters("broken")).doesNotContainKey(TABLE_FINGERPRINT);

    Files.delete(fault);
    await(() -> client.parameters("broken"), ofTable(1, 4));
  }

  @Test
  void sizesDoNotWaitForCountsThatHangOrFail() throws Exception {
    Table table = client.create(partitionedTable("slow", faulty("t")));
    IntStream.rangeClosed(1, 3).forEach(p -> writeRows(data.resolve("t/p=" + p + "/a"), p));
    Path hang = Directories.write(data.resolve("t/p=1/.open-hangs"), "");
    Path fault = Directories.write(data.resolve("t/p=2/.open-fails"), "");
    client.addPartitions(table, List.of(1, 2, 3));
    await(() -> client.parameters("slow"), Map.of(SPARK_SIZE, "60"));

    writeRows(data.resolve("t/p=4/a"), 4);
    client.addPartitions(table, List.of(4));
    await(() -> client.parameters("slow"), Map.of(SPARK_SIZE, "100"));
    assertThat(client.parameters("slow")).doesNotContainKey("numRows");
    eventually().until(() -> metastore.log().contains("p=2/a: IOException: injected failure"));

    Files.delete(hang);
    Files.delete(fault);
    await(() -> client.parameters("slow"), ofTable(4, 10));
  }

  @Test
  void aFileThatChangesUnderItsCountIsNoProblemButOneThatIsDeniedIs() throws Exception {
    Table table = client.create(partitionedTable("changing", faulty("t")));
    Path moved = writeRows(data.resolve("t/p=1/a"), 1);
    Path shrunk = writeRows(data.resolve("t/p=2/a"), 20);
    Path calls = Directories.write(data.resolve("t/.calls"), "");
    Path hang = Directories.write(data.resolve("t/.open-hangs"), "");
    client.addPartitions(table, List.of(1, 2));
    // The counts that a look leaves over are those that wait for their files however long.
    for (Path file : List.of(moved, shrunk)) {
      eventually().until(() -> Files.readString(calls).split("open " + file + " ", -1).length > 2);
    }
    Files.move(moved, moved.resolveSibling("b"));
    writeRows(shrunk, 2);
    long failed = metastore.jmx().outcome("read_failed");
    Files.delete(hang);
    eventually().until(() -> metastore.jmx().outcome("read_failed") >= failed + 2);
    await(() -> client.parameters("changing"), ofTable(2, 3));
    assertThat(metastore.problems()).noneMatch(line -> line.contains("default.changing"));

    Directories.write(data.resolve("t/p=3/.open-denied"), "");
    writeRows(data.resolve("t/p=3/a"), 3);
    client.addPartitions(table, List.of(3));
    eventually().until(() -> metastore.log().contains("p=3/a: FileNotFoundException: injected"));
  }

  @Test
  void countingStopsWhenItsTableIsDropped() throws Exception {
    for (String table : List.of("dropped", "later")) {
      IntStream.range(0, 200).forEach(i -> writeRows(data.resolve(table + "/" + i), 1));
    }
    Path calls = Directories.write(data.resolve("dropped/.calls"), "");
    Path hang = Directories.write(data.resolve("dropped/.open-hangs"), "");
    client.create(textTable("dropped", faulty("dropped")));
    // The second listing is that of the count, which waits for its files however long.
    eventually().until(() -> Files.readString(calls).split("list ", -1).length > 2);

    client.thrift.drop_table("default", "dropped", false);
    writeRows(data.resolve("meanwhile/a"), 1);
    client.create(textTable("meanwhile", faulty("meanwhile")));
    await(() -> client.parameters("meanwhile"), ofTable(1, 1));
    Files.delete(hang);

    // Tables take turns, so reads that were left would be done about as soon as these.
    client.create(textTable("later", faulty("later")));
    await(() -> client.parameters("later"), ofTable(200, 200));
    assertThat(Files.readAllLines(calls).stream().filter(call -> call.startsWith("open")).count())
        .isBetween(1L, 32L);
  }

  @Test
  void eventsFromManyProxyUsersRunAsTheLoginUserOnBoundedThreads() throws Exception {
    writeRows(data.resolve("t/a"), 1);
    Path calls = Directories.write(data.resolve("t/.calls"), "");
    client.create(textTable("busy", faulty("t")));
    for (int user = 0; user < 100; user++) {
      try (Client proxied = metastore.newClient()) {
        proxied.thrift.set_ugi("user" + user, List.of());
        writeRows(data.resolve("t/" + user), 1);
        for (int event = 0; event < 10; event++) {
          proxied.fire("busy", List.of(), Client.insertEvent(metastore.version()));
        }
      }
    }
    await(() -> client.parameters("busy"), ofTable(101, 101));

    // Hadoop caches one file system for each user, so one user means one instance.
    assertThat(Files.readAllLines(calls))
        .allMatch(line -> line.endsWith(" " + System.getProperty("user.name")));
    assertThat(metastore.jmx().ourThreads()).hasSizeLessThanOrEqualTo(73);
  }

  private String faulty(String relative) {
    return "faulty://" + data.resolve(relative);
  }
}
