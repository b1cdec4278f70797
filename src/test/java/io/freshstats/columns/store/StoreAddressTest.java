package io.freshstats.columns.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Runtimes;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StoreAddressTest {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  @Test
  void noPartOfAPasswordInTheUrlIsShown() {
    String url = "jdbc:postgresql://127.0.0.1/x?password=first;second third&ssl=true";

    assertThat(StoreAddress.of(url, "", "").failure("cannot parse " + url).getMessage())
        .contains("password=***&ssl=true")
        .doesNotContain("first", "second", "third");
  }

  @Test
  @Tag("slow")
  void eachDriverGivesUpOnAServerThatNeverAnswers() throws Exception {
    try (ServerSocket silent = new ServerSocket(0, 20, InetAddress.getLoopbackAddress());
        URLClassLoader drivers = drivers()) {
      String place = "://127.0.0.1:" + silent.getLocalPort() + "/x";
      List<Future<Connection>> byDefault =
          List.of(
              // Without TLS, PostgreSQL's driver has no timeout of its own.
              connect("jdbc:postgresql" + place + "?sslmode=disable", drivers),
              connect("jdbc:mysql" + place, drivers),
              connect("jdbc:mariadb" + place, drivers));
      Future<Connection> patient = connect("jdbc:mysql" + place + "?socketTimeout=600000", drivers);

      for (Future<Connection> attempt : byDefault) {
        assertThat(attempt)
            .failsWithin(Duration.ofSeconds(25))
            .withThrowableOfType(ExecutionException.class)
            .withCauseInstanceOf(SQLException.class)
            .withStackTraceContaining("timed out");
      }
      assertThat(patient).isNotDone();
    }
  }

  @ParameterizedTest
  @Tag("slow")
  @CsvSource({"POSTGRESQL, 7", "MARIADB, 7000"})
  void anOpenConnectionHasANetworkTimeoutUnlessTheUrlSetsOne(
      DatabaseServer.Product product, String sevenSeconds) throws Exception {
    String url = servers.start(product).storeSettings().get("spark.freshstats.store.url");

    try (Connection usual = StoreAddress.of(url, "hive", "").connect();
        Connection own =
            StoreAddress.of(url + "?socketTimeout=" + sevenSeconds, "hive", "").connect()) {
      assertThat(usual.getNetworkTimeout()).isEqualTo(120_000);
      assertThat(own.getNetworkTimeout()).isEqualTo(7000);
    }
  }

  private static URLClassLoader drivers() throws Exception {
    List<URL> jars = new ArrayList<>();
    for (String jar : Runtimes.classpath("jdbc-drivers").split(":", -1)) {
      jars.add(Path.of(jar).toUri().toURL());
    }
    return new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader());
  }

  private static Future<Connection> connect(String url, ClassLoader drivers) {
    FutureTask<Connection> attempt = new FutureTask<>(StoreAddress.of(url, "someone", "")::connect);
    Thread thread = new Thread(attempt);
    thread.setContextClassLoader(drivers);
    thread.setDaemon(true);
    thread.start();
    return attempt;
  }
}
