package io.freshstats.spark.analyze;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableMap;
import io.freshstats.support.Failures;
import java.util.Locale;
import java.util.Map;

/** How the analysis of one table ended. The public {@code AnalyzeResult} explains each value. */
@AutoValue
public abstract class TableResult {
  /** The constants of {@code AnalyzeResult.Status}, which also are the values in JSON. */
  public enum Status {
    PUBLISHED,
    UNCHANGED,
    DRY_RUN,
    SKIPPED,
    FAILED
  }

  public abstract String table();

  public abstract Status status();

  public abstract int partitions();

  public abstract int scannedPartitions();

  public abstract ImmutableMap<String, String> skippedColumns();

  public abstract String message();

  static TableResult of(
      String table,
      Status status,
      int partitions,
      int scanned,
      Map<String, String> skippedColumns,
      String message) {
    return new AutoValue_TableResult(
        table,
        status,
        partitions,
        scanned,
        ImmutableMap.copyOf(skippedColumns),
        Failures.oneLine(message));
  }

  @Override
  public final String toString() {
    String scanned = status() == Status.DRY_RUN ? "would scan %d of %d" : "scanned %d of %d";
    StringBuilder text =
        new StringBuilder(Failures.oneLine(table()))
            .append(": ")
            .append(status().name().toLowerCase(Locale.ROOT).replace('_', ' '))
            .append(
                message().isEmpty()
                    ? String.format(
                        Locale.ROOT,
                        "; " + scanned + " partitions",
                        scannedPartitions(),
                        partitions())
                    : ": " + message());
    skippedColumns()
        .forEach(
            (column, reason) ->
                text.append("\n  skipped the column ")
                    .append(Failures.oneLine(column + ": " + reason)));
    return text.toString();
  }
}
