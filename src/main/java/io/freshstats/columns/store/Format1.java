package io.freshstats.columns.store;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch;
import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.Digest;
import io.freshstats.stats.TableName;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Reads and removes what releases up to 0.2.0 have stored, for the migration to the current format.
 *
 * <p>Format 1 has three tables. {@code freshstats_tables} has each table's id, which is a digest of
 * its name. {@code freshstats_entries} has each entry's table and rows. {@code freshstats_columns}
 * has an entry's sketches, by the position of their column.
 */
public final class Format1 {
  private final StoreDatabase database;

  Format1(StoreDatabase database) {
    this.database = database;
  }

  /** The tables that still have entries in this format. */
  public List<TableName> tables() {
    String sql = "select table_name from freshstats_tables";
    return database.inTransaction(
        transaction ->
            transaction.list(sql, emptyList(), row -> TableNames.decode(row.getString(1))));
  }

  public boolean has(TableName table) {
    return !ids("select table_id from freshstats_tables", table).isEmpty();
  }

  /** The ids of all of a table's entries. */
  public Set<Long> entryIds(TableName table) {
    return new HashSet<>(ids("select entry_id from freshstats_entries", table));
  }

  /**
   * Reads an entry, and gives its sketches the ids that their columns have now. A sketch that is
   * damaged is left out. Empty if the entry is no longer stored.
   *
   * @param columnIds the id of each data column, by its position
   */
  public Optional<Entry> read(long entryId, Map<Integer, Long> columnIds) {
    return database.inTransaction(
        transaction -> {
          List<Long> rows =
              transaction.list(
                  "select row_count from freshstats_entries where entry_id = ?",
                  singletonList(entryId),
                  row -> row.getLong(1));
          Map<Long, SerializedSketch> sketches = new HashMap<>();
          transaction.query(
              "select column_no, summary, quantiles from freshstats_columns where entry_id = ?",
              singletonList(entryId),
              row -> {
                Long columnId = columnIds.get(row.getInt(1));
                if (columnId != null && !rows.isEmpty()) {
                  SerializedSketch.ofFormat1(row.getBytes(2), row.getBytes(3), rows.get(0))
                      .ifPresent(sketch -> sketches.put(columnId, sketch));
                }
              });
          return rows.stream().findFirst().map(count -> Entry.of(count, sketches));
        });
  }

  /** Removes a table's entries. Its name goes last, so a killed run leaves the rest to the next. */
  public void forget(TableName table) {
    for (List<Long> page :
        Iterables.partition(new TreeSet<>(entryIds(table)), SqlTransaction.MAX_LIST_SIZE)) {
      List<List<Long>> keys = Lists.transform(page, Collections::singletonList);
      database.run(
          transaction -> {
            transaction.update("delete from freshstats_entries where entry_id = ?", keys);
            transaction.update("delete from freshstats_columns where entry_id = ?", keys);
          });
    }
    String sql = "delete from freshstats_tables where table_id = ?";
    database.run(transaction -> transaction.update(sql, singletonList(singletonList(idOf(table)))));
  }

  private List<Long> ids(String select, TableName table) {
    return database.inTransaction(
        transaction ->
            transaction.list(
                select + " where table_id = ?", singletonList(idOf(table)), row -> row.getLong(1)));
  }

  private static long idOf(TableName table) {
    return Digest.of(table.toString());
  }
}
