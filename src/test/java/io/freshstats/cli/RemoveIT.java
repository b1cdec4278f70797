package io.freshstats.cli;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.FINGERPRINT;
import static io.freshstats.testing.Figures.SPARK_SIZE;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Release;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The removal beside a running metastore. */
@Tag("slow")
class RemoveIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  static Stream<String> products() {
    return Matrix.of(List.of("MARIADB"), List.of("POSTGRESQL", "MYSQL"));
  }

  @ParameterizedTest
  @MethodSource("products")
  void takesOnlyTablesThatTheListenerNoLongerCovers(DatabaseServer.Product product)
      throws Exception {
    DatabaseServer database = servers.start(product).withOfficialSchema(HiveVersion.V4_0);
    Metastore metastore = servers.start(new MetastoreConfig(HiveVersion.V4_0).on(database));
    Path data = servers.newDirectory("data");
    writeRows(data.resolve("p=1/a"), 2);
    for (String name : List.of("kept", "left")) {
      Client client = metastore.client();
      client.addPartitions(
          client.create(partitionedTable(name, data)), IntStream.range(0, 120).boxed().toList());
      await(() -> client.parameters(name), ofTable(1, 2));
    }
    metastore.config().set("hive.freshstats.tables.exclude", "left");
    metastore.restart();
    Release command = Release.checkout().onHostOf(metastore);
    String uri = "--uri=" + metastore.uri();

    command.run("doctor", uri).exitsWith(0);
    command.run("remove", "--yes", uri).failsWith(2, "the listener is on and covers default.kept");
    assertThat(
            command
                .run("remove", "left", "--yes", "--json", uri)
                .exitsWith(0)
                .json()
                .at("/tables/0/partitions")
                .asInt())
        .isEqualTo(120);
    assertThat(metastore.client().parameters("left", 119))
        .doesNotContainKeys("totalSize", "numFiles", "numRows", FINGERPRINT);
    assertThat(metastore.client().parameters("left"))
        .doesNotContainKeys(SPARK_SIZE, "totalSize", "numRows");
    assertThat(metastore.client().parameters("kept")).containsAllEntriesOf(ofTable(1, 2));
  }
}
