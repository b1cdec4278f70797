package io.freshstats.catalog;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.LongFunction;
import org.apache.hadoop.hive.metastore.Warehouse;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.MetaException;

/**
 * The database rows that a client's call locks, to stand for the table or partitions it changes.
 *
 * <p>The call locks these rows in its own transaction. Our own write ({@link ConditionalWrite})
 * needs the same rows and gives way, so the two never overlap. The locks are the database's, so
 * they hold across metastores and end with the transaction.
 *
 * <p>The row of a table or partition is that of its storage descriptor, in {@code SDS}. A table's
 * row in {@code TBLS} would not do: on MySQL and MariaDB, adding a partition takes a shared lock on
 * that row.
 */
public final class ClientRows {
  /** Supplies the partitions' names. Building them may need a query for the partition keys. */
  private interface PartitionNames {
    List<String> find(SqlTransaction transaction, long tableId) throws SQLException;
  }

  private final TableName table;
  private final ParamsTable owner;
  private final PartitionNames partitionNames;

  /**
   * Maps each storage descriptor's id to its table's or partition's. Filled by {@link #tryLock}.
   */
  private final Map<Long, Long> ids = new TreeMap<>();

  private ClientRows(TableName table, ParamsTable owner, PartitionNames partitionNames) {
    this.table = table;
    this.owner = owner;
    this.partitionNames = partitionNames;
  }

  public static ClientRows ofTable(TableName table) {
    return new ClientRows(table, ParamsTable.TABLE, (transaction, tableId) -> emptyList());
  }

  public static ClientRows ofPartitionsNamed(TableName table, Collection<String> names) {
    return new ClientRows(
        table, ParamsTable.PARTITION, (transaction, tableId) -> new ArrayList<>(names));
  }

  /** Takes each partition's values, in the order of the table's partition keys. */
  public static ClientRows ofPartitions(TableName table, List<List<String>> partitions) {
    return new ClientRows(
        table,
        ParamsTable.PARTITION,
        (transaction, tableId) -> namesOf(partitions, transaction, tableId));
  }

  private static List<String> namesOf(
      List<List<String>> partitions, SqlTransaction transaction, long tableId) throws SQLException {
    List<FieldSchema> keys =
        transaction.list(
            "select PKEY_NAME from PARTITION_KEYS where TBL_ID = ? order by INTEGER_IDX",
            singletonList(tableId),
            row -> new FieldSchema(row.getString(1), "string", null));
    List<String> names = new ArrayList<>();
    for (List<String> values : partitions) {
      try {
        names.add(Warehouse.makePartName(keys, values));
      } catch (MetaException valuesDoNotFitTheKeys) {
        // There is no such partition to lock. The metastore will tell the client.
      }
    }
    return names;
  }

  public TableName table() {
    return table;
  }

  /** Locks those of the rows that exist, and returns false if someone else holds one of them. */
  public boolean tryLock(MetastoreDb database, Connection connection) throws SQLException {
    SqlTransaction transaction = database.transactionOn(connection);
    ids.clear();
    if (database.has("DBS", "TBLS", owner.table)) {
      findIds(transaction, database.hasCatalogs());
    }
    // The ids ascend, so all clients lock in the same order.
    for (List<Long> page : Iterables.partition(ids.keySet(), SqlTransaction.MAX_LIST_SIZE)) {
      List<Long> locked = database.dialect().lockDescriptors(transaction, page);
      if (locked.size() < page.size()) {
        return false;
      }
    }
    return true;
  }

  private void findIds(SqlTransaction transaction, boolean hasCatalogs) throws SQLException {
    List<String> values = new ArrayList<>(Arrays.asList(table.table(), table.database()));
    String sql =
        "select t.SD_ID, t.TBL_ID from TBLS t join DBS d on d.DB_ID = t.DB_ID where t.TBL_NAME = ?"
            + " and d.NAME = ?";
    if (hasCatalogs) {
      values.add(table.catalog());
      sql += " and d.CTLG_NAME = ?";
    }
    if (owner == ParamsTable.TABLE) {
      transaction.query(sql, values, this::noteIds);
      return;
    }
    for (long tableId : transaction.list(sql, values, row -> row.getLong(2))) {
      for (List<String> page :
          Lists.partition(
              partitionNames.find(transaction, tableId), SqlTransaction.MAX_LIST_SIZE)) {
        transaction.queryIn(
            "select SD_ID, PART_ID from PARTITIONS where TBL_ID = ? and PART_NAME in (?...)",
            singletonList(tableId),
            page,
            this::noteIds);
      }
    }
  }

  /**
   * Records the ids in a result row. A view's partition has no descriptor and is left out; we never
   * write to one, so it needs no lock.
   */
  private void noteIds(ResultSet row) throws SQLException {
    long descriptorId = row.getLong(1);
    if (!row.wasNull()) {
      ids.put(descriptorId, row.getLong(2));
    }
  }

  /**
   * Whether the locked rows once had column statistics of ours, and have none for these columns
   * now. A client that deletes those statistics may then have read them before we removed them.
   */
  public boolean haveLostOurStatisticsOf(
      List<String> columns, MetastoreDb database, Connection connection) throws SQLException {
    if (columns.isEmpty() || !database.has(owner.columnStatisticsTable)) {
      return false;
    }
    SqlTransaction transaction = database.transactionOn(connection);
    String select =
        String.format(
            "select COLUMN_NAME from %s where %s in (?...)", owner.columnStatisticsTable, owner.id);
    Set<String> stored = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    boolean hadOurs = false;
    for (List<Long> page : Iterables.partition(ids.values(), SqlTransaction.MAX_LIST_SIZE)) {
      transaction.queryIn(select, emptyList(), page, row -> stored.add(row.getString(1)));
      LongFunction<StatsParameters> statistics = owner.readStatistics(transaction, page);
      hadOurs |= page.stream().anyMatch(id -> statistics.apply(id).columnRecord().isPresent());
    }
    return hadOurs && columns.stream().noneMatch(stored::contains);
  }
}
