package io.freshstats.schedule;

import static io.freshstats.refresh.RefreshKind.COUNTS;
import static io.freshstats.refresh.RefreshKind.PARTITIONS;
import static io.freshstats.refresh.RefreshKind.SUPPRESS;
import static io.freshstats.refresh.RefreshKind.TABLE;
import static io.freshstats.refresh.RefreshKind.TOTALS;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.refresh.RefreshKind;
import io.freshstats.refresh.RefreshResult;
import io.freshstats.refresh.RefreshResult.Leftover;
import io.freshstats.refresh.RefreshResult.Observation;
import io.freshstats.refresh.RefreshResult.Status;
import io.freshstats.refresh.RefreshTask;
import io.freshstats.refresh.RefreshTask.Coverage;
import io.freshstats.refresh.Scope;
import io.freshstats.settings.Settings;
import io.freshstats.stats.TableChange;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * All that is pending on one table. Events and the results of refreshes go in, and tasks come out.
 * It starts nothing by itself and is not thread-safe.
 */
final class TableSchedule {
  private static final long CONFLICT_PAUSE_MILLIS = 200;

  /**
   * A refresh asks about as much of the database for fifty partitions as for one. So while a client
   * adds them one by one, they are left to gather for this long.
   */
  private static final long PARTITION_SPACING_MILLIS = 200;

  /** Spark adds the partitions of one write in batches, which follow one another within this. */
  private static final long FIRST_LOAD_MILLIS = 60_000;

  final TableName name;

  private final Clock clock;
  private final long maxRetryPause;
  private final PollPolicy polls;
  private final UnverifiedChanges unverified;
  private final Map<RefreshKind, CoalescingQueue> queues = new EnumMap<>(RefreshKind.class);

  /** How much has been listed for the next totals. */
  private Coverage coverage = Coverage.SOME;

  /** See {@link RefreshTask#asOf}. */
  private long asOf;

  private long firstLoadUntil = Long.MIN_VALUE;
  private boolean sinkRuledOut;
  private long missingSince = CoalescingQueue.NEVER;

  TableSchedule(TableName name, Settings settings, Clock clock) {
    this.name = name;
    this.clock = clock;
    this.maxRetryPause = settings.sweepPeriod().toMillis();
    this.polls = new PollPolicy(settings);
    this.unverified = new UnverifiedChanges(settings.withdrawAfter().toMillis());
    for (RefreshKind kind : RefreshKind.values()) {
      queues.put(kind, new CoalescingQueue());
    }
  }

  CoalescingQueue queue(RefreshKind kind) {
    return Objects.requireNonNull(queues.get(kind));
  }

  /** Queues the refresh for an event, of some partitions or of the whole table. */
  CompletableFuture<Boolean> onEvent(
      TableChange change, List<String> partitions, Priority priority) {
    long now = clock.millis();
    if (change.partitions().size() <= 1) {
      firstLoadUntil = Long.MIN_VALUE;
    } else if (change.kind() == TableChange.Kind.FIRST_FILES) {
      firstLoadUntil = now + FIRST_LOAD_MILLIS;
    }
    if (change.kind() == TableChange.Kind.GUARDED_WRITE) {
      // Until then, any session would plan on Hive's totalSize, which is not guarded.
      queue(SUPPRESS).add(new Request(Scope.NONE, Priority.WAITED));
    }
    if (partitions.isEmpty()) {
      polls.tableEvent(now);
      asOf = clock.wallMillis();
      coverage = coverage == Coverage.SOME ? coverage : Coverage.ALL;
    } else {
      polls.partitionEvent(partitions, now);
    }
    Request request =
        new Request(partitions.isEmpty() ? Scope.WHOLE : Scope.of(partitions), priority, now);
    CompletableFuture<Boolean> done =
        priority == Priority.WAITED ? request.addWaiter() : completedFuture(false);
    queueListing(0, request);
    return done;
  }

  /** Queues the suppression of the table's size, unless its refresh has ended meanwhile. */
  CompletableFuture<Boolean> suppress() {
    return enqueueAwaited(SUPPRESS, new Request(Scope.NONE, Priority.WAITED));
  }

  /** A table that has a listing of its own coming needs none from the sweep. */
  CompletableFuture<Boolean> sweep() {
    return queue(TABLE).isIdle()
        ? enqueueAwaited(TABLE, new Request(Scope.WHOLE, Priority.ROUTINE))
        : completedFuture(true);
  }

  private CompletableFuture<Boolean> enqueueAwaited(RefreshKind kind, Request request) {
    CompletableFuture<Boolean> done = request.addWaiter();
    queue(kind).add(request);
    return done;
  }

  /** Queues a listing of the request's scope, as the kind of refresh for that scope. */
  private void queueListing(long inMillis, Request request) {
    Scope scope = request.scope();
    if (scope.isWhole() || queue(PARTITIONS).names() + request.names() >= Scope.MAX_NAMES) {
      enqueue(TABLE, inMillis, request.continuedAs(Scope.WHOLE, request.priority()));
    } else if (!scope.isEmpty()) {
      enqueue(PARTITIONS, inMillis, request);
    }
  }

  private void enqueue(RefreshKind kind, long inMillis, Request request) {
    if (inMillis <= 0) {
      queue(kind).add(request);
    } else {
      queue(kind).addAt(clock.millis() + inMillis, request);
    }
  }

  /** When the next refresh of a kind may start, once the one that is running has ended. */
  long readyAt(RefreshKind kind) {
    CoalescingQueue queue = queue(kind);
    queue.advanceTo(clock.millis());
    Optional<Request> due = queue.due();
    if (!due.isPresent()) {
      return queue.deferredUntil();
    }
    if (kind == PARTITIONS && due.get().priority() != Priority.WAITED) {
      return queue.startedAt() + PARTITION_SPACING_MILLIS;
    }
    return kind == TABLE ? polls.notBefore() : Long.MIN_VALUE;
  }

  /** How long it would take, at a guess, to have the whole table listed from now. */
  long expectedListingMillis() {
    long now = clock.millis();
    long running = queue(TABLE).running().isPresent() ? now - queue(TABLE).startedAt() : -1;
    long startsIn = Math.max(polls.notBefore() - now, running < 0 ? 0 : polls.cost() - running);
    return Math.max(Math.max(startsIn, 0) + polls.cost(), running);
  }

  /** The task for the request that is due; empty if that has become needless. */
  Optional<RefreshTask> start(RefreshKind kind) {
    long now = clock.millis();
    if (kind == TABLE) {
      // This listing does all that the planned one would.
      queue(TABLE).advanceTo(CoalescingQueue.NEVER);
    }
    Request request = queue(kind).start(now);
    if (kind == SUPPRESS && !queue(TABLE).hasEvents() && !hasPartitionEvents()) {
      queue(kind).finish().releaseWaiters(true);
      return Optional.empty();
    }
    RefreshTask task =
        RefreshTask.builder()
            .table(name)
            .kind(kind)
            .scope(request.scope())
            .eventDriven(request.isEventDriven())
            .awaited(request.priority() == Priority.WAITED)
            .sinkRuledOut(sinkRuledOut && kind != TABLE)
            .missingForMillis(Math.max(0, now - missingSince))
            .unverified(unverified.names())
            .overdue(unverified.overdue(now))
            .coverage(coverage)
            .asOf(asOf)
            .alterPending(queue(TABLE).hasEvents())
            .build();
    coverage = kind == TOTALS ? Coverage.SOME : coverage;
    return Optional.of(task);
  }

  /** Plans what follows from a refresh, which was busy for the given time. */
  void finish(RefreshKind kind, RefreshResult result, long busyMillis) {
    CoalescingQueue queue = queue(kind);
    Request request = queue.finish();
    if (result.status() == Status.CONFLICT || result.status() == Status.FAILED) {
      request.releaseWaiters(false);
      Priority priority = kind == COUNTS ? request.priority() : request.priority().forFollowUp();
      long pause = result.status() == Status.CONFLICT ? CONFLICT_PAUSE_MILLIS : retryPause(kind);
      enqueue(kind, pause, request.continuedAs(request.scope(), priority));
    } else if (result.status() == Status.NOT_SERVED) {
      sinkRuledOut = false;
    } else if (kind == TOTALS) {
      afterTotals(request, result);
    } else if (kind != SUPPRESS) {
      afterListing(kind, request, result, busyMillis);
    }
    request.releaseWaiters(true);
  }

  private void afterListing(
      RefreshKind kind, Request request, RefreshResult result, long busyMillis) {
    long now = clock.millis();
    long startedAt = queue(kind).startedAt();
    sinkRuledOut = true;
    unverified.update(result, startedAt, now);
    if (result.saw(Observation.LOCATION_MISSING)) {
      missingSince = Math.min(missingSince, startedAt);
    } else if (kind == TABLE) {
      missingSince = CoalescingQueue.NEVER;
    }
    if (kind == TABLE) {
      polls.tableListed(
          now, busyMillis, result, now - (clock.wallMillis() - result.lastActivity()));
      if (result.saw(Observation.LISTED_ALL) && result.left(Leftover.CONFLICTED).isEmpty()) {
        boolean sinceWrite = result.saw(Observation.FOLLOWS_WRITE) && !queue(TABLE).hasEvents();
        asOf = Math.max(asOf, clock.wallMillis() - (now - startedAt));
        coverage = sinceWrite ? Coverage.ALL_SINCE_WRITE : Coverage.ALL;
      }
    } else if (kind == PARTITIONS && result.saw(Observation.FILES_CHANGED)) {
      polls.partitionsChanged(now);
    }
    planRetries(kind, request, result);

    if (result.saw(Observation.PARTITIONED) || unverified.exist()) {
      Priority priority = kind == COUNTS ? request.priority().forFollowUp() : request.priority();
      enqueue(TOTALS, 0, request.continuedAs(request.scope(), priority));
    }
    if (!result.saw(Observation.PARTITIONED) && kind == TABLE) {
      planPolls(result);
    }
  }

  private void planRetries(RefreshKind kind, Request request, RefreshResult result) {
    Priority followUp = request.priority().forFollowUp();
    Priority counts = request.priority().forCounts();
    Scope unlisted = result.left(Leftover.UNLISTED);
    Scope unread = result.left(Leftover.UNREAD);
    if (!unlisted.isEmpty()) {
      // No longer event-driven, so that the lag does not count an unreadable directory.
      long untilOverdue = unverified.millisUntilOverdue(clock.millis()).orElse(Long.MAX_VALUE);
      queueListing(Math.min(retryPause(kind), untilOverdue), new Request(unlisted, followUp));
    } else if (kind != COUNTS || unread.isEmpty()) {
      queue(kind).succeeded();
    }
    queueListing(
        CONFLICT_PAUSE_MILLIS,
        new Request(result.left(Leftover.CONFLICTED), followUp, request.eventAt()));
    queueListing(
        result.dueInMillis().orElse(0), new Request(result.left(Leftover.DISPUTED), followUp));
    if (!result.left(Leftover.UNCOUNTED).isEmpty()) {
      // Counts are left over from a count only when memory for their listings ran short.
      enqueue(
          COUNTS,
          kind == COUNTS ? CONFLICT_PAUSE_MILLIS : 0,
          new Request(result.left(Leftover.UNCOUNTED), counts));
    }
    if (!unread.isEmpty()) {
      enqueue(COUNTS, retryPause(COUNTS), new Request(unread, counts));
    }
  }

  /** What the totals lack is asked for only if no refresh that will bring it is on its way. */
  private void afterTotals(Request request, RefreshResult result) {
    Priority followUp = request.priority().forFollowUp();
    queue(TOTALS).succeeded();
    Scope unmeasured = result.left(Leftover.UNMEASURED);
    boolean justListed = request.scope().isWhole() && unmeasured.isWhole();
    if (!queue(PARTITIONS).isBusy() && !queue(TABLE).isBusy() && !justListed) {
      queueListing(0, new Request(unmeasured, followUp));
    }
    if (!queue(TABLE).hasEvents() && !queue(TABLE).isFailing()) {
      queueListing(0, new Request(result.left(Leftover.OUTDATED), followUp));
    }
    Scope undecoded = result.left(Leftover.UNCOUNTED);
    if (!undecoded.isEmpty() && !queue(COUNTS).isBusy()) {
      long pause = queue(COUNTS).isFailing() ? retryPause(COUNTS) : 0;
      enqueue(COUNTS, pause, new Request(undecoded, request.priority().forCounts()));
    }
    OptionalLong dueIn =
        unverified.exist() ? unverified.millisUntilOverdue(clock.millis()) : result.dueInMillis();
    dueIn.ifPresent(millis -> enqueue(TOTALS, millis, new Request(Scope.NONE, followUp)));
    if (result.partitions().isPresent()) {
      planPolls(result);
    }
  }

  private void planPolls(RefreshResult result) {
    long now = clock.millis();
    polls.tableSized(now, result);
    Priority priority = polls.isEarly(now) ? Priority.FOLLOW_UP : Priority.ROUTINE;
    polls
        .nextPollIn(now)
        .ifPresent(millis -> queueListing(millis, new Request(Scope.WHOLE, priority)));
    queueListing(
        PollPolicy.EARLY_INTERVAL, new Request(polls.partitionsToPoll(now), Priority.FOLLOW_UP));
  }

  private long retryPause(RefreshKind kind) {
    return queue(kind).failed(clock.millis(), maxRetryPause);
  }

  /** Whether further batches may follow the one that brought the table's first files. */
  boolean isInFirstLoad() {
    return clock.millis() < firstLoadUntil;
  }

  /** Whether partitions have changed that the table's size does not reflect yet. */
  boolean hasPartitionEvents() {
    return queue(PARTITIONS).hasEvents() || queue(TOTALS).hasEvents();
  }

  /** Whether forgetting it loses only polls that the sweep makes up for. */
  boolean isOnlyPolled() {
    return queues().allMatch(queue -> !queue.isBusy() && !queue.hasEvents()) && !unverified.exist();
  }

  Stream<CoalescingQueue> queues() {
    return queues.values().stream();
  }
}
