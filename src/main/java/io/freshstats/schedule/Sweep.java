package io.freshstats.schedule;

import io.freshstats.metrics.Outcomes;
import io.freshstats.refresh.RequestBudgets;
import io.freshstats.settings.Settings;
import io.freshstats.support.Clock;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has every table refreshed after a start and then once a period, which is why the queue need not
 * be durable. This class decides when a sweep runs, and a {@link TableFeed} carries it out.
 */
public final class Sweep {
  private static final Logger LOG = LoggerFactory.getLogger(Sweep.class);
  private static final long PAUSE_MILLIS = 1000;

  private final Settings settings;
  private final SweepCatalog catalog;
  private final RefreshQueue queue;
  private final RequestBudgets budgets;
  private final Outcomes outcomes;
  private final Clock clock;
  private final SweepLease lease;
  private final long createdAt;

  private final AtomicLong completed = new AtomicLong();
  private volatile boolean running;

  /** The current or last sweep. */
  private volatile TableFeed feed;

  // The fields below are used only on the clock's thread.
  private Clock.Alarm alarm = () -> {};
  private long startedAt;

  /** Takes a clock of its own, because its tasks wait for the database. */
  public Sweep(
      Settings settings,
      SweepCatalog catalog,
      RefreshQueue queue,
      RequestBudgets budgets,
      Outcomes outcomes,
      Clock clock) {
    this.budgets = budgets;
    this.settings = settings;
    this.catalog = catalog;
    this.queue = queue;
    this.outcomes = outcomes;
    this.clock = clock;
    this.createdAt = clock.millis();
    this.feed = new TableFeed(catalog, queue, clock, table -> true);
    this.lease = new SweepLease(catalog, clock, settings.sweepPeriod().toMillis());
  }

  public void start() {
    clock.schedule(0, this::tick);
  }

  /**
   * Starts a sweep if one is due, takes a running one forward, and sets the alarm for the next
   * call. After a failure of the database the sweep goes on from where it was.
   */
  private void tick() {
    alarm.cancel();
    try {
      if (running || tryStart()) {
        advance();
      }
    } catch (Throwable failure) {
      outcomes.error("the sweep", failure);
    }
    long idlePause = Math.min(SweepLease.BEAT_MILLIS, settings.sweepPeriod().toMillis());
    alarm = clock.schedule(running ? PAUSE_MILLIS : idlePause, this::tick);
  }

  /**
   * Begins a sweep if one is due, the last one has been paid for, and no other metastore is
   * sweeping.
   */
  private boolean tryStart() throws Exception {
    if (queue.takeLostChanges()) {
      lease.demandSweep();
    }
    if (!budgets.allowAnotherSweep() || !lease.tryStart()) {
      return false;
    }
    startedAt = clock.millis();
    feed = new TableFeed(catalog, queue, clock, table -> true);
    running = true;
    return true;
  }

  /**
   * Reads the list of tables, hands the next ones to the queue, and ends the sweep after the last.
   */
  private void advance() throws Exception {
    running = lease.renew();
    while (running && !feed.hasReadAllTables()) {
      feed.readNextTables();
      running = lease.renew();
    }
    if (running) {
      feed.handOver(this::tick);
    }
    if (running && feed.isDone() && lease.finish()) {
      running = false;
      String summary =
          "Swept " + tablesDone() + " tables in " + (clock.millis() - startedAt) / 1000 + " s";
      if (completed.incrementAndGet() == 1) {
        LOG.info(summary);
      } else {
        LOG.debug(summary);
      }
    }
  }

  public boolean isRunning() {
    return running;
  }

  /** Tables that this metastore's current or last sweep has refreshed. */
  public long tablesDone() {
    return feed.tablesDone();
  }

  /** Tables that this metastore's current or last sweep has found in the catalog. */
  public long tablesFound() {
    return feed.tablesFound();
  }

  /** Whether any metastore has ended a sweep since this one started. */
  public boolean hasEnded() {
    return lease.endedAt().isPresent();
  }

  /** The time since any metastore's sweep ended, or else since this metastore started. */
  public long millisSinceEnd() {
    return clock.millis() - lease.endedAt().orElse(createdAt);
  }

  public long completed() {
    return completed.get();
  }
}
