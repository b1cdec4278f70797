package io.freshstats.cli;

import io.freshstats.catalog.MetastoreDb;
import io.freshstats.jdbc.DirectConnection;
import io.freshstats.support.Failures;
import java.io.IOException;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Optional;

/** Connects to the metastore's database, with the metastore's credentials. */
final class MetastoreJdbc {
  static final String ADVICE =
      "check the javax.jdo.option.Connection* settings, and that the driver is in Hive's lib";

  private static final String OPTION = "javax.jdo.option.Connection";
  private static final String DERBY_DEFAULT = "jdbc:derby:;databaseName=metastore_db";
  private static final String DERBY_IN_USE = "XSDB6";
  private static final int LOGIN_SECONDS = 15;

  private MetastoreJdbc() {}

  static DirectConnection connect(Site site) throws SQLException {
    try {
      Optional<String> driver = site.get(OPTION + "DriverName");
      if (driver.isPresent()) {
        Class.forName(driver.get()).getConstructor().newInstance();
      }
      // This also reads a Hadoop credential provider, as the metastore does.
      char[] password = site.configuration().getPassword(OPTION + "Password");
      DriverManager.setLoginTimeout(LOGIN_SECONDS);
      return new DirectConnection(
          DriverManager.getConnection(
              // A mistaken path must not leave a new, empty database behind.
              url(site).replaceAll("(?i);create=true", ""),
              site.get(OPTION + "UserName").orElse("APP"),
              password == null ? "mine" : new String(password)));
    } catch (ReflectiveOperationException | IOException e) {
      throw new SQLException(Failures.describe(e), e);
    }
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
    return Failures.anyInChain(failure, each -> DERBY_IN_USE.equals(each.getSQLState()))
        ? "the metastore has its embedded Derby open, and must be stopped for this"
        : Failures.withoutPasswords(Failures.describe(failure));
  }

  /**
   * Opens the database, and checks that it has a metastore schema. Otherwise a wrong database would
   * look like a metastore without tables.
   */
  static MetastoreDb checkedDatabase(DirectConnection connection) throws SQLException {
    MetastoreDb database = new MetastoreDb(connection);
    if (!database.has("DBS")) {
      throw new SQLException("the database holds no metastore schema that this user can see");
    }
    return database;
  }
}
