package io.freshstats.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A PostgreSQL, MariaDB or MySQL server of the test's own, on loopback, with one empty database.
 */
public final class DatabaseServer implements AutoCloseable {
  /** Which server. */
  public enum Product {
    POSTGRESQL,
    MARIADB,
    MYSQL
  }

  private static final String USER = "hive";

  /** Hive's default, which it sends when it is given none. Only MySQL checks it. */
  private static final String PASSWORD = "mine";

  private final Product product;
  private final Path directory;
  private final int port = Child.freePort();
  private Child child;
  private boolean officialSchema;

  private DatabaseServer(Product product, Path directory) {
    this.product = product;
    this.directory = directory;
  }

  public static DatabaseServer start(Product product) throws IOException, SQLException {
    Path installer =
        switch (product) {
          case POSTGRESQL -> program("initdb");
          case MARIADB -> program("mariadb-install-db");
          case MYSQL -> mySqlProgram();
        };
    // Not under the checkout: when the tests run as root, the server's user must reach it.
    Path directory = Files.createTempDirectory("freshstats-database");
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
    DatabaseServer server = new DatabaseServer(product, directory);
    Child.run(server.installCommand(installer), directory.resolve("install.log"));
    server.resume();
    try (Connection connection = server.connect(server.builtInDatabase());
        Statement statement = connection.createStatement()) {
      // Hive's own schema for MySQL is in Latin-1, and its keys are too long for anything wider.
      statement.execute(
          "create database metastore"
              + (product == Product.POSTGRESQL ? "" : " character set latin1 collate latin1_bin"));
    }
    return server;
  }

  /**
   * Creates Hive's official schema, from the scripts that come with the metastore's distribution.
   * Without this, a metastore makes a schema of its own bit by bit.
   */
  public DatabaseServer withOfficialSchema(HiveVersion version) throws IOException, SQLException {
    String release = Map.of(HiveVersion.V3_1, "3.1.0", HiveVersion.V4_0, "4.0.0").get(version);
    String kind = product == Product.POSTGRESQL ? "postgres" : "mysql";
    Path script =
        Runtimes.distribution()
            .resolve(
                "scripts/metastore/upgrade/%s/hive-schema-%s.%s.sql"
                    .formatted(kind, release, kind));
    try (Connection connection = connect("metastore?allowMultiQueries=true");
        Statement statement = connection.createStatement()) {
      statement.execute(Files.readString(script));
    }
    officialSchema = true;
    return this;
  }

  private ProcessBuilder installCommand(Path installer) {
    String data = directory.resolve("data").toString();
    return switch (product) {
      case POSTGRESQL ->
          command(installer, "-D", data, "-U", USER, "-A", "trust", "-E", "UTF8", "--no-sync");
      case MARIADB -> command(installer, "--no-defaults", "--datadir=" + data, "--skip-test-db");
      case MYSQL -> {
        // Without its grant tables MySQL opens no port, so it needs a real user.
        String user =
            "create user %1$s identified by '%2$s';%ngrant all on *.* to %1$s with grant option;%n"
                .formatted(USER, PASSWORD);
        Path script = Directories.write(directory.resolve("user.sql"), user);
        yield mySqlCommand("--initialize-insecure", "--init-file=" + script);
      }
    };
  }

  /** Starts the server on its existing data. */
  public void resume() {
    String data = directory.resolve("data").toString();
    ProcessBuilder command =
        switch (product) {
          case POSTGRESQL ->
              command(
                  program("postgres"),
                  "-D" + data,
                  "-p" + port,
                  "-h127.0.0.1",
                  "-k" + directory,
                  "-cfsync=off",
                  "-cmax_connections=200");
          case MARIADB ->
              command(
                  program("mariadbd"),
                  "--no-defaults",
                  "--datadir=" + data,
                  "--port=" + port,
                  "--bind-address=127.0.0.1",
                  "--socket=" + directory.resolve("socket"),
                  "--skip-grant-tables",
                  "--innodb-print-all-deadlocks",
                  "--innodb-flush-log-at-trx-commit=2");
          case MYSQL ->
              mySqlCommand(
                  "--port=" + port,
                  "--bind-address=127.0.0.1",
                  "--socket=" + directory.resolve("socket"),
                  "--mysqlx=off",
                  "--innodb-print-all-deadlocks",
                  "--log-error-verbosity=3");
        };
    child = Child.start(command, directory.resolve("server.log"));
    child.awaitReady(this::answers);
  }

  /** Stops the server at once, cutting off its clients. */
  public void stop() {
    if (product == Product.POSTGRESQL && child.process().isAlive()) {
      // Killed outright it would leave its shared memory behind.
      String data = directory.resolve("data").toString();
      Child.run(
          command(program("pg_ctl"), "-D", data, "-m", "fast", "stop"),
          directory.resolve("stop.log"));
    }
    child.close();
  }

  private ProcessBuilder command(Path program, String... arguments) {
    List<String> command = new ArrayList<>();
    if (System.getProperty("user.name").equals("root")) {
      command.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
    }
    command.add(program.toString());
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command).directory(directory.toFile());
  }

  /** Runs as the tests' own user, even as root: the program may lie in that user's home. */
  private ProcessBuilder mySqlCommand(String... arguments) {
    List<String> command =
        new ArrayList<>(
            List.of(
                mySqlProgram().toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + directory.resolve("data"),
                "--skip-log-bin",
                "--innodb-doublewrite=off",
                "--innodb-flush-method=nosync",
                "--innodb-flush-log-at-trx-commit=2"));
    command.addAll(List.of(arguments));
    return new ProcessBuilder(command).directory(directory.toFile());
  }

  /** Not from the PATH, where MariaDB has a program of the same name. */
  private static Path mySqlProgram() {
    return Needs.present(
        Optional.ofNullable(System.getenv("FRESHSTATS_MYSQL"))
            .map(home -> Path.of(home, "bin", "mysqld"))
            .filter(Files::isExecutable),
        "an installation of MySQL 8 in FRESHSTATS_MYSQL");
  }

  private static Path program(String name) {
    List<Path> directories = new ArrayList<>(List.of(Path.of("/usr/sbin")));
    Directories.children(Path.of("/usr/lib/postgresql"))
        .forEach(version -> directories.add(0, version.resolve("bin")));
    return Needs.program(name, directories.toArray(Path[]::new));
  }

  private boolean answers() {
    try (Connection connection = connect(builtInDatabase())) {
      return connection.isValid(1);
    } catch (SQLException e) {
      return false;
    }
  }

  private String builtInDatabase() {
    return product == Product.POSTGRESQL ? "postgres" : "mysql";
  }

  private String url(String database) {
    String scheme = product == Product.POSTGRESQL ? "postgresql" : "mariadb";
    String url = "jdbc:" + scheme + "://127.0.0.1:" + port + "/" + database;
    String login = "allowPublicKeyRetrieval=true&password=" + PASSWORD;
    return product == Product.MYSQL ? url + (url.contains("?") ? "&" : "?") + login : url;
  }

  private Connection connect(String database) throws SQLException {
    return DriverManager.getConnection(url(database), USER, "");
  }

  public Connection connect() throws SQLException {
    return connect("metastore");
  }

  /** What Spark needs in order to keep column statistics on this server. */
  public Map<String, String> storeSettings() {
    return Map.of(
        "spark.freshstats.store.url", url("metastore"), "spark.freshstats.store.user", USER);
  }

  /** What a metastore needs in order to use this server, through the server's own driver. */
  public Map<String, String> settings() {
    return Map.of(
        "javax.jdo.option.ConnectionURL",
        switch (product) {
          case POSTGRESQL -> url("metastore");
          // Hive 3 knows the database by the name MySQL alone.
          case MARIADB -> url("metastore?useMysqlMetadata=true");
          case MYSQL -> url("metastore?sslMode=DISABLED").replace("mariadb", "mysql");
        },
        "datanucleus.schema.autoCreateAll",
        String.valueOf(!officialSchema),
        "javax.jdo.option.ConnectionDriverName",
        switch (product) {
          case POSTGRESQL -> "org.postgresql.Driver";
          case MARIADB -> "org.mariadb.jdbc.Driver";
          case MYSQL -> "com.mysql.cj.jdbc.Driver";
        },
        "javax.jdo.option.ConnectionUserName",
        USER);
  }

  /** The deadlocks that the server has broken since it started. */
  public long deadlocks() throws SQLException {
    if (product == Product.POSTGRESQL) {
      return child.log().lines().filter(line -> line.contains("deadlock detected")).count();
    }
    String sql =
        product == Product.MARIADB
            ? "show global status like 'Innodb_deadlocks'"
            : "select name, count from information_schema.innodb_metrics"
                + " where name = 'lock_deadlocks'";
    try (Connection connection = connect();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      row.next();
      return row.getLong(2);
    }
  }

  public String log() {
    return child.log();
  }

  @Override
  public void close() {
    stop();
    Directories.delete(directory);
  }
}
