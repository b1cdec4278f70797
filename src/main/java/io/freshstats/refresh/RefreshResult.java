package io.freshstats.refresh;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;

/** What a refresh learned and left undone, from which the table's next work is planned. */
@AutoValue
public abstract class RefreshResult {
  /** How it ended. Only {@link #DONE} has anything further to say. */
  public enum Status {
    DONE,
    /** The table is gone or skipped. */
    NOT_SERVED,
    /** Others were using its rows at every attempt. */
    CONFLICT,
    FAILED
  }

  /** What is left to do for a partition, or for the whole table. */
  public enum Leftover {
    /** It could not be listed. */
    UNLISTED,
    /** Others were using its rows at every attempt. */
    CONFLICTED,
    /** It has statistics that the files contradict, and that are left to their engine for now. */
    DISPUTED,
    /** It has a size, and a count or decoded size that takes longer. */
    UNCOUNTED,
    /** It has a file that could not be read this time. */
    UNREAD,
    /** The totals need it, and it has not been measured. */
    UNMEASURED,
    /** The totals need it listed again. */
    OUTDATED,
    /** It is known to have changed and could not be listed. */
    UNVERIFIED,
    /** The same, where waiting cannot help. */
    UNVERIFIABLE
  }

  /** What it saw of the table. */
  public enum Observation {
    PARTITIONED,
    /** Every location in its scope could be listed. */
    LISTED_ALL,
    /** Its scope was the whole table. */
    WHOLE,
    /** When it began, a write had taken the table's size. */
    FOLLOWS_WRITE,
    FILES_CHANGED,
    /** Files that have something to tell were not opened. */
    LEFT_UNOPENED,
    LOCATION_MISSING,
    /** The table is too large to be broadcast. */
    LARGE
  }

  /** What those get who stop waiting for a refresh. */
  public static final RefreshResult UNFINISHED = of(Status.FAILED);

  public abstract Status status();

  abstract ImmutableMap<Leftover, Scope> leftovers();

  abstract ImmutableSet<Observation> observations();

  /** Those of the task's unverified changes that have now been measured, or found dropped. */
  public abstract ImmutableSet<String> verified();

  /** How soon what is disputed, or totals that were put off, should be taken up again. */
  public abstract OptionalLong dueInMillis();

  /** How many partitions the table has, if they were summed. */
  public abstract OptionalInt partitions();

  /** Time spent writing and counting, which the next listing of the same files will not spend. */
  public abstract long oneOffMillis();

  /** The table's own statistics, if it has brought them up to date. */
  public abstract Optional<StatsParameters> statistics();

  /** Whether it need not be tried again as a whole. */
  public boolean isFinished() {
    return status() == Status.DONE || status() == Status.NOT_SERVED;
  }

  /** Whether all in its scope was listed and stored. */
  public boolean isComplete() {
    return saw(Observation.LISTED_ALL) && left(Leftover.CONFLICTED).isEmpty();
  }

  public Scope left(Leftover what) {
    return leftovers().getOrDefault(what, Scope.NONE);
  }

  public boolean saw(Observation what) {
    return observations().contains(what);
  }

  public static RefreshResult of(Status status) {
    return new Builder().build(status);
  }

  /** Collects a result while the refresh runs. */
  public static final class Builder {
    private final Map<Leftover, Scope.Builder> leftovers = new EnumMap<>(Leftover.class);
    private final Set<Observation> observations = EnumSet.noneOf(Observation.class);
    private final Set<String> verified = new HashSet<>();
    private OptionalLong dueInMillis = OptionalLong.empty();
    private OptionalInt partitions = OptionalInt.empty();
    private Optional<StatsParameters> statistics = Optional.empty();

    private long oneOffMillis;

    public Builder leave(Leftover what, Scope scope) {
      leftovers.computeIfAbsent(what, key -> Scope.builder()).addAll(scope);
      return this;
    }

    void leave(Leftover what, String partition) {
      leftovers.computeIfAbsent(what, key -> Scope.builder()).add(partition);
    }

    boolean has(Leftover what) {
      return leftovers.containsKey(what);
    }

    public Builder observe(Observation what, boolean isSo) {
      if (isSo) {
        observations.add(what);
      }
      return this;
    }

    public Builder verify(String partition) {
      verified.add(partition);
      return this;
    }

    void dueIn(long millis) {
      dueInMillis = OptionalLong.of(Math.min(millis, dueInMillis.orElse(millis)));
    }

    public Builder partitions(int count) {
      partitions = OptionalInt.of(count);
      return this;
    }

    /** Notes the table's own statistics, as they are stored now. */
    void sized(StatsParameters stored, StatsPolicy policy) {
      statistics = Optional.of(stored);
      observe(Observation.LARGE, !policy.mayBeSmall(stored));
    }

    void spentOnce(long millis) {
      oneOffMillis += millis;
    }

    public RefreshResult build(Status status) {
      return new AutoValue_RefreshResult(
          status,
          ImmutableMap.copyOf(Maps.transformValues(leftovers, Scope.Builder::build)),
          Sets.immutableEnumSet(observations),
          ImmutableSet.copyOf(verified),
          dueInMillis,
          partitions,
          oneOffMillis,
          statistics.filter(stored -> !has(Leftover.CONFLICTED)));
    }
  }
}
