package io.freshstats.spark.analyze;

import com.google.common.math.LongMath;
import io.freshstats.files.DataFile;
import java.util.List;

/**
 * Limits how much an analysis reads. What does not fit is left to a later analysis, which goes on
 * where this one stopped.
 */
final class ScanBudget {
  /**
   * The least that a scan of backlog costs, in bytes. Even a tiny one needs a task and an entry.
   */
  private static final long MIN_COST = 128 << 10;

  /**
   * What reading one footer counts as. Footers have an allowance of their own, of the same size.
   */
  private static final long FOOTER_COST = 16 << 10;

  /** The bytes of the write that is being analyzed. Scanning them does not count as backlog. */
  private long written;

  private long backlog;
  private long footers;

  private ScanBudget(long written, long backlog) {
    this.written = written;
    this.backlog = backlog;
    this.footers = backlog / FOOTER_COST;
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
    long available = LongMath.saturatedAdd(written, Math.max(0, backlog));
    long bytes = 0;
    int count = 0;
    while (count < files.size() && (bytes < available || files.get(count).length() == 0)) {
      bytes += files.get(count++).length();
    }
    if (count == 0 || (count < files.size() && !isDivisible)) {
      return 0;
    }
    long ofWrite = Math.min(written, bytes);
    backlog -= ofWrite > 0 ? bytes - ofWrite : Math.max(MIN_COST, bytes);
    written -= ofWrite;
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
