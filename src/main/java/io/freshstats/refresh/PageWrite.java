package io.freshstats.refresh;

import com.google.common.collect.Lists;
import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.StatsUpdate;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * Writes a page in one transaction, or halves it around the rows that are in use, so that a busy
 * partition does not hold up the rest. It gives up once halving has stopped finding free rows.
 */
final class PageWrite {
  /** Enough to go from a page down to single rows once, trying both halves at each level. */
  private static final int MAX_FAILURES_IN_A_ROW = 16;

  /** A page that follows one that was given up has a try at the whole and at each half. */
  private static final int FAILURES_AFTER_GIVING_UP = 3;

  /** Makes all of the updates or none. */
  interface Transaction {
    void commit(List<StatsUpdate> batch) throws SQLException;
  }

  /** Those that may be in use or changed, and must be read and measured again. */
  final List<StatsUpdate> conflicted = new ArrayList<>();

  /** Those left because their table is being altered. They can be tried as they are. */
  final List<StatsUpdate> refused = new ArrayList<>();

  private final Transaction transaction;
  private final Random random;
  private int failuresInARow;

  PageWrite(Transaction transaction, Random random, boolean lastGaveUp) {
    this.failuresInARow = lastGaveUp ? MAX_FAILURES_IN_A_ROW - FAILURES_AFTER_GIVING_UP : 0;
    this.transaction = transaction;
    this.random = random;
  }

  void run(List<StatsUpdate> updates) throws SQLException {
    if (!updates.isEmpty() && needsSplit(updates)) {
      split(updates);
    }
  }

  boolean isComplete() {
    return conflicted.isEmpty() && refused.isEmpty();
  }

  boolean gaveUp() {
    return failuresInARow == MAX_FAILURES_IN_A_ROW;
  }

  private void split(List<StatsUpdate> batch) throws SQLException {
    List<List<StatsUpdate>> busy = new ArrayList<>();
    for (List<StatsUpdate> half : Lists.partition(batch, (batch.size() + 1) / 2)) {
      if (needsSplit(half)) {
        busy.add(half);
      }
    }
    // In a fixed order, each refresh would give up before the same rows.
    Collections.shuffle(busy, random);
    for (List<StatsUpdate> half : busy) {
      split(half);
    }
  }

  /** Tries a batch, and accounts for it unless its halves are to be tried. */
  private boolean needsSplit(List<StatsUpdate> batch) throws SQLException {
    if (!refused.isEmpty() || gaveUp()) {
      (gaveUp() ? conflicted : refused).addAll(batch);
      return false;
    }
    try {
      transaction.commit(batch);
      failuresInARow = 0;
      return false;
    } catch (ConflictException conflict) {
      if (!conflict.isAboutRows()) {
        refused.addAll(batch);
        return false;
      }
      failuresInARow++;
      if (batch.size() == 1) {
        conflicted.addAll(batch);
      }
      return batch.size() > 1;
    }
  }
}
