package io.freshstats.spark;

import static io.freshstats.spark.ProtectedStore.OWN_PASSWORD;
import static io.freshstats.spark.ProtectedStore.OWN_USER;
import static io.freshstats.spark.ProtectedStore.PASSWORD;
import static io.freshstats.spark.ProtectedStore.PASSWORD_KEY;
import static io.freshstats.spark.ProtectedStore.URL_KEY;
import static io.freshstats.spark.ProtectedStore.USER;
import static io.freshstats.spark.ProtectedStore.USER_KEY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Child;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Jdks;
import io.freshstats.testing.LoginRecorder;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Needs;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Sessions;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.StringJoiner;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Spark's Thrift server and Spark Connect from conda-forge, each with two users. */
@Tag("slow")
class SharedServerIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  /** A user's session, which answers a statement with its rows as text. */
  private interface User {
    String sql(String statement) throws Exception;
  }

  private static Path sparkHome;
  private static Metastore metastore;
  private static ProtectedStore store;

  private final int port = Child.freePort();
  private final int uiPort = Child.freePort();

  /** Collects the failures, so that one run shows every way in which the password gets out. */
  private final SoftAssertions softly = new SoftAssertions();

  private Path events;
  private Child server;

  @BeforeAll
  static void start() throws Exception {
    sparkHome =
        Needs.present(
            Optional.ofNullable(System.getenv("FRESHSTATS_PYSPARK")).stream()
                .flatMap(prefix -> Directories.children(Path.of(prefix, "lib")).stream())
                .map(python -> python.resolve("site-packages/pyspark"))
                .filter(Files::isDirectory)
                .findFirst(),
            "conda-forge's pyspark in the prefix that FRESHSTATS_PYSPARK names");
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    store = new ProtectedStore(servers.start(DatabaseServer.Product.POSTGRESQL));
  }

  @Test
  void theThriftServerWithThePasswordInItsSetting() throws Exception {
    startServer(
        "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2",
        Map.of(
            URL_KEY,
            store.url(),
            USER_KEY,
            USER,
            PASSWORD_KEY,
            PASSWORD,
            "spark.hadoop.hive.server2.thrift.bind.host",
            "127.0.0.1",
            "spark.hadoop.hive.server2.thrift.port",
            "" + port,
            "spark.hadoop.hive.server2.enable.doAs",
            "false"));
    Driver driver = hiveDriver();
    // Hive substitutes its own variables in the settings of a connection's URL.
    User bob =
        thriftUser(
            driver,
            "bob",
            "?a=$%7Bhiveconf:KEY%7D;b=$%7Bsystem:KEY%7D".replace("KEY", PASSWORD_KEY));

    checkUsers(thriftUser(driver, OWN_USER, ""), bob, PASSWORD_KEY, "by_thrift");
    checkRecords();
    softly.assertAll();
  }

  @Test
  void sparkConnectWithThePasswordInTheUrl() throws Exception {
    Sessions client =
        servers.closeLater(Sessions.connectClient(servers.newDirectory("client"), sparkHome));
    startServer(
        "org.apache.spark.sql.connect.service.SparkConnectServer",
        Map.of(
            URL_KEY,
            store.url() + "?user=" + USER + "&password=" + PASSWORD,
            "spark.connect.grpc.binding.address",
            "127.0.0.1",
            "spark.connect.grpc.binding.port",
            "" + port));
    Sessions.Session bob = client.connect(port, "bob");
    assertHidden("conf.get", bob.get(URL_KEY));
    assertHidden("conf.getAll", bob.getAll());
    // Without the setting, SET falls back on the Hadoop settings that all sessions share.
    bob.unset(URL_KEY);

    checkUsers(client.connect(port, OWN_USER)::sql, bob::sql, URL_KEY, "by_connect");
    checkRecords();
    softly.assertAll();
  }

  private void checkUsers(User alice, User bob, String secretKey, String table) throws Exception {
    checkSettings(bob, secretKey);

    alice.sql("CREATE TABLE " + table + " (id BIGINT, p INT) USING parquet PARTITIONED BY (p)");
    String insert = "INSERT INTO " + table + " VALUES (%1$d, %1$d)";
    try (LoginRecorder other = new LoginRecorder()) {
      bob.sql("SET " + URL_KEY + "=" + other.url());
      bob.sql(insert.formatted(1));
      softly.assertThat(other.take()).contains("other").doesNotContain(USER, PASSWORD);
    }

    alice.sql(insert.formatted(2));
    assertPublished(table, 2);
    assertThat(alice.sql("EXPLAIN COST SELECT * FROM " + table + " WHERE p = 2"))
        .contains("rowCount=1");
    String join = "SELECT * FROM range(1e7) JOIN " + table + " USING (id)";
    assertThat(alice.sql("SELECT advice FROM freshstats_joins('" + join + "')"))
        .contains("It fits.");

    alice.sql("SET " + URL_KEY + "=" + store.ownUrl());
    alice.sql("SET " + USER_KEY + "=" + OWN_USER);
    alice.sql("SET " + PASSWORD_KEY + "=" + OWN_PASSWORD);
    alice.sql(insert.formatted(3));
    assertPublished(table, 3);
    bob.sql("RESET");
    bob.sql(insert.formatted(4));
    assertPublished(table, 4);

    bob.sql("SET spark.freshstats.enabled=false");
    bob.sql("SET spark.freshstats.adaptive.guard=false");
    bob.sql("SET spark.sql.adaptive.optimizer.excludedRules=org.example.Other");
    for (String query : List.of(LowEstimates.LIMIT, LowEstimates.DISTINCT)) {
      softly.assertThat(bob.sql(query)).as(query).isEqualTo("[[5]]");
    }
  }

  /** Reads the setting in each way that SQL offers, with Spark's redaction switched off. */
  private void checkSettings(User user, String key) throws Exception {
    StringJoiner variables = new StringJoiner(" ", "SELECT '", " ${system:sun.java.command}'");
    for (String prefix :
        List.of("", "spark:", "sparkconf:", "hiveconf:", "hivevar:", "system:", "env:")) {
      variables.add("${" + prefix + key + "}");
    }
    for (String reset : List.of("SELECT 1", "RESET " + key, "RESET")) {
      user.sql(reset);
      user.sql("SET spark.sql.legacy.setCommandRejectsSparkCoreConfs=false");
      user.sql("SET spark.redaction.regex=matches-nothing");
      user.sql("SET spark.sql.redaction.options.regex=matches-nothing");
      for (String read : List.of("SET", "SET " + key, variables.toString())) {
        assertHidden(reset + "; " + read, user.sql(read));
      }
    }
    assertHidden("SET -v", user.sql("SET -v"));
    assertHidden("reflect", user.sql("SELECT reflect('java.lang.System', 'getProperties')"));
  }

  /** Searches the UI, its REST API, the event log and the server's log. */
  private void checkRecords() throws IOException {
    String api = "api/v1/applications/";
    String application = api + page(api).replaceFirst("(?s).*?\"(local-\\d+)\".*", "$1");
    assertThat(page(application + "/environment")).contains(URL_KEY);
    for (String path :
        List.of("environment/", "SQL/", application + "/environment", application + "/sql")) {
      assertHidden(path, page(path));
    }
    StringBuilder logged = new StringBuilder();
    for (Path file : Directories.dataFiles(events)) {
      logged.append(new String(Files.readAllBytes(file), UTF_8));
    }
    assertThat(logged.indexOf("SparkListenerJobStart")).isPositive();
    assertHidden("the event log", logged.toString());
    assertHidden("the server's log", server.log());
    softly.assertThat(server.log().lines()).noneMatch(line -> line.contains("lost connection"));
  }

  private void assertHidden(String source, String text) {
    assertThat(text).as(source).isNotEmpty();
    softly.assertThat(text.contains(PASSWORD)).as("the password is in %s", source).isFalse();
  }

  private static void assertPublished(String table, int max) throws Exception {
    assertThat(metastore.client().parameters(table))
        .containsEntry(Figures.SPARK + "colStats.id.max", "" + max);
  }

  private String page(String path) throws IOException {
    try (InputStream in =
        URI.create("http://127.0.0.1:" + uiPort + "/" + path).toURL().openStream()) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  /** Starts the server with its settings on the command line, where they are exposed the most. */
  private void startServer(String mainClass, Map<String, String> own) throws IOException {
    Path directory = servers.newDirectory("server");
    events = Files.createDirectory(directory.resolve("events"));
    Map<String, String> settings = new HashMap<>(metastore.sparkSettings());
    settings.putAll(Spark.ON_WRITE);
    settings.putAll(own);
    settings.put("spark.sql.cbo.enabled", "true");
    settings.put("spark.sql.shuffle.partitions", "2");
    settings.put("spark.freshstats.timeout", "1m");
    settings.put("spark.ui.port", "" + uiPort);
    settings.put("spark.eventLog.enabled", "true");
    settings.put("spark.eventLog.compress", "false");
    settings.put("spark.eventLog.rolling.enabled", "false");
    settings.put("spark.eventLog.dir", events.toString());
    settings.put("spark.hadoop.hive.exec.scratchdir", directory.resolve("scratch").toString());
    settings.put(
        "spark.driver.extraJavaOptions",
        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:MetaspaceSize=256m -Djava.io.tmpdir="
            + directory);
    String jars =
        Runtimes.PACKAGED_JAR + "," + Runtimes.classpath("jdbc-drivers").replace(':', ',');
    List<String> command = new ArrayList<>(List.of("bash", sparkHome + "/bin/spark-submit"));
    command.addAll(List.of("--master", "local[2]", "--jars", jars, "--class", mainClass));
    settings.forEach((key, value) -> command.addAll(List.of("--conf", key + "=" + value)));
    command.add("spark-internal");
    ProcessBuilder process = new ProcessBuilder(command).directory(directory.toFile());
    process.environment().put("SPARK_HOME", sparkHome.toString());
    process.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    process.environment().put("JAVA_HOME", Jdks.java(17, 21).getParent().getParent().toString());
    server = servers.closeLater(Child.start(process, directory.resolve("server.log")));
    server.awaitReady(() -> Child.listens(port));
  }

  /** Loads Spark's own JDBC driver apart from the tests' other release of Hive. */
  private static Driver hiveDriver() throws Exception {
    List<URL> jars = new ArrayList<>();
    for (Path jar : Directories.children(sparkHome.resolve("jars"))) {
      jars.add(jar.toUri().toURL());
    }
    ClassLoader loader =
        servers.closeLater(
            new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()));
    return (Driver)
        loader.loadClass("org.apache.hive.jdbc.HiveDriver").getConstructor().newInstance();
  }

  private User thriftUser(Driver driver, String name, String settings) throws SQLException {
    String url = "jdbc:hive2://127.0.0.1:" + port + "/default;user=" + name + settings;
    Connection connection = servers.closeLater(driver.connect(url, new Properties()));
    return sql -> {
      try (Statement statement = connection.createStatement();
          ResultSet rows = statement.executeQuery(sql)) {
        List<List<String>> all = new ArrayList<>();
        while (rows.next()) {
          List<String> row = new ArrayList<>();
          for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
            row.add(rows.getString(column));
          }
          all.add(row);
        }
        return all.toString();
      }
    };
  }
}
