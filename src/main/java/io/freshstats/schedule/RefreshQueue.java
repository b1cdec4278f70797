package io.freshstats.schedule;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.freshstats.metrics.Outcome;
import io.freshstats.metrics.Outcomes;
import io.freshstats.refresh.RefreshKind;
import io.freshstats.refresh.Refresher;
import io.freshstats.refresh.Scope;
import io.freshstats.schedule.WaitingClients.Answer;
import io.freshstats.settings.Settings;
import io.freshstats.stats.Cause;
import io.freshstats.stats.TableChange;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The scheduler, which decides when each table is listed. It knows no SQL and no files.
 *
 * <h2>From a cause to a result</h2>
 *
 * <pre>
 * event  ({@link #submit})  \                                     PriorityExecutor
 * reader ({@link ReadChecks}) &gt;- Request - TableSchedule - due -&gt;  runs the task's steps
 * sweep  ({@link Sweep})    /       ^                                      |
 *                                   +------ NextWork &lt;-- RefreshResult ----+
 * </pre>
 *
 * <p>A {@link Request} has a {@link Cause} and a scope, which is some partitions or the whole
 * table. Requests of the same sort merge while they wait, and that bounds the queue. A table runs
 * at most one task of each of the four {@link RefreshKind}s at a time, at one of four {@link
 * Priority}s.
 *
 * <p>There are two levels of retry. A task halves a page that meets a conflict. Whatever the task
 * still leaves undone becomes a new request, which {@link NextWork} delays by a growing pause.
 *
 * <h2>States</h2>
 *
 * <p>A table's {@link SizeState} follows from its requests. The table is {@code PENDING} while it
 * has a request for a known change, and {@code FAILING} if a listing has also failed. Only an
 * unmeasured known change makes us hide a small table's size from a reader.
 *
 * <h2>Threads</h2>
 *
 * <ul>
 *   <li>A client's thread adds requests and may wait for them. It never touches a file system.
 *   <li>The {@code refresh} threads run the steps of tasks, and are the only ones to use the
 *       database.
 *   <li>The {@code schedule} thread runs alarms: for a request that becomes due, or a wait that
 *       ends.
 *   <li>The {@code sweep} thread reads the list of tables, and feeds them to this queue.
 * </ul>
 *
 * <h2>Locks</h2>
 *
 * <p>One lock, the monitor of {@link TableSchedule.Shared}, guards this class and every schedule.
 * It is never held during I/O. The executor has a lock of its own, which may be taken while this
 * one is held and never the other way round.
 *
 * <p>Nothing here is durable. The sweep after each start repairs what a crash has lost.
 */
public final class RefreshQueue {
  /**
   * A client does not wait for work that has been outstanding for this many times its own limit.
   */
  private static final int HOPELESS_WAITS = 2;

  final TableSchedule.Shared shared;
  private final Settings settings;
  private final Clock clock;
  private final Outcomes outcomes;

  @GuardedBy("shared")
  private final Map<TableName, TableSchedule> tables = new HashMap<>();

  /**
   * The tables that have at most follow-ups planned. A full queue lets these go first, oldest
   * first.
   */
  @GuardedBy("shared")
  private final Set<TableSchedule> quiet = new LinkedHashSet<>();

  /** The tables whose last listing failed. A full queue lets these go next. */
  @GuardedBy("shared")
  private final Set<TableSchedule> failing = new LinkedHashSet<>();

  /** Has each table as many times as it has names of partitions waiting. */
  @GuardedBy("shared")
  private final Multiset<TableName> queuedPartitions = HashMultiset.create();

  private final AtomicBoolean lostChanges = new AtomicBoolean();

  /** Takes the threads for the steps of tasks, of which it uses one for each connection. */
  public RefreshQueue(
      Settings settings, Refresher refresher, Outcomes outcomes, Clock clock, Executor threads) {
    this.settings = settings;
    this.clock = clock;
    this.outcomes = outcomes;
    PriorityExecutor executor =
        new PriorityExecutor(clock, threads, settings.connections(), settings.sweepRate());
    this.shared = new TableSchedule.Shared(settings, clock, executor, refresher);
  }

  /**
   * Queues the work for an event, and returns when the client's call may return.
   *
   * @param mayWait is asked, if the event is one to wait for, whether this call may still wait
   */
  public void submit(TableChange change, BooleanSupplier mayWait) {
    block(enqueue(change, mayWait));
  }

  /**
   * Queues the work for an event. The future completes when the client's call may return, which is
   * at once unless the call has created or altered the table.
   */
  CompletableFuture<?> enqueue(TableChange change, BooleanSupplier mayWait) {
    Cause cause = change.cause();
    synchronized (shared) {
      // A table can be renamed out of the covered ones, and must still have its rows renamed.
      boolean concernsUs = settings.eligibility().covers(change.table()) || cause == Cause.RENAME;
      TableSchedule table = concernsUs ? scheduleForEvent(change.table()) : null;
      if (table == null) {
        return completedFuture(true);
      }
      table.wasUsedByClient = true;
      int names = change.partitions().size();
      if (names == 0) {
        table.request(cause, cause == Cause.PUBLICATION ? Scope.NONE : Scope.WHOLE);
      } else if (names < Scope.MAX_NAMES
          && queuedPartitions.size() + names <= settings.queuedPartitions()) {
        table.request(cause, Scope.of(change.partitions()));
      } else {
        // The whole table is listed instead, with a cause that does not have all of its files
        // opened.
        outcomes.count(Outcome.QUEUE_FULL, 1);
        table.request(Cause.DDL, Scope.WHOLE);
      }
      boolean waits =
          cause.isAwaited()
              && cause != Cause.NEW_FILES
              && !(cause == Cause.WRITE && table.isSlowAfterWrites);
      return waits && mayWait.getAsBoolean()
          ? await(table, millisWorthWaiting(table))
          : completedFuture(true);
    }
  }

  /** The table's schedule, or null if the queue is full. A sweep then makes up for the event. */
  @GuardedBy("shared")
  private @Nullable TableSchedule scheduleForEvent(TableName name) {
    Optional<TableSchedule> table = findOrAdd(name, settings.queuedTables());
    if (!table.isPresent()) {
      lostChanges.set(true);
      outcomes.problem(
          Outcome.QUEUE_FULL,
          "hive.freshstats.queue.tables",
          "the queue is full, so a sweep will find the changes to " + name + " and others");
    }
    return table.orElse(null);
  }

  /**
   * The table's schedule for a check or the sweep, which leave a quarter of the queue to events.
   */
  Optional<TableSchedule> scheduleForRoutine(TableName name) {
    synchronized (shared) {
      return findOrAdd(name, (int) (settings.queuedTables() * 3L / 4) + 1);
    }
  }

  /** The table's schedule, if it has one. */
  Optional<TableSchedule> find(TableName name) {
    synchronized (shared) {
      return Optional.ofNullable(tables.get(name));
    }
  }

  /**
   * The table's schedule, which is made if need be. If the queue holds {@code capacity} tables, a
   * quiet or failing one is let go for it. Returns nothing if there is no such table.
   */
  @GuardedBy("shared")
  private Optional<TableSchedule> findOrAdd(TableName name, int capacity) {
    if (tables.containsKey(name)) {
      return find(name);
    }
    if (tables.size() >= capacity) {
      TableSchedule evicted = Iterables.getFirst(Iterables.concat(quiet, failing), null);
      if (evicted == null) {
        return Optional.empty();
      }
      lostChanges.compareAndSet(false, evicted.requests.oldestEventAt().isPresent());
      forget(evicted);
      evicted.abandon();
    }
    return Optional.of(new TableSchedule(name, shared, this::track));
  }

  /**
   * Updates this queue's records after a table's schedule has changed. The records say which tables
   * may be let go when the queue is full: first the quiet ones, and then the failing ones. A table
   * that only the sweep has visited is dropped at once when no more work on it is needed.
   */
  private void track(TableSchedule table) {
    synchronized (shared) {
      forget(table);
      if (!table.wasUsedByClient && table.requests.isEmpty()) {
        return;
      }
      tables.put(table.name, table);
      queuedPartitions.setCount(table.name, table.requests.nameCount());
      if (table.requests.hasFailedListing()) {
        failing.add(table);
      } else if (!table.requests.isBusy(clock.millis()) && !table.requests.hasUnfinishedWork()) {
        quiet.add(table);
      }
    }
  }

  @GuardedBy("shared")
  private void forget(TableSchedule table) {
    tables.remove(table.name, table);
    quiet.remove(table);
    failing.remove(table);
    queuedPartitions.setCount(table.name, 0);
  }

  /**
   * How long a client should wait for a table's work. That is {@code hive.freshstats.wait}, or less
   * if some of the work has already been outstanding for long, or may not start in time.
   */
  long millisWorthWaiting(TableSchedule table) {
    long now = clock.millis();
    long limit = settings.waitLimit().toMillis();
    List<Request> awaited =
        table.requests.awaitedUpTo(Long.MAX_VALUE).collect(toCollection(ArrayList::new));
    // A known change is worth the wait even beside a check that is hopelessly late.
    if (awaited.stream().anyMatch(request -> request.isKnownChange)) {
      awaited.removeIf(request -> !request.isKnownChange);
    }
    long millis = awaited.isEmpty() ? 0 : limit;
    for (Request request : awaited) {
      boolean startsInTime =
          request.kind != RefreshKind.TABLE || table.dueAt(request, now) < now + limit;
      millis = Math.min(millis, startsInTime ? request.askedAt + HOPELESS_WAITS * limit - now : 0);
    }
    return Math.max(0, millis);
  }

  /** Has a client wait for the work that a table has now, for at most the given time. */
  CompletableFuture<Answer> await(TableSchedule table, long millis) {
    WaitingClients.Client client = table.clients.add();
    CompletableFuture<Answer> released = client.released;
    if (millis == 0) {
      table.clients.release(client);
      return released;
    }
    table.dispatch();
    Clock.Alarm timeout =
        clock.schedule(
            millis,
            () -> {
              synchronized (shared) {
                outcomes.count(Outcome.WAIT_EXPIRED, released.isDone() ? 0 : 1);
                table.clients.release(client);
              }
            });
    return released.whenComplete((answer, failure) -> timeout.cancel());
  }

  /**
   * Holds a client's thread until its wait ends, and returns the outcome. An alarm ends each wait
   * on time. If that alarm is late itself, this gives up a moment later and returns nothing.
   */
  <T> Optional<T> block(CompletableFuture<T> wait) {
    try {
      return Optional.of(wait.get(settings.waitLimit().toMillis() + 100, TimeUnit.MILLISECONDS));
    } catch (TimeoutException | ExecutionException e) {
      return Optional.empty();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Optional.empty();
    }
  }

  /** Queues the sweep's listing of a table. Returns nothing if the queue has no room. */
  Optional<CompletableFuture<Boolean>> sweep(TableName name) {
    synchronized (shared) {
      Optional<TableSchedule> table = scheduleForRoutine(name);
      if (table.isPresent()) {
        if (table.get().swept.isDone()) {
          table.get().swept = new CompletableFuture<>();
        }
        // A listing that is under way may have begun before the table's database was switched.
        table.get().request(Cause.SWEEP, Scope.WHOLE);
      }
      return table.map(schedule -> schedule.swept);
    }
  }

  /**
   * Stops the work on a table that was dropped or renamed. Hive fires a drop's event only after it
   * has deleted the data, and by then a new table can have the name. So if there was work, the name
   * is looked up once more, and whatever table has it then is refreshed.
   */
  public void cancel(TableName name) {
    outcomes.tables.forget(name);
    synchronized (shared) {
      TableSchedule table = tables.get(name);
      if (table != null) {
        forget(table);
        table.cancel();
        // Cancelling leaves the requests on record. The new schedule enters this queue through
        // track.
        if (!table.requests.isEmpty()) {
          new TableSchedule(name, shared, this::track).request(Cause.DDL, Scope.WHOLE);
        }
      }
    }
  }

  /** Does what {@link #cancel} does for each of the chosen tables. */
  public void cancelAll(Predicate<TableName> chosen) {
    outcomes.tables.forgetAll(chosen);
    synchronized (shared) {
      tables.keySet().stream().filter(chosen).collect(toList()).forEach(this::cancel);
    }
  }

  /** Whether an event has found no room since this was last asked, so that a sweep is needed. */
  boolean takeLostChanges() {
    return lostChanges.getAndSet(false);
  }

  /** What the queue holds at this moment, for the metrics and the commands. */
  public QueueStatus status() {
    synchronized (shared) {
      return new QueueStatus(tables.values(), queuedPartitions.size(), clock.millis());
    }
  }
}
