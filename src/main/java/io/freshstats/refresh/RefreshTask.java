package io.freshstats.refresh;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.auto.value.AutoValue;
import io.freshstats.stats.Cause;
import io.freshstats.stats.TableName;

/** One piece of work on one table. */
@AutoValue
public abstract class RefreshTask {
  /**
   * Describes a task.
   *
   * @param failingForMillis for how long earlier attempts have failed; 0 for a first attempt
   * @param fullListingToken 0, unless the scope is the rest of a listing of the whole table. Then
   *     it is the number which that listing noted at its start, to tell whether the table has been
   *     written to since.
   */
  public static RefreshTask of(
      TableName table,
      Cause cause,
      Scope scope,
      boolean isKnownChange,
      long failingForMillis,
      long fullListingToken) {
    checkArgument(failingForMillis >= 0, "%s has been failing for %s ms", table, failingForMillis);
    return new AutoValue_RefreshTask(
        table, cause, scope, isKnownChange, failingForMillis, fullListingToken);
  }

  public abstract TableName table();

  public abstract Cause cause();

  public abstract Scope scope();

  /** Whether the table's stored size is known to be outdated until this work is done. */
  abstract boolean isKnownChange();

  /** For how long earlier attempts at this work have failed; 0 if none has. */
  abstract long failingForMillis();

  /**
   * If the scope is all that a full listing left undone, the need that this listing was meeting,
   * and otherwise 0. See {@link io.freshstats.stats.StatsPolicy#needForFullListing}.
   */
  abstract long fullListingToken();

  RefreshKind kind() {
    return RefreshKind.of(cause(), scope());
  }
}
