package io.freshstats.jdbc;

import static java.util.Collections.emptyList;

import com.google.common.collect.Lists;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** How one kind of database takes a lock at once or not at all (NOWAIT). */
public interface Dialect {
  /**
   * The dialect of a connection's database.
   *
   * @throws UnsupportedMetastoreException if it cannot refuse to wait for a lock
   */
  static Dialect of(Connection connection) throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    String product = database.getDatabaseProductName();
    if (product.equals("PostgreSQL") && database.getDatabaseMajorVersion() >= 10) {
      return new PostgresDialect();
    }
    if (product.equals("MySQL") || product.equals("MariaDB")) {
      return MySqlDialect.of(connection);
    }
    if (product.equals("Apache Derby")) {
      return DerbyDialect.of(connection);
    }
    throw unsupported(product + " " + database.getDatabaseProductVersion());
  }

  static UnsupportedMetastoreException unsupported(String database) {
    return new UnsupportedMetastoreException(
        "the metastore's database is "
            + database
            + ", but a write that never waits for a lock needs"
            + " PostgreSQL 10, MySQL 8.0, MariaDB 10.6 or later, or embedded Derby");
  }

  /** Fits a statement, whose identifiers are in double quotes, to this database. */
  default String adapt(String sql) {
    return sql;
  }

  default String firstRows(String select, int rows) {
    return select + " limit " + rows;
  }

  /** A text column, made fit for a UNION with text columns that are declared otherwise. */
  default String inUnion(String column) {
    return column;
  }

  /** Runs the work of any transaction, reading or writing. */
  default <T> T around(Connection connection, Connections.Work<T> work) throws SQLException {
    return work.run(connection);
  }

  /** Runs the part of a transaction that takes locks, with the shortest waits that can be set. */
  default void write(SqlTransaction transaction, SqlTransaction.Action write) throws SQLException {
    write.run(transaction);
  }

  /** Inserts rows whose owners the transaction has locked. */
  default void insert(SqlTransaction transaction, ParameterRows added) throws SQLException {
    transaction.update("insert " + added.into(1), added.rows());
  }

  /**
   * Sets the values of rows that the transaction has locked. One statement for many rows could read
   * others on its way, and outside PostgreSQL it would lock those too.
   */
  default void update(SqlTransaction transaction, ParameterRows replaced) throws SQLException {
    transaction.update(
        "update " + replaced.table + " set PARAM_VALUE = ?" + replaced.where(),
        Lists.transform(replaced.rows(), row -> Arrays.asList(row.get(2), row.get(0), row.get(1))));
  }

  /** Deletes rows that the transaction has locked, whatever their values. */
  default void delete(SqlTransaction transaction, ParameterRows removed) throws SQLException {
    transaction.update(
        "delete from " + removed.table + removed.where(),
        Lists.transform(removed.rows(), row -> row.subList(0, 2)));
  }

  /**
   * Finds out, with nothing locked, whether new rows could be inserted without waiting. It is
   * needed only where an INSERT cannot refuse to wait, and must come first in its transaction.
   *
   * @param trials each inserts one row that no client would insert, beside those that will follow
   */
  default void tryInserts(SqlTransaction transaction, Supplier<List<Insert>> trials)
      throws SQLException {}

  /**
   * Locks storage descriptors for a client's transaction, and returns the ids of those that are now
   * locked. One that someone else holds is left out. That is no error, so the transaction goes on.
   */
  default List<Long> lockDescriptors(SqlTransaction transaction, List<Long> ids)
      throws SQLException {
    List<Long> locked = new ArrayList<>();
    // The location is in no index, so MySQL must lock the row itself and not an index entry.
    String select = "select SD_ID, LOCATION from SDS where SD_ID in (?...)";
    transaction.queryIn(
        select + " for update skip locked", emptyList(), ids, row -> locked.add(row.getLong(1)));
    return locked;
  }

  /** The SELECT, made to keep others from changing its rows, without waiting. */
  default String forShare(String select) {
    return select + " for share nowait";
  }

  /** The SELECT, made to reserve its rows for a change, without waiting. */
  default String forUpdate(String select) {
    return select + " for update nowait";
  }

  /**
   * Whether to insert new rows before locking the old ones. Where a DELETE that was blocked at a
   * row resumes from that row, it would miss rows inserted ahead of it, and the drop that it is
   * part of would break a foreign key.
   */
  boolean insertsFirst();

  /** Whether the failure means only that someone else got there first. */
  boolean isConflict(SQLException failure);

  /** Whether the failure means that an auto-created schema does not have a table yet. */
  boolean isMissingTable(SQLException failure);
}
