package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Client.textTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.FINGERPRINT;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.eventually;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Staying idle, the dry run, and sizes without counts. */
@Tag("slow")
class ModesIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private Path data;

  @BeforeEach
  void newDirectory() throws Exception {
    data = servers.newDirectory("data");
    writeRows(data.resolve("p=1/a"), 3);
  }

  @ParameterizedTest
  @CsvSource({
    "hive.freshstats.wait, soon, a duration with a unit, 0",
    "metastore.rawstore.impl, org.apache.hadoop.hive.metastore.cache.CachedStore, ObjectStore, 8",
    "datanucleus.cache.level2.type, soft, none, 0"
  })
  void saysOnceWhyItStaysIdle(String key, String value, String allowed, int jdk) throws Exception {
    Metastore metastore =
        servers.start(new MetastoreConfig(HiveVersion.V3_1).onJdk(jdk).set(key, value));
    metastore.client().create(textTable("t", data));

    assertThat(metastore.client().parameters("t")).doesNotContainKey(FINGERPRINT);
    assertThat(metastore.problems())
        .singleElement()
        .asString()
        .contains("idle", key, value, allowed);
    assertThat(metastore.jmx().freshStats().isActive()).isFalse();
    assertThat(metastore.jmx().ourThreads()).isEmpty();

    // Away from the server's files, doctor has the reason from the server itself.
    Release.Result doctor =
        Release.checkout().run("doctor", "--json", "--uri", metastore.uri()).exitsWith(1);
    assertThat(doctor.json().findValuesAsText("finding"))
        .anySatisfy(finding -> assertThat(finding).contains("writes nothing", key, value));
  }

  /** Hive 2.3 takes only its own keys from the command line. */
  @ParameterizedTest
  @EnumSource(names = {"V2_3", "V3_1"})
  void optionsOfTheCommandLineOverrideTheFiles(HiveVersion version) throws Exception {
    Metastore metastore =
        servers.start(
            new MetastoreConfig(version)
                .set("hive.freshstats.dry.run", "false")
                .withJvmOption("-Dhive.freshstats.dry.run=true")
                .withJvmOption("-Dhive.freshstats.paths=file:" + data));
    assertThat(metastore.jmx().freshStats().getState()).isEqualTo("dry run");

    Client client = metastore.client();
    client.create(textTable("inside", data));
    client.create(textTable("outside", servers.newDirectory("outside")));
    eventually().until(() -> metastore.log().contains("Dry run: default.inside: would set"));
    eventually().until(() -> metastore.jmx().outcome("skipped_location_not_allowed") > 0);
    assertThat(client.parameters("inside")).doesNotContainKeys(SPARK_SIZE, "numRows");
    assertThat(Release.checkout().run("explain", "outside", "--uri", metastore.uri()).out())
        .contains("hive.freshstats.paths rules its location out");
    assertThat(client.thrift.get_config_value("hive.freshstats.dry.run", "")).isEqualTo("true");
  }

  @Test
  void aDryRunLogsWhatItWouldWriteAndWritesNothing() throws Exception {
    Metastore metastore =
        servers.start(new MetastoreConfig(HiveVersion.V3_1).set("hive.freshstats.dry.run", "true"));
    Client client = metastore.client();
    client.addPartitions(client.create(partitionedTable("t", data)), List.of(1));

    eventually()
        .untilAsserted(
            () ->
                assertThat(metastore.log())
                    .doesNotContain("Dry run: default.t partition", FINGERPRINT)
                    .containsPattern("Dry run: default.t: would set .*" + SPARK_SIZE + "=30"));
    assertThat(client.parameters("t")).doesNotContainKeys(FINGERPRINT, SPARK_SIZE);
    assertThat(client.parameters("t", 1)).doesNotContainKeys(FINGERPRINT, "numRows");
    assertThat(client.thrift.get_database("default").getParameters()).isEmpty();
    assertThat(
            Release.checkout()
                .onHostOf(metastore)
                .run("doctor", "--uri", metastore.uri())
                .exitsWith(0)
                .out())
        .contains("this is a dry run");
  }

  @Test
  void switchingRowsOffRemovesOurCounts() throws Exception {
    Metastore metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    metastore
        .client()
        .addPartitions(metastore.client().create(partitionedTable("t", data)), List.of(1));
    await(() -> metastore.client().parameters("t"), ofTable(1, 3));

    metastore.config().set("hive.freshstats.rows", "false");
    metastore.restart();
    Client client = metastore.client();
    eventually().until(() -> !client.parameters("t").containsKey("numRows"));
    assertThat(client.parameters("t", 1))
        .containsEntry("totalSize", "30")
        .doesNotContainKey("numRows");

    writeRows(data.resolve("p=1/b"), 4);
    client.announceWrite("t");
    await(() -> client.parameters("t"), Map.of(SPARK_SIZE, "70"));
    assertThat(metastore.jmx().freshStats().getFilesRead()).isZero();
  }
}
