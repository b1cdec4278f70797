package io.freshstats.alter;

import static io.freshstats.testing.Background.inBackground;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Trino;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.hadoop.hive.metastore.api.ColumnStatistics;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsData;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsDesc;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsObj;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.LongColumnStatsData;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A client writes and deletes column statistics while we store and remove ours. */
@Tag("slow")
class ColumnStatisticsRaceIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final List<String> COLUMNS = List.of("a", "b", "c", "d");

  /** Our rows come while the client's transaction has looked for old ones and found none. */
  @Test
  void aColumnNeverGetsTwoRows() throws Exception {
    HiveVersion version = HiveVersion.V3_1;
    DatabaseServer database =
        servers.start(DatabaseServer.Product.POSTGRESQL).withOfficialSchema(version);
    Metastore metastore =
        servers.start(new MetastoreConfig(version).on(database).withBothListeners());
    Client client = metastore.client();
    Client other = servers.closeLater(metastore.newClient());
    Connection sql = servers.closeLater(database.connect());
    create(client, "raced");
    // Each row that the client inserts now takes half a second.
    execute(
        sql,
        "create function slowly() returns trigger language plpgsql as $$ begin perform"
            + " pg_sleep(0.5); return new; end $$");
    execute(
        sql,
        "create trigger slow before insert on \"TAB_COL_STATS\" for each row when (new.\"CS_ID\" >"
            + " 0) execute function slowly()");

    Future<?> theirs =
        inBackground(() -> other.thrift.update_table_column_statistics(statisticsOf("raced")));
    eventually().until(() -> count(sql, "pg_stat_activity where wait_event = 'PgSleep'") > 0);
    execute(
        sql,
        "insert into \"TABLE_PARAMS\" select \"TBL_ID\", key, value from \"TBLS\", json_each_text('"
            + new ObjectMapper().writeValueAsString(analysis())
            + "')");
    client.fire("raced", List.of(), Client.insertEvent(version));
    theirs.get();

    // The client reads while our refresh may still be trying.
    assertThat(count(sql, "\"TAB_COL_STATS\"")).isEqualTo(COLUMNS.size());
    eventually().until(() -> metastore.jmx().freshStats().getQueuedTables() == 0);
    assertThat(count(sql, "\"TAB_COL_STATS\" where \"CS_ID\" > 0")).isEqualTo(COLUMNS.size());
    assertThat(count(sql, "\"TAB_COL_STATS\"")).isEqualTo(COLUMNS.size());
  }

  /** Trino reads the statistics, alters the table, and then deletes each. */
  @Test
  void trinoInsertsWithoutCollectingColumnStatistics() throws Exception {
    Trino.installation();
    Metastore metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withBothListeners()
                .set("hive.freshstats.wait", "30s"));
    Trino trino = servers.startTrino(metastore);
    Client client = metastore.client();
    create(client, "inserted");
    client.alter("inserted", table -> table.getParameters().putAll(analysis()));
    eventually().until(() -> client.columns("inserted", COLUMNS).size() == COLUMNS.size());
    trino.set("hive.collect_column_statistics_on_write", false);

    trino.sql("INSERT INTO inserted VALUES (1, 2, 3, 4)");

    assertThat(trino.sql("SELECT count(*) FROM inserted")).containsExactly(List.of("6"));
    assertThat(client.columns("inserted", COLUMNS)).isEmpty();
  }

  private static void create(Client client, String name) throws Exception {
    Table table =
        textTable(name, writeRows(servers.newDirectory("data").resolve("a"), 5).getParent());
    table.setOwner(System.getProperty("user.name"));
    table
        .getSd()
        .setCols(COLUMNS.stream().map(column -> new FieldSchema(column, "int", null)).toList());
    client.create(table);
    await(() -> client.parameters(name), ofTable(1, 5));
  }

  /** What Spark's ANALYZE adds to the table's size. */
  private static Map<String, String> analysis() {
    Map<String, String> parameters = new HashMap<>(Map.of(SPARK + "numRows", "5"));
    for (String column : COLUMNS) {
      Map.of(
              "version",
              "2",
              "distinctCount",
              "3",
              "nullCount",
              "0",
              "min",
              "1",
              "max",
              "3",
              "avgLen",
              "4",
              "maxLen",
              "4")
          .forEach(
              (field, value) -> parameters.put(SPARK + "colStats." + column + "." + field, value));
    }
    return parameters;
  }

  private static ColumnStatistics statisticsOf(String table) {
    return new ColumnStatistics(
        new ColumnStatisticsDesc(true, "default", table),
        COLUMNS.stream()
            .map(
                column ->
                    new ColumnStatisticsObj(
                        column,
                        "int",
                        ColumnStatisticsData.longStats(new LongColumnStatsData(0, 2))))
            .toList());
  }

  private static void execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  private static long count(Connection connection, String source) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("select count(*) from " + source)) {
      row.next();
      return row.getLong(1);
    }
  }
}
