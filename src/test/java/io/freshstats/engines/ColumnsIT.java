package io.freshstats.engines;

import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Child;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Figures;
import io.freshstats.testing.Hive;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import io.freshstats.testing.Spark;
import io.freshstats.testing.Trino;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What Trino and Hive make of the column statistics that Spark has computed. */
@Tag("slow")
class ColumnsIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String ROWS =
      "SELECT id, if(id % 4 = 0, NULL, 'abc') AS name, timestamp_seconds(id) AS moment";

  static Stream<HiveVersion> versions() {
    return Matrix.of(List.of(HiveVersion.V4_0), List.of(HiveVersion.V3_1));
  }

  @ParameterizedTest
  @MethodSource("versions")
  void bothPlanOnThemAndHiveNeverAnswersFromThem(HiveVersion version) throws Exception {
    Trino.installation();
    // Without its transformer, Hive 4 leaves a managed table managed.
    Metastore metastore =
        servers.start(
            new MetastoreConfig(version).set("metastore.metadata.transformer.class", " "));
    Trino trino = servers.startTrino(metastore);
    Hive hive = servers.startHive(metastore);
    Spark spark = servers.startSpark(metastore, Spark.ON_WRITE);

    spark.sql(
        "CREATE TABLE parted STORED AS ORC PARTITIONED BY (p) AS "
            + ROWS
            + ", int(id DIV 100) AS p FROM range(200)");
    spark.set("spark.freshstats.analyze.on.write", false);
    spark.sql("CREATE TABLE plain STORED AS ORC AS " + ROWS + " FROM range(200)");
    // Hive flags the basic statistics, and so answers count(*) from them on stock too.
    hive.sql("ANALYZE TABLE plain COMPUTE STATISTICS");
    spark.sql("ANALYZE TABLE plain COMPUTE STATISTICS FOR ALL COLUMNS");

    for (String table : List.of("parted", "plain")) {
      assertThat(metastore.client().get(table).getTableType()).isEqualTo("MANAGED_TABLE");
      await(
          () -> trino.statistics(table),
          Map.of(
              Trino.ROWS,
              "200.0",
              "id.high",
              "199",
              "name.nulls",
              "0.25",
              "name.dataSize",
              "450.0"));
      assertThat(hive.scanWithColumns(table).columnStatistics()).isIn("COMPLETE", "PARTIAL");
      assertThat(hive.answersFromStatistics("SELECT max(id) FROM " + table)).isFalse();
      assertThat(hive.answersFromStatistics("SELECT count(name) FROM " + table)).isFalse();
    }
    assertThat(trino.statistics("(SELECT * FROM parted WHERE p = 1)"))
        .containsEntry("id.low", "100");
    if (version == HiveVersion.V3_1) {
      aPartitionFromTrinoIsAnalyzedByTheWatch(metastore, trino);
    }

    long before = hive.number("SELECT count(*) FROM parted");
    String later = ROWS + " FROM range(1001, 1003)";
    spark.save(later, "orc", metastore.client().get("parted").getSd().getLocation() + "/p=0");
    spark.save(later, "orc", metastore.client().get("plain").getSd().getLocation());
    assertThat(hive.sql("SELECT count(*), max(id) FROM parted"))
        .containsExactly(before + 2 + "\t1002");
    assertThat(hive.sql("SELECT max(id), count(name) FROM plain")).containsExactly("1002\t152");
    assertThat(metastore.problems()).isEmpty();
  }

  private static void aPartitionFromTrinoIsAnalyzedByTheWatch(Metastore metastore, Trino trino)
      throws Exception {
    DatabaseServer store = servers.start(DatabaseServer.Product.POSTGRESQL);
    Map<String, String> settings = new HashMap<>(metastore.sparkSettings());
    settings.putAll(store.storeSettings());
    Child watch =
        servers.closeLater(
            Spark.startJob(
                servers.newDirectory("watch"), settings, "default.*", "--watch", "--interval=1s"));
    Release command = Release.checkout().onHostOf(metastore);
    Callable<String> state =
        () -> command.run("explain", "default.parted", "--uri=" + metastore.uri()).out();
    String greatest = Figures.SPARK + "colStats.id.max";

    trino.sql("INSERT INTO parted VALUES (300, 'trino', NULL, 3)");
    await(() -> metastore.client().parameters("parted"), Map.of(greatest, "300"));
    assertThat(
            metastore
                .client()
                .columns("parted", 3, List.of("id"))
                .get("id")
                .getLongStats()
                .getNumDVs())
        .as("Trino's own")
        .isEqualTo(1);
    assertThat(state.call()).containsPattern("Column statistics +current");

    store.stop();
    metastore.restart();
    eventually().ignoreExceptions().until(() -> !trino.sql("SHOW TABLES").isEmpty());
    trino.sql("INSERT INTO parted VALUES (400, 'trino', NULL, 4)");
    eventually().until(() -> watch.log().contains("spark.freshstats.store.url"));
    assertThat(state.call()).containsPattern("Column statistics +1 partition waiting");
    store.resume();
    await(() -> metastore.client().parameters("parted"), Map.of(greatest, "400"));
    eventually().until(() -> watch.log().contains("scanned 1 of 4 partitions"));
    assertThat(watch.log()).containsOnlyOnce("spark.freshstats.store.url");

    int logged = watch.log().length();
    watch.process().destroy();
    assertThat(watch.awaitExit()).isEqualTo(143);
    assertThat(watch.log().substring(logged)).doesNotContain("Exception", "freshstats:");
  }
}
