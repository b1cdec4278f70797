package io.freshstats.spark.analyze;

import static io.freshstats.support.Failures.oneLine;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import java.util.Collection;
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

  /** The message of an analysis that was interrupted, or whose Spark job was cancelled. */
  static final String CANCELLED = "its analysis was cancelled";

  /** The most partitions that the text names for one reason. */
  private static final int MAX_NAMED = 3;

  public abstract String table();

  public abstract Status status();

  public abstract int partitions();

  public abstract ImmutableMap<String, String> scanReasons();

  public abstract ImmutableMap<String, String> skippedColumns();

  public abstract String message();

  static TableResult of(
      String table,
      Status status,
      int partitions,
      Map<String, String> scanReasons,
      Map<String, String> skippedColumns,
      String message) {
    return new AutoValue_TableResult(
        table,
        status,
        partitions,
        ImmutableMap.copyOf(scanReasons),
        ImmutableMap.copyOf(skippedColumns),
        oneLine(message));
  }

  public int scannedPartitions() {
    return scanReasons().size();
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
    scanReasons()
        .asMultimap()
        .inverse()
        .asMap()
        .forEach(
            (why, names) ->
                text.append("\n  " + verb + " " + oneLine(describe(names) + ", because " + why)));
    skippedColumns()
        .forEach(
            (column, why) -> text.append("\n  skipped the column " + oneLine(column + ": " + why)));
    return text.toString();
  }

  /** Names a few of the partitions. An unpartitioned table has one, whose name is empty. */
  private static String describe(Collection<String> partitions) {
    if (partitions.contains("")) {
      return "the table";
    }
    String named = String.join(", ", Iterables.limit(partitions, MAX_NAMED));
    int more = partitions.size() - MAX_NAMED;
    return more > 0 ? named + " and " + more + " more" : named;
  }
}
