package io.freshstats.catalog;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import com.google.common.collect.Lists;
import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.LongFunction;
import org.apache.hadoop.hive.metastore.Warehouse;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.MetaException;

/**
 * The row of one table, or the rows of some of its partitions, that a client's call changes.
 *
 * <p>The call locks these rows in its own transaction. Our own write ({@link ConditionalWrite})
 * needs the same rows and gives way, so the two never overlap. The locks are the database's, so
 * they hold across metastores and end with the transaction.
 */
public final class ClientRows {
  /** Names partitions, which can take a query for the table's partition keys. */
  private interface PartitionNames {
    List<String> find(SqlTransaction transaction, long tableId) throws SQLException;
  }

  private final TableName table;
  private final ParamsTable owner;
  private final PartitionNames partitionNames;

  /** The ids of the rows, as {@link #tryLock} last found them. */
  private final List<Long> ids = new ArrayList<>();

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
      ids.addAll(findIds(transaction, database.hasCatalogs()));
    }
    for (List<Long> page : Lists.partition(ids, SqlTransaction.MAX_LIST_SIZE)) {
      List<Long> locked =
          database.dialect().lockForClient(transaction, owner.table, owner.id, page);
      if (locked.size() < page.size()) {
        return false;
      }
    }
    return true;
  }

  /** Returns the ids in ascending order, so that all clients lock in the same order. */
  private Collection<Long> findIds(SqlTransaction transaction, boolean hasCatalogs)
      throws SQLException {
    List<String> values = new ArrayList<>(Arrays.asList(table.table(), table.database()));
    String sql =
        "select t.TBL_ID from TBLS t join DBS d on d.DB_ID = t.DB_ID where t.TBL_NAME = ? and"
            + " d.NAME = ?";
    if (hasCatalogs) {
      values.add(table.catalog());
      sql += " and d.CTLG_NAME = ?";
    }
    List<Long> tableIds = transaction.list(sql, values, row -> row.getLong(1));
    if (owner == ParamsTable.TABLE || tableIds.isEmpty()) {
      return tableIds;
    }
    Set<Long> partitionIds = new TreeSet<>();
    List<String> names = partitionNames.find(transaction, tableIds.get(0));
    for (List<String> page : Lists.partition(names, SqlTransaction.MAX_LIST_SIZE)) {
      transaction.queryIn(
          "select PART_ID from PARTITIONS where TBL_ID = ? and PART_NAME in (?...)",
          tableIds,
          page,
          row -> partitionIds.add(row.getLong(1)));
    }
    return partitionIds;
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
    for (List<Long> page : Lists.partition(ids, SqlTransaction.MAX_LIST_SIZE)) {
      transaction.queryIn(select, emptyList(), page, row -> stored.add(row.getString(1)));
      LongFunction<StatsParameters> statistics = owner.readStatistics(transaction, page);
      hadOurs |= page.stream().anyMatch(id -> statistics.apply(id).columnRecord().isPresent());
    }
    return hadOurs && columns.stream().noneMatch(stored::contains);
  }
}
