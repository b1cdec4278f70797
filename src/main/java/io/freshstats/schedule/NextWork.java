package io.freshstats.schedule;

import com.google.common.collect.ImmutableList;
import com.google.common.primitives.Longs;
import io.freshstats.refresh.RefreshKind;
import io.freshstats.refresh.RefreshResult;
import io.freshstats.refresh.RefreshResult.Remainder;
import io.freshstats.refresh.Scope;
import io.freshstats.schedule.Request.Setback;
import io.freshstats.settings.Settings;
import io.freshstats.stats.Cause;
import io.freshstats.stats.StatsParameters;
import java.util.ArrayList;
import java.util.List;

/**
 * Works out the requests that follow from a task that has ended: retries, counts and follow-ups.
 */
final class NextWork {
  private static final long FIRST_CONFLICT_PAUSE_MILLIS = 10;
  private static final long MAX_CONFLICT_PAUSE_MILLIS = 60_000;
  private static final long FIRST_FAILURE_PAUSE_MILLIS = 1000;

  /** A large table is listed again within these times after an event. */
  private static final ImmutableList<Long> FOLLOW_UP_MILLIS =
      ImmutableList.of(10_000L, 30_000L, 70_000L);

  /** The times of follow-ups are multiples of this, so that those of many events merge. */
  private static final long FOLLOW_UP_GRID_MILLIS = 5000;

  /**
   * A listing that costs more than this gets no follow-ups; see {@link RefreshResult#listingCost}.
   */
  private static final long MAX_FOLLOW_UP_COST = 2000;

  /**
   * A table gets no further follow-ups while it has this many names of partitions waiting in them.
   */
  private static final int MAX_FOLLOW_UP_NAMES = 3000;

  private final Settings settings;
  private final Request ended;
  private final RefreshResult result;
  private final long now;
  private final List<Request> requests = new ArrayList<>();

  NextWork(Settings settings, Request ended, RefreshResult result, long now) {
    this.settings = settings;
    this.ended = ended;
    this.result = result;
    this.now = now;
  }

  /** Returns the requests to queue, given the table's other requests. */
  List<Request> plan(TableRequests others) {
    // Checks keep coming while a table fails, and must not cut the pauses of its retries short.
    if (!result.isComplete() && !(ended.kind == RefreshKind.CHECK && others.hasFailedListing())) {
      planRetryOfListing();
    }
    if (result.isComplete()) {
      result
          .remainder(Remainder.MISSING_FROM_TOTAL)
          .ifPresent(scope -> planListingForTotal(scope, others));
    }
    result.remainder(Remainder.UNCOUNTED).ifPresent(this::planCount);
    result
        .remainder(Remainder.UNREADABLE)
        .ifPresent(scope -> delayAfterFailure(add(Cause.COUNT, scope)));
    result
        .remainder(Remainder.POSTPONED)
        .ifPresent(scope -> add(Cause.REVISIT, scope).notBefore += result.revisitInMillis);
    if (others.followUpNameCount() < MAX_FOLLOW_UP_NAMES) {
      planFollowUps();
    }
    return requests;
  }

  /** Plans one retry for all that the task could not list or store. */
  private void planRetryOfListing() {

    Scope.Builder scope = Scope.builder();
    result.remainder(Remainder.UNLISTED).ifPresent(scope::addAll);
    result.remainder(Remainder.CONFLICTED).ifPresent(scope::addAll);
    // What a check could not list gets an ordinary listing, which reports why that fails.
    Request retry =
        add(ended.kind == RefreshKind.CHECK ? Cause.REVISIT : ended.cause, scope.build());
    retry.askedAt = ended.askedAt;
    retry.fullListingToken = result.fullListingToken;
    retry.isKnownChange =
        ended.isKnownChange || (result.hasUnlistedChange && ended.kind != RefreshKind.COUNTS);
    if (result.hasLeft(Remainder.UNLISTED)) {
      delayAfterFailure(retry);
    } else {
      delayAfterConflict(retry);
    }
  }

  /**
   * Plans the listing that the table's total needs. If listings are already under way that may be
   * all that it needs, they take over the ended task's change instead, so that the change stays
   * known.
   */
  private void planListingForTotal(Scope scope, TableRequests others) {
    List<Request> underWay = others.listingsThatTheTotalAwaits();
    if (underWay.isEmpty()) {
      Request listing = add(Cause.INCOMPLETE_TOTAL, scope);
      // A partition without a fingerprint is a change. A need to list everything may come from
      // ANALYZE.
      listing.isKnownChange = ended.isKnownChange || !scope.isWhole();
      if (ended.cause == Cause.INCOMPLETE_TOTAL) {
        delayAfterConflict(listing);
      }
    } else if (ended.isKnownChange) {
      for (Request listing : underWay) {
        listing.isKnownChange = true;
        listing.isAwaited = listing.setback != Setback.FAILURE;
        listing.sequence = Math.min(listing.sequence, ended.sequence);
      }
    }
  }

  /**
   * Plans the reading of files that have no row count yet. A small table has no size until its
   * files have shown how large it is in memory. In that case a client's {@code get_table} waits for
   * the count.
   */
  private void planCount(Scope scope) {
    Request count = add(Cause.COUNT, scope);
    count.isAwaited = result.statistics.filter(StatsParameters::hasUnknownSparkSize).isPresent();
    if (ended.kind == RefreshKind.COUNTS) {
      // A count leaves files unread only when other counts have taken the memory that it needed.
      delayAfterConflict(count);
    }
  }

  /**
   * Plans a few more listings of what an event named in a large table. They find files that a
   * pipeline writes just after its DDL. A small table needs none, because it is checked on read.
   */
  private void planFollowUps() {
    boolean isLarge =
        result.statistics.filter(stored -> !settings.policy().mayBeSmall(stored)).isPresent();
    if (isLarge
        && (ended.cause == Cause.NEW_FILES || ended.cause == Cause.DDL)
        && !result.listed.isEmpty()
        && result.listingCost <= MAX_FOLLOW_UP_COST) {
      for (long millis : FOLLOW_UP_MILLIS) {
        add(Cause.FOLLOW_UP, result.listed).notBefore =
            (now + millis) / FOLLOW_UP_GRID_MILLIS * FOLLOW_UP_GRID_MILLIS;
      }
    }
  }

  /** Adds a request that has the ended one's priority and place in the sequence, and returns it. */
  private Request add(Cause cause, Scope scope) {
    Request request = new Request(cause, scope, ended.priority, ended.sequence, now);
    requests.add(request);
    return request;
  }

  /**
   * Delays a retry by as long as the conflicts have lasted without progress, so the pauses double.
   */
  private void delayAfterConflict(Request retry) {
    boolean madeProgress = retry.nameCount() < ended.nameCount() && retry.nameCount() > 0;
    retry.setback = Setback.CONFLICT;
    retry.setbackSince =
        ended.setback == Setback.CONFLICT && !madeProgress ? ended.setbackSince : now;
    retry.notBefore +=
        Longs.constrainToRange(
            now - retry.setbackSince, FIRST_CONFLICT_PAUSE_MILLIS, MAX_CONFLICT_PAUSE_MILLIS);
  }

  /**
   * Delays a retry by a quarter of the time that the work has been failing, and at most by a sweep
   * period. One retry falls on the moment at which a changed table's size must be withdrawn.
   */
  private void delayAfterFailure(Request retry) {
    retry.setback = Setback.FAILURE;
    retry.setbackSince = ended.setback == Setback.FAILURE ? ended.setbackSince : now;
    retry.priority = Priority.RETRY;
    retry.isAwaited = false;
    long pause = Math.min((now - retry.setbackSince) / 4, settings.sweepPeriod().toMillis());
    retry.notBefore += Math.max(FIRST_FAILURE_PAUSE_MILLIS, pause);
    long withdrawAt = retry.setbackSince + settings.withdrawAfter().toMillis();
    if (retry.isKnownChange && withdrawAt > now) {
      retry.notBefore = Math.min(retry.notBefore, withdrawAt);
    }
  }
}
