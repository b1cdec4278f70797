package io.freshstats;

import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * From release 0.2.0 to this one, one metastore at a time, on a warehouse that 0.2.0 has filled.
 */
@Tag("slow")
class RollingUpgradeIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final List<String> TABLES = List.of("text", "flat", "arrays", "analyzed");
  private static final List<String> COLUMNS = List.of("id", "moment");

  private DatabaseServer database;

  @Test
  void nothingIsLostAndOnlyTheFootersOfArraysAreReadAgain() throws Exception {
    database =
        servers.start(DatabaseServer.Product.POSTGRESQL).withOfficialSchema(HiveVersion.V3_1);
    Metastore old =
        servers.start(config().withFreshStats(Runtimes.releasedJar(Runtimes.LAST_RELEASE)));
    Spark spark = servers.startSpark(old, Map.of());
    spark.sql(
        "CREATE TABLE text STORED AS TEXTFILE PARTITIONED BY (p) AS SELECT id, array(id) a, 1 p"
            + " FROM range(0, 9, 1, 1)");
    spark.sql(
        "CREATE TABLE flat USING parquet PARTITIONED BY (p) AS SELECT id, 1 p FROM range(0, 9, 1,"
            + " 1)");
    spark.sql(
        "CREATE TABLE arrays USING parquet PARTITIONED BY (p) AS SELECT repeat(md5(string(id)), 32)"
            + " s, array_repeat(id, 100) a, 1 p FROM range(0, 10000, 1, 1)");
    spark.sql(
        "CREATE TABLE analyzed STORED AS ORC AS SELECT id, timestamp_seconds(id) moment FROM"
            + " range(0, 9, 1, 1)");
    spark.sql("ANALYZE TABLE analyzed COMPUTE STATISTICS FOR ALL COLUMNS");
    spark.analyze("flat");
    eventually()
        .until(
            () ->
                old.client().columns("analyzed", COLUMNS).size() == 2
                    && !old.client().columns("flat", 1, COLUMNS).isEmpty());
    Map<String, Map<String, String>> before = new HashMap<>();
    for (String name : TABLES) {
      eventually()
          .until(
              () ->
                  old.client().parametersAsRead(name).containsKey("numRows")
                      && old.jmx().freshStats().getQueuedTables() == 0);
      before.put(name, old.client().parameters(name));
    }

    Metastore upgraded = servers.start(config());
    Client client = upgraded.client();

    eventually()
        .until(
            () ->
                upgraded.jmx().freshStats().getSweepsCompleted() > 0
                    && upgraded.jmx().freshStats().getQueuedTables() == 0);
    assertThat(upgraded.jmx().freshStats().getFilesRead()).as("the one file of arrays").isOne();
    assertThat(Long.parseLong(client.parameters("arrays").get(SPARK_SIZE))).isGreaterThan(50 << 20);
    assertThat(client.parameters("text", 1)).containsKey(SPARK_SIZE);
    assertThat(client.columns("analyzed", COLUMNS))
        .as("without the timestamp")
        .containsOnlyKeys("id");
    before
        .get("arrays")
        .keySet()
        .removeIf(key -> key.equals(SPARK_SIZE) || key.endsWith("supplement"));

    for (int round = 0; round < 6; round++) {
      String property = "round" + round;
      for (String name : TABLES) {
        // A client of a load balancer reads through one metastore and alters through the other.
        Table copy = (round % 2 == 0 ? client : old.client()).get(name);
        copy.putToParameters(property, "done");
        (round % 3 == 0 ? client : old.client()).send(copy);
        before.get(name).put(property, "done");
      }
    }
    old.kill();
    for (String name : TABLES) {
      before.get(name).remove("transient_lastDdlTime");
      eventually()
          .untilAsserted(
              () -> {
                client.get(name);
                assertThat(client.parameters(name))
                    .as(name)
                    .containsAllEntriesOf(before.get(name))
                    .doesNotContainKey(Figures.STAMP);
              });
    }
    assertThat(client.columns("flat", 1, COLUMNS)).containsOnlyKeys("id");
    assertThat(client.columns("analyzed", COLUMNS)).containsOnlyKeys("id");
    assertThat(upgraded.problems()).isEmpty();
  }

  private MetastoreConfig config() {
    return new MetastoreConfig(HiveVersion.V3_1)
        .on(database)
        .withBothListeners()
        .set("hive.freshstats.wait", "30s");
  }
}
