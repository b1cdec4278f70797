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

/**
 * The SQL with which one kind of database takes a lock at once or not at all (NOWAIT).
 *
 * <p>The <em>owner</em> of a parameter row is the table, partition or database that it belongs to.
 */
public interface Dialect {
  /**
   * The dialect of a connection's database.
   *
   * @throws UnsupportedMetastoreException if the database cannot refuse to wait for a lock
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

  /** Wraps a text column so that a UNION can combine it with columns of another collation. */
  default String inUnion(String column) {
    return column;
  }

  /** Runs the work of a transaction. A dialect can override this to set up each read and write. */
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
   * Sets the values of rows that the transaction has locked, with one statement for each row. A
   * single statement for many rows could scan other rows, and outside PostgreSQL would lock them.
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
   * Tests whether new rows could be inserted without waiting, and throws if not. Only a database
   * whose INSERT cannot refuse to wait needs this. It must be the transaction's first step, so that
   * no lock is held while it waits.
   *
   * @param trials throwaway rows that no client would insert, each next to a real row in the index
   */
  default void tryInserts(SqlTransaction transaction, Supplier<List<Insert>> trials)
      throws SQLException {}

  /**
   * Locks storage descriptors in a client's transaction, and returns the ids that it locked. A row
   * that someone else holds is skipped without an error, so the transaction stays usable.
   */
  default List<Long> lockDescriptors(SqlTransaction transaction, List<Long> ids)
      throws SQLException {
    List<Long> locked = new ArrayList<>();
    // LOCATION is selected because it is in no index. That makes MySQL lock the row itself, and not
    // just an index entry.
    String select = "select SD_ID, LOCATION from SDS where SD_ID in (?...)";
    transaction.queryIn(
        select + " for update skip locked", emptyList(), ids, row -> locked.add(row.getLong(1)));
    return locked;
  }

  /** Makes a SELECT take shared locks on its rows, and fail if it would have to wait. */
  default String forShare(String select) {
    return select + " for share nowait";
  }

  /** Makes a SELECT lock its rows for a change, and fail if it would have to wait. */
  default String forUpdate(String select) {
    return select + " for update nowait";
  }

  /**
   * Whether a write must insert its new parameter rows before it locks the existing ones.
   *
   * <p>In some databases, a client's DELETE that was blocked at one of our locked rows resumes from
   * that row. It would miss a row that we then insert earlier in the index, and the client's drop
   * of the table or partition would violate a foreign key.
   */
  boolean insertsFirst();

  /** Whether the failure only means that another transaction holds or has changed our rows. */
  boolean isConflict(SQLException failure);

  /** Whether the failure means that an auto-created schema does not have a table yet. */
  boolean isMissingTable(SQLException failure);
}
