package io.freshstats.schedule;

import static java.util.stream.Collectors.toList;

import io.freshstats.refresh.RefreshKind;
import io.freshstats.refresh.Scope;
import io.freshstats.schedule.Request.Setback;
import io.freshstats.stats.Cause;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The requests that wait or run on one table, and what they say about it. Not thread-safe. */
final class TableRequests {
  final List<Request> waiting = new ArrayList<>(0);
  final Map<RefreshKind, Request> running = new EnumMap<>(RefreshKind.class);

  /** Queues a request, merged into a waiting one if that is possible. */
  void add(Request request) {
    for (Request earlier : waiting) {
      if (earlier.tryToAbsorb(request)) {
        return;
      }
    }
    waiting.add(request);
  }

  boolean isEmpty() {
    return running.isEmpty() && waiting.isEmpty();
  }

  /** Whether a listing has failed and has not succeeded since. */
  boolean hasFailedListing() {
    return all().anyMatch(Request::isFailedListing);
  }

  /** The running requests and the waiting ones. */
  Stream<Request> all() {
    return Stream.concat(running.values().stream(), waiting.stream());
  }

  /** Whether a known change with a sequence number up to the given one is still unmeasured. */
  boolean hasUnmeasuredChange(long upToSequence) {
    return all().anyMatch(request -> request.isKnownChange && request.sequence <= upToSequence);
  }

  /** The requests for which a client waits that arrived at the given sequence number. */
  Stream<Request> awaitedUpTo(long sequence) {
    return all().filter(request -> request.isAwaited && request.sequence <= sequence);
  }

  /**
   * The listings that may be all that the table's total lacks. Each of them ends by summing the
   * table, and then asks for whatever is still missing.
   */
  List<Request> listingsThatTheTotalAwaits() {
    return all()
        .filter(
            request -> request.kind == RefreshKind.TABLE || request.kind == RefreshKind.PARTITIONS)
        .filter(
            request ->
                request.isKnownChange
                    || request.fullListingToken != 0
                    || request.setback == Setback.CONFLICT
                    || (request.kind == RefreshKind.TABLE && request.notBefore == request.askedAt))
        .collect(toList());
  }

  /** Ends the pauses of failed listings of a scope that has just been listed without a failure. */
  void retryFailuresIn(Scope listed, long now) {
    for (Request request : waiting) {
      if (request.isFailedListing() && !listed.isEmpty() && listed.covers(request.scope())) {
        request.notBefore = Math.min(request.notBefore, now);
        request.askedAt = now;
        request.isAwaited = request.isKnownChange;
      }
    }
  }

  /** Whether work is running, or waits for something other than a time that was planned for it. */
  boolean isBusy(long now) {
    return all().anyMatch(request -> request.notBefore <= now);
  }

  /** When the oldest event came whose work has neither ended nor failed. */
  OptionalLong oldestEventAt() {
    return all()
        .filter(request -> request.cause.isEvent() && request.setback != Setback.FAILURE)
        .mapToLong(request -> request.askedAt)
        .min();
  }

  /** Whether a count, a listing for the total or the retry of a conflict is still to be done. */
  boolean hasUnfinishedWork() {
    return all()
        .anyMatch(
            request ->
                request.setback == Setback.CONFLICT
                    || (request.setback == Setback.NONE
                        && (request.cause == Cause.COUNT || request.isKnownChange)));
  }

  /** How many names of partitions are waiting, other than those in follow-ups. */
  int nameCount() {
    return waiting.stream().mapToInt(Request::nameCount).sum() - followUpNameCount();
  }

  int followUpNameCount() {
    return waiting.stream()
        .filter(request -> request.cause == Cause.FOLLOW_UP)
        .mapToInt(Request::nameCount)
        .sum();
  }
}
