package io.freshstats.spark;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Jdks;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The job as operators run it: through spark-submit, on shared stores, and killed half-way. */
@Tag("slow")
class SubmitIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final int PARTITIONS = 30;
  private static Metastore metastore;
  private static Release release;

  @BeforeAll
  static void start() throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    release = Release.unpackInto(servers.newDirectory("release"));
  }

  /** Partition p has p rows. */
  private static void create(String name) throws Exception {
    Path data = servers.newDirectory("data");
    List<Integer> values = IntStream.rangeClosed(1, PARTITIONS).boxed().toList();
    values.forEach(p -> writeRows(data.resolve("p=" + p + "/a"), p));
    metastore
        .client()
        .addPartitions(metastore.client().create(partitionedTable(name, data)), values);
  }

  private static void assertPublished(String table) throws Exception {
    assertThat(metastore.client().parameters(table))
        .containsEntry(Figures.SPARK + "numRows", "465")
        .containsEntry(Figures.SPARK + "colStats.line.maxLen", "9")
        .containsEntry(Figures.SPARK + "colStats.p.distinctCount", "30");
  }

  @Test
  void onExecutorsOfTheirOwnWithTheStoreOnMariaDb() throws Exception {
    create("submitted");
    List<Object> arguments =
        new ArrayList<>(
            List.of(
                "analyze",
                "default.submitted",
                "default.absent",
                "--histograms",
                "--json",
                "--uri",
                metastore.uri()));
    arguments.addAll(
        List.of(
            "--",
            "--master",
            "local-cluster[2,1,1024]",
            "--jars",
            Runtimes.classpath("jdbc-drivers").replace(':', ',')));
    Map<String, String> settings =
        new HashMap<>(servers.start(DatabaseServer.Product.MARIADB).storeSettings());
    settings.put("spark.ui.enabled", "false");
    settings.put("spark.driver.host", "127.0.0.1");
    settings.put("spark.executor.extraJavaOptions", "-XX:TieredStopAtLevel=1");
    settings.forEach((key, value) -> arguments.addAll(List.of("--conf", key + "=" + value)));

    Release.Result result =
        release
            .with("SPARK_HOME", sparkHome())
            .with("SPARK_SCALA_VERSION", "2.12")
            .run(arguments.toArray());
    assertThat(result.exitsWith(1).json().findValuesAsText("status"))
        .containsExactly("failed", "published");
    assertThat(result.err()).contains("Registered executor");
    assertPublished("submitted");
  }

  /** Spark's distribution is not among Maven's artifacts, so this makes one of its jars. */
  private static Path sparkHome() throws IOException {
    Path home = servers.newDirectory("spark-home");
    Runtimes.link("spark-3.5", home.resolve("jars"));
    Path submit =
        Directories.write(
            home.resolve("bin/spark-submit"),
            """
            #!/bin/sh
            exec '%s' -XX:TieredStopAtLevel=1 --add-opens=java.base/sun.nio.ch=ALL-UNNAMED \\
              --add-opens=java.base/java.nio=ALL-UNNAMED --add-opens=java.base/java.net=ALL-UNNAMED \\
              -cp "$SPARK_HOME/jars/*" org.apache.spark.deploy.SparkSubmit "$@"
            """
                .formatted(Jdks.java(17, 21)));
    Files.setPosixFilePermissions(submit, PosixFilePermissions.fromString("rwxr-xr-x"));
    return home;
  }

  @Test
  void aKilledRunIsContinuedByTwoAtOnceOfBothSparksOnPostgres() throws Exception {
    create("killed");
    DatabaseServer database = servers.start(DatabaseServer.Product.POSTGRESQL);
    Map<String, String> settings = new HashMap<>(database.storeSettings());
    settings.put("spark.freshstats.batch.sketches", "1");
    Spark doomed = servers.startSpark(metastore, settings);
    Spark old = servers.startSpark(metastore, settings);
    Spark recent = servers.startSpark(Spark.Version.V4_1, metastore, settings);
    CompletableFuture<?> run = CompletableFuture.runAsync(() -> doomed.analyze("killed"));
    eventually().ignoreExceptions().until(() -> rowsOf(database, "freshstats_headers") >= 3);
    doomed.close();
    assertThat(run).failsWithin(Duration.ofMinutes(1));
    assertThat(metastore.client().parameters("killed"))
        .doesNotContainKey(Figures.SPARK + "numRows");

    assertThat(recent.analyze("killed", "--dry-run").scanned()).isBetween(1, PARTITIONS - 3);
    CompletableFuture<Spark.Analysis> other =
        CompletableFuture.supplyAsync(() -> old.analyze("killed"));
    assertThat(List.of(recent.analyze("killed"), other.join()))
        .allMatch(it -> it.scanned() <= PARTITIONS - 3);
    assertPublished("killed");

    old.sql("DROP TABLE killed");
    old.sql("CREATE TABLE successor (id INT) USING parquet");
    old.analyze("successor");
    assertThat(rowsOf(database, "freshstats_names where missing_since > 0")).isOne();
  }

  @Test
  void theExtensionReadsTheDefaultStoreWithoutHoldingItOpen() throws Exception {
    create("shared");
    Path directory = servers.newDirectory("both");
    Map<String, String> settings = new HashMap<>(metastore.sparkSettings());
    Spark job = servers.closeLater(Spark.start(directory, settings));
    settings.putAll(Spark.EXTENSION);
    settings.putAll(Map.of("spark.sql.cbo.enabled", "true", "spark.freshstats.timeout", "1m"));
    Spark queries = servers.closeLater(Spark.start(directory, settings));
    String query = "SELECT * FROM shared WHERE p = '7'";
    assertThat(queries.scan(query).rows()).isEqualTo(-1);
    assertThat(directory.resolve("freshstats_store")).doesNotExist();

    job.analyze("shared");
    eventually().until(() -> !Files.exists(directory.resolve("freshstats_store/db.lck")));
    assertThat(queries.scan(query).rows()).isEqualTo(7);
    assertThat(job.analyze("shared").status()).isEqualTo("UNCHANGED");
  }

  private static long rowsOf(DatabaseServer database, String table) throws SQLException {
    try (Connection connection = database.connect();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("select count(*) from " + table)) {
      row.next();
      return row.getLong(1);
    }
  }
}
