package io.freshstats.schedule;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Collections.emptyList;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Iterables;
import io.freshstats.refresh.RefreshKind;
import io.freshstats.refresh.RefreshResult;
import io.freshstats.refresh.RefreshResult.Remainder;
import io.freshstats.refresh.Refresher;
import io.freshstats.refresh.Scope;
import io.freshstats.refresh.TaskHost;
import io.freshstats.settings.Settings;
import io.freshstats.stats.Cause;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import io.freshstats.support.RateLimiter;
import java.time.Duration;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One table's part of the scheduler, which {@link RefreshQueue} describes. Its methods follow a
 * request in order: it is queued, it becomes due, its task starts, and the result comes back.
 */
final class TableSchedule {
  /** What all schedules share. Its monitor is the scheduler's lock. */
  static final class Shared {
    final Settings settings;
    final Clock clock;
    final PriorityExecutor executor;
    final Refresher refresher;

    Shared(Settings settings, Clock clock, PriorityExecutor executor, Refresher refresher) {
      this.settings = settings;
      this.clock = clock;
      this.executor = executor;
      this.refresher = refresher;
    }
  }

  private static final Logger LOG = LoggerFactory.getLogger(TableSchedule.class);
  private static final long LONG_AGO = Long.MIN_VALUE / 2;

  /**
   * A task asks about as much of the database for fifty partitions as for one. So during a burst of
   * partition events, they gather for this long between two tasks, unless a reader waits for them.
   */
  private static final long GATHER_MILLIS = 200;

  /** A burst of partition events has ended when none has come for this long. */
  private static final long BURST_GAP_MILLIS = 50;

  /**
   * A check that could not cover its table delays the next one by a millisecond for this many
   * partitions that it left out. That bounds the rows that checks read from the database.
   */
  private static final int UNCHECKED_PARTITIONS_PER_MILLI = 2;

  final TableName name;
  final TableRequests requests = new TableRequests();
  final WaitingClients clients = new WaitingClients(requests);

  /** Completes when the sweep's listing of this table has had its first attempt. */
  CompletableFuture<Boolean> swept = CompletableFuture.completedFuture(true);

  /** Whether a client has read or changed the table. Otherwise it is forgotten once it is idle. */
  boolean wasUsedByClient;

  /** When the last check, or listing of every partition, began. */
  long checkedAt = LONG_AGO;

  /** Whether the last listing after a write by Spark took longer than a client may wait. */
  boolean isSlowAfterWrites;

  private final Shared shared;
  private final Consumer<TableSchedule> onChange;
  private final Map<RefreshKind, Run> runs = new EnumMap<>(RefreshKind.class);

  /**
   * Limits the listings of the whole table that events cause. After a credit of ten minutes, they
   * may list 1,000 locations a second, or send 10 requests a second to an object store.
   */
  private final RateLimiter wholeListings;

  private Clock.Alarm alarm = () -> {};
  private SizeState storedState = SizeState.FRESH;
  private SizeState loggedState = SizeState.FRESH;
  private String lastFailure = "";

  private long burstUntil = LONG_AGO;
  private long gatherUntil = LONG_AGO;
  private boolean isGathering;
  private boolean isLastAttempt;
  private boolean cancelled;

  /** Takes what to call, with the lock held, after each change to the schedule. */
  TableSchedule(TableName name, Shared shared, Consumer<TableSchedule> onChange) {
    this.name = name;
    this.shared = shared;
    this.onChange = onChange;
    this.wholeListings = new RateLimiter(shared.clock, 1000, Duration.ofMinutes(10));
  }

  /** Queues new work, and hands it to the executor if it is due. */
  void request(Cause cause, Scope scope) {
    long now = shared.clock.millis();
    if (cause == Cause.NEW_FILES && !scope.isWhole()) {
      isGathering = now < burstUntil || runs.containsKey(RefreshKind.PARTITIONS);
      burstUntil = now + BURST_GAP_MILLIS;
    }
    Priority priority = cause == Cause.SWEEP ? Priority.SWEEP : Priority.EVENT;
    requests.add(new Request(cause, scope, priority, clients.nextSequence(), now));
    dispatch();
  }

  /**
   * Brings everything up to date after a change. It hands each kind of task that has a due request
   * to the executor, releases the clients whose work is done, and sets the alarm for the next
   * request.
   */
  void dispatch() {
    checkState(Thread.holdsLock(shared), "the schedule of %s is used without the lock", name);
    if (cancelled) {
      return;
    }
    long now = shared.clock.millis();
    long nextDueAt = Long.MAX_VALUE;
    for (Request request : Iterables.concat(requests.running.values(), requests.waiting)) {
      long dueAt = dueAt(request, now);
      Run run = runs.get(request.kind);
      if (dueAt > now && !requests.running.containsValue(request)) {
        nextDueAt = Math.min(nextDueAt, dueAt);
      } else if (run == null) {
        // The new run asks the executor for a thread, and goes on there in Run.start.
        runs.put(request.kind, new Run(request.kind, priorityOf(request)));
      } else {
        // A request must wait for the running task of its kind, so that task inherits its priority.
        shared.executor.promote(run.ticket, priorityOf(request));
      }
    }
    alarm.cancel();
    if (nextDueAt != Long.MAX_VALUE) {
      alarm = shared.clock.schedule(nextDueAt - now, this::dispatchWithLock);
    }
    clients.releaseThoseDone();
    if (state() != loggedState) {
      LOG.debug("{} goes from {} to {}", name, loggedState, state());
      loggedState = state();
    }
    onChange.accept(this);
  }

  private void dispatchWithLock() {
    synchronized (shared) {
      dispatch();
    }
  }

  /** The earliest time at which a request may start. */
  long dueAt(Request request, long now) {
    if (request.kind == RefreshKind.PARTITIONS && isGathering && !clients.waitFor(request)) {
      return Math.max(request.notBefore, gatherUntil);
    }
    // An insert event about the whole table is how an operator asks for a refresh, so it is not
    // limited.
    if (request.kind == RefreshKind.TABLE
        && request.cause != Cause.NEW_FILES
        && request.cause != Cause.SWEEP) {
      return Math.max(request.notBefore, now + wholeListings.millisUntilRepaid());
    }
    return request.notBefore;
  }

  private Priority priorityOf(Request request) {
    return clients.waitFor(request) ? Priority.WAITED : request.priority;
  }

  /** One task of this table, from its wait for a thread to its result. */
  private final class Run implements TaskHost {
    final RefreshKind kind;
    final PriorityExecutor.Ticket ticket;
    CompletableFuture<?> task = CompletableFuture.completedFuture(true);

    Run(RefreshKind kind, Priority priority) {
      this.kind = kind;
      this.ticket = shared.executor.submit(kind, priority, this::start);
    }

    /**
     * Takes the most urgent due request of this kind, and has {@link Refresher#start} carry it out.
     * The request is taken only now that a thread is free, so all requests until now have merged.
     */
    @SuppressWarnings(
        "FutureReturnValueIgnored") // The task's future fails only if it is cancelled.
    private void start() {
      synchronized (shared) {
        long now = shared.clock.millis();
        Optional<Request> next =
            requests.waiting.stream()
                .filter(request -> request.kind == kind && dueAt(request, now) <= now)
                .min(Comparator.comparing(TableSchedule.this::priorityOf));
        if (cancelled || !next.isPresent()) {
          release();
          return;
        }
        Request request = next.get();
        LOG.debug("{}: starting {}", name, request);
        requests.waiting.remove(request);
        requests.running.put(kind, request);
        if (request.cause == Cause.READ) {
          checkedAt = Math.max(checkedAt, now);
        }
        shared.executor.chargeListing(ticket, 1);
        CompletableFuture<RefreshResult> started =
            shared.refresher.start(request.toTask(name, now), this);
        task = started;
        started.thenAccept(result -> end(request, result, now));
        onChange.accept(TableSchedule.this);
      }
    }

    @Override
    public void execute(Runnable step) {
      shared.executor.execute(ticket, step);
    }

    @Override
    public void beginsListing(int partitions) {
      shared.executor.chargeListing(ticket, partitions);
    }

    @Override
    public void requestRefresh(Cause cause, Scope scope) {
      synchronized (shared) {
        // With the check's place in the sequence, the refresh is awaited by the check's readers.
        long sequence = requireNonNull(requests.running.get(kind)).sequence;
        requests.add(new Request(cause, scope, Priority.EVENT, sequence, shared.clock.millis()));
        dispatch();
      }
    }

    /** Takes in the task's result, and queues the work that follows from it. */
    private void end(Request request, RefreshResult result, long startedAt) {
      synchronized (shared) {
        requests.running.remove(kind);
        remember(request, result, startedAt);
        requests.retryFailuresIn(result.listed, shared.clock.millis());
        List<Request> next =
            isLastAttempt
                ? emptyList()
                : new NextWork(shared.settings, request, result, shared.clock.millis())
                    .plan(requests);
        LOG.debug("{}: ended {}; {}; next {}", name, request, result, next);
        next.forEach(requests::add);
        release();
      }
    }

    /** Gives up this run's place, so that the next task of its kind can start. */
    private void release() {
      runs.remove(kind);
      shared.executor.release(ticket);
      dispatch();
    }
  }

  /** Notes what a task has shown about the table, for later readers, events and the status. */
  private void remember(Request request, RefreshResult result, long startedAt) {
    long now = shared.clock.millis();
    if (clients.noteStatistics(result)) {
      // A table that is skipped or gone has no size of ours, so there is nothing to report of it.
      storedState =
          result.skip.isPresent()
              ? SizeState.FRESH
              : result.statistics.map(SizeState::ofStored).orElse(SizeState.FRESH);
    }
    if (result.hasLeft(Remainder.UNLISTED) && request.kind != RefreshKind.COUNTS) {
      lastFailure = result.failure;
    }
    // A check of a very wide table is dated later, which puts the next one off.
    checkedAt += result.uncheckedPartitions / UNCHECKED_PARTITIONS_PER_MILLI;
    if (request.kind == RefreshKind.TABLE && result.listed.isWhole() && result.isComplete()) {
      checkedAt = startedAt;
    }
    if (request.kind == RefreshKind.PARTITIONS) {
      // During a burst of partition events, the next task for partitions starts no earlier than
      // this.
      gatherUntil = now + Math.max(GATHER_MILLIS, Math.min(now - startedAt, 10 * GATHER_MILLIS));
    } else if (request.cause == Cause.SWEEP) {
      swept.complete(true);
    } else if (request.kind == RefreshKind.TABLE) {
      wholeListings.charge(result.listingCost);
    }
    if (request.cause == Cause.WRITE && request.kind == RefreshKind.TABLE) {
      isSlowAfterWrites = now - startedAt > shared.settings.waitLimit().toMillis();
    }
  }

  /** The table's state, from its last known statistics and its requests. */
  SizeState state() {
    return storedState.given(
        requests.hasUnmeasuredChange(Long.MAX_VALUE), requests.hasFailedListing());
  }

  /** Why the table's last listing or check has failed, if it has. */
  Optional<String> whyFailing() {
    return requests.hasFailedListing() ? Optional.of(lastFailure) : Optional.empty();
  }

  /**
   * Gives the table up to make room in the queue. A change that could not be listed gets one last
   * attempt, which withdraws the table's size at once if it fails too.
   */
  void abandon() {
    List<Request> failed =
        requests
            .all()
            .filter(request -> request.isFailedListing() && request.isKnownChange)
            .collect(toList());
    cancel();
    TableSchedule last = new TableSchedule(name, shared, unused -> {});
    last.isLastAttempt = true;
    for (Request request : failed) {
      request.setbackSince = LONG_AGO;
      request.notBefore = LONG_AGO;
      last.requests.add(request);
    }
    last.dispatch();
  }

  /** Stops all work on the table, and releases its clients. */
  void cancel() {
    cancelled = true;
    alarm.cancel();
    for (Run run : runs.values()) {
      shared.executor.release(run.ticket);
      // There may be very many reads to call off, and this may be a client's thread with the lock.
      shared.clock.schedule(0, () -> run.task.cancel(false));
    }
    clients.releaseAll();
    swept.complete(true);
  }
}
