package io.freshstats.cli;

import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.ofTable;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/** An operator's way from a stock metastore to FreshStats and back, with the release archive. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class OperatorIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Spark spark;
  private static Release release;
  private static Path warehouse;

  @BeforeAll
  static void loadAStockMetastore() throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1).withoutListener());
    metastore.config().set("hive.metastore.uris", metastore.uri());
    spark = servers.startSpark(metastore, Map.of());
    release = Release.unpackInto(servers.newDirectory("release with spaces")).onHostOf(metastore);
    warehouse = metastore.directory().resolve("warehouse");
    Stream.of(
            "CREATE TABLE stores STORED AS PARQUET PARTITIONED BY (dt, h) AS"
                + " SELECT id, '2024-01-01' AS dt, int(id % 2) AS h FROM range(100)",
            "CREATE TABLE grown STORED AS TEXTFILE AS SELECT 'some text' AS line",
            "CREATE TABLE analyzed USING parquet AS SELECT id FROM range(7)",
            "ANALYZE TABLE analyzed COMPUTE STATISTICS FOR ALL COLUMNS",
            "CREATE VIEW seen AS SELECT * FROM grown")
        .forEach(spark::sql);
    writeRows(warehouse.resolve("grown/by-path"), 5000);
  }

  private static Release.Result run(Object... arguments) throws IOException {
    return release.run(
        Stream.concat(Stream.of(arguments), Stream.of("--uri", metastore.uri())).toArray());
  }

  @Test
  @Order(1)
  void theAuditOfAStockMetastoreNamesTheRightTablesWorstFirst() throws Exception {
    Path page = servers.newDirectory("page").resolve("audit.html");
    JsonNode audit = run("audit", "--threshold=10KB", "--json", "--html", page).exitsWith(1).json();

    assertThat(audit.get("tables"))
        .map(
            table ->
                Stream.of("table", "verdict", "broadcast")
                    .map(field -> table.get(field).asText())
                    .collect(joining(" ")))
        .containsExactly(
            "default.grown stale wrong",
            "default.stores unsized missed",
            "default.analyzed fresh right",
            "default.seen skipped null");
    for (JsonNode table : audit.get("tables")) {
      if (!table.get("plannedSize").isNull()) {
        assertThat(table.get("plannedSize").asLong())
            .isEqualTo(spark.plannedSize("SELECT * FROM " + table.get("table").asText()));
      }
    }
    assertThat(page).content().contains("\"default.stores\"").doesNotContain("http:", "https:");
    assertThat(metastore.client().parameters("stores")).doesNotContainKey("totalSize");
  }

  @Test
  @Order(2)
  void withoutTheListenerEachCommandSaysWhatIsMissing() throws Exception {
    assertThat(run("explain", "`Default`.STORES").exitsWith(1).out())
        .contains("unsized", "Long.MAX_VALUE, from spark.sql.defaultSizeInBytes", "idle");
    run("refresh", "stores", "--wait").failsWith(1, "no listener answers", "doctor");
    assertThat(run("doctor").exitsWith(1).out()).contains("FAULT  registration", "deploy/install");
  }

  @Test
  @Order(3)
  void afterTheInstallARefreshMakesEverythingFresh() throws Exception {
    metastore.config().withBothListeners();
    metastore.restart();
    assertThat(run("doctor").exitsWith(0).out()).doesNotContain("Warning");
    run("refresh", "default.stores", "--wait").exitsWith(0);
    run("refresh", "default.grown", "--wait").exitsWith(0);
    assertThat(metastore.client().parameters("grown")).containsAllEntriesOf(ofTable(2, 5001));
    // Here the address comes from hive-site.xml.
    assertThat(release.run("audit").exitsWith(0).out()).contains("3 fresh, 1 skipped");
  }

  @Test
  @Order(4)
  void aPipelineWaitsForThePartitionThatItWroteByPath() throws Exception {
    spark.save(
        "SELECT id FROM range(11)", "parquet", warehouse.resolve("stores/dt=2024-01-01/h=1"));
    run("refresh", "--partition", "dt='2024-01-01', H=1", "stores", "--wait").exitsWith(0);

    assertThat(metastore.client().parameters("stores"))
        .containsEntry("numRows", "111")
        .containsEntry(SPARK_SIZE, "" + Directories.bytes(warehouse.resolve("stores")));
    JsonNode explained =
        run("explain", "stores", "--partition", "dt=2024-01-01/h=1", "--json").exitsWith(0).json();
    assertThat(explained.at("/stored/numRows").asLong()).isEqualTo(61);
    assertThat(explained.get("measured")).isEqualTo(explained.get("stored"));
  }

  @Test
  @Order(5)
  void afterTheRemovalSparkReadsAndDropsEveryTable() throws Exception {
    release.run("remove", "--yes").failsWith(2, "must be stopped");
    metastore.kill();
    assertThat(release.run("remove").exitsWith(1).out()).contains("default.stores", "add --yes");
    assertThat(release.run("remove", "--yes").exitsWith(0).out()).contains("default.stores");
    assertThat(release.run("remove").exitsWith(0).out()).contains("nothing to remove");
    metastore.config().withoutListener();
    metastore.resume();

    Client client = metastore.client();
    assertThat(client.parameters("stores").keySet())
        .noneMatch(key -> key.matches("totalSize|numRows|freshstats.*|spark.sql.statistics.*"));
    assertThat(client.parameters("analyzed"))
        .containsEntry("spark.sql.statistics.numRows", "7")
        .containsKeys(SPARK_SIZE, "spark.sql.statistics.colStats.id.max")
        .doesNotContainKey("freshstats.fingerprint");
    spark.newSession();
    Map.of("stores", 111, "grown", 5001, "analyzed", 7)
        .forEach(
            (table, rows) -> {
              assertThat(spark.number("SELECT count(*) FROM " + table)).isEqualTo((long) rows);
              spark.sql("DROP TABLE " + table);
            });
  }
}
