package io.freshstats.cli;

import io.freshstats.settings.Units;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The option that stands for Spark's limit on what it broadcasts. */
final class Threshold implements ITypeConverter<Long> {
  @Option(
      names = "--threshold",
      paramLabel = "SIZE",
      converter = Threshold.class,
      description = "Your spark.sql.autoBroadcastJoinThreshold. By default Spark's, 10MB.")
  long bytes = 10L << 20;

  /** Parses a size. A number without a unit means bytes, as in Spark's settings. */
  @Override
  public Long convert(String text) {
    return Units.sparkBytes(text)
        .orElseThrow(() -> new TypeConversionException("'" + text + "' is not " + Units.SIZE));
  }
}
