package io.freshstats.refresh;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.catalog.Catalog;
import io.freshstats.hive.Change;
import io.freshstats.files.Measurer;
import io.freshstats.settings.Settings;
import io.freshstats.stats.TableName;
import io.freshstats.support.Threads;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/**
 * The bounded queue of tables with work owed, where events come in. Its monitor guards all
 * planning, and is never held over a call to the database or a file system.
 */
public final class Scheduler implements AutoCloseable {
  /** How far a full queue is searched for a table to let go, since a client's call does that. */
  private static final int EVICTION_SEARCH = 200;

  /** One part in this many of a client's wait is kept for suppressing a size that is outdated. */
  private static final int RESERVED_PART_OF_WAIT = 5;

  private final Tools tools;
  private final Settings settings;

  /** Those whose last event is oldest come first. */
  private final Map<TableName, TableWork> tables = new LinkedHashMap<>(16, 0.75f, true);

  private int names;
  private boolean lostChanges;

  public Scheduler(Settings settings, Catalog catalog, Measurer measurer, Outcomes outcomes) {
    this.settings = settings;
    this.tools = new Tools(settings, catalog, measurer, outcomes);
  }

  /** Queues the work for a change, and returns at once. */
  public void enqueue(Change change) {
    if (isOurs(change)) {
      synchronized (this) {
        admit(change.table()).ifPresent(work -> enqueue(work, change));
      }
    }
  }

  private void enqueue(TableWork work, Change change) {
    if (fitsQueue(change)) {
      work.partitionsChanged(change.partitions());
    } else {
      tools.outcomes.count(Outcome.QUEUE_FULL, change.isWholeTable() ? 0 : 1);
      work.tableChanged();
    }
  }

  private boolean fitsQueue(Change change) {
    return !change.isWholeTable()
        && names + change.partitions().size() <= settings.queuedPartitions();
  }

  /**
   * Queues the work for a change, and waits for it if that is worthwhile. If a write's refresh
   * takes longer, the client is not left with the size from before that write.
   */
  public void refreshAndWait(Change change) {
    if (!isOurs(change)) {
      return;
    }
    long waitMillis = settings.waitLimit().toMillis();
    long deadline = Threads.now() + waitMillis;
    CompletableFuture<Boolean> refreshed;
    boolean outdated;
    synchronized (this) {
      Optional<TableWork> work = admit(change.table());
      if (!work.isPresent()) {
        return;
      }
      outdated = change.isWholeTable() && (change.lostSparkSize() || work.get().hasPartitionWork());
      refreshed =
          fitsQueue(change)
              ? work.get().partitionsChanged(change.partitions(), Priority.WAITED)
              : work.get().tableChanged(waitMillis);
    }
    if (!await(refreshed, deadline - (outdated ? waitMillis / RESERVED_PART_OF_WAIT : 0))
        && outdated) {
      CompletableFuture<Boolean> restore;
      synchronized (this) {
        restore = admit(change.table()).map(TableWork::restore).orElse(completedFuture(true));
      }
      await(restore, deadline);
    }
  }

  private boolean isOurs(Change change) {
    return change.concernsUs() && settings.covers(change.table());
  }

  private boolean await(CompletableFuture<Boolean> work, long deadline) {
    long millis = deadline - Threads.now();
    try {
      return millis > 0 ? work.get(millis, TimeUnit.MILLISECONDS) : work.getNow(false);
    } catch (TimeoutException | ExecutionException e) {
      tools.outcomes.count(Outcome.WAIT_EXPIRED, 1);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      // Lets the request drop this waiter.
      work.complete(false);
    }
    return false;
  }

  /** Drops the work on a table that no longer goes by this name. */
  public synchronized void cancel(TableName name) {
    TableWork work = tables.remove(name);
    if (work != null) {
      work.cancel();
    }
  }

  public synchronized void cancelAll(Predicate<TableName> which) {
    new ArrayList<>(tables.keySet()).stream().filter(which).forEach(this::cancel);
  }

  /** Moves the work on a renamed database's tables to their new names. */
  public synchronized void redirect(Predicate<TableName> which, String newDatabase) {
    for (TableName name : new ArrayList<>(tables.keySet())) {
      if (which.test(name)) {
        cancel(name);
        TableName renamed = new TableName(name.catalog(), newDatabase, name.table());
        if (settings.covers(renamed)) {
          admit(renamed).ifPresent(TableWork::tableChanged);
        }
      }
    }
  }

  /** Queues a routine look. Empty if there is no room, for the sweep leaves some to events. */
  synchronized Optional<CompletableFuture<Boolean>> sweep(TableName name) {
    boolean crowded = tables.size() > settings.queuedTables() * 3L / 4;
    if (crowded && !tables.containsKey(name) && !evictOne()) {
      return Optional.empty();
    }
    return Optional.of(workOn(name).sweep());
  }

  private Optional<TableWork> admit(TableName name) {
    if (tables.size() >= settings.queuedTables() && !tables.containsKey(name) && !evictOne()) {
      lostChanges = true;
      tools.outcomes.problem(
          Outcome.QUEUE_FULL,
          "hive.freshstats.queue.tables",
          "the queue is full, so a sweep will find the changes to " + name + " and others");
      return Optional.empty();
    }
    return Optional.of(workOn(name));
  }

  private TableWork workOn(TableName name) {
    return tables.computeIfAbsent(name, key -> new TableWork(this, tools, name));
  }

  private boolean evictOne() {
    Iterator<TableWork> oldest = tables.values().iterator();
    for (int searched = 0; searched < EVICTION_SEARCH && oldest.hasNext(); searched++) {
      TableWork work = oldest.next();
      if (work.isOnlyWatched()) {
        oldest.remove();
        work.cancel();
        return true;
      }
    }
    return false;
  }

  /** Whether an event found no room since this was last asked, so that only a sweep can make up. */
  synchronized boolean takeLostChanges() {
    boolean lost = lostChanges;
    lostChanges = false;
    return lost;
  }

  void namesChanged(int difference) {
    names += difference;
  }

  void finished(TableWork work) {
    tables.remove(work.memory.name, work);
  }

  /** Tables with work under way or waiting for its turn. */
  public synchronized int queuedTables() {
    return (int) tables.values().stream().filter(TableWork::isBusy).count();
  }

  public synchronized int queuedPartitions() {
    return names;
  }

  /** Tables that have work or a look planned. */
  public synchronized int watchedTables() {
    return tables.size();
  }

  /** The age of the oldest event that has not been dealt with. */
  public synchronized long lagMillis() {
    long now = Threads.now();
    return now
        - tables.values().stream().mapToLong(TableWork::oldestEventAt).reduce(now, Math::min);
  }

  @Override
  public void close() {
    tools.close();
    cancelAll(name -> true);
  }
}
