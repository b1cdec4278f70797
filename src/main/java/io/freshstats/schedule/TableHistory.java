package io.freshstats.schedule;

import static io.freshstats.refresh.RefreshKind.COUNTS;
import static io.freshstats.refresh.RefreshKind.PARTITIONS;
import static io.freshstats.refresh.RefreshKind.SUPPRESS;
import static io.freshstats.refresh.RefreshKind.TABLE;
import static io.freshstats.refresh.RefreshKind.TOTALS;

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
import java.util.List;
import java.util.OptionalLong;

/**
 * What events and refreshes have shown of one table, and the retries, totals and polls that follow
 * from it. It builds each task, and adds what follows from its result to the table's pending work.
 */
final class TableHistory {

  /** Spark adds the partitions of one write in batches, which follow one another within this. */
  private static final long FIRST_LOAD_MILLIS = 60_000;

  /** Through a SerDe it adds them one by one, on several threads, most often within this. */
  private static final long SINGLE_LOAD_MILLIS = 3000;

  private final TableName name;
  private final PendingWork work;

  private final Clock clock;
  private final long maxRetryPause;
  private final PollPolicy polls;
  private final UnverifiedChanges unverified;

  /** How much has been listed for the next totals. */
  private Coverage coverage = Coverage.SOME;

  /** See {@link RefreshTask#asOf}. */
  private long asOf;

  private long firstLoadUntil = Long.MIN_VALUE;
  private boolean sinkRuledOut;
  private boolean threw;
  private long missingSince = CoalescingQueue.NEVER;

  /**
   * Whether a listing left files unopened, perhaps only because it did not know the table's size.
   */
  private boolean listingLeftUnopened;

  /** Whether the last refresh was a count that left files unopened, as another one would. */
  private boolean countLeftUnopened;

  TableHistory(TableName name, PendingWork work, Settings settings, Clock clock) {
    this.work = work;
    this.name = name;
    this.clock = clock;
    this.maxRetryPause = settings.sweepPeriod().toMillis();
    this.polls = new PollPolicy(settings);
    this.unverified = new UnverifiedChanges(settings.withdrawAfter().toMillis());
  }

  /** Takes the partitions that will be listed for the event, which are none for the whole table. */
  void noteEvent(TableChange change, List<String> partitions) {
    long now = clock.millis();
    boolean batch = change.partitions().size() > 1;
    if (change.kind() == TableChange.Kind.FIRST_FILES) {
      firstLoadUntil = now + (batch ? FIRST_LOAD_MILLIS : SINGLE_LOAD_MILLIS);
    } else if (change.partitions().isEmpty()
        || (!batch && firstLoadUntil > now + SINGLE_LOAD_MILLIS)) {
      // An alter ends any load, and a single partition one of batches.
      firstLoadUntil = Long.MIN_VALUE;
    }
    if (partitions.isEmpty()) {
      if (change.kind() != TableChange.Kind.METADATA) {
        polls.tableEvent(now);
      }
      asOf = clock.wallMillis();
      coverage = coverage == Coverage.SOME ? coverage : Coverage.ALL;
    } else {
      polls.partitionEvent(partitions, now);
    }
  }

  /** No listing of the whole table may start before this. */
  long nextListingAt() {
    return polls.notBefore();
  }

  /** How long it would take, at a guess, to have the whole table listed from now. */
  long expectedListingMillis(boolean changedOnly) {
    long now = clock.millis();
    long running =
        work.queue(TABLE).running().isPresent() ? now - work.queue(TABLE).startedAt() : -1;
    long startsIn = Math.max(nextListingAt() - now, running < 0 ? 0 : polls.cost(false) - running);
    return Math.max(Math.max(startsIn, 0) + polls.cost(changedOnly), running);
  }

  /** The same for the listing that is running, which may well be hanging if it has taken long. */
  long expectedRunningMillis() {
    long running = clock.millis() - work.queue(TABLE).startedAt();
    return Math.max(polls.cost(false) - running, running);
  }

  /** The task for a request that starts now. */
  RefreshTask task(RefreshKind kind, Request request) {
    long now = clock.millis();
    RefreshTask task =
        RefreshTask.builder()
            .table(name)
            .kind(kind)
            .scope(request.scope())
            .eventDriven(request.isEventDriven())
            .interest(request.interest())
            .awaited(request.priority().isAwaited())
            .changedOnly(request.isChangedOnly() && !unverified.exist())
            .sinkRuledOut(sinkRuledOut && kind != TABLE)
            .missingForMillis(Math.max(0, now - missingSince))
            .unverified(unverified.names())
            .overdue(unverified.overdue(now))
            .coverage(coverage)
            .asOf(asOf)
            .alterPending(work.queue(TABLE).hasEvents())
            .build();
    coverage = kind == TOTALS ? Coverage.SOME : coverage;
    return task;
  }

  /** Plans what follows from a refresh, which was busy for the given time. */
  void finish(RefreshKind kind, RefreshResult result, long busyMillis) {
    Request request = work.queue(kind).finish();
    threw = result.status() == Status.FAILED;
    if (!result.isFinished()) {
      request.releaseWaiters(result);
      Priority priority = kind == COUNTS ? request.priority() : request.retryPriority();
      long pause =
          result.status() == Status.CONFLICT
              ? work.queue(kind).conflicted(clock.millis())
              : retryPause(kind);
      work.add(kind, pause, request.continuedAs(request.scope(), priority));
    } else if (result.status() == Status.NOT_SERVED) {
      sinkRuledOut = false;
      work.queue(kind).succeeded();
    } else if (kind == TOTALS) {
      afterTotals(request, result);
    } else if (kind != SUPPRESS && kind != RefreshKind.RENAME) {
      afterListing(kind, request, result, busyMillis);
    }
    request.releaseWaiters(result);
  }

  private void afterListing(
      RefreshKind kind, Request request, RefreshResult result, long busyMillis) {
    long now = clock.millis();
    long startedAt = work.queue(kind).startedAt();
    sinkRuledOut = true;
    unverified.update(result, startedAt, now);
    if (result.saw(Observation.LOCATION_MISSING)) {
      missingSince = Math.min(missingSince, startedAt);
    } else if (kind == TABLE) {
      missingSince = CoalescingQueue.NEVER;
    }
    if (kind == TABLE) {
      polls.tableListed(now, busyMillis, result);
      if (result.isComplete()) {
        boolean sinceWrite =
            result.saw(Observation.FOLLOWS_WRITE) && !work.queue(TABLE).hasEvents();
        asOf = Math.max(asOf, clock.wallMillis() - (now - startedAt));
        coverage = sinceWrite ? Coverage.ALL_SINCE_WRITE : Coverage.ALL;
      }
    } else if (kind == PARTITIONS && result.saw(Observation.FILES_CHANGED)) {
      polls.partitionsChanged(now);
    }
    listingLeftUnopened |= kind != COUNTS && result.saw(Observation.LEFT_UNOPENED);
    countLeftUnopened = kind == COUNTS && result.saw(Observation.LEFT_UNOPENED);
    planRetries(kind, request, result);

    if (result.saw(Observation.PARTITIONED) || unverified.exist()) {
      Priority priority =
          request.priority().outranks(Priority.FOLLOW_UP)
              ? request.priority()
              : request.priority().forFollowUp();
      work.add(TOTALS, 0, request.continuedAs(request.scope(), priority));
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
      work.addListing(
          Math.min(retryPause(kind), untilOverdue), new Request(unlisted, request.retryPriority()));
    } else if (kind != COUNTS || unread.isEmpty()) {
      work.queue(kind).succeeded();
    }
    Scope conflicted = result.left(Leftover.CONFLICTED);
    if (conflicted.isEmpty()) {
      work.queue(kind).wroteAll();
    } else {
      work.addListing(
          work.queue(conflicted.isWhole() ? TABLE : PARTITIONS).conflicted(clock.millis()),
          new Request(conflicted, followUp, request.eventAt()).withInterest(request.interest()));
    }
    work.addListing(
        result.dueInMillis().orElse(0), new Request(result.left(Leftover.DISPUTED), followUp));
    if (!result.left(Leftover.UNCOUNTED).isEmpty()) {
      // Counts are left over from a count only when memory for their listings ran short.
      work.add(
          COUNTS,
          kind == COUNTS ? CoalescingQueue.MIN_CONFLICT_PAUSE_MILLIS : 0,
          new Request(result.left(Leftover.UNCOUNTED), counts));
    }
    if (!unread.isEmpty()) {
      work.add(COUNTS, retryPause(COUNTS), new Request(unread, counts));
    }
  }

  /** What the totals lack is asked for only if no refresh that will bring it is on its way. */
  private void afterTotals(Request request, RefreshResult result) {
    Priority followUp = request.priority().forFollowUp();
    work.queue(TOTALS).succeeded();
    work.queue(TOTALS).wroteAll();
    Scope unmeasured = result.left(Leftover.UNMEASURED);
    boolean justListed = request.scope().isWhole() && unmeasured.isWhole();
    if (!work.queue(PARTITIONS).isBusy() && !work.queue(TABLE).isBusy() && !justListed) {
      // Partitions that a client holds stay unmeasured, and must not be tried without a pause.
      CoalescingQueue retries = work.queue(unmeasured.isWhole() ? TABLE : PARTITIONS);
      long pause = retries.isConflicting() ? retries.conflicted(clock.millis()) : 0;
      work.addListing(pause, new Request(unmeasured, followUp));
    }
    if (!work.queue(TABLE).hasEvents() && !work.queue(TABLE).isFailing()) {
      work.addListing(0, new Request(result.left(Leftover.OUTDATED), followUp));
    }
    Scope undecoded = result.left(Leftover.UNCOUNTED);
    if (!undecoded.isEmpty() && !work.queue(COUNTS).isBusy() && !countLeftUnopened) {
      long pause = work.queue(COUNTS).isFailing() ? retryPause(COUNTS) : 0;
      work.add(COUNTS, pause, new Request(undecoded, request.priority().forCounts()));
    }
    if (listingLeftUnopened && result.statistics().isPresent() && !work.queue(TOTALS).isBusy()) {
      listingLeftUnopened = false;
      if (!result.saw(Observation.LARGE)) {
        work.add(COUNTS, 0, new Request(Scope.WHOLE, request.priority().forCounts()));
      }
    }
    OptionalLong dueIn =
        unverified.exist() ? unverified.millisUntilOverdue(clock.millis()) : result.dueInMillis();
    dueIn.ifPresent(millis -> work.add(TOTALS, millis, new Request(Scope.NONE, followUp)));
    if (result.partitions().isPresent()) {
      planPolls(result);
    }
  }

  private void planPolls(RefreshResult result) {
    long now = clock.millis();
    polls.tableSized(result);
    Priority priority = polls.followsEvent(now) ? Priority.FOLLOW_UP : Priority.ROUTINE;
    polls
        .nextPollIn(now)
        .ifPresent(millis -> work.addListing(millis, new Request(Scope.WHOLE, priority)));
    work.addListing(
        PollPolicy.POLL_INTERVAL, new Request(polls.partitionsToPoll(now), Priority.FOLLOW_UP));
  }

  private long retryPause(RefreshKind kind) {
    return work.queue(kind).failed(clock.millis(), maxRetryPause);
  }

  /** Whether further batches may follow the one that brought the table's first files. */
  boolean isInFirstLoad() {
    return clock.millis() < firstLoadUntil;
  }

  /** It names no path, since any client of the metastore can read it. */
  String whyFailing() {
    if (threw) {
      return "the metastore's database or FreshStats itself has failed";
    }
    return missingSince == CoalescingQueue.NEVER
        ? "some of its files cannot be listed"
        : "nothing is found at its location";
  }

  boolean hasUnverifiedChanges() {
    return unverified.exist();
  }

  /** The task that invalidates the table's size at once for its unverified changes. */
  RefreshTask invalidation() {
    unverified.expire();
    return task(TOTALS, new Request(Scope.WHOLE, Priority.FOLLOW_UP));
  }
}
