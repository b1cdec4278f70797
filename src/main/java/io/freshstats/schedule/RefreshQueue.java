package io.freshstats.schedule;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.refresh.Outcome;
import io.freshstats.refresh.Outcomes;
import io.freshstats.refresh.RefreshKind;
import io.freshstats.refresh.RefreshResult;
import io.freshstats.refresh.RefreshTask;
import io.freshstats.refresh.ResumableTask;
import io.freshstats.schedule.ClientWait.Demand;
import io.freshstats.settings.Settings;
import io.freshstats.stats.TableChange;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The bounded queue of tables with pending work, where events come in. Its monitor guards all
 * planning, and is never held over a call to the database or a file system.
 */
public final class RefreshQueue {
  /** How far a full queue is searched for a table to let go, since a client's call does that. */
  private static final int EVICTION_SEARCH = 200;

  private final Settings settings;
  private final Function<RefreshTask, ResumableTask> refresher;
  private final Outcomes outcomes;
  private final Clock clock;
  private final PriorityExecutor executor;
  private final ClientWait clientWait;

  /** Those whose last event is oldest come first. */
  private final Map<TableName, QueuedTable> tables = new LinkedHashMap<>(16, 0.75f, true);

  private int queuedPartitions;
  private boolean lostChanges;

  /**
   * Runs steps of refreshes on the threads, as many at a time as there are connections.
   *
   * @param refresher {@link io.freshstats.refresh.Refresher#start}
   */
  public RefreshQueue(
      Settings settings,
      Function<RefreshTask, ResumableTask> refresher,
      Outcomes outcomes,
      Clock clock,
      Executor threads) {
    this.settings = settings;
    this.refresher = refresher;
    this.outcomes = outcomes;
    this.clock = clock;
    this.executor =
        new PriorityExecutor(clock, threads, settings.connections(), settings.sweepRate());
    this.clientWait = new ClientWait(settings, clock, outcomes);
  }

  /** Queues the refresh for a change, and returns when the client's call may. */
  public void submit(TableChange change) {
    clientWait.block(enqueue(change));
  }

  /** Completes when the client's call may return. */
  synchronized CompletableFuture<Boolean> enqueue(TableChange change) {
    Optional<QueuedTable> admitted = admit(change.table());
    if (!admitted.isPresent()) {
      return completedFuture(false);
    }
    QueuedTable table = admitted.get();
    Demand demand = ClientWait.demand(change, table.schedule);
    List<String> partitions = change.partitions();
    if (!partitions.isEmpty()
        && queuedPartitions + partitions.size() > settings.queuedPartitions()) {
      outcomes.count(Outcome.QUEUE_FULL, 1);
      partitions = Collections.emptyList();
    }
    long expectedMillis = partitions.isEmpty() ? table.schedule.expectedListingMillis() : 0;
    boolean waits = demand != Demand.NOTHING && clientWait.isWorthwhile(expectedMillis);
    CompletableFuture<Boolean> refreshed =
        table.schedule.onEvent(change, partitions, waits ? Priority.WAITED : Priority.EVENT);
    table.dispatch();
    return demand == Demand.REFRESH_OR_SUPPRESSION
        ? clientWait.awaitOrElse(refreshed, () -> suppress(change.table()))
        : clientWait.await(refreshed);
  }

  private synchronized CompletableFuture<Boolean> suppress(TableName name) {
    QueuedTable table = tables.get(name);
    return table == null ? completedFuture(true) : table.dispatching(table.schedule.suppress());
  }

  /** Drops the work on the tables that no longer go by these names. */
  public synchronized void cancel(TableName name) {
    QueuedTable table = tables.remove(name);
    if (table != null) {
      table.cancel();
    }
  }

  public synchronized void cancelAll(Predicate<TableName> which) {
    new ArrayList<>(tables.keySet()).stream().filter(which).forEach(this::cancel);
  }

  /** Moves the work on a renamed database's tables to their new names. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits.
  public synchronized void redirect(Predicate<TableName> which, String newDatabase) {
    for (TableName name : new ArrayList<>(tables.keySet())) {
      if (which.test(name)) {
        cancel(name);
        enqueue(
            TableChange.of(
                new TableName(name.catalog(), newDatabase, name.table()), Collections.emptyList()));
      }
    }
  }

  /** Queues the sweep's listing. Empty if there is no room, for the sweep leaves some to events. */
  synchronized Optional<CompletableFuture<Boolean>> sweep(TableName name) {
    return roomFor(name, (int) (settings.queuedTables() * 3L / 4) + 1)
        .map(table -> table.dispatching(table.schedule.sweep()));
  }

  private Optional<QueuedTable> admit(TableName name) {
    if (!settings.eligibility().covers(name)) {
      return Optional.empty();
    }
    Optional<QueuedTable> table = roomFor(name, settings.queuedTables());
    if (!table.isPresent()) {
      lostChanges = true;
      outcomes.problem(
          Outcome.QUEUE_FULL,
          "hive.freshstats.queue.tables",
          "the queue is full, so a sweep will find the changes to " + name + " and others");
    }
    return table;
  }

  private Optional<QueuedTable> roomFor(TableName name, int capacity) {
    if (tables.size() >= capacity && !tables.containsKey(name)) {
      Optional<QueuedTable> evicted =
          tables.values().stream()
              .limit(EVICTION_SEARCH)
              .filter(table -> table.schedule.isOnlyPolled())
              .findFirst();
      if (!evicted.isPresent()) {
        return Optional.empty();
      }
      cancel(evicted.get().schedule.name);
    }
    return Optional.of(
        tables.computeIfAbsent(
            name, key -> new QueuedTable(new TableSchedule(name, settings, clock))));
  }

  /** Whether an event found no room since this was last asked, so that only a sweep can make up. */
  synchronized boolean takeLostChanges() {
    boolean lost = lostChanges;
    lostChanges = false;
    return lost;
  }

  /** Tables with work under way or waiting for its turn. */
  public synchronized int queuedTables() {
    return (int)
        tables.values().stream()
            .filter(table -> table.schedule.queues().anyMatch(CoalescingQueue::isBusy))
            .count();
  }

  public synchronized int queuedPartitions() {
    return queuedPartitions;
  }

  /** Tables that have work or a poll planned. */
  public synchronized int watchedTables() {
    return tables.size();
  }

  /** The age of the oldest event that has not been dealt with. */
  public synchronized long lagMillis() {
    long now = clock.millis();
    return now
        - tables.values().stream()
            .flatMap(table -> table.schedule.queues())
            .mapToLong(CoalescingQueue::oldestEventAt)
            .reduce(now, Math::min);
  }

  /** A table's schedule, with the jobs and the alarm that carry it out. */
  private final class QueuedTable {
    final TableSchedule schedule;

    private final Map<RefreshKind, PriorityExecutor.Ticket> tickets =
        new EnumMap<>(RefreshKind.class);
    private Clock.Alarm alarm = () -> {};
    private int names;
    private boolean cancelled;

    QueuedTable(TableSchedule schedule) {
      this.schedule = schedule;
    }

    <T> T dispatching(T result) {
      dispatch();
      return result;
    }

    /** Hands in what is due, and sets the alarm for when more will be. */
    void dispatch() {
      long now = clock.millis();
      long wakeAt = CoalescingQueue.NEVER;
      for (RefreshKind kind : RefreshKind.values()) {
        long readyAt = schedule.readyAt(kind);
        Optional<Priority> due = schedule.queue(kind).due().map(Request::priority);
        PriorityExecutor.Ticket ticket = tickets.get(kind);
        if (ticket != null) {
          // Even a refresh that has already started must end before the next one can.
          due.ifPresent(priority -> executor.promote(ticket, priority));
        } else if (due.isPresent() && readyAt <= now) {
          tickets.put(kind, executor.submit(new Refresh(kind), due.get()));
        } else {
          wakeAt = Math.min(wakeAt, readyAt);
        }
      }
      alarm.cancel();
      if (wakeAt != CoalescingQueue.NEVER) {
        alarm = clock.schedule(wakeAt - now, () -> update(() -> {}));
      } else if (tickets.isEmpty()) {
        tables.remove(schedule.name, this);
      }
      setNames(schedule.queues().mapToInt(CoalescingQueue::names).sum());
    }

    private void update(Runnable change) {
      synchronized (RefreshQueue.this) {
        if (!cancelled) {
          change.run();
          dispatch();
        }
      }
    }

    private void setNames(int count) {
      queuedPartitions += count - names;
      names = count;
    }

    void cancel() {
      cancelled = true;
      alarm.cancel();
      tickets.values().forEach(PriorityExecutor.Ticket::cancel);
      schedule.queues().forEach(CoalescingQueue::releaseWaiters);
      setNames(0);
    }

    /** The task is made only when a thread is free, so that it takes in all requests until then. */
    private final class Refresh implements PriorityExecutor.Job {
      private final RefreshKind kind;

      Refresh(RefreshKind kind) {
        this.kind = kind;
      }

      @Override
      public Optional<ResumableTask> start() {
        synchronized (RefreshQueue.this) {
          Optional<RefreshTask> task = cancelled ? Optional.empty() : schedule.start(kind);
          if (!task.isPresent()) {
            tickets.remove(kind);
          }
          update(() -> {});
          return task.map(refresher);
        }
      }

      @Override
      public void progressed(long expectedMillis) {
        if (clientWait.isHopeless(expectedMillis)) {
          update(
              () ->
                  schedule
                      .queue(kind)
                      .running()
                      .filter(request -> request.priority() == Priority.WAITED)
                      .ifPresent(request -> request.releaseWaiters(false)));
        }
      }

      @Override
      public void ended(RefreshResult result, long busyMillis) {
        update(
            () -> {
              tickets.remove(kind);
              schedule.finish(kind, result, busyMillis);
            });
      }
    }
  }
}
