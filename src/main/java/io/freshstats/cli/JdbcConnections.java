package io.freshstats.cli;

import io.freshstats.catalog.Connections;
import io.freshstats.catalog.MetastoreDb;
import io.freshstats.support.Failures;
import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Optional;

/** One connection of our own to the metastore's database, with the metastore's credentials. */
final class JdbcConnections implements Connections, AutoCloseable {
  static final String ADVICE =
      "check the javax.jdo.option.Connection* settings, and that the driver is in Hive's lib";

  private static final String OPTION = "javax.jdo.option.Connection";
  private static final String DERBY_DEFAULT = "jdbc:derby:;databaseName=metastore_db";
  private static final String DERBY_IN_USE = "XSDB6";
  private static final int LOGIN_SECONDS = 15;

  private final Connection connection;

  JdbcConnections(Site site) throws SQLException {
    try {
      Optional<String> driver = site.get(OPTION + "DriverName");
      if (driver.isPresent()) {
        Class.forName(driver.get()).getConstructor().newInstance();
      }
      // This also reads a Hadoop credential provider, as the metastore does.
      char[] password = site.configuration().getPassword(OPTION + "Password");
      DriverManager.setLoginTimeout(LOGIN_SECONDS);
      connection =
          DriverManager.getConnection(
              // A mistaken path must not leave a new, empty database behind.
              url(site).replaceAll("(?i);create=true", ""),
              site.get(OPTION + "UserName").orElse("APP"),
              password == null ? "mine" : new String(password));
    } catch (ReflectiveOperationException | IOException e) {
      throw new SQLException(Failures.describe(e), e);
    }
    connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    connection.setAutoCommit(false);
  }

  private static String url(Site site) {
    return site.get(OPTION + "URL").orElse(DERBY_DEFAULT);
  }

  /** Whether only one process at a time can have the database open. */
  static boolean isEmbedded(Site site) {
    return url(site).matches("jdbc:derby:(?!//).*");
  }

  /** A failure in one line, without a password that a URL in it may hold. */
  static String describe(SQLException failure) {
    for (Throwable each : failure) {
      if (each instanceof SQLException
          && DERBY_IN_USE.equals(((SQLException) each).getSQLState())) {
        return "the metastore has its embedded Derby open, and must be stopped for this";
      }
    }
    return Failures.withoutPasswords(Failures.describe(failure));
  }

  String product() throws SQLException {
    return connection.getMetaData().getDatabaseProductName()
        + " "
        + connection.getMetaData().getDatabaseProductVersion();
  }

  /** Keeps some other database from passing for a metastore's that has no tables. */
  void checkSchema(MetastoreDb database) throws SQLException {
    if (!database.has("DBS")) {
      throw new SQLException("the database holds no metastore schema that this user can see");
    }
  }

  @Override
  public <T> T inTransaction(Work<T> work) throws SQLException {
    boolean committed = false;
    try {
      T result = work.run(connection);
      connection.commit();
      committed = true;
      return result;
    } finally {
      if (!committed && !connection.isClosed()) {
        connection.rollback();
      }
    }
  }

  @Override
  public void close() throws SQLException {
    connection.rollback();
    connection.close();
  }
}
