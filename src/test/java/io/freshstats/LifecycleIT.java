package io.freshstats;

import static io.freshstats.testing.Client.partitionOf;
import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.TABLE_FINGERPRINT;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofPartition;
import static io.freshstats.testing.Figures.ofTable;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.testing.Child;
import io.freshstats.testing.Client;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.QuietTables;
import io.freshstats.testing.Release;
import io.freshstats.testing.guests.RecordingListener;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.hadoop.hive.metastore.api.AlreadyExistsException;
import org.apache.hadoop.hive.metastore.api.Catalog;
import org.apache.hadoop.hive.metastore.api.CreateCatalogRequest;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.FireEventRequestData;
import org.apache.hadoop.hive.metastore.api.GetTableRequest;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.PartitionEventType;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * What must hold on every version of the metastore: each kind of event, between two other
 * listeners, and the command, the sweep and column statistics. They share one server per version.
 */
@ParameterizedClass(name = "Hive {0} on JDK {1} (0 is any)")
@MethodSource("versions")
class LifecycleIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Client client;

  private final HiveVersion version;
  private Path data;

  LifecycleIT(HiveVersion version, int unusedJdk) {
    this.version = version;
  }

  static Stream<Arguments> versions() {
    return Matrix.of(
        List.of(
            Arguments.of("V4_1", 0),
            Arguments.of("V2_3", 8),
            Arguments.of("V3_1", 8),
            Arguments.of("V4_0", 8),
            Arguments.of("V4_2", 0)),
        List.of(Arguments.of("V3_1", 0), Arguments.of("V4_0", 0)));
  }

  @BeforeParameterizedClassInvocation
  static void startAndCreateTheFirstTable(HiveVersion version, int jdk) throws Exception {
    String listeners =
        String.join(
            ",",
            RecordingListener.class.getName(),
            MetastoreConfig.LISTENER,
            RecordingListener.Second.class.getName());
    metastore =
        servers.start(
            new MetastoreConfig(version)
                .onJdk(jdk)
                .withJvmOption(Child.VERIFY)
                .set(MetastoreConfig.LISTENERS, listeners)
                .set("hive.freshstats.wait", "30s"));
    client = metastore.client();

    // The schema is still incomplete at this point.
    Path first = writeRows(servers.newDirectory("first").resolve("a"), 3).getParent();
    client.create(textTable("first", first));
    assertThat(client.parameters("first")).containsEntry("spark.sql.statistics.totalSize", "30");
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  @BeforeEach
  void newDirectory() throws Exception {
    data = servers.newDirectory("data");
  }

  @AfterEach
  void nothingWentWrong() {
    assertThat(metastore.problems()).isEmpty();
  }

  @Test
  void createAndAlterReturnWithTheTableMeasured() throws Exception {
    writeRows(data.resolve("a"), 10);
    writeRows(data.resolve("b"), 20);
    client.create(textTable("plain", data));
    assertThat(client.parameters("plain")).containsEntry("spark.sql.statistics.totalSize", "300");
    await(() -> client.parameters("plain"), ofTable(2, 30));

    writeRows(data.resolve("c"), 5);
    client.announceWrite("plain");
    assertThat(client.parameters("plain"))
        .containsEntry("spark.sql.statistics.totalSize", "350")
        .doesNotContainKey("COLUMN_STATS_ACCURATE");
    await(() -> client.parameters("plain"), ofTable(3, 35));
  }

  @Test
  void compressedTextIsCountedWithThisServersLibraries() throws Exception {
    for (String codec : List.of("gz", "bzip2", "deflate")) {
      Path file = data.resolve("a." + codec.replace("bzip2", "bz2"));
      try (OutputStream out =
          new CompressorStreamFactory()
              .createCompressorOutputStream(codec, Files.newOutputStream(file))) {
        out.write("some text\n".repeat(100).getBytes(UTF_8));
      }
    }
    client.create(textTable("compressed", data));
    await(() -> client.parameters("compressed"), Map.of("numRows", "300"));
  }

  @Test
  void totalsAreSumsOverPartitionsWhereverTheyLie() throws Exception {
    Table table = client.create(partitionedTable("spread", data.resolve("table")));
    assertThat(client.parameters("spread")).containsAllEntriesOf(ofTable(0, 0));

    writeRows(data.resolve("table/stray"), 1000);
    for (int rows : List.of(10, 20)) {
      Partition partition = partitionOf(table, rows);
      partition
          .getSd()
          .setLocation(writeRows(data.resolve(rows + "/a"), rows).getParent().toString());
      client.thrift.add_partition(partition);
    }
    await(() -> client.parameters("spread"), ofTable(2, 30));
    assertThat(client.parameters("spread", 20))
        .containsAllEntriesOf(ofPartition(1, 20))
        .containsEntry("spark.sql.statistics.totalSize", "200");

    Path moved = writeRows(data.resolve("moved/a"), 7).getParent();
    client.alter("spread", 20, partition -> partition.getSd().setLocation("file:" + moved));
    await(() -> client.parameters("spread"), ofTable(2, 17));

    client.dropPartition("spread", 10);
    await(() -> client.parameters("spread"), ofTable(1, 7));
  }

  @Test
  void partitionValuesThatNeedEscapingOrLookLikeSql() throws Exception {
    Table table = client.create(partitionedTable("odd", data));
    String value = "12:00/a b='; DROP TABLE \"TBLS\"; --%é";
    Partition partition = partitionOf(table, value);
    partition.getSd().setLocation(writeRows(data.resolve("x/a"), 4).getParent().toString());
    client.thrift.add_partition(partition);
    await(() -> client.parameters("odd"), ofTable(1, 4));
  }

  @Test
  void renamesAndExchange() throws Exception {
    Table managed = partitionedTable("before", null);
    managed.setTableType("MANAGED_TABLE");
    managed.getParameters().clear();
    client.create(managed);
    Table stored = client.get("before");
    writeRows(directoryOf(stored.getSd()).resolve("p=1/a"), 1);
    writeRows(directoryOf(stored.getSd()).resolve("p=2/a"), 2);
    client.addPartitions(stored, List.of(1, 2));
    client.alter("before", table -> table.setTableName("after"));
    await(() -> client.parameters("after"), ofTable(2, 3));

    Partition renamed = client.get("after", 2);
    writeRows(directoryOf(renamed.getSd()).resolve("b"), 4);
    renamed.setValues(List.of("3"));
    client.thrift.rename_partition("default", "after", List.of("2"), renamed);
    await(() -> client.parameters("after"), ofTable(3, 7));
    assertThat(client.parameters("after", 3)).containsAllEntriesOf(ofPartition(2, 6));

    managed.setTableName("receiver");
    client.create(managed);
    client.thrift.exchange_partition(Map.of("p", "3"), "default", "after", "default", "receiver");
    await(() -> client.parameters("receiver"), ofTable(2, 6));
    await(() -> client.parameters("after"), ofTable(1, 1));
  }

  @Test
  void insertLoadDoneReloadAndTruncate() throws Exception {
    writeRows(data.resolve("p=1/a"), 1);
    createQuiet("inserted.t");
    client.fire("inserted.t", List.of("1"), Client.insertEvent(version));
    await(() -> client.parameters("inserted.t"), ofTable(1, 1));

    createQuiet("loaded.t");
    client.thrift.markPartitionForEvent(
        "loaded", "t", Map.of("p", "1"), PartitionEventType.LOAD_DONE);
    await(() -> client.parameters("loaded.t"), ofTable(1, 1));

    if (version.isAtLeast(HiveVersion.V4_0)) {
      createQuiet("reloaded.t");
      client.fire("reloaded.t", List.of("1"), FireEventRequestData.refreshEvent(true));
      await(() -> client.parameters("reloaded.t"), ofTable(1, 1));
    }
    if (version.isAtLeast(HiveVersion.V3_1)) {
      createQuiet("truncated.t");
      client.thrift.truncate_table("truncated", "t", List.of("p=1"));
      await(() -> client.parameters("truncated.t"), ofTable(0, 0));
    }
  }

  @Test
  void statisticsThatAnAlterLostOrSpoiledComeBack() throws Exception {
    writeRows(data.resolve("p=1/a"), 1000);
    client.addPartitions(client.create(partitionedTable("spoiled", data)), List.of(1));
    await(() -> client.parameters("spoiled"), ofTable(1, 1000));

    client.alter("spoiled", 1, partition -> partition.getParameters().clear());
    await(() -> client.parameters("spoiled", 1), ofPartition(1, 1000));

    long filesRead = metastore.jmx().freshStats().getFilesRead();
    client.alter(
        "spoiled",
        1,
        partition -> partition.getParameters().putAll(Map.of("numRows", "0", "numFiles", "7")));
    await(() -> client.parameters("spoiled", 1), ofPartition(1, 1000));
    assertThat(metastore.jmx().freshStats().getFilesRead()).isEqualTo(filesRead);
  }

  @Test
  void aTableThatIsDroppedAndCreatedAgainStartsAfresh() throws Exception {
    client.thrift.create_database(
        new Database("scratch", null, "file:" + data.resolve("db"), Map.of()));
    Table table = partitionedTable("scratch.again", data.resolve("t"));
    writeRows(data.resolve("t/p=1/a"), 1);
    writeRows(data.resolve("t/p=2/a"), 2);
    client.addPartitions(client.create(table), List.of(1, 2));
    assertThatThrownBy(() -> client.create(table)).isInstanceOf(AlreadyExistsException.class);
    client.thrift.drop_table("scratch", "again", false);

    client.addPartitions(client.create(table), List.of(2));
    await(() -> client.parameters("scratch.again"), ofTable(1, 2));
    // A large table has follow-ups planned for a minute after a change. This file takes no room on
    // disk.
    Path large = Files.createDirectories(data.resolve("large"));
    try (RandomAccessFile file = new RandomAccessFile(large.resolve("a").toFile(), "rw")) {
      file.setLength(2L << 30);
    }
    client.create(textTable("scratch.large", large));
    FreshStatsMXBean metrics = metastore.jmx().freshStats();
    eventually().until(() -> metrics.getQueuedTables() == 0 && metrics.getWatchedTables() > 0);
    int watched = metrics.getWatchedTables();
    client.thrift.drop_database("scratch", false, true);
    eventually().atMost(Duration.ofSeconds(30)).until(() -> metrics.getWatchedTables() < watched);
  }

  @Test
  void tablesOfOneNameAreKeptApartByCatalogOrDatabase() throws Exception {
    client.create(textTable("twin", writeRows(data.resolve("one/a"), 1).getParent()));
    Table other = textTable("twin", writeRows(data.resolve("two/a"), 2).getParent());
    GetTableRequest request = new GetTableRequest("default", "twin");
    if (version.isAtLeast(HiveVersion.V3_1)) {
      Catalog catalog = new Catalog();
      catalog.setName("lake");
      catalog.setLocationUri("file:" + data.resolve("lake"));
      client.thrift.create_catalog(new CreateCatalogRequest(catalog));
      other.setCatName("lake");
      request.setCatName("lake");
    } else {
      client.thrift.create_database(
          new Database("lake", null, "file:" + data.resolve("lake"), Map.of()));
      other.setDbName("lake");
      request.setDbName("lake");
    }
    client.create(other);
    await(() -> client.thrift.get_table_req(request).getTable().getParameters(), ofTable(1, 2));
    await(() -> client.parameters("twin"), ofTable(1, 1));
    if (version.isAtLeast(HiveVersion.V3_1)) {
      Release command = Release.checkout().onHostOf(metastore);
      assertThat(command.run("audit", "--all", "--catalog=lake", "--uri", metastore.uri()).out())
          .containsPattern("lake.default.twin +fresh +20 B");
    }
  }

  @Test
  void otherListenersSeeUnchangedEventsAndNoneOfOurs() throws Exception {
    writeRows(data.resolve("p=1/a"), 1);
    client.addPartitions(client.create(partitionedTable("observed", data)), List.of(1));
    await(() -> client.parameters("observed"), ofTable(1, 1));
    client.announceWrite("observed");
    assertThat(client.parameters("observed")).containsKey(TABLE_FINGERPRINT);

    List<String> before =
        Files.readAllLines(metastore.directory().resolve("RecordingListener.events"));
    assertThat(metastore.directory().resolve("Second.events"))
        .content()
        .isEqualTo(String.join("\n", before) + "\n");
    assertThat(
            before.stream()
                .filter(line -> line.contains("observed"))
                .map(line -> line.split(" ", 2)[0]))
        .containsExactly("create", "add", "alter");
  }

  @Test
  void theCommandRefreshesAndAuditsWithThisVersionsJars() throws Exception {
    createQuiet("commanded.t");
    writeRows(data.resolve("p=1/a"), 6);
    Release command = Release.checkout().onHostOf(metastore);
    String uri = "--uri=" + metastore.uri();

    command.run("refresh", "commanded.t", "--partition", "p=1", "--wait", uri).exitsWith(0);
    assertThat(client.parameters("commanded.t")).containsAllEntriesOf(ofTable(1, 6));
    assertThat(command.run("audit", "commanded.t", uri).exitsWith(0).out()).contains("1 fresh");
    assertThat(command.run("doctor", uri).exitsWith(0).out()).contains("Hive " + version);
  }

  @Test
  void theServerSweeps() {
    eventually().until(() -> metastore.jmx().freshStats().getSweepsCompleted() == 1);
    assertThat(metastore.jmx().freshStats().getState()).isEqualTo("active");
  }

  @Test
  void columnStatisticsForTrinoAndHive() throws Exception {
    new ColumnScenario(metastore, data).run();
  }

  private void createQuiet(String name) throws Exception {
    Table table = partitionedTable(name, data);
    table.putToParameters("external.table.purge", "true");
    QuietTables.create(metastore, table, List.of(1));
    assertThat(client.parameters(name)).doesNotContainKey(TABLE_FINGERPRINT);
  }

  private static Path directoryOf(StorageDescriptor storage) {
    return Path.of(storage.getLocation().replace("file:", ""));
  }
}
