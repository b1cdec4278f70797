package io.freshstats;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.await;
import static io.freshstats.testing.Figures.ofTable;
import static org.assertj.core.api.SoftAssertions.assertSoftly;

import io.freshstats.testing.Client;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** With the cost-based optimizer on and no extension, no count of ours changes a result. */
class SparkResultsIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;

  /** Nothing is listed without an event, so the counts stay behind the files. */
  @BeforeAll
  static void start() throws Exception {
    metastore =
        servers.start(
            new MetastoreConfig(HiveVersion.V3_1)
                .withBothListeners()
                .set("hive.freshstats.check.interval", "1h"));
  }

  @ParameterizedTest
  @MethodSource("versions")
  void aLimitHoldsOverAPartitionThatHasGrownOrIsExploded(Spark.Version version) throws Exception {
    String name = "t_" + version.name().toLowerCase(Locale.ROOT);
    Path data = servers.newDirectory("data");
    writeRows(data.resolve("p=0/a"), 10);
    writeRows(data.resolve("p=1/a"), 10);
    Client client = metastore.client();
    client.addPartitions(client.create(partitionedTable(name, data)), List.of(0, 1));
    await(() -> client.parametersAsRead(name), ofTable(2, 20));
    Spark spark = servers.startSpark(version, metastore, Map.of("spark.sql.cbo.enabled", "true"));
    String limited =
        "SELECT count(*) FROM (%s LIMIT 500) l JOIN (SELECT /*+ BROADCAST */ * FROM VALUES ('some"
            + " text') v(k)) r ON line = k";

    writeRows(data.resolve("p=0/b"), 990);

    assertSoftly(
        softly -> {
          softly
              .assertThat(
                  spark.number(limited.formatted("SELECT line FROM " + name + " WHERE p = '0'")))
              .as("grown")
              .isEqualTo(500);
          softly
              .assertThat(
                  spark.number(
                      limited.formatted(
                          "SELECT line, explode(array_repeat(line, 100)) FROM "
                              + name
                              + " WHERE p = '1'")))
              .as("exploded")
              .isEqualTo(500);
          softly
              .assertThat(spark.scan("SELECT * FROM " + name + " WHERE p = '0'").rows())
              .as("the count that Spark sees")
              .isEqualTo(-1);
        });
  }

  static Stream<String> versions() {
    return Matrix.of(List.of("V3_5", "V3_3", "V4_1"), List.of("V3_4"));
  }
}
