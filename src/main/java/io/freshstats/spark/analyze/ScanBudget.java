package io.freshstats.spark.analyze;

import io.freshstats.files.DataFile;
import java.util.List;

/**
 * Limits how much an analysis reads. What does not fit is left to a later analysis, which goes on
 * where this one stopped.
 */
final class ScanBudget {
  /** The least that a file of the backlog counts as, in bytes. Even a tiny one must be opened. */
  private static final long MIN_FILE_COST = 128 << 10;

  /** For each so many bytes of backlog that may be scanned, one footer may be read as well. */
  private static final long BYTES_PER_FOOTER = 16 << 10;

  /** The bytes of the write that is being analyzed. Scanning them does not count as backlog. */
  private long written;

  private long backlog;
  private long footers;

  private ScanBudget(long written, long backlog) {
    this.written = written;
    this.backlog = backlog;
    this.footers = backlog / BYTES_PER_FOOTER;
  }

  static ScanBudget unlimited() {
    return of(Long.MAX_VALUE);
  }

  /** A budget of so many bytes, which several tables may draw on. */
  static ScanBudget of(long bytes) {
    return new ScanBudget(0, bytes);
  }

  /** The budget after a write: as many bytes as were written, and then {@code backlog} more. */
  static ScanBudget afterWrite(long written, long backlog) {
    return new ScanBudget(written, backlog);
  }

  boolean isSpent() {
    return written <= 0 && backlog <= 0;
  }

  /**
   * Pays for as many of the first files as fit, and returns their number. The last of them may
   * exceed the budget, so that a file which is larger than the whole budget gets its turn too.
   *
   * @param isDivisible false if the files can only be scanned all together
   */
  int take(List<DataFile> files, boolean isDivisible) {
    long writtenLeft = written;
    long backlogLeft = backlog;
    int count = 0;
    for (DataFile file : files) {
      if (writtenLeft > 0 || file.length() == 0) {
        writtenLeft -= file.length();
      } else if (backlogLeft > 0) {
        backlogLeft -= Math.max(MIN_FILE_COST, file.length());
      } else {
        break;
      }
      count++;
    }
    if (count < files.size() && !isDivisible) {
      return 0;
    }
    written = writtenLeft;
    backlog = backlogLeft;
    return count;
  }

  /** Pays for reading the footers of so many files, if all of them fit. */
  boolean takeFooters(int files) {
    if (files > footers) {
      return false;
    }
    footers -= files;
    return true;
  }
}
