package io.freshstats.jdbc;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;

/** Transactions on one connection of our own, for one thread at a time. */
public final class DirectConnection implements Connections, AutoCloseable {
  private final Connection connection;
  private boolean closed;

  /** Takes ownership of the connection, and closes it if it cannot be set up. */
  public DirectConnection(Connection connection) throws SQLException {
    this.connection = connection;
    try {
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      connection.setAutoCommit(false);
    } catch (SQLException failure) {
      close();
      throw failure;
    }
  }

  @Override
  public <T> T inTransaction(Work<T> work) throws SQLException {
    try {
      T result = work.run(connection);
      connection.commit();
      return result;
    } catch (SQLException | RuntimeException failure) {
      try {
        connection.rollback();
      } catch (SQLException lost) {
        close();
      }
      throw failure;
    }
  }

  /** The database's name and version. */
  public String product() throws SQLException {
    DatabaseMetaData database = connection.getMetaData();
    return database.getDatabaseProductName() + " " + database.getDatabaseProductVersion();
  }

  /** True after {@link #close}, or once a failed rollback has shown that the connection is lost. */
  public boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
    try (Connection open = connection) {
      open.rollback();
    } catch (SQLException alreadyLost) {
      // Nothing is left to release.
    }
  }
}
