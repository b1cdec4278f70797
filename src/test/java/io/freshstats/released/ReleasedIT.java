package io.freshstats.released;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.freshstats.FreshStatsMXBean;
import io.freshstats.spark.AnalyzeResult;
import io.freshstats.testing.Client;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.management.StandardMBean;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * What release 0.1.0 stores in a metastore, and what it shows to scripts and to monitoring. Later
 * releases may add fields and metrics, and must keep these.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class ReleasedIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  /** The location is part of a fingerprint. A mount makes it the same on every machine. */
  private static final String LAKE = "viewfs://lake/data/";

  private static Metastore metastore;
  private static Client client;
  private static Release release;
  private static Path data;

  @BeforeAll
  static void start() throws Exception {
    data = servers.newDirectory("data");
    for (String directory : List.of("plain", "text/p=1", "csv/p=1", "broken/p=1")) {
      writeAt(directory + "/part-0", 2, 1_700_000_000_000L);
      writeAt(directory + "/part-1", 3, 1_700_000_060_000L);
    }
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .set("fs.viewfs.mounttable.lake.link./data", "file://" + data));
    client = metastore.client();
    release = Release.checkout().onHostOf(metastore);

    client.create(textTable("plain", LAKE + "plain"));
    Table csv = sparkTable("csv", "csv");
    csv.getSd().getSerdeInfo().putToParameters("header", "true");
    for (Table table :
        List.of(partitionedTable("text", LAKE + "text"), csv, sparkTable("broken", "parquet"))) {
      client.addPartitions(client.create(table), List.of(1));
    }
    Table optedOut = textTable("opted_out", data.resolve("plain"));
    optedOut.putToParameters("freshstats.enabled", "false");
    client.create(optedOut);
    await(() -> client.parameters("text"), Map.of("numRows", "5"));
    await(() -> client.parameters("plain"), Map.of("numRows", "5"));
  }

  private static void writeAt(String file, int rows, long time) throws IOException {
    Files.setLastModifiedTime(writeRows(data.resolve(file), rows), FileTime.fromMillis(time));
  }

  private static Table sparkTable(String name, String provider) {
    Table table = partitionedTable(name, LAKE + name);
    table.putToParameters("spark.sql.sources.provider", provider);
    table.putToParameters("spark.sql.partitionProvider", "catalog");
    return table;
  }

  @Test
  void fingerprintsOfPartitions() {
    Map.of(
            "text",
            "1:e6fc1c0229db34e1:43d9b30b:50:2:5:0",
            "csv",
            "1:e6fc1c0229db34e1:ffc2f892:50:2:3:0",
            "broken",
            "1:e6fc1c0229db34e1:89ef36b1:50:2:-:0")
        .forEach(
            (table, value) ->
                await(() -> client.parameters(table, 1), Map.of("freshstats.fingerprint", value)));
  }

  @Test
  void fingerprintsOfTables() throws Exception {
    assertThat(client.parameters("plain")).containsValue("1:e6fc1c0229db34e1:d4ed9323:50:2:5:0");
    assertThat(client.parameters("text")).containsValue("1:93bd420db9886c51:0:50:2:5:0");
  }

  @Test
  void theSweepRecord() {
    eventually()
        .untilAsserted(
            () ->
                assertThat(client.thrift.get_database("default").getParameters())
                    .extractingByKey("freshstats.sweep")
                    .asString()
                    .matches("1:done:[0-9a-f]{8}:\\d+"));
  }

  @Test
  void metrics() {
    FreshStatsMXBean bean = metastore.jmx().freshStats();
    assertThat(new StandardMBean(bean, FreshStatsMXBean.class, true).getMBeanInfo().getAttributes())
        .extracting(attribute -> attribute.getName() + ":" + attribute.getType())
        .contains(
            words(
                """
                State:java.lang.String Active:boolean QueuedTables:int QueuedPartitions:int
                WatchedTables:int LagMillis:long SweepRunning:boolean SweepTablesDone:long
                SweepTablesFound:long SweepsCompleted:long Listings:long FilesRead:long
                BytesRead:long Outcomes:javax.management.openmbean.TabularData
                """));
    assertThat(bean.getState()).isEqualTo("active");
    assertThat(bean.getOutcomes())
        .containsKeys(
            words(
                """
                written unchanged gave_way listing_failed read_failed uncountable count_declined
                count_withheld mark_dropped withdrawn wait_expired queue_full error
                skipped_excluded skipped_replication_target skipped_opted_out skipped_view
                skipped_transactional skipped_table_format skipped_storage_handler
                skipped_symlink_manifest skipped_not_files skipped_partitions_on_disk
                skipped_glob_path skipped_streaming_sink skipped_location_not_allowed
                """));
  }

  @Test
  void audit() throws Exception {
    JsonNode audit = ask(0, "audit", "default.text", "default.opted_out", "--all");
    assertHas(
        audit,
        """
        {"metastore": "*", "time": "*", "threshold": 10485760,
         "summary": {"tables": 2, "unsized": 0, "stale": 0, "unreadable": 0, "fresh": 1,
                     "skipped": 1, "wrongBroadcasts": 0, "missedBroadcasts": 0},
         "tables": [
           {"table": "default.text", "verdict": "fresh", "broadcast": "right", "plannedSize": 50,
            "plannedFrom": "spark.sql.statistics.totalSize", "partitions": 1, "stalePartitions": 0,
            "stored": {"totalSize": 50, "numFiles": 2, "numRows": 5},
            "measured": {"totalSize": 50, "numFiles": 2, "numRows": 5}, "detail": ""},
           {"table": "default.opted_out", "verdict": "skipped", "broadcast": null, "detail": "*"}]}
        """);
  }

  @Test
  void explain() throws Exception {
    assertHas(
        ask(0, "explain", "text", "--partition", "p=1"),
        """
        {"table": "default.text", "partition": "p=1", "verdict": "fresh", "broadcast": "right",
         "plannedSize": 50, "plannedFrom": "totalSize", "firstStalePartitions": [],
         "stored": {"numRows": 5}, "measured": {"numRows": 5}, "noCountBecause": null,
         "location": "viewfs://lake/data/text/p=1", "listenerIdleBecause": null,
         "format": "org.apache.hadoop.mapred.TextInputFormat", "parameters": {"totalSize": "50"}}
        """);
  }

  @Test
  void refresh() throws Exception {
    assertHas(
        ask(0, "refresh", "text", "--partition", "p=1", "--wait"),
        """
        {"table": "default.text", "partitions": ["p=1"], "status": "fresh", "pending": null,
         "millis": "*"}
        """);
    assertHas(ask(0, "refresh", "plain"), "{\"status\": \"requested\"}");
  }

  @Test
  void measure() throws Exception {
    assertHas(
        release.run("measure", data.resolve("plain"), "--format=orc", "--json").exitsWith(1).json(),
        """
        {"totalSize": 50, "numFiles": 2, "numRows": null, "noCountBecause": "*", "location": "*"}
        """);
  }

  @Test
  void doctor() throws Exception {
    JsonNode doctor = ask(0, "doctor");
    assertHas(
        doctor,
        """
        {"ok": true, "checks": [{"check": "jar", "ok": true, "finding": "*", "remedy": null}]}
        """);
    assertThat(doctor.findValuesAsText("check"))
        .contains("registration", "settings", "version", "database", "server");
  }

  @Test
  void analyze() throws Exception {
    Path directory = writeRows(data.resolve("analyzed/part-0"), 2).getParent();
    client.create(textTable("analyzed", directory));
    assertHas(
        ask(1, "analyze", "default.absent", "default.analyzed", "--dry-run"),
        """
        {"tables": [
          {"table": "default.absent", "status": "failed", "message": "*"},
          {"table": "default.analyzed", "status": "dry_run", "partitions": 1,
           "scannedPartitions": 1, "skippedColumns": {}}]}
        """);
    assertThat(AnalyzeResult.Status.values())
        .extracting(Enum::name)
        .contains("PUBLISHED", "UNCHANGED", "DRY_RUN", "SKIPPED", "FAILED");
  }

  /** Last, because the metastore must let go of its Derby. */
  @Test
  @Order(Integer.MAX_VALUE)
  void remove() throws Exception {
    metastore.kill();
    JsonNode plan = ask(1, "remove", "default.text");
    assertHas(
        plan,
        """
        {"removed": false, "tables": [{"table": "default.text", "partitions": 1}]}
        """);
    assertThat(plan.at("/tables/0/parameters"))
        .map(JsonNode::asText)
        .contains("freshstats.fingerprint", "totalSize", "spark.sql.statistics.totalSize");
  }

  private static JsonNode ask(int exitCode, String... arguments) throws IOException {
    Stream<String> common = Stream.of("--json", "--uri", metastore.uri());
    return release
        .run(Stream.concat(Stream.of(arguments), common).toArray())
        .exitsWith(exitCode)
        .json();
  }

  /** Objects and arrays may hold more than is expected. An asterisk stands for any value. */
  private static void assertHas(JsonNode actual, String expected) throws IOException {
    assertHas(actual, "", new ObjectMapper().readTree(expected));
  }

  private static void assertHas(JsonNode root, String path, JsonNode expected) {
    JsonNode actual = root.at(path);
    if (expected.asText().equals("*")) {
      assertThat(actual.isValueNode() && !actual.isNull()).as("%s in %s", path, root).isTrue();
    } else if (expected.isValueNode()) {
      assertThat((Object) actual).as("%s in %s", path, root).isEqualTo(expected);
    } else {
      assertThat(actual.getNodeType()).as("%s in %s", path, root).isEqualTo(expected.getNodeType());
      expected
          .fieldNames()
          .forEachRemaining(name -> assertHas(root, path + "/" + name, expected.get(name)));
      for (int i = 0; expected.has(i); i++) {
        assertHas(root, path + "/" + i, expected.get(i));
      }
    }
  }

  private static String[] words(String text) {
    return text.strip().split("\\s+");
  }
}
