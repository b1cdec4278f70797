package io.freshstats.engines;

import static io.freshstats.testing.Directories.writeRows;
import static io.freshstats.testing.Figures.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Hive;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hive's ANALYZE with NOSCAN flags whatever count it finds, and Hive then answers from it. */
@Tag("slow")
class NoScanIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static Metastore metastore;
  private static Hive hive;

  @BeforeAll
  static void start() throws Exception {
    metastore = servers.start(new MetastoreConfig(HiveVersion.V3_1));
    hive = servers.startHive(metastore);
  }

  @ParameterizedTest
  @CsvSource({"plain, b, false", "named_as_hive, 000001_0, false", "partitioned, 000001_0, true"})
  void ourOldCountDoesNotStayHivesAnswer(String table, String file, boolean partitioned)
      throws Exception {
    Path root = metastore.directory().resolve("warehouse").resolve(table);
    Path data = partitioned ? root.resolve("p=1") : root;
    writeRows(data.resolve("a"), 3);
    Path arriving = writeRows(servers.newDirectory("staging").resolve(file), 4_000_000);
    hive.sql(
        "CREATE TABLE "
            + table
            + " (line string)"
            + (partitioned ? " PARTITIONED BY (p int)" : ""));
    if (partitioned) {
      hive.sql("ALTER TABLE " + table + " ADD PARTITION (p = 1)");
    }
    String count = "SELECT count(*) FROM " + table;
    String analyze =
        "ANALYZE TABLE %s%s COMPUTE STATISTICS NOSCAN"
            .formatted(table, partitioned ? " PARTITION (p = 1)" : "");
    everySecond().untilAsserted(() -> assertThat(hive.scan(table).rows()).isEqualTo(3));

    Files.move(arriving, data.resolve(file));
    hive.sql(analyze);

    everySecond().untilAsserted(() -> assertThat(hive.number(count)).isEqualTo(4_000_003));
    everySecond().untilAsserted(() -> assertThat(hive.scan(table).rows()).isEqualTo(4_000_003));
    assertThat(hive.number(count)).isEqualTo(4_000_003);
  }

  /** Each try is a statement of Hive's. */
  private static ConditionFactory everySecond() {
    return eventually().pollInterval(Duration.ofSeconds(1));
  }
}
