package io.freshstats.schedule;

import com.google.common.collect.Comparators;
import io.freshstats.refresh.RefreshKind;
import io.freshstats.refresh.RefreshTask;
import io.freshstats.refresh.Scope;
import io.freshstats.stats.Cause;
import io.freshstats.stats.TableName;

/**
 * Work that is wanted on one table. Until it starts, later requests of the same sort merge into it.
 */
final class Request {
  /** What went wrong in the last attempt at the work. */
  enum Setback {
    NONE,
    /** Someone else was using the rows, which usually passes at once. */
    CONFLICT,
    /** A file system or the database failed. */
    FAILURE
  }

  final Cause cause;
  final RefreshKind kind;
  private final Scope.Builder scope = Scope.builder();

  /** Its priority while no client waits for it. */
  Priority priority;

  /**
   * Orders requests and clients: a client waits only for requests numbered up to its own arrival.
   */
  long sequence;

  /** When the work was first asked for. */
  long askedAt;

  long notBefore;

  /** Whether the table's stored size must be taken for outdated until the work is done. */
  boolean isKnownChange;

  /** Whether a client that wants the table's current statistics waits for the work. */
  boolean isAwaited;

  Setback setback = Setback.NONE;

  /** Since when the attempts have met that setback. */
  long setbackSince;

  /** See {@code RefreshTask.fullListingToken}. */
  long fullListingToken;

  Request(Cause cause, Scope scope, Priority priority, long sequence, long now) {
    this.cause = cause;
    this.kind = RefreshKind.of(cause, scope);
    this.scope.addAll(scope);
    this.priority = priority;
    this.sequence = sequence;
    this.askedAt = now;
    this.notBefore = now;
    this.isKnownChange = cause.isKnownChange();
    this.isAwaited = cause.isAwaited();
  }

  /**
   * Adds a later request to this one if both are of the same sort, and returns whether it did.
   * Follow-ups merge only if they are planned for the same time.
   */
  boolean tryToAbsorb(Request later) {
    if (cause != later.cause
        || kind != later.kind
        || setback != later.setback
        || isKnownChange != later.isKnownChange
        || (cause == Cause.FOLLOW_UP && setback == Setback.NONE && notBefore != later.notBefore)
        || nameCount() + later.nameCount() >= Scope.MAX_NAMES) {
      return false;
    }
    scope.addAll(later.scope());
    priority = Comparators.min(priority, later.priority);
    sequence = Math.min(sequence, later.sequence);
    askedAt = Math.min(askedAt, later.askedAt);
    notBefore = Math.min(notBefore, later.notBefore);
    isAwaited |= later.isAwaited;
    setbackSince = Math.min(setbackSince, later.setbackSince);
    if (later.fullListingToken != 0) {
      fullListingToken = later.fullListingToken;
    }
    return true;
  }

  Scope scope() {
    return scope.build();
  }

  /** How many names of partitions it holds. */
  int nameCount() {
    return scope.size();
  }

  /**
   * Whether this is the retry of a listing that failed. A count that fails does not affect the
   * size.
   */
  boolean isFailedListing() {
    return setback == Setback.FAILURE && kind != RefreshKind.COUNTS;
  }

  /** The task that does this work, if it starts now. */
  RefreshTask toTask(TableName table, long now) {
    long failingForMillis = setback == Setback.FAILURE ? Math.max(1, now - setbackSince) : 0;
    return RefreshTask.of(table, cause, scope(), isKnownChange, failingForMillis, fullListingToken);
  }

  @Override
  public String toString() {
    return kind
        + " of "
        + scope()
        + " for "
        + cause
        + (setback == Setback.NONE ? "" : " after a " + setback);
  }
}
