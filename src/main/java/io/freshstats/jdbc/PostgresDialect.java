package io.freshstats.jdbc;

import java.sql.SQLException;
import java.util.Arrays;

/** The dialect of PostgreSQL, and of databases that identify themselves as PostgreSQL. */
final class PostgresDialect implements Dialect {
  /** Turns three bound arrays into rows, so that one planned statement fits any number of rows. */
  private static final String GIVEN = "unnest(?, ?, ?) as given (id, name, content)";

  @Override
  public void write(SqlTransaction transaction, SqlTransaction.Action write) throws SQLException {
    // lock_timeout limits the waits that NOWAIT does not cover, far below the deadlock timeout. The
    // idle timeout frees our locks if this JVM freezes. The asynchronous commit frees them without
    // waiting for a disk or a standby. A crash can then lose the commit, but only as a whole, and
    // the next refresh repeats it.
    transaction.execute(
        "SET LOCAL lock_timeout = '20ms'; SET LOCAL idle_in_transaction_session_timeout = '5s';"
            + " SET LOCAL synchronous_commit = off");
    write.run(transaction);
  }

  @Override
  public void insert(SqlTransaction transaction, ParameterRows added) throws SQLException {
    change(transaction, "insert " + added.into() + " select * from " + GIVEN, added);
  }

  @Override
  public void update(SqlTransaction transaction, ParameterRows replaced) throws SQLException {
    String update = "update " + replaced.table + " set PARAM_VALUE = content";
    change(transaction, update + " from " + GIVEN + whereGiven(replaced), replaced);
  }

  @Override
  public void delete(SqlTransaction transaction, ParameterRows removed) throws SQLException {
    String delete = "delete from " + removed.table;
    change(transaction, delete + " using " + GIVEN + whereGiven(removed), removed);
  }

  private static String whereGiven(ParameterRows rows) {
    return " where " + rows.ownerColumn + " = id and PARAM_KEY = name";
  }

  private static void change(SqlTransaction transaction, String sql, ParameterRows rows)
      throws SQLException {
    transaction.updateWithArrays(sql, rows.rows(), "int8", "text", "text");
  }

  @Override
  public boolean insertsFirst() {
    return false;
  }

  @Override
  public boolean isConflict(SQLException failure) {
    // Lock not available, serialization failure, deadlock, duplicate key, owner gone.
    return Arrays.asList("55P03", "40001", "40P01", "23505", "23503")
        .contains(failure.getSQLState());
  }

  @Override
  public boolean isMissingTable(SQLException failure) {
    return "42P01".equals(failure.getSQLState());
  }
}
