package io.freshstats.cli.audit;

import io.freshstats.cli.Amounts;
import picocli.CommandLine.Option;

/** The option that stands for Spark's limit on what it broadcasts. */
final class Threshold {
  @Option(
      names = "--threshold",
      paramLabel = "SIZE",
      converter = Amounts.Size.class,
      description = "Your spark.sql.autoBroadcastJoinThreshold. By default Spark's, 10MB.")
  long bytes = 10L << 20;
}
