package io.freshstats.cli;

import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.freshstats.testing.Client;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The commands on a metastore that lists only the pre-event listener. */
class PreListenerAloneIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  @Test
  void theCommandsShowWhatIsStoredAndStartNoCheck() throws Exception {
    Metastore metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withBothListeners()
                .set(MetastoreConfig.LISTENERS, "")
                .set("hive.freshstats.check.interval", "0")
                .set("hive.freshstats.wait", "30s"));
    eventually().until(() -> metastore.jmx().freshStats().getSweepsCompleted() > 0);
    Client client = metastore.client();
    Path data = servers.newDirectory("data");
    writeRows(data.resolve("a"), 1);
    client.create(textTable("t", data));
    await(() -> client.parameters("t"), ofTable(1, 1));
    writeRows(data.resolve("b"), 20);
    long checked = metastore.jmx().outcome("checked");
    Release command = Release.checkout().onHostOf(metastore);
    String uri = "--uri=" + metastore.uri();

    JsonNode explained = command.run("explain", "t", "--json", uri).exitsWith(1).json();
    assertThat(explained.get("plannedSize").asLong()).isEqualTo(10);
    assertThat(explained.get("listenerIdleBecause").isNull()).isTrue();
    command.run("explain", "absent.t", uri).failsWith(2, "no table absent.t");
    assertThat(command.run("doctor", uri).exitsWith(0).out()).doesNotContain("Warning");
    assertThat(metastore.jmx().outcome("checked")).isEqualTo(checked);
    command.run("refresh", "t", "--wait", uri).exitsWith(0);
    assertThat(client.parameters("t")).containsEntry(SPARK_SIZE, "210");
  }
}
