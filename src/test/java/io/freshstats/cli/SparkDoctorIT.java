package io.freshstats.cli;

import static io.freshstats.cli.install.SparkDefaults.EXTENSION;
import static io.freshstats.cli.install.SparkDefaults.EXTENSIONS;
import static io.freshstats.cli.install.SparkDefaults.STORE_URL;
import static io.freshstats.cli.install.SparkDefaults.STORE_USER;
import static io.freshstats.testing.DatabaseServer.Product.POSTGRESQL;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import io.freshstats.columns.store.Store;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.columns.store.StoreHealth;
import io.freshstats.testing.Child;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Needs;
import io.freshstats.testing.Release;
import io.freshstats.testing.Runtimes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.alias.CredentialProvider;
import org.apache.hadoop.security.alias.CredentialProviderFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The archive's doctor on a host with Spark and no metastore, and the SQL that makes its store. */
@Tag("slow")
class SparkDoctorIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String PASSWORD_KEY = "spark.freshstats.store.password";
  private static final String PROVIDERS = "hadoop.security.credential.provider.path";
  private static final String PASSWORD = "s3cret-word";
  private static Release release;

  private Path home;

  @BeforeAll
  static void unpack() throws IOException {
    release = Release.unpackInto(servers.newDirectory("release"));
  }

  @BeforeEach
  void makeASparkHome() throws IOException {
    home = servers.newDirectory("spark");
    Files.createDirectory(home.resolve("jars"));
    Directories.write(home.resolve("conf/spark-defaults.conf"), "");
  }

  private void set(String key, Object value) throws IOException {
    Files.writeString(home.resolve("conf/spark-defaults.conf"), key + " " + value + "\n", APPEND);
  }

  private void install() throws IOException {
    Files.copy(Runtimes.PACKAGED_JAR, home.resolve("jars/freshstats.jar"));
    set(EXTENSIONS, "their.Extension, " + EXTENSION);
  }

  private String doctor(int exitCode, String... options) throws IOException {
    Release.Result result =
        release.run(
            Stream.concat(Stream.of("doctor", "--spark-home", home), Stream.of(options)).toArray());
    assertThat(result.out() + result.err()).doesNotContain(PASSWORD);
    return result.exitsWith(exitCode).out();
  }

  @Test
  void eachMissingPartOfTheSparkSideIsNamed() throws Exception {
    assertThat(doctor(1))
        .containsPattern("FAULT +spark-jar +freshstats.jar is neither")
        .containsPattern("FAULT +spark-extension .* is not in spark.sql.extensions")
        .containsPattern("ok +store-login +embedded Derby")
        .doesNotContain("registration");

    install();
    Path other = home.resolve("other.jar");
    try (ZipOutputStream jar = new ZipOutputStream(Files.newOutputStream(other))) {
      jar.putNextEntry(new ZipEntry("io/freshstats/FreshStatsListener.class"));
    }
    set("spark.jars", other);
    set(STORE_URL, "jdbc:postgresql://127.0.0.1:" + Child.freePort() + "/f?password=" + PASSWORD);
    assertThat(doctor(1))
        .containsPattern("FAULT +spark-jar .*other.jar is release unknown")
        .containsPattern("ok +spark-extension")
        .containsPattern("FAULT +store-driver +no jar");

    set("spark.jars", Runtimes.classpath("jdbc-drivers").replace(':', ','));
    assertThat(doctor(1)).containsPattern("FAULT +store-login .*refused");
    set(STORE_URL, "jdbc:postgresql://127.0.0.1:" + Child.freePort() + "/f");
    set("spark.hadoop." + PROVIDERS, "none://file/a");
    assertThat(doctor(1)).containsPattern("FAULT +store-login +the password cannot be read");

    release.run("doctor", "--spark-home", home.resolve("conf")).failsWith(2, "--spark-home");
  }

  @Test
  void sparksOwnJarsRunTheDoctorAndItsJarIsNotTakenForTheMetastores() throws Exception {
    Runtimes.link("spark-3.5", home.resolve("jars"));
    Release onHost = release.with("SPARK_HOME", home);
    Release besideMetastore = onHost.with("HIVE_HOME", servers.newDirectory("hive"));
    assertThat(besideMetastore.run("doctor").out())
        .containsPattern("ok +spark .*does not use FreshStats");

    install();
    assertThat(onHost.run("doctor", "--json").exitsWith(0).json().findValuesAsText("check"))
        .containsExactly("server", "spark-jar", "spark-extension", "store-login");
    assertThat(besideMetastore.run("doctor").out())
        .containsPattern("FAULT +jar +freshstats.jar is not among the metastore's")
        .containsPattern("ok +spark-jar");
  }

  static Stream<String> products() {
    return Matrix.of(List.of("POSTGRESQL", "MARIADB"), List.of("MYSQL"));
  }

  @ParameterizedTest
  @MethodSource("products")
  void theShippedSqlGivesALoginThatAnalyzesAndOneThatReads(DatabaseServer.Product product)
      throws Exception {
    String url = createStore(servers.start(product), product);
    install();
    set("spark.jars", Runtimes.classpath("jdbc-drivers").replace(':', ','));
    set(STORE_URL, url);
    set(STORE_USER, "freshstats_reader");
    set("spark.hadoop." + PROVIDERS, providerWithPassword());
    StoreAddress analyzer = StoreAddress.of(url, "freshstats", PASSWORD);

    assertThat(doctor(0)).containsPattern("store-format +the database is empty");
    assertThat(StoreHealth.of(analyzer).format()).isZero();
    assertThatThrownBy(() -> execute(url, "freshstats_reader", "create table t (a integer)"))
        .hasMessageContaining("denied");

    // These tables come after the grants, as those of a later format will.
    Store.openOrCreate(analyzer).close();
    assertThat(StoreHealth.of(analyzer).writeProblem()).isEmpty();
    assertThat(doctor(0))
        .containsPattern("ok +store-grants +the login can only read")
        .containsPattern("ok +store-format +format " + StoreHealth.CURRENT_FORMAT)
        .doesNotContain("Warning");

    // The tests' PostgreSQL asks for no password. The formats need a test on only one database.
    if (product == POSTGRESQL) {
      checkOtherFormats(url);
    } else {
      set(PASSWORD_KEY, PASSWORD + "-old");
      assertThat(doctor(1)).containsPattern("FAULT +store-login .*Access denied");
    }
  }

  private void checkOtherFormats(String url) throws Exception {
    execute(url, "freshstats", "update freshstats_format set version = 1");
    assertThat(doctor(1, "--conf=spark.freshstats.analyze.on.write=true"))
        .containsPattern("FAULT +store-grants .*cannot write")
        .containsPattern("ok +store-format +format 1, which the next analysis will migrate");

    execute(url, "freshstats", "update freshstats_format set version = 99");
    set(PASSWORD_KEY, PASSWORD);
    set("spark.hadoop." + PROVIDERS, "");
    assertThat(doctor(1)).containsPattern("FAULT +store-format +format 99").contains("plain text");
  }

  /** Runs the archive's script as its comment says, and returns the store's URL. */
  private String createStore(DatabaseServer server, DatabaseServer.Product product)
      throws Exception {
    String url = server.storeSettings().get(STORE_URL).replaceFirst("metastore.*", "");
    if (product == POSTGRESQL) {
      String script = release.deploy().resolve("store/postgresql.sql").toString();
      String uri = url.replace("jdbc:postgresql://", "postgresql://hive@") + "postgres";
      Child.run(
          new ProcessBuilder(Needs.program("psql").toString(), "-X", "-f", script, uri),
          home.resolve("psql.log"));
      return url + "freshstats";
    }
    String script = Files.readString(release.deploy().resolve("store/mysql.sql"));
    try (Connection connection = server.connect();
        Statement statement = connection.createStatement()) {
      // The tests' MariaDB starts without its grant tables, and this loads them.
      statement.execute("flush privileges");
      for (String sql :
          Splitter.on(';')
              .trimResults()
              .omitEmptyStrings()
              .split(script.replaceAll("(?m)^--.*", ""))) {
        statement.execute(sql);
      }
      for (MatchResult unlock :
          Pattern.compile("ALTER USER [^;]*").matcher(script).results().toList()) {
        statement.execute(unlock.group().replace("...", PASSWORD));
      }
    }
    return url + "freshstats?allowPublicKeyRetrieval=true";
  }

  private String providerWithPassword() throws IOException {
    String path = "localjceks://file" + home.resolve("store.jceks");
    Configuration configuration = new Configuration(false);
    configuration.set(PROVIDERS, path);
    CredentialProvider provider = CredentialProviderFactory.getProviders(configuration).get(0);
    provider.createCredentialEntry(PASSWORD_KEY, PASSWORD.toCharArray());
    provider.flush();
    return path;
  }

  private static void execute(String url, String user, String sql) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url, user, PASSWORD);
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }
}
