package io.freshstats.cli;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.freshstats.testing.Child;
import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.QuietTables;
import io.freshstats.testing.Release;
import io.freshstats.testing.Runtimes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The command with bad input, and with each way of finding its jars. */
class CommandIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Client client;
  private static Release bare;
  private static Release release;

  @BeforeAll
  static void start() throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V4_0).withFaultyFileSystem());
    client = metastore.client();
    bare = Release.unpackInto(servers.newDirectory("release"));
    release = bare.onHostOf(metastore);
    Path data = servers.newDirectory("data");
    writeRows(data.resolve("p=1/a"), 3);
    client.addPartitions(client.create(partitionedTable("good", data)), List.of(1));
  }

  private static Release.Result run(Object... arguments) throws IOException {
    return release.run(
        Stream.concat(Stream.of(arguments), Stream.of("--uri", metastore.uri())).toArray());
  }

  @Test
  void helpVersionAndCompletionNeedNoHive() throws Exception {
    assertThat(bare.run("--version").exitsWith(0).out()).matches("FreshStats \\d[\\d.]+\n");
    for (String command :
        List.of(
            "status", "audit", "report", "explain", "refresh", "measure", "doctor", "remove",
            "analyze")) {
      assertThat(bare.run(command, "--help").exitsWith(0).out())
          .contains("--json", "Examples:", "freshstats " + command);
    }
    assertThat(bare.run("completion").exitsWith(0).out()).contains("--threshold", "complete -F");
    bare.run("audit").failsWith(2, "--uri");
    bare.run("audit", "--threshold", "big").failsWith(2, "'big' is not a size", "audit --help");
  }

  @Test
  void badInputGetsOneLineWithTheNextStep() throws Exception {
    run("explain", "default.absent").failsWith(2, "no table default.absent", "audit --all");
    run("explain", "def*.good").failsWith(2, "no table def*.good");
    run("audit", "good", "absent.*").failsWith(2, "no table matches absent.*");
    run("refresh", "good", "--partition", "day=1").failsWith(2, "no partition key day", "p=VALUE");
    run("refresh", "good", "--partition", "p=2").failsWith(2, "has no partition p=2");
    String nobody = "thrift://127.0.0.1:" + Child.freePort();
    release.run("audit", "--uri", nobody).failsWith(2, nobody, "Connection refused", "is running");
  }

  @Test
  void anUnreadableTableEndsNoAuditAndItsPathStaysText() throws Exception {
    Path directory = Files.createDirectory(servers.newDirectory("odd").resolve("<b>\033c"));
    Files.createSymbolicLink(directory.resolve("loop"), directory);
    client.create(textTable("good_not", directory));
    await(() -> client.parameters("good"), ofTable(1, 3));
    Path page = directory.resolveSibling("audit.html");

    assertThat(run("audit", "default.good*", "--html", page).exitsWith(1).out())
        .contains("1 unreadable, 1 fresh", "cycle of links")
        .doesNotContain("\033");
    assertThat(page).content().contains("\\u003Cb>").doesNotContain("<b>");
  }

  @Test
  void explainGivesTheReasonForASkipAndForAMissingCount() throws Exception {
    Path data = writeRows(servers.newDirectory("data").resolve("not-parquet"), 2).getParent();
    Table table = textTable("mislabelled", data);
    table.putToParameters("spark.sql.sources.provider", "parquet");
    client.create(table);
    run("refresh", "mislabelled", "--wait").exitsWith(0);
    assertThat(run("explain", "mislabelled").exitsWith(0).out())
        .containsPattern("No row count .*not-parquet")
        .contains("20 B, from " + SPARK_SIZE);

    client.alter("mislabelled", it -> it.putToParameters("freshstats.enabled", "false"));
    assertThat(run("explain", "mislabelled").exitsWith(0).out()).contains("skipped", "opts it out");
    run("refresh", "mislabelled").failsWith(2, "skips default.mislabelled");
  }

  @Test
  void anEmptyTableNeedsNoAttentionAndMissesNoBroadcast() throws Exception {
    Table table = partitionedTable("hollow", servers.newDirectory("data"));
    table.putToParameters("spark.sql.sources.provider", "parquet");
    table.putToParameters("spark.sql.partitionProvider", "catalog");
    client.create(table);

    Release.Result audit = run("audit", "default.hollow").exitsWith(0);
    assertThat(audit.out()).contains("0 unsized", "0 would miss a broadcast");
    assertThat(audit.err()).doesNotContain("0 tables");
    assertThat(run("explain", "hollow").exitsWith(0).out()).contains("it is empty");
  }

  @Test
  void explainSumsThePartitionsOfAPartialSpec() throws Exception {
    Path data = servers.newDirectory("data");
    Table table = partitionedTable("hourly", data);
    table.addToPartitionKeys(new FieldSchema("h", "string", null));
    client.create(table);
    for (String values : List.of("1/1", "1/2", "2/1")) {
      Partition partition = Client.partitionOf(table, values);
      partition.setValues(List.of(values.split("/", -1)));
      writeRows(data.resolve("p=" + values + "/a"), 2);
      client.thrift.add_partition(partition);
    }
    await(() -> client.parameters("hourly"), ofTable(3, 6));

    assertThat(run("explain", "hourly", "--partition", "p=1").exitsWith(0).out())
        .contains("2 partitions of default.hourly with p=1: fresh")
        .containsPattern("numRows +4 +4");
  }

  @Test
  void aFlaggedCountIsNotShownAsMeasured() throws Exception {
    Table table =
        textTable("flagged", writeRows(servers.newDirectory("data").resolve("a"), 5).getParent());
    table
        .getParameters()
        .putAll(
            Map.of(
                "COLUMN_STATS_ACCURATE",
                "{\"BASIC_STATS\":\"true\"}",
                "totalSize",
                "50",
                "numFiles",
                "1",
                "numRows",
                "4",
                "DO_NOT_UPDATE_STATS",
                "true"));
    client.create(table);
    await(() -> client.parameters("flagged"), Map.of(SPARK_SIZE, "50", "numRows", "4"));

    assertThat(run("explain", "flagged", "--json").json().at("/measured/numRows").asLong())
        .isEqualTo(5);
    assertThat(run("audit", "default.flagged").exitsWith(1).out()).contains("4 rows stored for 5");
    assertThat(
            run("audit", "default.flagged", "--sizes-only", "--json")
                .json()
                .at("/tables/0/measured/numRows")
                .isNull())
        .isTrue();
  }

  @Test
  void aGuardedTableIsFreshAndShowsItsSizeInMemory() throws Exception {
    Path data = servers.newDirectory("data");
    Directories.writeGzip(data.resolve("p=1/a.gz"), "x".repeat(9999) + "\n", 5000);
    client.addPartitions(client.create(partitionedTable("inflating", data)), List.of(1));
    run("refresh", "inflating", "--wait").exitsWith(0);

    assertThat(run("explain", "inflating", "--threshold", "1MB").exitsWith(0).out())
        .contains("fresh (held back by the broadcast guard)", "no, above")
        .containsPattern("In memory +about 4\\d\\.\\d MB");
    for (String option : List.of("--all", "--sizes-only")) {
      JsonNode audited =
          run("audit", "default.inflating", option, "--threshold", "1MB", "--json")
              .exitsWith(0)
              .json()
              .at("/tables/0");
      assertThat(audited.get("broadcast").asText()).isEqualTo("right");
      assertThat(audited.get("sizeInMemory").asLong()).isBetween(50_000_000L, 51_000_000L);
      assertThat(audited.get("guardedSize")).isEqualTo(audited.get("plannedSize"));
    }
  }

  @Test
  void aRefreshOfAWholeTableIsWhatBringsItsStatistics() throws Exception {
    Path data = writeRows(servers.newDirectory("data").resolve("a"), 2).getParent();
    QuietTables.create(metastore, textTable("quiet.t", data), List.of());
    assertThat(client.parameters("quiet.t")).doesNotContainKey(SPARK_SIZE);

    run("refresh", "quiet.t", "--wait").exitsWith(0);

    assertThat(client.parameters("quiet.t")).containsAllEntriesOf(ofTable(1, 2));
  }

  @Test
  void aWaitRunsOutWhileTheListenerCannotList() throws Exception {
    Path data = writeRows(servers.newDirectory("data").resolve("a"), 2).getParent();
    Path fault = Directories.write(data.resolve(".list-fails"), "");
    client.create(textTable("unseen", "faulty://" + data));
    Release.Result result = run("refresh", "unseen", "--wait", "--timeout", "1s", "--json");
    Files.delete(fault);

    result.failsWith(1, "the wait ran out", "default.unseen", "--timeout");
    assertThat(result.json().get("status").asText()).isEqualTo("timed_out");
  }

  @Test
  void measureNeedsNoMetastoreAndInACheckoutNoSetUp() throws Exception {
    Path data = writeRows(servers.newDirectory("data").resolve("a.csv"), 5).getParent();
    JsonNode measured =
        Release.checkout()
            .run("measure", "--format", "CSV", "--option", "header=true", data, "--json")
            .exitsWith(0)
            .json();
    assertThat(measured.get("totalSize").asLong()).isEqualTo(50);
    assertThat(measured.get("numRows").asLong()).isEqualTo(4);
    assertThat(release.run("measure", data, "--format", "orc").exitsWith(1).out())
        .containsPattern("unknown: .*a.csv");
    release
        .run("measure", data.resolve("absent"), "--format", "orc")
        .failsWith(2, "does not exist");
  }

  @Test
  void sparksOwnJarsReachAMetastoreThatSparksClientCannot() throws Exception {
    Path home =
        Runtimes.link("spark-3.5", servers.newDirectory("home").resolve("jars")).getParent();
    bare.with("SPARK_HOME", home)
        .run("refresh", "good", "--wait", "--uri", metastore.uri())
        .exitsWith(0);
  }

  @Test
  void doctorFindsTheFaultsOfAnInstallationByItsHome() throws Exception {
    Path home =
        Runtimes.link("metastore-4.0.1", servers.newDirectory("home").resolve("lib")).getParent();
    Directories.write(
        home.resolve("conf/metastore-site.xml"),
        """
        <configuration>
          <property><name>hive.freshstats.wait</name><value>soon</value></property>
          <property><name>metastore.event.listeners</name><value>theirs.Listener</value></property>
          <property><name>javax.jdo.option.ConnectionURL</name><value>jdbc:none:x?password=s3cret</value></property>
        </configuration>
        """);
    Release.Result result = bare.with("METASTORE_HOME", home).run("doctor", "--json").exitsWith(1);

    assertThat(result.json().get("checks"))
        .filteredOn(check -> !check.get("ok").asBoolean() && check.get("remedy").isTextual())
        .map(check -> check.get("check").asText())
        .containsExactly("jar", "registration", "settings", "database");
    assertThat(result.out()).contains("soon", "Hive 4.0.1").doesNotContain("s3cret");
  }

  @Test
  void doctorOnlyWarnsOfAMissingPreEventListener() throws Exception {
    JsonNode doctor = run("doctor", "--json").exitsWith(0).json();

    assertThat(doctor.get("checks"))
        .hasSize(6)
        .allSatisfy(
            check -> {
              assertThat(check.fieldNames())
                  .toIterable()
                  .containsExactly("check", "ok", "finding", "remedy");
              assertThat(check.get("remedy").isNull()).isTrue();
            });
    assertThat(doctor.at("/checks/1/finding").asText())
        .contains("Warning: " + MetastoreConfig.PRE_LISTENER + " is not in", "deploy/install");
  }

  @Test
  void doctorNamesAJarWithoutAManifest() throws Exception {
    Path repacked = servers.newDirectory("lib").resolve("freshstats.jar");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(repacked))) {
      jar.putNextEntry(new ZipEntry("io/freshstats/FreshStatsListener.class"));
    }
    assertThat(
            release
                .with("FRESHSTATS_CLASSPATH", metastore.config().serverClasspath() + ":" + repacked)
                .run("doctor")
                .exitsWith(1)
                .out())
        .containsPattern("FAULT +jar .*freshstats.jar, release unknown");
  }

  @Test
  void doctorFindsAnOlderJarAMisplacedListenerAndAnAuthorizerThatIsNotRunning() throws Exception {
    Path older = servers.newDirectory("lib").resolve("freshstats.jar");
    try (JarOutputStream jar = new JarOutputStream(Files.newOutputStream(older), new Manifest())) {
      jar.putNextEntry(new ZipEntry("io/freshstats/FreshStatsListener.class"));
    }
    String listed =
        "metastore.pre.event.listeners=" + MetastoreConfig.PRE_LISTENER + ",their.Authorizer";

    assertThat(
            release
                .with("FRESHSTATS_CLASSPATH", metastore.config().serverClasspath() + ":" + older)
                .run("doctor", "--conf", listed, "--uri", metastore.uri())
                .exitsWith(1)
                .out())
        .containsPattern("FAULT +jar .*the metastore will not start")
        .containsPattern("ok +registration .*\\n.*Warning: .* is not last")
        .contains("as the server runs, " + MetastoreConfig.PRE_LISTENER + " is not in")
        .contains("the server runs without their.Authorizer");
  }
}
