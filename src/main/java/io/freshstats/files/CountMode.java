package io.freshstats.files;

/** How long sizes may be held up for the sake of counts. What is not counted is left pending. */
public enum CountMode {
  /** No file is opened. */
  SIZES_ONLY,
  /** Counts that take a moment are waited for, which saves a second listing and a second write. */
  QUICK_COUNTS,
  /** Every count is waited for. */
  ALL_COUNTS
}
