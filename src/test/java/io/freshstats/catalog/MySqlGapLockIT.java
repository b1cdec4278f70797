package io.freshstats.catalog;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Another session locks the gap where a new parameter belongs, and MySQL's INSERT must wait. */
@Tag("slow")
class MySqlGapLockIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  /** For each waiting transaction, the rows that it has locked or changed. */
  private static final String ROWS_HELD_BY_WAITERS =
      """
      select trx_rows_modified + (
        select count(*) from performance_schema.data_locks
        where engine_transaction_id = trx_id and lock_type = 'RECORD' and lock_status = 'GRANTED')
      from information_schema.innodb_trx where trx_state = 'LOCK WAIT'
      """;

  private static DatabaseServer database;
  private static Metastore metastore;
  private static Connection observer;

  private Connection holder;
  private String table;

  @BeforeAll
  static void start() throws Exception {
    database = servers.start(DatabaseServer.Product.MYSQL).withOfficialSchema(HiveVersion.V4_0);
    observer = servers.closeLater(database.connect());
    try (Statement statement = observer.createStatement()) {
      // So that no timeout frees a client that we hold up.
      statement.execute("set global innodb_lock_wait_timeout = 1000");
    }
    metastore = servers.start(new MetastoreConfig(HiveVersion.V4_0).on(database));
  }

  /** Three partitions are due for their first statistics, and the gap is in the last of them. */
  @BeforeEach
  void lockAGap(TestInfo test) throws Exception {
    table = "t" + Integer.toHexString(test.getDisplayName().hashCode());
    Path data = servers.newDirectory("data");
    List.of(1, 2, 3).forEach(p -> writeRows(data.resolve("p=" + p + "/a"), p));
    var definition = partitionedTable(table, data);
    definition.putToParameters("freshstats.enabled", "false");
    Client client = metastore.client();
    client.create(definition);
    for (int p = 1; p <= 3; p++) {
      client.addPartitions(definition, List.of(p));
    }

    holder = servers.closeLater(database.connect());
    holder.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    holder.setAutoCommit(false);
    long last = numbers(observer, "select max(PART_ID) from PARTITIONS").get(0);
    String absentRow = "PART_ID = " + last + " and PARAM_KEY = 'freshstats.fingerprint'";
    assertThat(numbers(holder, "select 1 from PARTITION_PARAMS where " + absentRow + " for update"))
        .isEmpty();
    client.alter(table, it -> it.getParameters().remove("freshstats.enabled"));
  }

  @Test
  void ourInsertWaitsWithNoRowLockedAndLeavesNoSetting() throws Exception {
    assertThat(awaitWaiters()).containsExactly(0L);
    Future<?> drop = dropInBackground(1);
    eventually().until(drop::isDone);
    drop.get();
    await(() -> metastore.client().parameters(table, 2), Map.of("numRows", "2"));

    holder.rollback();
    await(() -> metastore.client().parameters(table), ofTable(2, 5));
    String changedSettings =
        """
        select count(*) from performance_schema.variables_by_thread
        where (variable_name, variable_value)
          in (('innodb_lock_wait_timeout', '1'), ('foreign_key_checks', 'OFF'))
        """;
    eventually().until(() -> numbers(observer, changedSettings).equals(List.of(0L)));
  }

  /** A DELETE that waits at one of our locks resumes there, and would miss a row before it. */
  @Test
  void aDropThatBeginsBeforeOurInsertBreaksNoForeignKey() throws Exception {
    awaitWaiters();
    Future<?> drop = dropInBackground(3);
    String waits =
        "select count(*) from performance_schema.data_locks where lock_status = 'WAITING'";
    eventually().until(() -> drop.isDone() || numbers(observer, waits).get(0) > 1);

    holder.rollback();
    drop.get();
    await(() -> metastore.client().parameters(table), ofTable(2, 3));
    assertThat(metastore.log().lines()).noneMatch(line -> line.contains("Falling back to ORM"));
    String orphans =
        "select PART_ID from PARTITION_PARAMS where PART_ID not in (select PART_ID from"
            + " PARTITIONS)";
    assertThat(numbers(observer, orphans)).isEmpty();
  }

  @Test
  void ourInsertOfColumnStatisticsWaitsWithNoOwnerLocked() throws Exception {
    holder.rollback();
    Client client = metastore.client();
    await(() -> client.parameters(table), ofTable(3, 6));
    String name = table + "_analyzed";
    client.create(
        textTable(name, writeRows(servers.newDirectory("data").resolve("a"), 5).getParent()));
    long id = numbers(observer, "select max(TBL_ID) from TBLS").get(0);
    assertThat(numbers(holder, "select 1 from TAB_COL_STATS where TBL_ID = " + id + " for update"))
        .isEmpty();
    Map<String, String> analysis = new HashMap<>(Map.of(SPARK + "numRows", "5", SPARK_SIZE, "50"));
    Map.of("version", "2", "distinctCount", "1", "nullCount", "0", "avgLen", "9", "maxLen", "9")
        .forEach((field, value) -> analysis.put(SPARK + "colStats.line." + field, value));

    client.alter(name, it -> it.getParameters().putAll(analysis));

    assertThat(awaitWaiters()).as("only the trial row, which no client needs").containsExactly(1L);
    holder.rollback();
    eventually().until(() -> !client.columns(name, List.of("line")).isEmpty());
  }

  @Test
  void theSweepRecordIsInsertedAndReplaced() {
    eventually()
        .until(
            () ->
                metastore
                    .client()
                    .thrift
                    .get_database("default")
                    .getParameters()
                    .getOrDefault(SweepRecord.KEY, "")
                    .startsWith("1:done:"));
  }

  private static List<Long> awaitWaiters() {
    // InnoDB renews its table of transactions only after 100 ms without a reader.
    return eventually()
        .pollInterval(Duration.ofMillis(150))
        .until(() -> numbers(observer, ROWS_HELD_BY_WAITERS), waiters -> !waiters.isEmpty());
  }

  private Future<?> dropInBackground(int partition) {
    FutureTask<Void> drop =
        new FutureTask<>(
            () -> {
              try (Client client = metastore.newClient()) {
                client.dropPartition(table, partition);
              }
              return null;
            });
    new Thread(drop).start();
    return drop;
  }

  private static List<Long> numbers(Connection connection, String sql) throws SQLException {
    List<Long> numbers = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      while (rows.next()) {
        numbers.add(rows.getLong(1));
      }
    }
    return numbers;
  }
}
