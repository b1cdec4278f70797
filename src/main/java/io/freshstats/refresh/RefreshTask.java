package io.freshstats.refresh;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.auto.value.AutoValue;
import io.freshstats.stats.Cause;
import io.freshstats.stats.TableName;

/** One piece of work on one table. */
@AutoValue
public abstract class RefreshTask {
  public static RefreshTask of(
      TableName table, Cause cause, Scope scope, long failingForMillis, long continuedListing) {
    checkArgument(failingForMillis >= 0, "%s has been failing for %s ms", table, failingForMillis);
    return new AutoValue_RefreshTask(table, cause, scope, failingForMillis, continuedListing);
  }

  public abstract TableName table();

  public abstract Cause cause();

  public abstract Scope scope();

  /** For how long earlier attempts at this work have failed; 0 if none has. */
  abstract long failingForMillis();

  /**
   * If the scope is all that a full listing left undone, the need that this listing was meeting,
   * and otherwise 0. See {@link io.freshstats.stats.StatsPolicy#needForFullListing}.
   */
  abstract long continuedListing();

  RefreshKind kind() {
    return RefreshKind.of(cause(), scope());
  }
}
