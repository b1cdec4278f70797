package io.freshstats.cli;

import static io.freshstats.stats.StatsParameters.ANALYSIS_NOTE;
import static io.freshstats.testing.Client.partitionOf;
import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.freshstats.settings.ServerStatus;
import io.freshstats.testing.Child;
import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Jdks;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import io.freshstats.testing.guests.RefusingPreListener;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.GetTablesRequest;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * What a scheduler's worker can do with the archive alone. It has no Hive and no Hadoop, and no
 * client for the file system that the tables lie on.
 */
class StatusIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Client client;
  private static Release archive;

  @BeforeAll
  static void start() throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withFaultyFileSystem()
                .set(
                    MetastoreConfig.PRE_LISTENERS,
                    RefusingPreListener.class.getName() + "," + MetastoreConfig.PRE_LISTENER)
                .set("hive.freshstats.broadcast.threshold", "1KB"));
    client = metastore.client();
    archive = Release.unpackInto(servers.newDirectory("release"));
  }

  private static Release.Result run(String... arguments) throws IOException {
    return archive.run(
        Stream.concat(Stream.of(arguments), Stream.of("--uri", metastore.uri())).toArray());
  }

  @Test
  void aFailingTableIsNamedWithItsReasonOnlyIfTheCallerMayReadIt() throws Exception {
    Path data = writeRows(servers.newDirectory("data").resolve("a"), 2).getParent();
    Path fault = Directories.write(data.resolve(".list-fails"), "");
    client.create(textTable("broken", "faulty://" + data));
    client.create(textTable("secret", "faulty://" + data));
    eventually().until(() -> run("status", "--json").json().get("failingTables").asInt() == 2);

    assertThat(run("status").exitsWith(1).out())
        .containsPattern("default.broken +failing +some of its files cannot be listed")
        .contains("you may not see")
        .doesNotContain("secret");
    assertThat(client.thrift.get_config_value(ServerStatus.KEY, ""))
        .doesNotContain("secret", "broken", data.toString());
    run("refresh", "secret").failsWith(2, "default.secret", "Permission denied");

    Files.delete(fault);
    run("refresh", "broken", "--wait").exitsWith(0);
    assertThat(client.parameters("broken")).containsAllEntriesOf(ofTable(1, 2));
    eventually().untilAsserted(() -> run("status").exitsWith(0));
  }

  @Test
  void refreshTakesPatternsAndOddValuesAndCountsWhatCrossesTheThreshold() throws Exception {
    Path data = writeRows(servers.newDirectory("data").resolve("a"), 2).getParent();
    String value = "2024/01/02 10:30";
    Partition partition =
        partitionOf(
            client.create(partitionedTable("load_days", "faulty://" + data.getParent())), value);
    partition.getSd().setLocation("faulty://" + data);
    client.thrift.add_partition(partition);
    client.create(textTable("load_all", "faulty://" + data));
    assertThat(
            run("refresh", "default.load_*", "--wait", "--json").exitsWith(0).json().get("tables"))
        .map(JsonNode::asText)
        .containsExactlyInAnyOrder("default.load_all", "default.load_days");
    long rose = metastore.jmx().outcome("rose_above_threshold");

    writeRows(data.resolve("b"), 200);
    run("refresh", "load_days", "--partition", "p=" + value, "--wait").exitsWith(0);
    // This call starts no check on read, which would bring the statistics by itself.
    GetTablesRequest request = new GetTablesRequest("default");
    request.setTblNames(List.of("load_days"));
    assertThat(
            client.thrift.get_table_objects_by_name_req(request).getTables().get(0).getParameters())
        .containsAllEntriesOf(ofTable(2, 202));
    run("refresh", "load_all", "--wait").exitsWith(0);
    assertThat(metastore.jmx().outcome("rose_above_threshold")).isEqualTo(rose + 2);
  }

  /** Alters a table as the job does when it has left so many partitions unscanned. */
  private static void leaveNote(String table, int unscanned) throws Exception {
    client.alter(
        table, copy -> copy.putToParameters(ANALYSIS_NOTE, "1:1:2:3:4:%x".formatted(unscanned)));
  }

  private static void awaitTablesBehind(int count) {
    eventually().until(() -> metastore.jmx().freshStats().getColumnsBehindTables() == count);
  }

  @Test
  void aTableIsBehindFromTheLossOfItsColumnStatisticsUntilTheyAreBack() throws Exception {
    Path data = servers.newDirectory("data");
    writeRows(data.resolve("p=1/a"), 2);
    client.addPartitions(client.create(partitionedTable("sales", data)), List.of(1));
    await(() -> client.parameters("sales"), ofTable(1, 2));

    leaveNote("sales", 12);
    awaitTablesBehind(1);
    eventually().until(() -> metastore.jmx().freshStats().getColumnsBehindSeconds() >= 2);
    assertThat(run("status").exitsWith(0).out())
        .containsPattern("Column statistics +1 table behind, .* within the limit of 30 h")
        .containsPattern("default.sales +column statistics falling behind .* left 12 partitions");

    // The job may publish columns without a row count.
    client.alter(
        "sales",
        copy -> {
          copy.putToParameters(ANALYSIS_NOTE, "1:1:2:3:4:0");
          copy.putToParameters(SPARK + "colStats.line.nullCount", "0");
        });
    awaitTablesBehind(0);

    writeRows(data.resolve("p=2/a"), 2);
    client.addPartitions(client.get("sales"), List.of(2));
    awaitTablesBehind(1);
    eventually().until(() -> metastore.jmx().freshStats().getColumnsBehindSeconds() >= 2);
    JsonNode status = run("status", "--max-behind=1s", "--json").exitsWith(1).json();
    assertThat(status.get("tables")).isEmpty();
    assertThat(status.get("columnsBehindTables").asInt()).isEqualTo(1);
    assertThat(Stream.of("table", "state", "overdue"))
        .map(field -> status.at("/columnsBehind/0/" + field).asText())
        .containsExactly("default.sales", "lost", "true");
    assertThat(run("explain", "sales").out()).contains("behind: no analysis has followed");

    client.alter("sales", copy -> copy.putToParameters("freshstats.enabled", "false"));
    awaitTablesBehind(0);
    eventually().until(() -> !client.parameters("sales").containsKey(ANALYSIS_NOTE));
  }

  @Test
  void aTableThatIsBehindCountsOnceAfterARenameAndNotAfterADrop() throws Exception {
    Path data = writeRows(servers.newDirectory("data").resolve("a"), 2).getParent();
    client.create(textTable("draft", data));
    await(() -> client.parameters("draft"), ofTable(1, 2));
    leaveNote("draft", 0);
    awaitTablesBehind(1);

    client.alter("draft", copy -> copy.setTableName("report"));
    eventually()
        .untilAsserted(
            () ->
                assertThat(run("status").out())
                    .containsPattern("default.report +column statistics lost")
                    .contains("1 table behind"));

    client.thrift.drop_table("default", "report", false);
    awaitTablesBehind(0);
  }

  @Test
  void java8WillDo() throws Exception {
    archive
        .with("JAVA_HOME", Jdks.java(8, 8).getParent().getParent())
        .run("status", "--uri", metastore.uri())
        .exitsWith(0);
  }

  @Test
  void anUnreachableMetastoreGetsOneLine() throws Exception {
    String nobody = "thrift://127.0.0.1:" + Child.freePort();
    archive.run("status", "--uri", nobody).failsWith(2, nobody, "is running");
  }

  @Test
  void theArchivesFirstPageNamesOnlyWhatItContains() throws Exception {
    Path home = archive.deploy().getParent();
    String page = Files.readString(home.resolve("README.md"));
    assertThat(Pattern.compile("(deploy|docs)/[\\w.]+").matcher(page).results())
        .isNotEmpty()
        .allSatisfy(path -> assertThat(home.resolve(path.group())).exists());
    assertThat(page).doesNotContain("mvn");
  }
}
