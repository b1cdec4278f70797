package io.freshstats.alter;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.STAMP;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.stats.StatsParameters;
import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import io.freshstats.testing.Spark;
import io.freshstats.testing.guests.RefusingPreListener;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.hadoop.hive.metastore.api.Order;
import org.apache.hadoop.hive.metastore.api.PrincipalType;
import org.apache.hadoop.hive.metastore.api.SkewedInfo;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The alter with which real Spark ends a write changes nothing, and fails for nobody. */
@Tag("slow")
class SparkAltersIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Client client;

  @BeforeAll
  static void start() throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .set(
                    MetastoreConfig.PRE_LISTENERS,
                    RefusingPreListener.class.getName() + "," + MetastoreConfig.PRE_LISTENER)
                .set("hive.freshstats.wait", "30s"));
    client = metastore.client();
  }

  @ParameterizedTest
  @EnumSource(names = {"V3_3", "V3_5"})
  void aWriteChangesNoPartOfTheDefinition(Spark.Version version) throws Exception {
    String name = "defined_" + version.name().toLowerCase(Locale.ROOT);
    Path data = servers.newDirectory("data");
    writeRows(data.resolve("p=1/a"), 1);
    Table table = partitionedTable(name, data);
    table.setOwner("analysts");
    table.setOwnerType(PrincipalType.ROLE);
    table.setRetention(7);
    table.getSd().putToParameters("tier", "cold");
    table
        .getSd()
        .setSkewedInfo(new SkewedInfo(List.of("line"), List.of(List.of("often")), Map.of()));
    table.getSd().setSortCols(List.of(new Order("line", 0)));
    client.addPartitions(client.create(table), List.of(1));
    await(() -> client.parameters(name), ofTable(1, 1));
    Table before = definitionOf(name);
    Spark spark = servers.startSpark(version, metastore, Map.of());

    spark.sql("INSERT INTO " + name + " PARTITION (p = 1) VALUES ('some text')");

    assertThat(client.parameters(name))
        .as("after the alter that ends the write")
        .containsAllEntriesOf(ofTable(2, 2));
    assertThat(definitionOf(name)).isEqualTo(before);

    spark.sql("ANALYZE TABLE " + name + " COMPUTE STATISTICS");
    assertThat(definitionOf(name)).isEqualTo(before);
    assertThat(spark.sql("SHOW TBLPROPERTIES " + name).toString()).doesNotContain("stamp");

    spark.sql("ALTER TABLE " + name + " SET TBLPROPERTIES ('team' = 'sales')");
    assertThat(client.parameters(name)).containsEntry("team", "sales").doesNotContainKey(STAMP);
  }

  private static Table definitionOf(String name) throws Exception {
    Table table = client.stored(name);
    table
        .getParameters()
        .keySet()
        .removeIf(key -> StatsParameters.isKey(key) || key.equals("transient_lastDdlTime"));
    return table;
  }

  @Test
  void aUserWhoMayInsertButNotAlterCanWriteAndOthersKeepTheirBroadcast() throws Exception {
    Spark owner = servers.startSpark(metastore, Map.of());
    Spark inserter =
        servers.startSpark(metastore, Map.of("HADOOP_USER_NAME", RefusingPreListener.INSERTER));
    Map<String, String> layouts =
        Map.of(
            "parted",
            "USING parquet PARTITIONED BY (p)",
            "text",
            "STORED AS TEXTFILE PARTITIONED BY (p)",
            "plain",
            "USING parquet");
    for (Map.Entry<String, String> layout : layouts.entrySet()) {
      String name = layout.getKey();
      owner.sql("CREATE TABLE " + name + " (id INT, p INT) " + layout.getValue());
      owner.sql("INSERT INTO " + name + " VALUES (1, 1)");
      await(() -> client.parametersAsRead(name), Map.of("numRows", "1"));

      inserter.sql("INSERT INTO " + name + " VALUES (2, 1), (3, 2)");

      await(() -> client.parametersAsRead(name), Map.of("numRows", "3"));
      owner.newSession();
      assertThat(owner.plannedSize("SELECT * FROM " + name))
          .isEqualTo(Directories.bytes(metastore.directory().resolve("warehouse").resolve(name)));
    }
    String join = "SELECT * FROM range(100000000) JOIN parted USING (id)";
    assertThat(owner.plan(join)).contains("BroadcastHashJoin");
    assertThat(inserter.plan(join)).as("as on stock").contains("SortMergeJoin");

    Release command = Release.checkout().onHostOf(metastore);
    String uri = "--uri=" + metastore.uri();
    assertThat(command.run("doctor", uri).exitsWith(0).out())
        .contains("RefusingPreListener does not let alter a table gets no size");
    assertThat(command.run("explain", "parted", uri).out())
        .contains("such a user has read this table");
  }
}
