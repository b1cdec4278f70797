package io.freshstats.refresh;

import io.freshstats.stats.Cause;

/**
 * The kinds of task. A table runs at most one task of each kind at a time. So a new partition never
 * waits for a listing of the whole table, and no listing waits for a slow count.
 */
public enum RefreshKind {
  /** Lists the named partitions, which may be none, and then stores the table's total. */
  PARTITIONS,
  /** Lists the whole table, and then stores its total. */
  TABLE,
  /** Reads the files that a listing did not wait for, and then stores the table's total. */
  COUNTS,
  /** Compares the files with their fingerprints for a reader, and writes nothing. */
  CHECK;

  /** The kind of task that does the work for this cause and scope. */
  public static RefreshKind of(Cause cause, Scope scope) {
    if (cause == Cause.READ || cause == Cause.OUTDATED_COPY) {
      return CHECK;
    }
    if (cause == Cause.COUNT) {
      return COUNTS;
    }
    return scope.isWhole() ? TABLE : PARTITIONS;
  }
}
