package io.freshstats;

import static io.freshstats.testing.Client.partitionOf;
import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.FINGERPRINT;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.TABLE_FINGERPRINT;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofPartition;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.ColumnStatistics;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsData;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsDesc;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsObj;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.StringColumnStatsData;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What is written and what is left alone, in a real metastore. */
class RulesIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String MARK = "COLUMN_STATS_ACCURATE";
  private static final String MARKED = "{\"BASIC_STATS\":\"true\"}";

  private static Metastore metastore;
  private static Client client;
  private Path data;

  @BeforeAll
  static void start() throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .set("hive.freshstats.wait", "30s")
                .set("hive.freshstats.tables.exclude", "tmp_*")
                .set("hive.freshstats.count.budget", "1MB"));
    client = metastore.client();
  }

  @BeforeEach
  void newDirectory() throws Exception {
    data = servers.newDirectory("data");
  }

  @Test
  void skippedKindsAreUntouched() throws Exception {
    writeRows(data.resolve("plain/a"), 5);
    Directories.write(data.resolve("sink/_spark_metadata/0"), "v1");
    String provider = "spark.sql.sources.provider";
    client.thrift.create_database(
        new Database(
            "replica", null, "file:" + data.resolve("db"), Map.of("repl.target.for", "true")));
    Map<String, Consumer<Table>> kinds = new HashMap<>();
    kinds.put("a_view", table -> table.setTableType("VIRTUAL_VIEW"));
    kinds.put("iceberg", table -> table.putToParameters("table_type", "ICEBERG"));
    kinds.put("delta", table -> table.putToParameters(provider, "delta"));
    kinds.put(
        "hudi",
        table -> table.getSd().setInputFormat("org.apache.hudi.hadoop.HoodieParquetInputFormat"));
    kinds.put("handler", table -> table.putToParameters("storage_handler", "org.example.Handler"));
    kinds.put("jdbc", table -> table.putToParameters(provider, "jdbc"));
    kinds.put(
        "symlinks",
        table ->
            table.getSd().setInputFormat("org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat"));
    kinds.put("opted_out", table -> table.putToParameters("freshstats.enabled", "false"));
    kinds.put("hive_opt_out", table -> table.putToParameters("skip.stats.autoupdate", "true"));
    kinds.put("tmp_excluded", table -> {});
    kinds.put("replica.copy", table -> {});
    kinds.put("sink", table -> table.getSd().setLocation(data.resolve("sink").toString()));
    kinds.put(
        "glob",
        table -> {
          table.putToParameters(provider, "csv");
          table.getSd().getSerdeInfo().putToParameters("path", data + "/pl*");
        });
    kinds.put(
        "found_on_disk",
        table -> {
          table.putToParameters(provider, "csv");
          table.setPartitionKeys(partitionedTable("", null).getPartitionKeys());
        });

    long written = settledWrites();
    for (Map.Entry<String, Consumer<Table>> kind : kinds.entrySet()) {
      Table table = textTable(kind.getKey(), data.resolve("plain"));
      kind.getValue().accept(table);
      client.create(table);
      for (int commit = 0; commit < 3; commit++) {
        client.announceWrite(kind.getKey());
      }
      assertThat(client.parameters(kind.getKey()))
          .as(kind.getKey())
          .doesNotContainKeys(TABLE_FINGERPRINT, SPARK_SIZE, "numRows");
    }
    assertThat(settledWrites()).isEqualTo(written);
    assertThat(metastore.jmx().outcome("skipped_streaming_sink")).isPositive();
  }

  @Test
  void optingOutTakesOurFiguresBack() throws Exception {
    writeRows(data.resolve("p=1/a"), 5);
    client.addPartitions(client.create(partitionedTable("leaving", data)), List.of(1));
    await(() -> client.parameters("leaving"), ofTable(1, 5));

    client.alter("leaving", table -> table.putToParameters("freshstats.enabled", "false"));
    assertThat(client.parameters("leaving"))
        .doesNotContainKeys(TABLE_FINGERPRINT, SPARK_SIZE, "totalSize", "numRows");
    assertThat(client.parameters("leaving", 1)).doesNotContainKeys(FINGERPRINT, "numRows");
  }

  @Test
  void hivesMarkedFiguresStayWhileTheyFitTheFiles() throws Exception {
    Table table = client.create(partitionedTable("marked", data));
    writeRows(data.resolve("p=1/a"), 5);
    // No count of ours would be 4, so the total shows whose count was used.
    Map<String, String> hives =
        Map.of(
            MARK, MARKED, "totalSize", "50", "numFiles", "1", "numRows", "4", "rawDataSize", "45");
    Partition partition = partitionOf(table, 1);
    partition.setParameters(new HashMap<>(hives));
    client.thrift.add_partition(partition);
    await(() -> client.parameters("marked"), Map.of(SPARK_SIZE, "50", "numRows", "4"));
    assertThat(client.parameters("marked", 1)).containsAllEntriesOf(hives);

    writeRows(data.resolve("p=1/b"), 6);
    client.announceWrite("marked");
    assertThat(client.parameters("marked")).containsEntry(SPARK_SIZE, "110");
    await(() -> client.parameters("marked", 1), ofPartition(2, 11));
    assertThat(client.parameters("marked", 1))
        .doesNotContainKey(MARK)
        .containsEntry("rawDataSize", "124");
  }

  @Test
  void aFlaggedCountOfMinusOneGivesWayToTheTrueOne() throws Exception {
    writeRows(data.resolve("p=1/a"), 5);
    Partition partition = partitionOf(client.create(partitionedTable("minus_one", data)), 1);
    partition.setParameters(
        Map.of(MARK, MARKED, "totalSize", "50", "numFiles", "1", "numRows", "-1"));
    client.thrift.add_partition(partition);

    await(() -> client.parameters("minus_one", 1), ofPartition(1, 5));
    assertThat(client.parameters("minus_one", 1)).doesNotContainKey(MARK);
  }

  @Test
  void aCountThatWouldFailTrinosCheckIsWithheld() throws Exception {
    writeRows(data.resolve("p=1/a"), 100);
    client.addPartitions(client.create(partitionedTable("nulls", data)), List.of(1));
    await(() -> client.parameters("nulls"), ofTable(1, 100));
    ColumnStatisticsDesc about = new ColumnStatisticsDesc(false, "default", "nulls");
    about.setPartName("p=1");
    ColumnStatisticsData sixtyNulls =
        ColumnStatisticsData.stringStats(new StringColumnStatsData(9, 9, 60, 1));
    client.thrift.update_partition_column_statistics(
        new ColumnStatistics(
            about, List.of(new ColumnStatisticsObj("line", "string", sixtyNulls))));

    writeRows(data.resolve("p=1/a"), 59);
    client.announceWrite("nulls");
    await(() -> client.parameters("nulls"), ofTable(1, 59));
    assertThat(client.parameters("nulls", 1))
        .containsEntry("totalSize", "590")
        .doesNotContainKey("numRows");

    writeRows(data.resolve("p=1/a"), 60);
    client.announceWrite("nulls");
    await(() -> client.parameters("nulls", 1), ofPartition(1, 60));
  }

  @Test
  void aCountThatCannotBeKnownIsRemovedAndTheSizeStillWritten() throws Exception {
    Table table = client.create(partitionedTable("mixed", data));
    IntStream.rangeClosed(1, 3).forEach(p -> writeRows(data.resolve("p=" + p + "/a"), 10));
    client.addPartitions(table, List.of(1, 2, 3));
    await(() -> client.parameters("mixed"), ofTable(3, 30));

    client.alter("mixed", 2, partition -> partition.getSd().setInputFormat("org.example.Unknown"));
    eventually().until(() -> !client.parameters("mixed").containsKey("numRows"));
    assertThat(client.parameters("mixed", 1)).containsEntry("numRows", "10");
    writeRows(data.resolve("p=3/past-the-budget"), 200_000);
    client.announceWrite("mixed");
    assertThat(client.parameters("mixed"))
        .containsEntry(SPARK_SIZE, "2000300")
        .doesNotContainKey("numRows");
    assertThat(client.parameters("mixed", 2))
        .containsEntry("totalSize", "100")
        .doesNotContainKey("numRows");
    assertThat(client.parameters("mixed", 3))
        .containsEntry("numFiles", "2")
        .doesNotContainKey("numRows");

    // Trino would take the one count for typical of all three.
    eventually().until(() -> !client.parameters("mixed", 1).containsKey("numRows"));
    client.dropPartition("mixed", 3);
    await(() -> client.parameters("mixed", 1), ofPartition(1, 10));
  }

  @Test
  void aWriteWithoutAnEventIsFoundByARead() throws Exception {
    client.create(textTable("silent", writeRows(data.resolve("a"), 1).getParent()));

    writeRows(data.resolve("b"), 2);

    await(() -> client.parametersAsRead("silent"), ofTable(2, 3));
  }

  private static long settledWrites() {
    eventually().until(() -> metastore.jmx().freshStats().getQueuedTables() == 0);
    return metastore.jmx().outcome("written");
  }
}
