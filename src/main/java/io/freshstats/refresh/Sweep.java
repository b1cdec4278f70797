package io.freshstats.refresh;

import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.SweepRecord;
import io.freshstats.stats.TableOutline;
import io.freshstats.settings.Settings;
import io.freshstats.support.Threads;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has every table looked at after a start and then once a period, which is why the queue need not
 * be durable. It only feeds the scheduler, a few tables at a time and at the lowest priority.
 */
public final class Sweep implements AutoCloseable {
  /** A call to the database that is tried until it succeeds. */
  private interface Query<T> {
    T run() throws SQLException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(Sweep.class);
  private static final int TABLES_AT_ONCE = Priority.ROUTINE.mostUnderWay;
  private static final long TICK_MILLIS = 200;
  private static final int ROUNDS = 3;
  private static final long SMALL_TABLE_BYTES = 1L << 30;

  private final Settings settings;
  private final Catalog catalog;
  private final Scheduler scheduler;
  private final Outcomes outcomes;
  private final SweepLease lease;
  private final Thread thread = Threads.named("sweep").newThread(this::run);
  private final AtomicLong tablesDone = new AtomicLong();
  private final AtomicLong tablesFound = new AtomicLong();
  private final AtomicLong completed = new AtomicLong();
  private volatile boolean running;

  /** Without a record, the sweep is not shared with other metastores. */
  public Sweep(
      Settings settings,
      Catalog catalog,
      @Nullable SweepRecord record,
      Scheduler scheduler,
      Outcomes outcomes) {
    this.settings = settings;
    this.catalog = catalog;
    this.scheduler = scheduler;
    this.outcomes = outcomes;
    this.lease = new SweepLease(record, Threads::now, settings.sweepPeriod().toMillis());
  }

  public void start() {
    thread.start();
  }

  private void run() {
    long pause = 0;
    while (true) {
      try {
        Thread.sleep(pause);
        pause = Math.min(SweepLease.BEAT_MILLIS, settings.sweepPeriod().toMillis());
        if (scheduler.takeLostChanges()) {
          lease.demandSweep();
        }
        if (persistently(lease::tryStart)) {
          sweep();
        }
      } catch (InterruptedException closed) {
        return;
      } catch (Throwable failure) {
        outcomes.error("the sweep", failure);
      } finally {
        running = false;
      }
    }
  }

  private void sweep() throws InterruptedException {
    long start = Threads.now();
    tablesDone.set(0);
    tablesFound.set(0);
    running = true;
    Semaphore places = new Semaphore(TABLES_AT_ONCE);
    for (int round = 0; round < ROUNDS; round++) {
      if (!sweepRound(round, places)) {
        return;
      }
    }
    if (acquire(places, TABLES_AT_ONCE)) {
      while (!persistently(lease::finish)) {
        Thread.sleep(TICK_MILLIS);
      }
      String summary = "Swept {} tables in {} s";
      if (completed.incrementAndGet() == 1) {
        LOG.info(summary, tablesDone, (Threads.now() - start) / 1000);
      } else {
        LOG.debug(summary, tablesDone, (Threads.now() - start) / 1000);
      }
    }
  }

  /** Pages through the catalog for the tables of one round. False if the lease has been lost. */
  private boolean sweepRound(int round, Semaphore places) throws InterruptedException {
    long lastId = Long.MIN_VALUE;
    while (persistently(lease::renew)) {
      long after = lastId;
      List<TableOutline> page = persistently(() -> catalog.tablesAfter(after));
      if (page.isEmpty()) {
        return true;
      }
      for (TableOutline table : page) {
        lastId = table.id();
        if (settings.covers(table.name())) {
          tablesFound.addAndGet(round == 0 ? 1 : 0);
          if (roundOf(table) == round && !hand(table, places)) {
            return false;
          }
        }
      }
    }
    return false;
  }

  /** Likely broadcast candidates come first: they gain most, and cost least. */
  static int roundOf(TableOutline table) {
    if (table.partitions() <= 100 && table.storedSize() <= SMALL_TABLE_BYTES) {
      return 0;
    }
    return table.partitions() <= 5000 ? 1 : 2;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A look's future does not fail.
  private boolean hand(TableOutline table, Semaphore places) throws InterruptedException {
    if (!acquire(places, 1)) {
      return false;
    }
    while (persistently(lease::renew)) {
      Optional<CompletableFuture<Boolean>> look = scheduler.sweep(table.name());
      if (look.isPresent()) {
        look.get()
            .thenRun(
                () -> {
                  tablesDone.incrementAndGet();
                  places.release();
                });
        return true;
      }
      Thread.sleep(TICK_MILLIS);
    }
    return false;
  }

  private boolean acquire(Semaphore places, int count) throws InterruptedException {
    while (!places.tryAcquire(count, TICK_MILLIS, TimeUnit.MILLISECONDS)) {
      if (!persistently(lease::renew)) {
        return false;
      }
    }
    return true;
  }

  /** Keeps the sweep's place through a restart of the database. */
  private <T> T persistently(Query<T> query) throws InterruptedException {
    while (true) {
      try {
        return query.run();
      } catch (ConflictException conflict) {
        Thread.sleep(TICK_MILLIS);
      } catch (SQLException failure) {
        outcomes.error("the sweep", failure);
        Thread.sleep(SweepLease.BEAT_MILLIS);
      }
    }
  }

  public boolean isRunning() {
    return running;
  }

  /** Tables that this metastore's current or last sweep has looked at. */
  public long tablesDone() {
    return tablesDone.get();
  }

  /** Tables that it has found, which is all of them once its first round is over. */
  public long tablesFound() {
    return tablesFound.get();
  }

  public long completed() {
    return completed.get();
  }

  @Override
  public void close() {
    thread.interrupt();
  }
}
