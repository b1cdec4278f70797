package io.freshstats.columns.store;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.Properties;
import java.util.regex.Pattern;

/**
 * Opens connections to PostgreSQL, MySQL and MariaDB that give up on a silent server. By default
 * their drivers wait for an answer for ever. A timeout that the URL sets is left as it is.
 */
final class DriverTimeouts {
  /** The longest wait to reach the server, and for each of its answers during the login. */
  private static final int LOGIN_SECONDS = 10;

  /** The longest wait for each later answer. It outlasts MySQL's wait of 50 seconds for a lock. */
  private static final int NETWORK_SECONDS = 120;

  private static final String CONNECT_TIMEOUT = "connectTimeout";
  private static final String SOCKET_TIMEOUT = "socketTimeout";

  private DriverTimeouts() {}

  /** Connects, after adding the timeouts to the properties. Other databases get none. */
  static Connection connect(Driver driver, String url, Properties properties) throws SQLException {
    boolean postgres = url.startsWith("jdbc:postgresql:");
    if (!postgres && !url.startsWith("jdbc:mysql") && !url.startsWith("jdbc:mariadb:")) {
      return driver.connect(url, properties);
    }
    int unitsPerSecond = postgres ? 1 : 1000;
    if (!sets(url, CONNECT_TIMEOUT)) {
      properties.setProperty(CONNECT_TIMEOUT, String.valueOf(LOGIN_SECONDS * unitsPerSecond));
    }
    if (sets(url, SOCKET_TIMEOUT)) {
      return driver.connect(url, properties);
    }
    // Only the socket's timeout covers the login in all three drivers. So it starts short, unless
    // the URL allows the login a time of its own.
    boolean ownLoginTime = sets(url, CONNECT_TIMEOUT) || sets(url, "loginTimeout");
    int seconds = ownLoginTime ? NETWORK_SECONDS : LOGIN_SECONDS;
    properties.setProperty(SOCKET_TIMEOUT, String.valueOf(seconds * unitsPerSecond));
    Connection connection = driver.connect(url, properties);
    try {
      connection.setNetworkTimeout(Runnable::run, NETWORK_SECONDS * 1000);
      return connection;
    } catch (SQLException failure) {
      connection.close();
      throw failure;
    }
  }

  /** Whether the URL has this parameter, in its query or in MySQL's parentheses after a host. */
  private static boolean sets(String url, String parameter) {
    return Pattern.compile("(?i)[?&(,]" + parameter + "=").matcher(url).find();
  }
}
