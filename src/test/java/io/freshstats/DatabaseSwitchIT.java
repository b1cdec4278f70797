package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.FINGERPRINT;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.STAMP;
import static io.freshstats.testing.Figures.TABLE_FINGERPRINT;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.thrift.TException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Databases are taken in and out by their property, while the metastore runs. */
class DatabaseSwitchIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String KEY = "freshstats.enabled";

  private Client client;
  private Path data;

  /** Hive 2.3 fires no event for a database's alter, as no other metastore of a group does. */
  static Stream<HiveVersion> versions() {
    return Matrix.of(List.of(HiveVersion.V3_1, HiveVersion.V2_3), List.of(HiveVersion.V4_2));
  }

  @ParameterizedTest
  @MethodSource("versions")
  void aRolloutGoesOneDatabaseAtATimeAndCanGoBack(HiveVersion version) throws Exception {
    Metastore metastore =
        start(
            new MetastoreConfig(version)
                .set("hive.freshstats.enabled.by.default", "false")
                .set("hive.freshstats.tables.exclude", "excluded"));
    createDatabase("sales");
    createDatabase("other");
    createTable("sales.orders", Map.of());
    createTable("sales.excluded", Map.of(KEY, "true"));
    createTable("sales.opted_out", Map.of(KEY, "false"));
    createTable("other.staff", Map.of(KEY, "true"));
    Map<String, String> asOnStock = client.parameters("sales.orders", 1);
    assertUntouched("sales.orders");

    setSwitch("sales", " True ");
    await(() -> client.parameters("sales.orders"), ofTable(1, 3));
    writeRows(data.resolve("p=2/a"), 4);
    client.addPartitions(client.get("sales.orders"), List.of(2));
    await(() -> client.parameters("sales.orders"), ofTable(2, 7));
    assertThat(client.parametersAsRead("sales.orders")).containsKey(STAMP);
    assertUntouched("sales.excluded", "sales.opted_out", "other.staff");

    createTable("sales.leaving", Map.of());
    await(() -> client.parameters("sales.leaving"), ofTable(1, 3));
    client.alter("sales.leaving", table -> table.setDbName("other"));
    eventually().untilAsserted(() -> assertUntouched("other.leaving"));

    setSwitch("sales", "false");
    // No read or event may do the work: only the switch tells of this.
    eventually().until(() -> !client.parameters("sales.orders").containsKey(TABLE_FINGERPRINT));
    assertUntouched("sales.orders");
    assertThat(client.parameters("sales.orders", 1)).isEqualTo(asOnStock);
    assertThat(metastore.problems()).isEmpty();
  }

  @Test
  void databasesAreOnByDefaultAndTheCommandsSayWhichAreNot() throws Exception {
    Metastore metastore = start(new MetastoreConfig(HiveVersion.V3_1));
    for (String database : List.of("sales", "misspelt")) {
      createDatabase(database);
      createTable(database + ".orders", Map.of(KEY, "true"));
      await(() -> client.parameters(database + ".orders"), ofTable(1, 3));
    }
    Table copyFromBefore = client.get("sales.orders");

    setSwitch("misspelt", "flase");
    setSwitch("sales", "false");
    eventually().until(() -> !client.parameters("sales.orders").containsKey(TABLE_FINGERPRINT));
    client.send(copyFromBefore);
    eventually().untilAsserted(() -> assertUntouched("sales.orders"));
    assertThat(client.parameters("misspelt.orders")).containsAllEntriesOf(ofTable(1, 3));
    assertThat(metastore.problems()).singleElement().asString().contains("misspelt", KEY);

    Release command = Release.checkout();
    String uri = "--uri=" + metastore.uri();
    assertThat(command.run("explain", "sales.orders", uri).exitsWith(0).out())
        .contains("skipped", "its database has the property freshstats.enabled=false");
    assertThat(command.run("status", uri).exitsWith(0).out())
        .contains("0 switched on, 1 switched off, the others on by default")
        .contains("neither true nor false on 1");
  }

  private Metastore start(MetastoreConfig config) throws IOException {
    Metastore metastore = servers.start(config.withBothListeners());
    client = metastore.client();
    data = servers.newDirectory("data");
    writeRows(data.resolve("p=1/a"), 3);
    return metastore;
  }

  private void createDatabase(String name) throws TException {
    client.thrift.create_database(new Database(name, "", null, new HashMap<>()));
  }

  private void setSwitch(String name, String value) throws TException {
    Database database = client.thrift.get_database(name);
    database.putToParameters(KEY, value);
    client.thrift.alter_database(name, database);
  }

  private void createTable(String name, Map<String, String> properties) throws TException {
    Table table = partitionedTable(name, data);
    table.getParameters().putAll(properties);
    client.addPartitions(client.create(table), List.of(1));
  }

  private void assertUntouched(String... tables) throws TException {
    for (String table : tables) {
      assertThat(client.parametersAsRead(table))
          .as(table)
          .doesNotContainKeys(SPARK_SIZE, "numRows", TABLE_FINGERPRINT, STAMP);
      assertThat(client.parameters(table, 1)).as(table).doesNotContainKeys("numRows", FINGERPRINT);
    }
  }
}
