package io.freshstats.catalog;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import io.freshstats.jdbc.Dialect;
import io.freshstats.jdbc.ParameterRows;
import io.freshstats.jdbc.SqlTransaction;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * The value through which metastores that share a database agree on which of them runs the sweep.
 * It is stored as a parameter of the Hive database {@code default}, which cannot be dropped, so
 * that we need no table of our own.
 */
final class SweepRecord {
  static final String KEY = "freshstats.sweep";

  private static final String ROW = " where DB_ID = ? and PARAM_KEY = ?";
  private static final String SELECT = "select PARAM_VALUE from DATABASE_PARAMS" + ROW;

  private final SqlTransaction transaction;
  private final Dialect dialect;

  SweepRecord(SqlTransaction transaction, Dialect dialect) {
    this.transaction = transaction;
    this.dialect = dialect;
  }

  String read() throws SQLException {
    return value(SELECT, databaseId());
  }

  /**
   * Sets the record to {@code value} if it still holds {@code expected}, and fails otherwise. Empty
   * text stands for an absent record.
   */
  void replace(String expected, String value) throws SQLException {
    long id = databaseId();
    if (expected.isEmpty() && !value.isEmpty()) {
      ParameterRows added = new ParameterRows("DATABASE_PARAMS", "DB_ID").add(id, KEY, value);
      dialect.tryInserts(transaction, added::trials);
      lockDatabase(id);
      // The primary key refuses the row if another metastore was first.
      dialect.insert(transaction, added);
      return;
    }
    lockDatabase(id);
    if (!value(dialect.forUpdate(SELECT), id).equals(expected)) {
      throw new ConflictException("another metastore has taken the sweep");
    }
    if (value.isEmpty()) {
      transaction.update(
          "delete from DATABASE_PARAMS" + ROW, singletonList(Arrays.asList(id, KEY)));
    } else {
      transaction.update(
          "update DATABASE_PARAMS set PARAM_VALUE = ?" + ROW,
          singletonList(Arrays.asList(value, id, KEY)));
    }
  }

  private void lockDatabase(long id) throws SQLException {
    String sql = dialect.forShare("select DB_ID from DBS where DB_ID = ?");
    if (transaction.list(sql, singletonList(id), row -> row.getLong(1)).isEmpty()) {
      throw new ConflictException("the database default does not exist yet");
    }
  }

  private long databaseId() throws SQLException {
    String sql = "select min(DB_ID) from DBS where NAME = 'default'";
    return transaction.list(sql, emptyList(), row -> row.getLong(1)).get(0);
  }

  private String value(String select, long id) throws SQLException {
    List<String> values =
        transaction.list(
            select, Arrays.asList(id, KEY), row -> Objects.toString(row.getString(1), ""));
    return values.isEmpty() ? "" : values.get(0);
  }
}
