package io.freshstats.refresh;

import com.google.common.collect.Maps;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsParameters;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** What a task has found and what it has left undone. The task fills it in while it runs. */
public final class RefreshResult {
  /** Why there is more to do for some partitions, or for the whole table. */
  public enum Remainder {
    /** They could not be listed, or the task failed. */
    UNLISTED,
    /** Someone else was using their rows. */
    CONFLICTED,
    /** Their files have not been read yet. */
    UNCOUNTED,
    /** Reading their files failed. */
    UNREADABLE,
    /** The table's total cannot be stored until they have been listed. */
    MISSING_FROM_TOTAL,
    /** They must be looked at again after {@link #revisitInMillis}. */
    POSTPONED
  }

  /** Thread-safe, because one page is written while the next is planned. */
  private final Map<Remainder, Scope.Builder> remainders = new ConcurrentHashMap<>();

  /** The table's own statistics as the task last read or wrote them; empty if it is gone. */
  public Optional<StatsParameters> statistics = Optional.empty();

  /** Tells which of two results has the later {@link #statistics}: that with the greater number. */
  public long statisticsVersion;

  /** What the task has listed without a failure. */
  public Scope listed = Scope.NONE;

  /** Whether a location that could not be listed is known to have changed. */
  public boolean hasUnlistedChange;

  /** Whether the table's stored size must go, because a change to it will not be measured soon. */
  boolean mustWithdraw;

  /** Why the task left something {@link Remainder#UNLISTED}, in words that name no path. */
  public String failure = "some of its files cannot be listed";

  /** The {@link RefreshTask#fullListingToken} for a task that takes up what this one left. */
  public long fullListingToken;

  /** The requests of its listings, where a request to an object store counts as a hundred. */
  public long listingCost;

  /** How many partitions a check has read from the catalog and then had no budget to list. */
  public int uncheckedPartitions;

  public long revisitInMillis = Long.MAX_VALUE;

  /** Why the table gets no statistics from us, if that is so. */
  public Optional<Skip> skip = Optional.empty();

  /** The scope that is left for this reason. An empty scope stands for the table's total alone. */
  public Optional<Scope> remainder(Remainder reason) {
    return Optional.ofNullable(remainders.get(reason)).map(Scope.Builder::build);
  }

  /** Whether anything is left for this reason. */
  public boolean hasLeft(Remainder reason) {
    return remainders.containsKey(reason);
  }

  /** Whether the task has listed and stored all of its scope. */
  public boolean isComplete() {
    return !hasLeft(Remainder.UNLISTED) && !hasLeft(Remainder.CONFLICTED);
  }

  /** Notes that work is left for this reason, and returns its scope for the caller to add to. */
  Scope.Builder leave(Remainder reason) {
    return remainders.computeIfAbsent(reason, unused -> Scope.builder());
  }

  /** Notes that work must wait for some time, and returns its scope for the caller to add to. */
  Scope.Builder postpone(long millis) {
    revisitInMillis = Math.min(revisitInMillis, millis);
    return leave(Remainder.POSTPONED);
  }

  @Override
  public String toString() {
    return skip.isPresent()
        ? "skipped"
        : "left " + Maps.transformValues(remainders, Scope.Builder::build);
  }
}
