package io.freshstats.metrics;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.catalog.ConflictException;
import io.freshstats.stats.Skip;
import io.freshstats.support.Clock;
import io.freshstats.support.Failures;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Counts every outcome, and logs the bad ones at a rate that an outage cannot turn into a flood.
 */
public final class Outcomes {
  private static final Logger LOG = LoggerFactory.getLogger(Outcomes.class);
  private static final long REPEAT_MILLIS = 10 * 60_000;
  private static final long WINDOW_MILLIS = 60_000;
  private static final int LINES_PER_WINDOW = 30;

  public final TableStates tables;

  private final Map<String, LongAdder> counts = new TreeMap<>();
  private final Clock clock;
  private final Cache<String, Boolean> logged;
  private long windowStart;
  private int linesInWindow;

  public Outcomes(Clock clock) {
    this.clock = clock;
    this.tables = new TableStates(clock);
    this.logged =
        CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(2000)
            .expireAfterWrite(REPEAT_MILLIS, TimeUnit.MILLISECONDS)
            .ticker(clock.ticker())
            .build();
    for (Outcome outcome : Outcome.values()) {
      counts.put(key(outcome), new LongAdder());
    }
    for (Skip skip : Skip.values()) {
      counts.put(key(skip), new LongAdder());
    }
  }

  private static String key(Enum<?> outcome) {
    return (outcome instanceof Skip ? "skipped_" : "") + outcome.name().toLowerCase(Locale.ROOT);
  }

  public Map<String, Long> snapshot() {
    Map<String, Long> snapshot = new TreeMap<>();
    counts.forEach((key, count) -> snapshot.put(key, count.sum()));
    return snapshot;
  }

  public void count(Outcome outcome, int times) {
    add(key(outcome), times);
  }

  /** Counts a table or partition that was skipped. */
  public void skipped(String about, Skip skip) {
    add(key(skip), 1);
    LOG.debug("{} is skipped because {}", about, skip.reason());
  }

  private void add(String key, int times) {
    LongAdder count = counts.get(key);
    if (count != null) {
      count.add(times);
    }
  }

  /** Counts an outcome, and logs a warning unless there have been too many. */
  public void problem(Outcome outcome, String about, String what) {
    count(outcome, 1);
    if (mayLog(outcome, about)) {
      LOG.warn("{}: {}", Failures.oneLine(about), Failures.oneLine(what));
    }
  }

  /**
   * Counts and logs what was thrown. A conflict is ignored, and a failure of the database is logged
   * without its stack trace.
   */
  public void error(String about, Throwable thrown) {
    Throwable failure = Failures.unwrap(thrown);
    if (failure instanceof ConflictException) {
      return;
    }
    if (failure instanceof SQLException) {
      problem(Outcome.ERROR, about, "the database failed: " + Failures.describe(failure));
      return;
    }
    count(Outcome.ERROR, 1);
    if (mayLog(Outcome.ERROR, about)) {
      LOG.error("{}: unexpected failure in FreshStats", Failures.oneLine(about), failure);
    }
  }

  /** Does what {@link #error} does, and never throws, because it runs in a client's call. */
  public void errorInCall(Callable<Object> about, Throwable thrown) {
    try {
      error(nameOf(about), thrown);
    } catch (Throwable evenLoggingFailed) {
      // Memory has run out. The sweep will make up.
    }
  }

  private static String nameOf(Callable<Object> about) {
    try {
      return String.valueOf(about.call());
    } catch (Throwable sameFailureAgain) {
      return "an event that could not be read";
    }
  }

  /** Allows one line for each problem in 10 minutes, and 30 lines a minute in all. */
  private synchronized boolean mayLog(Outcome outcome, String about) {
    long now = clock.millis();
    String key = outcome + about;
    if (logged.getIfPresent(key) != null) {
      return false;
    }
    if (now - windowStart >= WINDOW_MILLIS) {
      windowStart = now;
      linesInWindow = 0;
    }
    if (linesInWindow > LINES_PER_WINDOW) {
      return false;
    }
    if (linesInWindow++ == LINES_PER_WINDOW) {
      LOG.warn("Further problems of this minute are not logged; the MBean's Outcomes counts them");
      return false;
    }
    logged.put(key, true);
    return true;
  }
}
