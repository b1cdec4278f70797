package io.freshstats.refresh;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/**
 * The parts of one table that are known to have changed and could not be measured, and since when.
 * While there are any the old total stays, and after a period it is withdrawn.
 */
final class Doubts {
  private static final int MAX_NAMES = 1000;

  /**
   * The patience runs from the first time that it was raised. Settling must come after the last.
   */
  private static final class Doubt {
    final long first;
    final long last;

    Doubt(long first, long last) {
      this.first = first;
      this.last = last;
    }
  }

  private final LongSupplier clock;
  private final long patienceMillis;
  private final Map<String, Doubt> since = new HashMap<>(0);

  Doubts(LongSupplier clock, long patienceMillis) {
    this.clock = clock;
    this.patienceMillis = patienceMillis;
  }

  /** Doubts a partition, or {@link Scope#WHOLE_TABLE}. */
  void raise(String name) {
    raise(name, clock.getAsLong());
  }

  /** Doubts something for which waiting cannot help. */
  void raiseOverdue(String name) {
    raise(name, clock.getAsLong() - patienceMillis);
  }

  private synchronized void raise(String name, long at) {
    boolean fits = since.size() < MAX_NAMES || since.containsKey(name);
    since.merge(
        fits ? name : Scope.WHOLE_TABLE,
        new Doubt(at, clock.getAsLong()),
        (old, next) -> new Doubt(Math.min(old.first, next.first), next.last));
  }

  /** It was measured, or found dropped, by a refresh that began at that time. */
  synchronized void settle(String name, long time) {
    since.computeIfPresent(name, (key, doubt) -> doubt.last < time ? null : doubt);
  }

  /** Everything was measured by a look that began at that time. */
  synchronized void settleRaisedBefore(long time) {
    since.values().removeIf(doubt -> doubt.last < time);
  }

  synchronized boolean exist() {
    return !since.isEmpty();
  }

  synchronized boolean isOverdue(String name) {
    Doubt doubt = since.get(name);
    return doubt != null && clock.getAsLong() - doubt.first >= patienceMillis;
  }

  /** How long until the first doubt is overdue; 0 if one is, and very long if there is none. */
  synchronized long millisUntilOverdue() {
    return since.values().stream()
        .mapToLong(doubt -> Math.max(0, doubt.first + patienceMillis - clock.getAsLong()))
        .min()
        .orElse(Long.MAX_VALUE);
  }
}
