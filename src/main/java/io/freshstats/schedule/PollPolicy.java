package io.freshstats.schedule;

import com.google.common.primitives.Longs;
import io.freshstats.refresh.RefreshResult;
import io.freshstats.refresh.RefreshResult.Leftover;
import io.freshstats.refresh.RefreshResult.Observation;
import io.freshstats.refresh.Scope;
import io.freshstats.settings.Settings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * When one table is listed without an event, and how closely its listings may follow each other.
 *
 * <p>A <em>poll</em> is a follow-up listing in the first minute after a change. It finds files that
 * a pipeline writes just after its DDL. Only large tables are polled, because a small table is
 * checked whenever it is read. This class is pure, and its times are milliseconds on one clock.
 */
final class PollPolicy {
  /** A table is polled for this long after a change. */
  private static final long POLLING_PERIOD = 65_000;

  static final long POLL_INTERVAL = 10_000;
  private static final long FIRST_INTERVAL = 2000;
  private static final long NEVER = Long.MIN_VALUE / 2;

  /** Alters can keep one table's listing going for one part in this many of the time... */
  private static final int EVENT_SPACING = 5;

  /** ...once they have used up a credit, so that a short run of statements is not held back. */
  private static final long CREDIT = 15_000;

  private static final int POLL_SPACING = 10;

  /** Events for single partitions lead to at most ten listings a second of the other partitions. */
  private static final long MILLIS_PER_UNNAMED_PARTITION = 100;

  private static final int MAX_RECENT_PARTITIONS = 1000;

  private final long sweepPeriod;

  /** When each partition was last named in an event, oldest first. */
  private final Map<String, Long> recent = new LinkedHashMap<>(0);

  private long changedAt = NEVER;
  private long partitionsChangedAt = NEVER;
  private long tableEventAt = NEVER;
  private long debtUntil = NEVER;
  private long cost;
  private long changedOnlyCost;
  private int partitions;
  private boolean small;

  PollPolicy(Settings settings) {
    sweepPeriod = settings.sweepPeriod().toMillis();
  }

  void tableEvent(long now) {
    changedAt = now;
    tableEventAt = now;
  }

  void partitionEvent(List<String> names, long now) {
    for (String name : names) {
      recent.remove(name);
      recent.put(name, now);
      if (recent.size() > MAX_RECENT_PARTITIONS) {
        recent.remove(recent.keySet().iterator().next());
      }
    }
    partitionsChanged(now);
  }

  void partitionsChanged(long now) {
    partitionsChangedAt = now;
  }

  /** Notes that a listing of the table has ended, after being busy for the given time. */
  void tableListed(long now, long millis, RefreshResult result) {
    long spent = Math.max(0, millis - result.oneOffMillis());
    if (result.saw(Observation.WHOLE)) {
      cost = spent;
    } else {
      changedOnlyCost = spent;
    }
    debtUntil = Math.max(debtUntil, now - spent) + EVENT_SPACING * spent;
    if (result.left(Leftover.UNLISTED).isEmpty() && result.saw(Observation.FILES_CHANGED)) {
      changedAt = now;
    }
  }

  /** Notes that the table's own statistics have been refreshed. */
  void tableSized(RefreshResult result) {
    partitions = result.partitions().orElse(0);
    if (result.statistics().isPresent()) {
      small = !result.saw(Observation.LARGE);
    }
  }

  /** What the last such listing took, which is the best guess at the next. */
  long cost(boolean changedOnly) {
    return changedOnly && changedOnlyCost > 0 ? Math.min(changedOnlyCost, cost) : cost;
  }

  /** No listing of the whole table may start before this. */
  long notBefore() {
    return debtUntil - CREDIT;
  }

  /** Whether the table had an event within the polling period. */
  boolean followsEvent(long now) {
    return now - Math.max(tableEventAt, partitionsChangedAt) < POLLING_PERIOD;
  }

  /**
   * The partitions to poll by themselves, because the whole table is polled too seldom. Pipelines
   * often add a partition first and write its files afterwards, with no further event.
   */
  Scope partitionsToPoll(long now) {
    recent.values().removeIf(namedAt -> now - namedAt >= POLLING_PERIOD);
    boolean wholeTableIsPolled =
        Math.max(partitions * MILLIS_PER_UNNAMED_PARTITION, POLL_SPACING * cost) <= POLL_INTERVAL;
    return wholeTableIsPolled || small ? Scope.NONE : Scope.of(recent.keySet());
  }

  /** How long until the next poll of the whole table; empty if it needs none. */
  OptionalLong nextPollIn(long now) {
    long interval = sweepPeriod;
    if (now - partitionsChangedAt < POLLING_PERIOD) {
      interval = Math.max(POLL_INTERVAL, partitions * MILLIS_PER_UNNAMED_PARTITION);
    }
    if (now - changedAt < POLLING_PERIOD) {
      long shortest = changedAt == tableEventAt ? FIRST_INTERVAL : POLL_INTERVAL;
      interval = Longs.constrainToRange(now - changedAt, shortest, POLL_INTERVAL);
    }
    interval = Math.max(interval, POLL_SPACING * cost);
    return small || interval >= sweepPeriod ? OptionalLong.empty() : OptionalLong.of(interval);
  }
}
