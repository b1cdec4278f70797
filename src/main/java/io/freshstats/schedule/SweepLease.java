package io.freshstats.schedule;

import io.freshstats.support.Clock;
import java.util.OptionalLong;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether this metastore sweeps now, so that several on one database do not all do it.
 *
 * <p>The shared record is {@code 1:running:OWNER:BEAT} or {@code 1:done:OWNER:BEAT}. No clocks are
 * compared: each metastore only notes how long the record has been unchanged. Two sweeps at once
 * would waste work and harm nothing, so every unclear case ends in sweeping.
 */
final class SweepLease {
  static final long BEAT_MILLIS = 3000;

  /** A running sweep whose record has been unchanged for this long has died. */
  static final long EXPIRY_MILLIS = 12_000;

  private static final String RUNNING = "1:running:";
  private static final String DONE = "1:done:";

  private final SweepCatalog catalog;
  private final Clock clock;
  private final long periodMillis;
  private final String owner = UUID.randomUUID().toString().substring(0, 8);
  private @Nullable String seen;
  private long seenSince;
  private long beats;

  /** Whatever was queued when this metastore last stopped is lost, so a start calls for a sweep. */
  private boolean pending = true;

  private boolean mustBeOurs;
  private volatile OptionalLong endedAt = OptionalLong.empty();

  SweepLease(SweepCatalog catalog, Clock clock, long periodMillis) {
    this.catalog = catalog;
    this.clock = clock;
    this.periodMillis = periodMillis;
  }

  /**
   * Calls for a new sweep, because events were lost for tables that a running sweep may have
   * passed.
   */
  void demandSweep() {
    mustBeOurs = true;
  }

  /** Takes the lease if a sweep is due and nobody else is at it. */
  boolean tryStart() throws Exception {
    String current = observe();
    long still = clock.millis() - seenSince;
    boolean due =
        current.startsWith(RUNNING)
            ? still >= EXPIRY_MILLIS || current.startsWith(RUNNING + owner)
            : pending || mustBeOurs || still >= periodMillis;
    if (!due || !write(current, RUNNING)) {
      return false;
    }
    pending = false;
    mustBeOurs = false;
    return true;
  }

  /** Shows that our sweep lives. Returns false if another metastore has taken it over. */
  boolean renew() throws Exception {
    if (clock.millis() - seenSince < BEAT_MILLIS) {
      return true;
    }
    String current = observe();
    if (current.startsWith(RUNNING) && !current.startsWith(RUNNING + owner)) {
      return false;
    }
    write(current, RUNNING);
    return true;
  }

  /** Records that our sweep has ended. Returns false if someone else was writing the record. */
  boolean finish() throws Exception {
    return write(observe(), DONE);
  }

  /** Reads the shared record, and notes whether it has changed. */
  private String observe() throws Exception {
    String current = catalog.lease();
    if (!current.equals(seen)) {
      // If another metastore's sweep ends after our start, we need no first sweep of our own.
      pending &= seen == null || !current.startsWith(DONE);
      see(current);
    }
    return current;
  }

  /**
   * Stores our state with a new beat. Returns false if the record is no longer the expected one.
   */
  private boolean write(String expected, String state) throws Exception {
    String value = state + owner + ":" + ++beats;
    if (!catalog.replaceLease(expected, value)) {
      return false;
    }
    see(value);
    return true;
  }

  /** When a sweep of any metastore last ended, if one has since this one started. */
  OptionalLong endedAt() {
    return endedAt;
  }

  /**
   * Notes a new value of the record that the metastores share, and when it appeared. A "done" that
   * was already there at our start is of a sweep from before that start, so it does not count as an
   * end.
   */
  private void see(String value) {
    if (seen != null && value.startsWith(DONE)) {
      endedAt = OptionalLong.of(clock.millis());
    }
    seen = value;
    seenSince = clock.millis();
  }
}
