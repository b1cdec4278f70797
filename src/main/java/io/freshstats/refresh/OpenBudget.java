package io.freshstats.refresh;

import io.freshstats.settings.Settings;
import io.freshstats.support.Clock;

/** The files and bytes that may be read on object stores in one sweep period. */
final class OpenBudget {
  private final Settings settings;
  private final Clock clock;
  private long renewAt = Long.MIN_VALUE;
  private long filesLeft;
  private long bytesLeft;

  OpenBudget(Settings settings, Clock clock) {
    this.settings = settings;
    this.clock = clock;
  }

  /** Whether anything is left of this period's budget. */
  synchronized boolean hasRoom() {
    if (clock.millis() >= renewAt) {
      renewAt = clock.millis() + settings.sweepPeriod().toMillis();
      filesLeft = settings.openFiles();
      bytesLeft = settings.openBytes();
    }
    return filesLeft > 0 && bytesLeft > 0;
  }

  /**
   * Charges a read if anything is left of the budget, and returns whether it did. The read may
   * overdraw the budget, because otherwise a location larger than the budget would never be read.
   */
  synchronized boolean trySpend(long files, long bytes) {
    if (!hasRoom()) {
      return false;
    }
    filesLeft -= files;
    bytesLeft -= bytes;
    return true;
  }
}
