package io.freshstats.catalog;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.freshstats.jdbc.Dialect;
import io.freshstats.jdbc.Insert;
import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.ColumnRows;
import io.freshstats.stats.HiveColumn;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.TableName;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * {@code TAB_COL_STATS} or {@code PART_COL_STATS}, whose columns differ from one Hive to the next.
 */
final class ColumnTable {
  /** Room in {@code CS_ID} for the rows of one owner. */
  private static final int IDS_PER_OWNER = 1 << 16;

  private static final String OUR_TIMESTAMP_ROW =
      "LAST_ANALYZED = " + ColumnRows.OUR_TIME + " and COLUMN_TYPE = 'timestamp'";

  private final ParamsTable owner;
  private final String name;
  private final Set<String> columns;

  ColumnTable(MetastoreDb database, ParamsTable owner) throws SQLException {
    this.owner = owner;
    this.name = owner.columnStatisticsTable;
    this.columns = database.columnsOf(name);
  }

  /**
   * Does what the metastore does before its own first row. Left to itself it would start its
   * sequence from the greatest id, which may then be a negative one of ours.
   */
  static void prepare(MetastoreDb database, ParamsTable owner) throws SQLException {
    String table = owner.columnStatisticsTable;
    if (!database.has(table)) {
      database.createTableOf(owner.columnStatisticsModel);
    }
    if (!database.has(table, "SEQUENCE_TABLE")) {
      return;
    }
    List<String> sequence = singletonList(owner.columnStatisticsModel);
    database.write(
        transaction -> {
          if (transaction
              .list("select 1 from SEQUENCE_TABLE where SEQUENCE_NAME = ?", sequence, row -> true)
              .isEmpty()) {
            long greatest =
                transaction
                    .list("select max(CS_ID) from " + table, emptyList(), row -> row.getLong(1))
                    .get(0);
            transaction.update(
                "insert into SEQUENCE_TABLE (SEQUENCE_NAME, NEXT_VAL) values (?, ?)",
                singletonList(
                    Arrays.asList(owner.columnStatisticsModel, Math.max(0, greatest) + 1)));
          }
        });
  }

  /** The three values of {@link ColumnRows}, for a query of the owner {@code o}. */
  String summary() {
    if (columns.isEmpty()) {
      return "0, 0, 0";
    }
    String greatest =
        greater(
            "coalesce(c.NUM_NULLS, 0)",
            greater("coalesce(c.NUM_TRUES, 0)", "coalesce(c.NUM_FALSES, 0)"));
    String from = String.format("from %s c where c.%s = o.%2$s", name, owner.id);
    return String.format(
        "(select max(%s) %s and c.LAST_ANALYZED <> %s), (select max(%s) %2$s%s), (select count(*)"
            + " %2$s and %s)",
        greatest, from, ColumnRows.OUR_TIME, time(), ofEngine(), OUR_TIMESTAMP_ROW);
  }

  /** Derby has no {@code greatest}. */
  private static String greater(String left, String right) {
    return String.format("case when %1$s > %2$s then %1$s else %2$s end", left, right);
  }

  /** A row without a time is not ours either. */
  private static String time() {
    return "case when c.LAST_ANALYZED > 0 then c.LAST_ANALYZED else "
        + (ColumnRows.OUR_TIME + 1)
        + " end";
  }

  /** Hive 4 keeps each engine's rows apart, and Trino reads Hive's. */
  private String ofEngine() {
    return columns.contains("ENGINE") ? " and c.ENGINE = 'hive'" : "";
  }

  /**
   * Makes the changes of column statistics that the updates call for. The owners must be locked.
   */
  void write(
      SqlTransaction transaction, Dialect dialect, TableName table, List<StatsUpdate> updates)
      throws SQLException {
    if (columns.isEmpty()) {
      return;
    }
    delete(transaction, dialect, those(updates, StatsUpdate::changesColumns));
    transaction.update(
        "delete from " + name + " where " + owner.id + " = ? and " + OUR_TIMESTAMP_ROW,
        Lists.transform(
            those(updates, StatsUpdate::dropsTimestampRows),
            update -> singletonList(update.target().id())));
    insert(transaction, table, updates);
    rename(transaction, table, those(updates, StatsUpdate::renamesColumns));
  }

  private static List<StatsUpdate> those(List<StatsUpdate> updates, Predicate<StatsUpdate> which) {
    return updates.stream().filter(which).collect(toList());
  }

  /** Deletes our rows, or all rows where new ones take their place. */
  private void delete(SqlTransaction transaction, Dialect dialect, List<StatsUpdate> updates)
      throws SQLException {
    Map<Long, StatsUpdate> byOwner = Maps.uniqueIndex(updates, update -> update.target().id());
    List<List<Long>> deleted = new ArrayList<>();
    transaction.queryIn(
        dialect.forUpdate(
            String.format(
                "select c.CS_ID, c.%s, %s from %s c where c.%1$s in (?...)%s",
                owner.id, time(), name, ofEngine())),
        emptyList(),
        new ArrayList<>(byOwner.keySet()),
        row -> {
          StatsUpdate update = requireNonNull(byOwner.get(row.getLong(2)));
          long time = row.getLong(3);
          boolean replaced = !update.columns().isEmpty();
          if (replaced && time > update.target().columnRows().analyzedAt()) {
            throw new ConflictException("its columns were analyzed during the refresh");
          }
          if (replaced || time == ColumnRows.OUR_TIME) {
            deleted.add(singletonList(row.getLong(1)));
          }
        });
    transaction.update("delete from " + name + " where CS_ID = ?", deleted);
  }

  private void rename(SqlTransaction transaction, TableName table, List<StatsUpdate> updates)
      throws SQLException {
    if (columns.contains("TABLE_NAME")) {
      transaction.update(
          String.format(
              "update %s set DB_NAME = ?, TABLE_NAME = ? where %s = ? and LAST_ANALYZED = %s",
              name, owner.id, ColumnRows.OUR_TIME),
          Lists.transform(
              updates, it -> Arrays.asList(table.database(), table.table(), it.target().id())));
    }
  }

  private void insert(SqlTransaction transaction, TableName table, List<StatsUpdate> updates)
      throws SQLException {
    Map<String, List<List<?>>> rowsByStatement = new HashMap<>();
    for (StatsUpdate update : updates) {
      for (int position = 0; position < update.columns().size(); position++) {
        Insert row = row(table, update.target(), update.columns().get(position), position);
        rowsByStatement.computeIfAbsent(row.into(), key -> new ArrayList<>()).add(row.values());
      }
    }
    for (Map.Entry<String, List<List<?>>> rows : rowsByStatement.entrySet()) {
      transaction.update("insert " + rows.getKey(), rows.getValue());
    }
  }

  /** A row for {@link Dialect#tryInserts} for each owner, all of whose rows fall into one gap. */
  List<Insert> trials(TableName table, List<StatsUpdate> updates) {
    return Lists.transform(
        those(updates, update -> !columns.isEmpty() && !update.columns().isEmpty()),
        update -> row(table, update.target(), update.columns().get(0), IDS_PER_OWNER - 1));
  }

  private Insert row(TableName table, StatsTarget target, HiveColumn column, int position) {
    Map<String, Object> row = new HashMap<>(column.values());
    // The metastore's sequence gives only positive ids, and taking one would lock it for all.
    row.put("CS_ID", -target.id() * IDS_PER_OWNER - position);
    row.put(owner.id, target.id());
    row.put("LAST_ANALYZED", ColumnRows.OUR_TIME);
    row.put("ENGINE", "hive");
    row.put("CAT_NAME", table.catalog());
    row.put("DB_NAME", table.database());
    row.put("TABLE_NAME", table.table());
    row.put("PARTITION_NAME", target.partitionName());
    row.keySet().removeIf(key -> !columns.contains(key));
    return new Insert(name, row);
  }
}
