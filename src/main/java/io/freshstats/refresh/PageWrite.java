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
 * Writes a page of updates in one transaction. If some of its rows are in use, it halves the page
 * again and again, so that one busy partition does not hold up the others. It gives up once many
 * transactions in a row have met a conflict.
 */
final class PageWrite {
  /** Enough to go from a page down to single rows once, trying both halves at each level. */
  private static final int MAX_FAILURES_IN_A_ROW = 16;

  /** Where conflicts are expected, only the whole page and each half are sure to be tried. */
  private static final int FAILURES_IF_EXPECTED = 3;

  /**
   * Writes a batch to the catalog in one transaction, so that it makes all of the updates or none.
   */
  interface BatchWriter {
    void write(List<StatsUpdate> batch) throws SQLException;
  }

  private final List<StatsUpdate> conflicted = new ArrayList<>();
  private final BatchWriter writer;
  private final Random random;
  private int failuresLeft;

  /** Takes whether an earlier page of the same task has met conflicts. */
  PageWrite(BatchWriter writer, Random random, boolean expectsConflicts) {
    this.failuresLeft = expectsConflicts ? FAILURES_IF_EXPECTED : MAX_FAILURES_IN_A_ROW;
    this.writer = writer;
    this.random = random;
  }

  /** Stores as many of the updates as it can, and returns the others. */
  List<StatsUpdate> run(List<StatsUpdate> updates) throws SQLException {
    if (!updates.isEmpty() && !tryToSettle(updates)) {
      writeHalves(updates);
    }
    return conflicted;
  }

  /** Tries both halves of a batch, and then halves those again that met a conflict. */
  private void writeHalves(List<StatsUpdate> batch) throws SQLException {
    List<List<StatsUpdate>> busy = new ArrayList<>();
    for (List<StatsUpdate> half : Lists.partition(batch, (batch.size() + 1) / 2)) {
      if (!tryToSettle(half)) {
        busy.add(half);
      }
    }
    // In a fixed order, each retry would give up before it came to the same rows.
    Collections.shuffle(busy, random);
    for (List<StatsUpdate> half : busy) {
      writeHalves(half);
    }
  }

  /**
   * Stores a batch or gives it up as conflicted. Returns false if its halves should be tried
   * instead.
   */
  private boolean tryToSettle(List<StatsUpdate> batch) throws SQLException {
    if (failuresLeft > 0) {
      try {
        writer.write(batch);
        failuresLeft = MAX_FAILURES_IN_A_ROW;
        return true;
      } catch (ConflictException conflict) {
        // While the whole table is in use, a smaller batch would fail too.
        failuresLeft = conflict.isAboutRows() ? failuresLeft - 1 : 0;
        if (batch.size() > 1) {
          return false;
        }
      }
    }
    conflicted.addAll(batch);
    return true;
  }
}
