package io.freshstats.cli;

import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.FINGERPRINT;
import static io.freshstats.testing.Figures.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.freshstats.testing.Child;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Prometheus;
import io.freshstats.testing.Release;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The manual's steps as an operator types them, from the release archive, on Apache's distribution
 * of the metastore with PostgreSQL.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class RolloutIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String THRESHOLD = "--threshold=100KB";
  private static final Map<String, Long> predicted = new TreeMap<>();

  private static DatabaseServer database;
  private static Metastore metastore;
  private static Prometheus prometheus;
  private static Spark spark;

  /** On a host that has only Java. */
  private static Release archive;

  private static Release onHost;

  @BeforeAll
  static void loadAStockMetastore() throws Exception {
    archive = Release.unpackInto(servers.newDirectory("release"));
    Path monitoring = archive.deploy().resolve("monitoring");
    int port = Child.freePort();
    prometheus =
        servers.closeLater(
            new Prometheus(
                servers.newDirectory("prometheus"), port, monitoring.resolve("alerts.yaml")));
    database =
        servers.start(DatabaseServer.Product.POSTGRESQL).withOfficialSchema(HiveVersion.V4_0);
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V4_0)
                .fromDistribution()
                .unset(MetastoreConfig.LISTENERS)
                .on(database)
                .withJvmOption(Prometheus.exporter(port, monitoring.resolve("jmx-exporter.yaml"))));
    Path home = metastore.directory();
    onHost = archive.with("METASTORE_HOME", home).with("HADOOP_HOME", home.resolve("hadoop"));
    spark = servers.startSpark(metastore, Spark.EXTENSION);
    spark.set("spark.freshstats.enabled", false);
    String days = " PARTITIONED BY (p) AS SELECT int(id % 2) AS p, ";
    Stream.of(
            "CREATE TABLE stores STORED AS PARQUET" + days + "id FROM range(100)",
            "CREATE TABLE logs STORED AS TEXTFILE" + days + "id FROM range(100)",
            "CREATE TABLE orders USING orc" + days + "sha2(string(id), 256) AS s FROM range(9000)",
            "CREATE TABLE inflating USING parquet"
                + days
                + "repeat('x', 9999) AS s FROM range(5000)",
            "CREATE TABLE grown STORED AS TEXTFILE AS SELECT 'some text' AS line",
            "CREATE TABLE plain USING csv AS SELECT id FROM range(7)",
            "CREATE TABLE analyzed USING parquet AS SELECT id FROM range(7)",
            "ANALYZE TABLE analyzed COMPUTE STATISTICS FOR ALL COLUMNS",
            "CREATE TABLE empty (id INT, p INT) USING parquet PARTITIONED BY (p)",
            "CREATE TABLE opted_out USING parquet TBLPROPERTIES ('freshstats.enabled' = 'false')"
                + days
                + "id FROM range(100)")
        .forEach(spark::sql);
    Path grown = Path.of(URI.create(metastore.client().get("grown").getSd().getLocation()));
    writeRows(grown.resolve("by-path"), 50_000);
  }

  private static Release.Result ask(String... arguments) throws IOException {
    return archive.run(
        Stream.concat(Stream.of(arguments), Stream.of("--uri", metastore.uri())).toArray());
  }

  private static void install(Path deploy, String... options) {
    List<String> command = new ArrayList<>(List.of(deploy.resolve("install").toString()));
    command.addAll(List.of("--home", metastore.directory().toString()));
    command.addAll(List.of(options));
    Child.run(new ProcessBuilder(command), metastore.directory().resolve("install.log"));
  }

  private static List<String> alerts() throws IOException {
    return prometheus.query("ALERTS").findValuesAsText("alertname");
  }

  private static List<String> select(String query) throws SQLException {
    List<String> values = new ArrayList<>();
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(query)) {
      while (rows.next()) {
        values.add(rows.getString(1));
      }
    }
    return values;
  }

  private static List<String> parameters() throws SQLException {
    return select(
        Stream.of("DATABASE", "TABLE", "PARTITION")
            .map("SELECT '%1$s ' || \"PARAM_KEY\" FROM \"%1$s_PARAMS\""::formatted)
            .collect(joining(" UNION ALL ")));
  }

  private static List<String> parametersOnStock;

  @Test
  @Order(1)
  void thePreviewSaysWhatWillChangeAndChangesNothing() throws Exception {
    parametersOnStock = parameters();
    ask("status").failsWith(1, "runs without FreshStats", "deploy/install");
    assertThat(ask("audit", "--preview", THRESHOLD).exitsWith(1).out())
        .containsPattern("default.stores +becomes broadcast +Long.MAX_VALUE")
        .contains("2 will become a broadcast, 1 will stop being one, and 1 will be held back");

    JsonNode preview = ask("audit", "--preview", THRESHOLD, "--json").json();
    Map<String, String> changes = new HashMap<>();
    for (JsonNode table : preview.get("tables")) {
      String name = table.get("table").asText();
      long now = spark.plannedSize("SELECT * FROM " + name);
      if (table.get("verdict").asText().equals("skipped")) {
        predicted.put(name, now);
      } else {
        assertThat(table.get("plannedSize").asLong()).as(name).isEqualTo(now);
        predicted.put(name, table.get("plannedAfter").asLong());
      }
      changes.put(name, table.get("change").asText());
    }
    assertThat(changes)
        .hasSize(9)
        .containsEntry("default.logs", "becomes_broadcast")
        .containsEntry("default.grown", "stops_broadcast")
        .containsEntry("default.inflating", "held_back");
    assertThat(preview.at("/summary/firstSweep/filesOpened").asInt()).isPositive();
    assertThat(parameters()).containsExactlyInAnyOrderElementsOf(parametersOnStock);
  }

  @Test
  @Order(2)
  void theFirstReleaseIsKnownForWhatItIs() throws Exception {
    install(Runtimes.releasedJar(Runtimes.FIRST_RELEASE).getParent().resolveSibling("deploy"));
    metastore.restart();
    eventually().until(() -> metastore.client().parameters("stores").containsKey(FINGERPRINT));
    ask("status").failsWith(1, "does not tell its state", "deploy/install");

    install(archive.deploy());
    assertThat(onHost.run("doctor").exitsWith(1).out())
        .containsPattern("FAULT +server .*runs release 0.1.0");
  }

  @Test
  @Order(3)
  void afterTheUpgradeSparkPlansAsThePreviewSaid() throws Exception {
    metastore.restart();
    assertThat(onHost.run("doctor").exitsWith(0).out()).doesNotContain("Warning");
    ask("refresh", "default.*", "--wait").exitsWith(0);
    eventually()
        .untilAsserted(
            () ->
                assertThat(ask("status").exitsWith(0).out())
                    .contains("active", "0 failing, 0 unsized, 1 guarded")
                    .containsPattern("Pre-event listener +on")
                    .containsPattern("Last sweep +ended"));

    spark.newSession();
    spark.set("spark.freshstats.enabled", false);
    assertThat(predicted)
        .allSatisfy(
            (name, size) ->
                assertThat(spark.plannedSize("SELECT * FROM " + name)).as(name).isEqualTo(size));
  }

  @Test
  @Order(4)
  void everyQueryOfTheDashboardHasDataAndNoAlertIsDue() throws Exception {
    JsonNode dashboard =
        new ObjectMapper().readTree(archive.deploy().resolve("monitoring/dashboard.json").toFile());
    assertThat(dashboard.findValuesAsText("expr"))
        .isNotEmpty()
        .allSatisfy(
            query -> eventually().alias(query).until(() -> !prometheus.query(query).isEmpty()));
    assertThat(prometheus.query("freshstats_version").findValuesAsText("version"))
        .containsExactly(ask("status", "--json").json().get("version").asText());
    eventually().untilAsserted(() -> assertThat(alerts()).isEmpty());
  }

  @Test
  @Order(5)
  void theUninstallRaisesAnAlertAndLeavesNothingOfOurs() throws Exception {
    spark.analyze("stores");
    for (String table : List.of("TAB_COL_STATS", "PART_COL_STATS")) {
      eventually().until(() -> !select("SELECT 1 FROM \"" + table + "\"").isEmpty());
    }

    install(archive.deploy(), "--undo");
    metastore.restart();
    eventually()
        .untilAsserted(
            () -> assertThat(alerts()).containsOnly("FreshStatsAbsent", "FreshStatsGone"));
    assertThat(onHost.run("remove").exitsWith(1).out().lines())
        .anyMatch(line -> line.matches("default.stores .*column statistics.*"))
        .allMatch(line -> line.length() <= 100);
    onHost.run("remove", "--yes").exitsWith(0);

    assertThat(parameters())
        .allSatisfy(
            key ->
                assertThat(Collections.frequency(parameters(), key))
                    .as(key)
                    .isLessThanOrEqualTo(Collections.frequency(parametersOnStock, key)));
    assertThat(select("SELECT 1 FROM \"TAB_COL_STATS\" UNION SELECT 2 FROM \"PART_COL_STATS\""))
        .isEmpty();
    assertThat(metastore.client().parameters("analyzed"))
        .containsKey("spark.sql.statistics.colStats.id.max");
  }
}
