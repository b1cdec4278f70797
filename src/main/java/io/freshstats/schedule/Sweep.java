package io.freshstats.schedule;

import io.freshstats.metrics.Outcomes;
import io.freshstats.refresh.RequestBudgets;
import io.freshstats.settings.Settings;
import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import io.freshstats.support.Clock;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has every table refreshed after a start and then once a period, which is why the queue need not
 * be durable. It only feeds the queue, a few tables at a time and at the lowest priority.
 */
public final class Sweep {
  private static final Logger LOG = LoggerFactory.getLogger(Sweep.class);
  private static final int TABLES_AT_ONCE = Priority.SWEEP.maxUnderWay;
  private static final long PAUSE_MILLIS = 1000;

  private static final long SMALL_TABLE_BYTES = 1L << 30;

  /**
   * Small tables of few partitions come first: they are the likeliest to be broadcast, and cost
   * least.
   */
  static final Comparator<TableOutline> ORDER =
      Comparator.comparing((TableOutline table) -> table.storedSize() > SMALL_TABLE_BYTES)
          .thenComparingLong(TableOutline::partitions);

  private final Settings settings;
  private final SweepCatalog catalog;
  private final RefreshQueue queue;
  private final RequestBudgets budgets;
  private final Outcomes outcomes;
  private final Clock clock;
  private final SweepLease lease;
  private final long createdAt;

  private final AtomicLong tablesDone = new AtomicLong();
  private final AtomicLong tablesFound = new AtomicLong();
  private final AtomicLong completed = new AtomicLong();
  private volatile boolean running;

  // The fields below are used only on the clock's thread.
  private final Queue<TableOutline> upcoming = new PriorityQueue<>(ORDER);
  private Clock.Alarm alarm = () -> {};
  private long startedAt;
  private boolean hasReadAllTables;
  private long lastId;
  private int underWay;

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
    hasReadAllTables = false;
    lastId = Long.MIN_VALUE;
    upcoming.clear();
    tablesDone.set(0);
    tablesFound.set(0);
    running = true;
    return true;
  }

  /**
   * Reads the list of tables, hands the next ones to the queue, and ends the sweep after the last.
   */
  private void advance() throws Exception {
    running = lease.renew();
    while (running && !hasReadAllTables) {
      readNextTables();
      running = lease.renew();
    }
    while (running && underWay < TABLES_AT_ONCE && !upcoming.isEmpty()) {
      if (!handOver(upcoming.element().name())) {
        return;
      }
    }
    if (running && underWay == 0 && lease.finish()) {
      running = false;
      String summary =
          "Swept " + tablesDone + " tables in " + (clock.millis() - startedAt) / 1000 + " s";
      if (completed.incrementAndGet() == 1) {
        LOG.info(summary);
      } else {
        LOG.debug(summary);
      }
    }
  }

  /** Adds the covered tables of the catalog's next page to those that are to be swept. */
  private void readNextTables() throws Exception {
    List<TableOutline> page = catalog.tablesAfter(lastId);
    hasReadAllTables = page.isEmpty();
    for (TableOutline table : page) {
      lastId = table.id();
      if (settings.eligibility().covers(table.name())) {
        tablesFound.incrementAndGet();
        upcoming.add(table);
      }
    }
  }

  /** Queues the listing of the next upcoming table. Returns false if the queue has no room. */
  @SuppressWarnings("FutureReturnValueIgnored") // A refresh's future does not fail.
  private boolean handOver(TableName table) {
    Optional<CompletableFuture<Boolean>> refreshed = queue.sweep(table);
    if (refreshed.isPresent()) {
      upcoming.remove();
      underWay++;
      refreshed.get().thenRun(() -> clock.schedule(0, this::tableDone));
    }
    return refreshed.isPresent();
  }

  private void tableDone() {
    underWay--;
    tablesDone.incrementAndGet();
    tick();
  }

  public boolean isRunning() {
    return running;
  }

  /** Tables that this metastore's current or last sweep has refreshed. */
  public long tablesDone() {
    return tablesDone.get();
  }

  /** Tables that this metastore's current or last sweep has found in the catalog. */
  public long tablesFound() {
    return tablesFound.get();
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
