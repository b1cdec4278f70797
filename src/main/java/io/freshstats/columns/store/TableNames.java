package io.freshstats.columns.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Arrays.asList;
import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.joining;

import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.Digest;
import io.freshstats.stats.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Records the name under which each table was last analyzed, so that the sketches of dropped tables
 * can be removed.
 *
 * <p>A table that is no longer under its name is <em>missing</em>. It may have been dropped or
 * renamed, and the catalog does not say which. So its sketches stay for a week, in which an
 * analysis under the new name claims them. They go sooner if two newer tables have had that name
 * since, because a table that is rebuilt every hour would otherwise fill the store.
 */
public final class TableNames {
  private static final Duration KEEP_MISSING = Duration.ofDays(7);

  /** The value of {@code missing_since} for a table that is not missing. */
  private static final long PRESENT = 0;

  private final StoreDatabase database;

  TableNames(StoreDatabase database) {
    this.database = database;
  }

  /**
   * Records that a table has this name now. It always writes, so that a store which is read-only
   * fails before any data is scanned.
   */
  public void record(long tableId, TableName name, Instant now) {
    long nameId = Digest.of(name.toString());
    List<Row> sameName = select(" where name_id = ?", singletonList(nameId));
    if (sameName.stream().noneMatch(row -> row.tableId == tableId && row.missingSince == PRESENT)) {
      for (Row earlier : sameName) {
        if (earlier.tableId == tableId) {
          continue;
        }
        if (earlier.missingSince == PRESENT) {
          markMissing(earlier, now);
        } else {
          forget(earlier);
        }
      }
    }
    database.run(
        transaction -> {
          deleteRow(transaction, tableId);
          transaction.update(
              "insert into freshstats_names values (?, ?, ?, ?)",
              singletonList(asList(tableId, nameId, encode(name), PRESENT)));
        });
  }

  /**
   * Marks the tables that are gone as missing, and forgets those that have been missing too long.
   */
  public void forgetDropped(Predicate<TableName> isGone, Instant now) {
    for (Row row : select("", emptyList())) {
      if (row.missingSince == PRESENT) {
        if (isGone.test(row.name)) {
          markMissing(row, now);
        }
      } else if (row.missingSince < now.minus(KEEP_MISSING).toEpochMilli()) {
        forget(row);
      }
    }
  }

  private List<Row> select(String condition, List<?> values) {
    String sql = "select table_id, table_name, missing_since from freshstats_names" + condition;
    return database.inTransaction(transaction -> transaction.list(sql, values, Row::new));
  }

  /** Marks the table, unless another run has recorded a new name for it in the meantime. */
  private void markMissing(Row row, Instant now) {
    String sql = "update freshstats_names set missing_since = ? where table_id = ? and name_id = ?";
    List<?> values = asList(now.toEpochMilli(), row.tableId, Digest.of(row.name.toString()));
    database.run(transaction -> transaction.update(sql, singletonList(values)));
  }

  private void forget(Row row) {
    new EntryRows(database, row.tableId).deleteAll();
    database.run(transaction -> deleteRow(transaction, row.tableId));
  }

  private static void deleteRow(SqlTransaction transaction, long tableId) throws SQLException {
    transaction.update(
        "delete from freshstats_names where table_id = ?", singletonList(singletonList(tableId)));
  }

  /** Names are stored in Base64, which any character set of the database can hold. */
  private static String encode(TableName name) {
    return Stream.of(name.database(), name.table())
        .map(part -> Base64.getUrlEncoder().encodeToString(part.getBytes(UTF_8)))
        .collect(joining("."));
  }

  static TableName decode(String stored) {
    String[] parts = stored.split("\\.", 2);
    Arrays.setAll(parts, i -> new String(Base64.getUrlDecoder().decode(parts[i]), UTF_8));
    return TableName.of(null, parts[0], parts[1]);
  }

  private static final class Row {
    final long tableId;
    final TableName name;
    final long missingSince;

    Row(ResultSet row) throws SQLException {
      this.tableId = row.getLong(1);
      this.name = decode(row.getString(2));
      this.missingSince = row.getLong(3);
    }
  }
}
