package io.freshstats.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Column statistics in a session that also has Delta's and Iceberg's extensions and catalogs. */
@Tag("slow")
class NeighboursIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String ON_WRITE = "spark.freshstats.analyze.on.write";

  /**
   * Each row has 512 characters that compress badly, so a scan of that column shows in the bytes.
   */
  private static final String ROWS =
      "SELECT id, int(id %% 90) AS amount, concat(sha2(string(id), 512), sha2(string(-id), 512),"
          + " sha2(string(id + 0.5), 512), sha2(string(id + 0.25), 512)) AS payload%s FROM"
          + " range(%d, %d, 1, 1)";

  private static Metastore metastore;
  private static Client client;
  private static Spark spark;

  @BeforeAll
  static void start() throws Exception {
    metastore =
        servers.start(new MetastoreConfig(HiveVersion.V3_1).set("hive.freshstats.wait", "30s"));
    client = metastore.client();
    spark =
        servers.startSpark(
            metastore,
            Map.of(
                "spark.driver.extraClassPath",
                Runtimes.classpath("spark-neighbours"),
                "spark.sql.extensions",
                "io.delta.sql.DeltaSparkSessionExtension,io.freshstats.spark.FreshStatsExtension,"
                    + "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
                "spark.sql.catalog.spark_catalog",
                "org.apache.spark.sql.delta.catalog.DeltaCatalog",
                "spark.sql.catalog.ice",
                "org.apache.iceberg.spark.SparkCatalog",
                "spark.sql.catalog.ice.type",
                "hadoop",
                "spark.sql.catalog.ice.warehouse",
                servers.newDirectory("iceberg").toString(),
                "spark.databricks.delta.snapshotPartitions",
                "1",
                ON_WRITE,
                "true"));
  }

  @BeforeEach
  void resetSettings() {
    spark.newSession();
  }

  private static String rows(int from, int to, String moreColumns) {
    return ROWS.formatted(moreColumns, from, to);
  }

  /**
   * Runs statements, checks that the table's statistics are complete, and returns what was read.
   */
  private static Spark.Input step(String table, String... statements) throws Exception {
    spark.takeInput();
    Stream.of(statements).forEach(spark::sql);
    Spark.Input read = spark.takeInput();
    TrueStatistics.assertPublished(spark, client, "default", table);
    return read;
  }

  @Test
  void aWeekOfLoadsReadsOnlyNewFilesAndChangedColumns() throws Exception {
    int earlierWarnings = spark.warnings().size();
    String create =
        "CREATE TABLE %s (id BIGINT, amount INT, payload STRING%s) PARTITIONED BY (p INT) STORED AS"
            + " ORC";
    String insert = "INSERT INTO orders PARTITION (p = %d) %s";
    Spark.Input monday =
        step(
            "orders",
            create.formatted("orders", ""),
            insert.formatted(1, rows(0, 3000, "")),
            insert.formatted(2, rows(3000, 6000, "")));
    assertThat(monday.rows()).isEqualTo(6000);
    assertThat(step("orders", insert.formatted(2, rows(6000, 6100, ""))).rows())
        .as("an append")
        .isEqualTo(100);
    assertThat(
            step("orders", "INSERT OVERWRITE orders PARTITION (p = 1) " + rows(7000, 9000, ""))
                .rows())
        .as("an overwrite")
        .isEqualTo(2000);
    assertThat(step("orders", "ALTER TABLE orders ADD COLUMNS (coupon STRING)").rows())
        .as("a new column")
        .isZero();
    assertThat(step("orders", insert.formatted(2, rows(9000, 9200, ", 'spring'"))).rows())
        .as("an append with the new column")
        .isEqualTo(200);

    // Spark cannot change a type, so Hive does. The next load finds that out.
    client.alter("orders", table -> table.getSd().getCols().get(1).setType("bigint"));
    Spark.Input retyped =
        step("orders", "REFRESH TABLE orders", insert.formatted(3, rows(9200, 9210, ", NULL")));
    assertThat(retyped.rows()).isEqualTo(5300 + 10);
    assertThat(retyped.bytes()).as("the payload is not read").isLessThan(monday.bytes() / 5);

    Path other = Path.of(URI.create(client.get("orders").getSd().getLocation())).resolve("p=4");
    spark.save(
        rows(9300, 9350, ", 'other' AS coupon").replace("int(id", "bigint(id"), "orc", other);
    client.addPartitions(client.get("orders"), List.of(4));
    spark.takeInput();
    assertThat(spark.analyze("orders").text())
        .contains("scanned 1 of 4", "p=4, because it has not been analyzed before");
    assertThat(spark.takeInput().rows()).as("another engine's partition").isEqualTo(50);
    TrueStatistics.assertPublished(spark, client, "default", "orders");

    Spark.Input swap =
        step(
            "orders",
            create.formatted("orders__dbt_tmp", ""),
            "INSERT INTO orders__dbt_tmp PARTITION (p = 1) " + rows(0, 700, ""),
            "ALTER TABLE orders RENAME TO orders__dbt_backup",
            "ALTER TABLE orders__dbt_tmp RENAME TO orders");
    assertThat(swap.rows()).as("a swap").isEqualTo(700);
    assertThat(step("orders", insert.formatted(2, rows(700, 730, ""))).rows()).isEqualTo(30);

    spark.sql("CREATE DATABASE archive");
    Table backup = client.get("orders__dbt_backup");
    backup.setDbName("archive");
    client.thrift.alter_table("default", "orders__dbt_backup", backup);
    assertThat(spark.analyze("archive.orders__dbt_backup").scanned()).as("a move").isZero();
    TrueStatistics.assertPublished(spark, client, "archive", "orders__dbt_backup");
    assertThat(spark.warnings().stream().skip(earlierWarnings)).isEmpty();
  }

  @Test
  void whatDeltaSetsAtTheFirstQueryCostsNoScanAndQueriesUseTheSketches() throws Exception {
    spark.set(ON_WRITE, false);
    spark.sql(
        "CREATE TABLE plain USING parquet PARTITIONED BY (p) AS SELECT id, id % 3 AS p FROM"
            + " range(30)");
    String setting = "spark.sql.parquet.fieldId.read.enabled";
    assertThat(spark.sql("SET " + setting).get(0)).as("Delta's doing").contains("true");
    spark.set(setting, false);
    assertThat(spark.analyze("plain").scanned()).isEqualTo(3);
    spark.set(setting, true);
    assertThat(spark.analyze("plain", "--dry-run").scanned()).isZero();
    spark.set("spark.sql.cbo.enabled", true);
    assertThat(spark.scan("SELECT id FROM plain WHERE p = 1").columns().get("id"))
        .containsEntry("max", "28");
  }

  @Test
  void theirTablesAreLeftAloneAndOursAreFoundUnderAnotherDefaultCatalog() throws Exception {
    int earlierWarnings = spark.warnings().size();
    spark.set("spark.sql.defaultCatalog", "ice");
    spark.sql("CREATE TABLE ice.default.mine USING iceberg AS SELECT id FROM range(100, 104)");
    spark.sql("CREATE TABLE spark_catalog.default.logged USING delta AS SELECT id FROM range(103)");
    spark.sql("CREATE TABLE spark_catalog.default.mine USING parquet AS SELECT id FROM range(102)");

    TrueStatistics.assertPublished(spark, client, "default", "mine");
    assertThat(client.parameters("logged").keySet())
        .noneMatch(key -> key.startsWith(Figures.SPARK));
    assertThat(
            spark.number(
                "SELECT count(*) FROM default.mine JOIN spark_catalog.default.logged USING (id)"
                    + " JOIN spark_catalog.default.mine USING (id)"))
        .isEqualTo(2);
    assertThat(
            spark.explainJoins("SELECT * FROM default.mine JOIN range(9) USING (id)").get(0).get(3))
        .isEqualTo("ice.default.mine");
    assertThat(spark.warnings().stream().skip(earlierWarnings)).isEmpty();
  }
}
