package io.freshstats.refresh;

import io.freshstats.settings.Settings;
import java.util.OptionalLong;

/**
 * When one table is looked at as a whole: soon after a change, then less and less often, and never
 * so often that listing it fills the day. Pure; times are milliseconds on one clock.
 */
final class LookSchedule {
  /** After a change, silent writes are looked for every {@link #EARLY_INTERVAL} for this long. */
  static final long EARLY_PERIOD = 65_000;

  static final long EARLY_INTERVAL = 10_000;

  private static final long FIRST_INTERVAL = 2000;
  private static final long NEVER = Long.MIN_VALUE / 2;

  /** Alters can keep one table's listing going for one part in this many of the time... */
  private static final int ANNOUNCED_SPACING = 5;

  /** ...once they have used up a credit, so that a short run of statements is not held back. */
  private static final long CREDIT = 15_000;

  private static final int ROUTINE_SPACING = 10;

  /** Events for single partitions lead to at most ten listings a second of the other partitions. */
  private static final long MILLIS_PER_UNNAMED_PARTITION = 100;

  private final long sweepPeriod;
  private final long emptyPeriod;
  private final long emptyWindow;

  private long changedAt = NEVER;
  private long partitionsChangedAt = NEVER;
  private long announcedAt = NEVER;
  private long shortPeriodUntil = NEVER;
  private long debtUntil = NEVER;
  private long cost;
  private int partitions;
  private boolean empty;

  LookSchedule(Settings settings) {
    sweepPeriod = settings.sweepPeriod().toMillis();
    emptyPeriod = settings.emptyPeriod().toMillis();
    emptyWindow = settings.emptyWindow().toMillis();
  }

  void tableAnnounced(long now) {
    changedAt = now;
    announcedAt = now;
  }

  void partitionsChanged(long now, int partitionsInTable) {
    partitionsChangedAt = now;
    partitions = partitionsInTable;
  }

  /**
   * A look at the whole table has ended. {@code activeAt} is the last sign of life that it found.
   */
  void looked(long now, long millis, Report report, long activeAt) {
    cost = Math.max(0, millis - report.oneOffMillis);
    debtUntil = Math.max(debtUntil, now - cost) + ANNOUNCED_SPACING * cost;
    if (!report.failed.isEmpty()) {
      return;
    }
    partitions = report.partitions;
    if (report.filesChanged) {
      changedAt = now;
    } else if (changedAt == NEVER && partitionsChangedAt == NEVER) {
      // First met by the sweep. A time that lies ahead says nothing but that a clock is wrong.
      changedAt = activeAt <= now + EARLY_PERIOD ? Math.min(now, activeAt) : NEVER;
    }
    empty = report.empty;
  }

  /** A session that cached the table while it was empty makes one more write without an event. */
  void gotFirstFiles(long now) {
    shortPeriodUntil = now + emptyWindow;
  }

  /** What the last look took, which is the best guess at the next. */
  long cost() {
    return cost;
  }

  /** No look may start before this. */
  long notBefore() {
    return debtUntil - CREDIT;
  }

  boolean isEarly(long now) {
    return now - Math.max(announcedAt, partitionsChangedAt) < EARLY_PERIOD;
  }

  /** Whether whole looks come often enough to find silent writes to a new partition. */
  boolean coversNewPartitions() {
    return partitions * MILLIS_PER_UNNAMED_PARTITION <= EARLY_INTERVAL
        && ROUTINE_SPACING * cost <= EARLY_INTERVAL;
  }

  /** How long until the next look; empty if that can be left to the sweep. */
  OptionalLong nextLookIn(long now) {
    long afterPartitions =
        Math.max(
            Math.max(EARLY_INTERVAL, partitions * MILLIS_PER_UNNAMED_PARTITION),
            decayed(now - partitionsChangedAt));
    long afterTable = decayed(now - changedAt);
    if (changedAt != announcedAt) {
      afterTable = Math.max(afterTable, EARLY_INTERVAL);
    }
    long interval = Math.min(afterTable, afterPartitions);
    if (empty || now < shortPeriodUntil) {
      interval = Math.min(interval, emptyPeriod);
    }
    interval = Math.max(interval, ROUTINE_SPACING * cost);
    return interval < sweepPeriod ? OptionalLong.of(interval) : OptionalLong.empty();
  }

  private static long decayed(long age) {
    return age < EARLY_PERIOD ? Math.max(FIRST_INTERVAL, Math.min(age, EARLY_INTERVAL)) : age / 2;
  }
}
