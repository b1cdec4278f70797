package io.freshstats.spark.analyze;

import static io.freshstats.support.Failures.oneLine;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableMap;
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
    ImmutableMap<String, String> skipped = ImmutableMap.copyOf(skippedColumns);
    return new AutoValue_TableResult(table, status, partitions, scanned, skipped, oneLine(message));
  }

  /**
   * Whether the table was skipped because of the scan budget. An ineligible table is skipped before
   * it is listed, so it has 0 partitions here.
   */
  boolean isDeferred() {
    return status() == Status.SKIPPED && partitions() > 0;
  }

  @Override
  public final String toString() {
    String verb = status() == Status.DRY_RUN ? "would scan" : "scanned";
    String counts = "; " + verb + " " + scannedPartitions() + " of " + partitions() + " partitions";
    StringBuilder text = new StringBuilder(oneLine(table()) + ": ");
    text.append(status().name().toLowerCase(Locale.ROOT).replace('_', ' '));
    text.append(message().isEmpty() ? counts : ": " + message());
    skippedColumns()
        .forEach(
            (column, why) -> text.append("\n  skipped the column " + oneLine(column + ": " + why)));
    return text.toString();
  }
}
