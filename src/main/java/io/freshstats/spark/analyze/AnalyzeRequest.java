package io.freshstats.spark.analyze;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableList;
import java.util.List;

/** What is to be analyzed, and how. */
@AutoValue
public abstract class AnalyzeRequest {
  public abstract ImmutableList<String> patterns();

  /** Empty for all columns. */
  public abstract ImmutableList<String> columns();

  public abstract boolean histograms();

  public abstract boolean full();

  public abstract boolean dryRun();

  public static AnalyzeRequest of(
      List<String> patterns,
      List<String> columns,
      boolean histograms,
      boolean full,
      boolean dryRun) {
    return new AutoValue_AnalyzeRequest(
        ImmutableList.copyOf(patterns), ImmutableList.copyOf(columns), histograms, full, dryRun);
  }
}
