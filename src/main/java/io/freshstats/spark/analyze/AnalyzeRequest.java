package io.freshstats.spark.analyze;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableList;

/** What is to be analyzed, and how. */
@AutoValue
public abstract class AnalyzeRequest {
  public abstract ImmutableList<String> patterns();

  /** The patterns of the tables to leave out. */
  public abstract ImmutableList<String> excluded();

  /** Empty for all columns. */
  public abstract ImmutableList<String> columns();

  public abstract boolean histograms();

  public abstract boolean full();

  public abstract boolean dryRun();

  public abstract Builder toBuilder();

  /** Starts a request for all columns of these tables, with every option off. */
  public static Builder of(String... patterns) {
    Builder request =
        new AutoValue_AnalyzeRequest.Builder().patterns(patterns).excluded().columns();
    return request.histograms(false).full(false).dryRun(false);
  }

  /** Sets the values above. */
  @AutoValue.Builder
  public interface Builder {
    Builder patterns(String... patterns);

    Builder excluded(String... patterns);

    Builder columns(String... names);

    Builder histograms(boolean histograms);

    Builder full(boolean full);

    Builder dryRun(boolean dryRun);

    AnalyzeRequest build();
  }
}
