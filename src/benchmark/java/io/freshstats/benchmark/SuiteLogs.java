package io.freshstats.benchmark;

import static io.freshstats.testing.Figures.eventually;

import io.freshstats.testing.Directories;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.Runtimes;
import io.freshstats.testing.Spark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Records Spark's event logs of two suites: first on a stock metastore, and then on the same tables
 * after the listener has been installed. The logs outlive the run, for {@link ReportBenchmark}.
 */
final class SuiteLogs {
  static final List<Suite> SUITES = List.of(Suite.TPCH, Suite.TPCDS);
  static final List<Spark.Version> VERSIONS = List.of(Spark.Version.V3_5, Spark.Version.V4_1);
  static final Path ROOT = Runtimes.TARGET.resolve("benchmark/logs");

  enum Side {
    STOCK,
    LISTENER
  }

  private SuiteLogs() {}

  /** The directory with the log of one run of a suite. */
  static Path directory(Suite suite, Spark.Version version, Side side) {
    return ROOT.resolve((suite + "-" + version + "-" + side).toLowerCase(Locale.ROOT));
  }

  static void record(Path directory) throws Exception {
    Directories.delete(ROOT);
    try (Lake lake = new Lake(directory, MetastoreConfig::withoutListener)) {
      try (Spark spark = lake.startSpark(Spark.Version.V3_5, Map.of())) {
        for (Suite suite : SUITES) {
          Report.step("Loading " + suite.title);
          suite.load(spark, directory);
        }
      }
      runSuites(lake, Side.STOCK);

      lake.metastore.config().withBothListeners();
      lake.metastore.restart();
      eventually().until(() -> lake.listener().getSweepsCompleted() > 0);
      lake.awaitIdle();
      runSuites(lake, Side.LISTENER);
    }
  }

  /**
   * Runs each suite in an application of its own, with the format of log that its Spark prefers.
   */
  private static void runSuites(Lake lake, Side side) throws Exception {
    for (Spark.Version version : VERSIONS) {
      for (Suite suite : SUITES) {
        Path logs = Files.createDirectories(directory(suite, version, side));
        Report.step("Recording " + logs);
        Map<String, String> settings = new HashMap<>(Spark.loggingTo(logs));
        settings.put("spark.sql.shuffle.partitions", "200");
        settings.put("spark.sql.sources.parallelPartitionDiscovery.parallelism", "2");
        try (Spark spark = lake.startSpark(version, settings)) {
          spark.sql("USE " + suite.database());
          for (Map.Entry<String, Callable<String>> query : suite.queries(spark).entrySet()) {
            spark.describeJobs(query.getKey());
            spark.sql(query.getValue().call());
          }
          spark.stop();
        }
      }
    }
  }
}
