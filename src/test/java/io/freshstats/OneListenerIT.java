package io.freshstats;

import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Either listener brings the other. */
class OneListenerIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  @ParameterizedTest
  @MethodSource("io.freshstats.testing.Matrix#hiveVersions")
  void thePreEventListenerBringsTheEventListener(HiveVersion version) throws Exception {
    Metastore metastore =
        servers.start(
            new MetastoreConfig(version)
                .withBothListeners()
                .unset(MetastoreConfig.LISTENERS)
                .set("hive.freshstats.wait", "30s"));
    eventually().until(() -> metastore.jmx().freshStats().getSweepsCompleted() > 0);
    Path data = writeRows(servers.newDirectory("data").resolve("a"), 1).getParent();

    metastore.client().create(textTable("t", data));

    assertThat(metastore.client().parameters("t")).containsAllEntriesOf(ofTable(1, 1));
    assertThat(metastore.problems()).isEmpty();
  }

  /** {@link PreListenerIT} shows on every version what the attached listener does. */
  @Test
  void theEventListenerBringsThePreEventListenerAtItsFirstEvent() throws Exception {
    Metastore metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    Release command = Release.checkout().onHostOf(metastore);
    String uri = "--uri=" + metastore.uri();
    assertThat(command.run("status", uri).exitsWith(0).out())
        .containsPattern("Pre-event listener +not attached until the first event");
    assertThat(metastore.jmx().freshStats().isPreEventListener()).isFalse();

    metastore.client().create(textTable("t", servers.newDirectory("data")));

    assertThat(metastore.client().parametersAsRead("t")).containsKey(Figures.STAMP);
    assertThat(metastore.jmx().freshStats().isPreEventListener()).isTrue();
    eventually()
        .until(
            () -> command.run("status", "--json", uri).json().get("preEventListener").asBoolean());
  }

  /** The first listing takes most of the wait, so a second wait could only expire. */
  @Test
  void aCallThatFiresTwoEventsWaitsOnce() throws Exception {
    long waitMillis = 5000;
    Metastore metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withFaultyFileSystem()
                .set("hive.freshstats.wait", waitMillis + "ms"));
    Client client = metastore.client();
    Path data = servers.newDirectory("data");
    Path parent = data.resolve("parent");
    writeRows(parent.resolve("t/a"), 1);
    Table table = textTable("truncated", "faulty:" + parent.resolve("t"));
    table.getParameters().clear();
    table.setTableType("MANAGED_TABLE");
    client.create(table);
    await(() -> client.parameters("truncated"), ofTable(1, 1));
    long expired = metastore.jmx().outcome("wait_expired");
    Path calls = Files.createFile(data.resolve(".calls"));
    Path firstGate = Files.createFile(data.resolve(".list-hangs"));

    FutureTask<Boolean> truncate =
        new FutureTask<>(
            () -> {
              client.thrift.truncate_table("default", "truncated", null);
              return true;
            });
    new Thread(truncate).start();
    eventually().until(() -> Files.size(calls) > 0);
    Thread.sleep(waitMillis / 2);
    Path secondGate = Files.createFile(parent.resolve(".list-hangs"));
    Files.delete(firstGate);
    truncate.get();
    Thread.sleep(200);
    Files.delete(secondGate);

    assertThat(metastore.jmx().outcome("wait_expired")).isEqualTo(expired);
    await(() -> client.parameters("truncated"), Map.of("totalSize", "0"));
  }
}
