package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.SPARK;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofPartition;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.hive.RemoteMetastore;
import io.freshstats.testing.Client;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.guests.RefusingPreListener;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.InvalidOperationException;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The pre-event listener as the event listener attaches it, on every version and behind an
 * authorizer.
 */
@ParameterizedClass(name = "Hive {0}")
@MethodSource("io.freshstats.testing.Matrix#hiveVersions")
class PreListenerIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Client client;

  private Path data;

  PreListenerIT(HiveVersion unusedVersion) {}

  @BeforeParameterizedClassInvocation
  static void start(HiveVersion version) throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(version)
                .withFaultyFileSystem()
                .set(MetastoreConfig.PRE_LISTENERS, RefusingPreListener.class.getName())
                .set("hive.freshstats.wait", "30s")
                .set("hive.freshstats.check.interval", "0"));
    client = metastore.client();
    eventually().until(() -> metastore.jmx().freshStats().getSweepsCompleted() > 0);
  }

  @AfterParameterizedClassInvocation
  static void stop() throws Exception {
    servers.closeAll();
  }

  @BeforeEach
  void newDirectory() throws Exception {
    data = servers.newDirectory("data");
  }

  private Table createWithOneRow(String name) throws Exception {
    writeRows(data.resolve("p=1/a"), 1);
    Table table = client.create(partitionedTable(name, "faulty:" + data));
    client.addPartitions(table, List.of(1));
    await(() -> client.parameters(name), ofTable(1, 1));
    return table;
  }

  @Test
  void aReaderGetsTheSizeAfterAWriteByPathOrANewPartition() throws Exception {
    Table table = createWithOneRow("read");
    writeRows(data.resolve("p=1/b"), 20);
    assertThat(client.parameters("read", 1))
        .as("a call for a partition checks nothing")
        .containsAllEntriesOf(ofPartition(1, 1));
    assertThat(client.parametersAsRead("read")).containsEntry(SPARK_SIZE, "210");

    writeRows(data.resolve("p=2/a"), 300);
    client.addPartitions(table, List.of(2));
    assertThat(client.parametersAsRead("read")).containsEntry(SPARK_SIZE, "3210");
  }

  @Test
  void onlyAnUnmeasuredChangeHidesTheSizeAndSuchACopyLosesNothingWhenWrittenBack()
      throws Exception {
    createWithOneRow("dark");
    Map<String, String> analysis =
        Map.of(SPARK + "numRows", "1", SPARK + "colStats.line.nullCount", "0");
    client.alter("dark", table -> table.getParameters().putAll(analysis));
    await(() -> client.parameters("dark"), analysis);
    Files.createFile(data.resolve(".list-fails"));
    assertThat(client.parametersAsRead("dark"))
        .as("after a check that failed")
        .containsEntry(SPARK_SIZE, "10");
    client.fire("dark", List.of(), Client.insertEvent(metastore.version()));

    assertThat(client.parametersAsRead("dark"))
        .containsEntry(SPARK_SIZE, "" + Long.MAX_VALUE)
        .doesNotContainKey(SPARK + "numRows");
    client.alter("dark", table -> table.putToParameters("comment", "written back"));

    assertThat(client.parameters("dark"))
        .containsAllEntriesOf(ofTable(1, 1))
        .containsAllEntriesOf(analysis)
        .containsEntry("comment", "written back");

    // ANALYZE NOSCAN finds a size other than its copy's, and so keeps nothing else.
    client.alter(
        "dark",
        table -> {
          table.getParameters().keySet().removeAll(analysis.keySet());
          table.putToParameters(SPARK_SIZE, "10");
        });
    assertThat(client.parameters("dark")).containsAllEntriesOf(analysis);
    Files.delete(data.resolve(".list-fails"));
    await(() -> client.parametersAsRead("dark"), analysis);
  }

  @Test
  void onlyAnOutdatedWriteBackIsChanged() throws Exception {
    createWithOneRow("back");
    long saved = metastore.jmx().outcome("alter_saved");
    Client writer = servers.closeLater(metastore.newClient());

    Table copy = writer.get("back");
    client.alter("back", table -> table.getSd().addToCols(new FieldSchema("added", "int", null)));
    client.alter("back", table -> table.putToParameters("team", "sales"));
    copy.getParameters().remove(SPARK_SIZE);
    writer.thrift.alter_table("default", "back", copy);
    assertThat(client.get("back").getSd().getCols()).hasSize(2);
    assertThat(client.parameters("back")).containsEntry("team", "sales");

    // A change back by a client that has seen the change.
    writer.alter("back", table -> table.getParameters().remove("team"));
    assertThat(client.parameters("back")).doesNotContainKey("team");

    // An alter that fails after its pre-event holds nobody up.
    client.create(textTable("taken", servers.newDirectory("taken")));
    assertThatThrownBy(() -> writer.alter("back", table -> table.setTableName("taken")))
        .isInstanceOf(InvalidOperationException.class);
    client.alter("back", table -> table.putToParameters("team", "tax"));

    assertThat(metastore.jmx().freshStats().getOutcomes())
        .containsAllEntriesOf(Map.of("alter_saved", saved + 1, "alter_unordered", 0L, "error", 0L));
  }

  @Test
  void anAuthorizerBeforeUsStillDecides() throws Exception {
    client.create(textTable("secret", data));
    long checks = metastore.jmx().outcome("checked");

    assertThatThrownBy(() -> client.get("secret")).hasMessageContaining("Permission denied");
    assertThat(metastore.jmx().outcome("checked")).isEqualTo(checks);
  }

  @Test
  void theCommandsStartNoCheckAndHeedTheAuthorizer() throws Exception {
    client.create(textTable("secret_too", data));
    client.create(textTable("open", data));
    long checks = metastore.jmx().outcome("checked");

    try (RemoteMetastore remote = new RemoteMetastore(new Configuration(), metastore.uri(), null)) {
      assertThat(remote.find(remote.name("default", "open"))).isPresent();
      assertThat(remote.find(remote.name("default", "absent"))).isEmpty();
      assertThatThrownBy(() -> remote.find(remote.name("default", "secret_too")))
          .hasMessageContaining("Permission denied");
    }
    assertThat(metastore.jmx().outcome("checked")).isEqualTo(checks);
  }
}
