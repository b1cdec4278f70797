package io.freshstats.alter;

import static io.freshstats.testing.Background.inBackground;
import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Background;
import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.List;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.ColumnStatistics;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsData;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsDesc;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsObj;
import org.apache.hadoop.hive.metastore.api.DropPartitionsRequest;
import org.apache.hadoop.hive.metastore.api.RequestPartsSpec;
import org.apache.hadoop.hive.metastore.api.SetPartitionsStatsRequest;
import org.apache.hadoop.hive.metastore.api.StringColumnStatsData;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each call that could meet one of our writes waits for it, and not inside the database. */
@Tag("slow")
class ClientLocksIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private Metastore metastore;
  private Connection holder;

  /** The other versions meet their locks in the races. */
  static Stream<HiveVersion> versions() {
    return Matrix.of(
        List.of(HiveVersion.V2_3, HiveVersion.V4_2),
        List.of(HiveVersion.V3_1, HiveVersion.V4_0, HiveVersion.V4_1));
  }

  @ParameterizedTest
  @MethodSource("versions")
  void everyChangeOfATableOrPartitionTakesItsLock(HiveVersion version) throws Exception {
    DatabaseServer database = servers.start(DatabaseServer.Product.POSTGRESQL);
    metastore = servers.start(new MetastoreConfig(version).on(database).withBothListeners());
    holder = servers.closeLater(database.connect());
    holder.setAutoCommit(false);
    Client client = metastore.client();
    // The first round lets the metastore create its schema, for which it locks whole tables.
    for (boolean held : List.of(false, true)) {
      Path data = servers.newDirectory("data");
      client.create(textTable("plain", data.resolve("plain")));
      client.addPartitions(
          client.create(partitionedTable("parted", data.resolve("parted"))), List.of(1, 2, 3));
      ColumnStatisticsDesc ofPartition = new ColumnStatisticsDesc(false, "default", "parted");
      ofPartition.setPartName("p=1");

      run(
          held,
          "TBLS",
          () -> client.alter("plain", table -> table.putToParameters("team", "sales")));
      run(
          held,
          "TBLS",
          () ->
              client.thrift.update_table_column_statistics(
                  statistics(new ColumnStatisticsDesc(true, "default", "plain"))));
      run(
          held,
          "PARTITIONS",
          () -> client.alter("parted", 1, partition -> partition.putToParameters("team", "sales")));
      run(
          held,
          "PARTITIONS",
          () ->
              client.thrift.alter_partitions(
                  "default", "parted", List.of(client.get("parted", 2))));
      run(
          held,
          "PARTITIONS",
          () -> client.thrift.update_partition_column_statistics(statistics(ofPartition)));
      run(
          held,
          "PARTITIONS",
          () ->
              client.thrift.set_aggr_stats_for(
                  new SetPartitionsStatsRequest(List.of(statistics(ofPartition)))));
      run(
          held,
          "PARTITIONS",
          () -> client.deleteColumnStatistics("parted", "p=1", "line", version));
      run(held, "PARTITIONS", () -> client.dropPartition("parted", 2));
      run(
          held,
          "PARTITIONS",
          () ->
              client.thrift.drop_partitions_req(
                  new DropPartitionsRequest(
                      "default", "parted", RequestPartsSpec.names(List.of("p=3")))));
      run(held, "PARTITIONS", () -> client.thrift.drop_table("default", "parted", false));
      run(held, "TBLS", () -> client.thrift.drop_table("default", "plain", false));
    }
    assertThat(metastore.jmx().outcome("alter_unordered")).isZero();
  }

  /** Runs a call, if asked to while all rows of a table are locked as our own write locks them. */
  private void run(boolean held, String table, Background.Calls call) throws Exception {
    if (!held) {
      call.run();
      return;
    }
    try (Statement statement = holder.createStatement()) {
      statement.execute("select 1 from \"" + table + "\" join \"SDS\" using (\"SD_ID\") for share");
      Future<?> running = inBackground(call);
      Thread.sleep(300);

      assertThat(running).isNotDone();
      try (ResultSet waiters = statement.executeQuery("select 1 from pg_locks where not granted")) {
        assertThat(waiters.next()).as("a wait inside the database").isFalse();
      }
      holder.rollback();
      running.get();
    }
  }

  private static ColumnStatistics statistics(ColumnStatisticsDesc owner) {
    ColumnStatisticsData data =
        ColumnStatisticsData.stringStats(new StringColumnStatsData(9, 9, 0, 1));
    return new ColumnStatistics(owner, List.of(new ColumnStatisticsObj("line", "string", data)));
  }
}
