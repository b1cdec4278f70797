package io.freshstats.spark;

import io.freshstats.testing.DatabaseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Two databases on PostgreSQL, each with an owner who needs a password. */
final class ProtectedStore {
  static final String URL_KEY = "spark.freshstats.store.url";
  static final String USER_KEY = "spark.freshstats.store.user";
  static final String PASSWORD_KEY = "spark.freshstats.store.password";

  /** The application's login. No word in the password makes Spark redact it. */
  static final String USER = "keeper";

  static final String PASSWORD = "Xq7vLm2Rz";

  /** The login of a user who has a database of her own. */
  static final String OWN_USER = "alice";

  static final String OWN_PASSWORD = "Hn4bTw9Kc";

  private final String server;

  ProtectedStore(DatabaseServer postgres) throws IOException, SQLException {
    server = postgres.storeSettings().get(URL_KEY).replace("/metastore", "/");
    try (Connection connection = postgres.connect();
        Statement statement = connection.createStatement()) {
      statement.execute("create role " + USER + " login password '" + PASSWORD + "'");
      statement.execute("create role " + OWN_USER + " login password '" + OWN_PASSWORD + "'");
      statement.execute("create database shared owner " + USER);
      statement.execute("create database own owner " + OWN_USER);
      try (ResultSet file = statement.executeQuery("show hba_file")) {
        file.next();
        Files.writeString(
            Path.of(file.getString(1)),
            "host shared,own all 127.0.0.1/32 password\nhost all all 127.0.0.1/32 trust\n");
      }
      statement.execute("select pg_reload_conf()");
    }
  }

  String url() {
    return server + "shared";
  }

  String ownUrl() {
    return server + "own";
  }
}
