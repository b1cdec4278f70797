package io.freshstats.stats;

import com.google.auto.value.AutoValue;

/** What the metastore's own column statistics hold for one table or partition. */
@AutoValue
public abstract class ColumnRows {
  /** The {@code LAST_ANALYZED} of our rows. Any engine that changes a row gives it a real time. */
  public static final long OUR_TIME = 1;

  public static final ColumnRows NONE = of(0, 0);

  public static ColumnRows of(long minRows, long analyzedAt) {
    return of(minRows, analyzedAt, 0);
  }

  public static ColumnRows of(long minRows, long analyzedAt, long ourTimestampRows) {
    return new AutoValue_ColumnRows(minRows, analyzedAt, ourTimestampRows > 0);
  }

  /**
   * The greatest null, true or false count in others' rows. Trino cannot use a {@code numRows}
   * below it.
   */
  abstract long minRows();

  /** The time of the latest row, in seconds since 1970; 0 without any. */
  public abstract long analyzedAt();

  /**
   * Whether an earlier release has left a row for a timestamp column. Such a row must go: once the
   * schema is upgraded to Hive 4, the metastore returns it in a form on which Trino fails.
   */
  public abstract boolean includeOurTimestamps();

  public boolean areOurs() {
    return analyzedAt() == OUR_TIME;
  }

  boolean areForeign() {
    return analyzedAt() > OUR_TIME;
  }
}
