package io.freshstats.stats;

import com.google.auto.value.AutoValue;

/**
 * A summary of one table's or partition's rows in {@code TAB_COL_STATS} or {@code PART_COL_STATS},
 * where the metastore keeps one row of statistics for each column.
 */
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
   * The lowest row count that fits other engines' column statistics: their greatest number of
   * nulls, trues or falses. Trino cannot use a {@code numRows} below this.
   */
  abstract long minRows();

  /** The latest {@code LAST_ANALYZED}, in seconds since 1970; 0 if there are no rows. */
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
