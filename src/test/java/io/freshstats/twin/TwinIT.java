package io.freshstats.twin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.freshstats.testing.Figures;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Matrix;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.MetastoreExtension;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * One random sequence of Spark statements gives the same rows, errors and table definitions on a
 * stock metastore and on one with the listener. System properties shape the run:
 *
 * <ul>
 *   <li>{@code freshstats.test.twin}: the number of statements on each Spark
 *   <li>{@code freshstats.test.twin.seed}: the seed
 *   <li>{@code freshstats.test.twin.ours.KEY}, {@code freshstats.test.twin.both.KEY}: a setting for
 *       our side or for both. It goes to Spark if it starts with {@code spark.}, and otherwise to
 *       the metastore.
 * </ul>
 */
@Tag("slow")
class TwinIT {
  @RegisterExtension static final MetastoreExtension servers = new MetastoreExtension();

  private static final String PROPERTY = "freshstats.test.twin";
  private static final int MAX_DIFFERENCES = 10;

  /** On a few rows, tasks and generated code cost more than they save. */
  private static final Map<String, String> CHEAP =
      Map.of(
          "spark.master", "local[1]",
          "spark.sql.shuffle.partitions", "1",
          "spark.sql.codegen.wholeStage", "false",
          "spark.sql.codegen.factoryMode", "NO_CODEGEN",
          "spark.sql.ui.explainMode", "simple");

  /** Once its interval lapses, a session reads another's files, which on stock it would miss. */
  private static final Map<String, String> EXTENSION =
      Map.of(
          "spark.sql.extensions", "io.freshstats.spark.FreshStatsExtension",
          "spark.freshstats.refresh.interval", "1h");

  static Stream<String> versions() {
    return Matrix.of(List.of("V3_5"), List.of("V4_1"));
  }

  @ParameterizedTest(name = "Spark {0}")
  @MethodSource("versions")
  void withTheCostBasedOptimizerUsersSeeWhatTheySeeOnStock(Spark.Version version) throws Exception {
    compare(version, /* withExtension= */ false, version == Spark.Version.V3_5 ? 1 : 3);
  }

  @Test
  void withTheExtensionUsersSeeWhatTheySeeOnStock() throws Exception {
    compare(Spark.Version.V4_1, /* withExtension= */ true, 2);
  }

  private static void compare(Spark.Version version, boolean withExtension, long usualSeed)
      throws Exception {

    int length = Integer.getInteger(PROPERTY, 40);
    long seed = Long.getLong(PROPERTY + ".seed", usualSeed);
    Map<String, String> optimizer = Map.of(Twins.CBO, String.valueOf(!withExtension));
    Side stock =
        start(version, new MetastoreConfig(HiveVersion.V3_1).withoutListener(), optimizer, "both");
    // The workload reads at once what it has written by path.
    MetastoreConfig config =
        new MetastoreConfig(HiveVersion.V3_1).set("hive.freshstats.check.interval", "0");
    Side ours = start(version, config, withExtension ? EXTENSION : optimizer, "both", "ours");
    Path transcript = servers.newDirectory("transcript").resolve("statements.txt");
    Twins twins = new Twins(stock, ours, transcript, withExtension);

    Workload workload = new Workload(twins, seed);
    while (twins.statements() < length && twins.differences().size() < MAX_DIFFERENCES) {
      workload.runEpisode();
    }

    if (!twins.differences().isEmpty()) {
      fail(
          "Seed %d gave %d differences. All statements are in %s.\n\n%s",
          seed, twins.differences().size(), transcript, String.join("\n\n", twins.differences()));
    }
    assertThat(twins.failures()).as("statements that failed on both sides").isLessThan(length / 4);
    assertOnlyOursHasStatistics(twins, stock.spark(), ours.spark());
  }

  /** Two sides without a working listener would agree too. */
  private static void assertOnlyOursHasStatistics(Twins twins, Spark stock, Spark ours) {
    twins.run(Statement.sql("CREATE TABLE probe USING orc PARTITIONED BY (p) AS SELECT 1 a, 1 p"));
    assertThat(stock.plannedSize("SELECT * FROM probe")).isEqualTo(Long.MAX_VALUE);
    Figures.eventually()
        .untilAsserted(
            () -> {
              ours.sql("REFRESH TABLE probe");
              assertThat(ours.plannedSize("SELECT * FROM probe")).isBetween(1L, 10_000L);
            });
  }

  private static Side start(
      Spark.Version version, MetastoreConfig config, Map<String, String> settings, String... scopes)
      throws IOException {
    Map<String, String> sparkSettings = new HashMap<>(CHEAP);
    sparkSettings.putAll(settings);
    for (String scope : List.of(scopes)) {
      String prefix = PROPERTY + "." + scope + ".";
      for (String property : System.getProperties().stringPropertyNames()) {
        if (property.startsWith(prefix + "spark.")) {
          sparkSettings.put(property.substring(prefix.length()), System.getProperty(property));
        } else if (property.startsWith(prefix)) {
          config.set(property.substring(prefix.length()), System.getProperty(property));
        }
      }
    }
    Metastore metastore = servers.start(config);
    return new Side(servers.startSpark(version, metastore, sparkSettings), metastore);
  }
}
