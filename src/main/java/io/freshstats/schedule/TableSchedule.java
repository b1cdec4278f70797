package io.freshstats.schedule;

import static io.freshstats.refresh.RefreshKind.PARTITIONS;
import static io.freshstats.refresh.RefreshKind.SUPPRESS;
import static io.freshstats.refresh.RefreshKind.TABLE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.refresh.Interest;
import io.freshstats.refresh.RefreshKind;
import io.freshstats.refresh.RefreshResult;
import io.freshstats.refresh.RefreshResult.Status;
import io.freshstats.refresh.RefreshTask;
import io.freshstats.refresh.ResumableTask;
import io.freshstats.refresh.Scope;
import io.freshstats.schedule.ClientWait.Demand;
import io.freshstats.settings.Settings;
import io.freshstats.stats.TableChange;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Takes one table's work from the event to the running task, in the order of the methods below: an
 * event becomes a request, requests merge until they are due, and a due one becomes a task.
 */
final class TableSchedule {
  /** What all tables' schedules share. Its monitor guards them, and is never held over any I/O. */
  static final class Context {
    final Settings settings;
    final Clock clock;
    final ClientWait clientWait;
    final PriorityExecutor executor;
    final Function<RefreshTask, ResumableTask> refresher;

    Context(
        Settings settings,
        Clock clock,
        ClientWait clientWait,
        PriorityExecutor executor,
        Function<RefreshTask, ResumableTask> refresher) {
      this.settings = settings;
      this.clock = clock;
      this.clientWait = clientWait;
      this.executor = executor;
      this.refresher = refresher;
    }
  }

  /**
   * A refresh asks about as much of the database for fifty partitions as for one. So while their
   * events come faster than they are served, they are left to gather for this long.
   */
  private static final long GATHER_MILLIS = 200;

  /** A burst of events has ended when none has come for this long. */
  private static final long BURST_GAP_MILLIS = 50;

  /**
   * A table is remembered for this long after a read or an event, even without work. Its next call
   * then knows how long its listing takes, and whether its first load is still going on.
   */
  private static final long REMEMBER_MILLIS = 10 * 60_000;

  final TableName name;
  final PendingWork work;
  private final Context context;
  final TableHistory history;
  final LastCheck lastCheck;
  private final Consumer<TableSchedule> onChange;
  private final Map<RefreshKind, PriorityExecutor.Ticket> tickets =
      new EnumMap<>(RefreshKind.class);
  private Clock.Alarm alarm = () -> {};
  private long wakeAt;
  private long burstUntil = Long.MIN_VALUE;
  private boolean gathers;
  private long rememberUntil = Long.MIN_VALUE;
  private boolean cancelled;

  TableSchedule(TableName name, Context context, Consumer<TableSchedule> onChange) {
    this.name = name;
    this.context = context;
    this.onChange = onChange;
    this.work = new PendingWork(context.clock);
    this.history = new TableHistory(name, work, context.settings, context.clock);
    this.lastCheck = new LastCheck(context.settings.checkInterval().toMillis());
  }

  /**
   * Queues the refresh of some partitions, or without any of the whole table. The result completes
   * when the client's call may return.
   */
  CompletableFuture<RefreshResult> onEvent(
      TableChange change, List<String> partitions, long waitMillis) {
    long now = context.clock.millis();
    rememberUntil = Math.max(rememberUntil, now + REMEMBER_MILLIS);
    if (change.kind() == TableChange.Kind.PUBLICATION) {
      // The job has just seen what a listing would.
      return context.clientWait.await(
          submit(RefreshKind.TOTALS, new Request(Scope.NONE, Priority.WAITED, now)), waitMillis);
    }
    Demand demand = ClientWait.demand(change, work.hasPartitionEvents(), history.isInFirstLoad());
    long expectedMillis =
        partitions.isEmpty() ? history.expectedListingMillis(change.endsWrite()) : 0;
    boolean waits = demand != Demand.NOTHING && expectedMillis < waitMillis;
    if (!partitions.isEmpty()) {
      gathers = work.hasPartitionEvents() || now < burstUntil;
      burstUntil = gathers ? now + BURST_GAP_MILLIS : Long.MIN_VALUE;
    }
    history.noteEvent(change, partitions);

    if (change.kind() == TableChange.Kind.GUARDED_WRITE) {
      // Until then, any session would plan on Hive's totalSize, which is not guarded.
      work.add(SUPPRESS, 0, new Request(Scope.NONE, Priority.WAITED));
    }
    Request request =
        new Request(
                partitions.isEmpty() ? Scope.WHOLE : Scope.of(partitions),
                waits ? Priority.WAITED : Priority.EVENT,
                now)
            .withInterest(change.namesFiles() ? Interest.NAMED : Interest.CHANGES)
            .changedOnly(change.endsWrite());
    CompletableFuture<RefreshResult> refreshed =
        waits ? request.addWaiter() : completedFuture(RefreshResult.UNFINISHED);
    work.addListing(0, request);
    dispatch();
    return demand == Demand.REFRESH_OR_SUPPRESSION
        ? context.clientWait.awaitOrElse(refreshed, waitMillis, this::suppress)
        : context.clientWait.await(refreshed, waitMillis);
  }

  /** Hands what is due to the executor, and sets the alarm for when more will be. */
  private void dispatch() {
    long now = context.clock.millis();
    wakeAt = CoalescingQueue.NEVER;
    for (RefreshKind kind : RefreshKind.values()) {
      long earliestStart = earliestStart(kind, now);
      Optional<Priority> due = work.queue(kind).due().map(Request::priority);
      PriorityExecutor.Ticket ticket = tickets.get(kind);
      if (ticket != null) {
        // Even a refresh that has already started must end before the next one can.
        due.ifPresent(priority -> context.executor.promote(ticket, priority));
      } else if (due.isPresent() && earliestStart <= now) {
        tickets.put(kind, context.executor.submit(new Refresh(kind), due.get()));
      } else {
        wakeAt = Math.min(wakeAt, earliestStart);
      }
    }
    alarm.cancel();
    if (now < rememberUntil) {
      wakeAt = Math.min(wakeAt, rememberUntil);
    }
    if (wakeAt != CoalescingQueue.NEVER) {
      alarm = context.clock.schedule(wakeAt - now, () -> redispatch());
    }
    onChange.accept(this);
  }

  /** When the next refresh of a kind may start, once the one that is running has ended. */
  private long earliestStart(RefreshKind kind, long now) {
    CoalescingQueue queue = work.queue(kind);
    queue.advanceTo(now);
    Optional<Request> due = queue.due();
    if (!due.isPresent()) {
      return queue.deferredUntil();
    }
    if (kind == PARTITIONS && gathers && !due.get().priority().isAwaited()) {
      return queue.startedAt() + GATHER_MILLIS;
    }
    return kind == TABLE ? history.nextListingAt() : Long.MIN_VALUE;
  }

  /** The task is made only when a thread is free, so that it takes in all requests until then. */
  private final class Refresh implements PriorityExecutor.Job {
    private final RefreshKind kind;
    private final CoalescingQueue queue;

    Refresh(RefreshKind kind) {
      this.kind = kind;
      this.queue = work.queue(kind);
    }

    /** The work goes on in {@link io.freshstats.refresh.Refresher#start}. */
    @Override
    public Optional<ResumableTask> start() {
      synchronized (context) {
        Optional<RefreshTask> task = cancelled ? Optional.empty() : takeTask();
        redispatch();
        return task.map(context.refresher);
      }
    }

    private Optional<RefreshTask> takeTask() {
      if (kind == TABLE && !queue.due().filter(Request::isChangedOnly).isPresent()) {
        // This listing does all that the planned one would.
        queue.advanceTo(CoalescingQueue.NEVER);
      }
      Request request = queue.start(context.clock.millis());
      if (kind == SUPPRESS && !work.hasEvents()) {
        // The new size is already there.
        queue.finish().releaseWaiters(RefreshResult.of(Status.DONE));
        tickets.remove(kind);
        return Optional.empty();
      }
      return Optional.of(history.task(kind, request));
    }

    @Override
    public void progressed(long expectedMillis) {
      if (context.clientWait.isHopeless(expectedMillis)) {
        update(
            () ->
                queue
                    .running()
                    .filter(request -> request.priority().isAwaited())
                    .ifPresent(request -> request.releaseWaiters(RefreshResult.UNFINISHED)));
      }
    }

    @Override
    public void ended(RefreshResult result, long busyMillis) {
      update(
          () -> {
            tickets.remove(kind);
            lastCheck.update(kind, result, queue.startedAt(), busyMillis);
            history.finish(kind, result, busyMillis);
          });
    }
  }

  private void redispatch() {
    update(() -> {});
  }

  private void update(Runnable change) {
    synchronized (context) {
      if (!cancelled) {
        change.run();
        dispatch();
      }
    }
  }

  /** Queues the suppression of the table's size, unless its refresh has ended meanwhile. */
  private CompletableFuture<RefreshResult> suppress() {
    synchronized (context) {
      return cancelled || isIdle()
          ? completedFuture(RefreshResult.of(Status.DONE))
          : submit(SUPPRESS, new Request(Scope.NONE, Priority.WAITED));
    }
  }

  /** A table that has a listing of its own coming needs none from the sweep. */
  CompletableFuture<RefreshResult> sweep() {
    return work.queue(TABLE).isIdle()
        ? submit(TABLE, new Request(Scope.WHOLE, Priority.ROUTINE))
        : completedFuture(RefreshResult.of(Status.DONE));
  }

  CompletableFuture<RefreshResult> onRename() {
    return submit(
        RefreshKind.RENAME, new Request(Scope.NONE, Priority.WAITED, context.clock.millis()));
  }

  /** Queues a count of the files that were left unopened. Nobody waits for it. */
  void countForReader() {
    Request request =
        new Request(Scope.WHOLE, Priority.ROUTINE_COUNTS).withInterest(Interest.READER);
    update(() -> work.add(RefreshKind.COUNTS, 0, request));
  }

  private CompletableFuture<RefreshResult> submit(RefreshKind kind, Request request) {
    CompletableFuture<RefreshResult> done = request.addWaiter();
    work.add(kind, 0, request);
    dispatch();
    return done;
  }

  /** Queues what a reader needs, or has it share the listing that is running. */
  CompletableFuture<RefreshResult> onRead(ReadPlan read, Priority priority) {
    rememberUntil =
        context.clock.millis()
            + Math.max(REMEMBER_MILLIS, context.settings.checkInterval().toMillis());
    Request request =
        new Request(read.kind == TABLE ? Scope.WHOLE : Scope.NONE, priority)
            .changedOnly(read.changedOnly);
    if (!read.sharesRunning) {
      return submit(read.kind, request);
    }
    CompletableFuture<RefreshResult> done = request.addWaiter();
    Request.merge(work.queue(TABLE).running().get(), request);
    context.executor.promote(Objects.requireNonNull(tickets.get(TABLE)), priority);
    return done;
  }

  /** Whether nothing runs and nothing is planned. */
  boolean isIdle() {
    return tickets.isEmpty() && wakeAt == CoalescingQueue.NEVER;
  }

  /** Whether forgetting it loses only polls that the sweep makes up for. */
  boolean isOnlyPolled() {
    return work.queues().noneMatch(queue -> queue.isBusy() || queue.hasEvents()) && !isFailing();
  }

  boolean isFailing() {
    return work.isFailing() || history.hasUnverifiedChanges();
  }

  /**
   * Gives the table up. What has changed and cannot be listed must then lose its old size at once.
   */
  void abandon() {
    cancel();
    if (history.hasUnverifiedChanges()) {
      RefreshTask invalidation = history.invalidation();
      context.executor.submit(
          () -> Optional.of(context.refresher.apply(invalidation)), Priority.FOLLOW_UP);
    }
  }

  void cancel() {
    cancelled = true;
    alarm.cancel();
    tickets.values().forEach(PriorityExecutor.Ticket::cancel);
    work.queues().forEach(CoalescingQueue::releaseWaiters);
  }
}
