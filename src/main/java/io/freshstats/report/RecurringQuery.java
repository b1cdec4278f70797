package io.freshstats.report;

import static java.util.Collections.emptyList;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.freshstats.eventlog.QueryRun;
import io.freshstats.support.Json;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** All runs that have the same {@link QueryShape}, before and after a change. */
public final class RecurringQuery {
  /** How the runs after the change compare with those before it, from worst to best. */
  public enum Change {
    /** The query never failed before, and has failed since. */
    NOW_FAILS,
    SLOWER,
    SAME,
    FASTER,
    /** The query never succeeded before, and has succeeded since. */
    NOW_SUCCEEDS
  }

  /** A time must change by a tenth, and by 100 ms, to count as another time. */
  private static final double NOISE_FACTOR = 1.1;

  private static final long NOISE_MILLIS = 100;

  private final String id;
  private final ImmutableSet<String> tables;
  public final String application;
  public final String description;
  public final Runs before = new Runs();
  public final Runs after = new Runs();

  /** The findings of the costliest run after the change. */
  private List<LostBroadcast> lostBroadcasts = emptyList();

  private List<LargeBroadcast> largeBroadcasts = emptyList();

  /** An estimate of what all runs after the change have shuffled for lack of a size. */
  private long needlessBytes;

  RecurringQuery(String id, Set<String> tables, QueryRun firstRun) {
    this.id = id;
    this.tables = ImmutableSet.copyOf(tables);
    this.application = firstRun.application;
    this.description = firstRun.description();
  }

  void addFindings(List<LostBroadcast> lost, List<LargeBroadcast> large) {
    needlessBytes += bytesOf(lost);
    if (!lost.isEmpty() && bytesOf(lost) >= bytesOf(lostBroadcasts)) {
      lostBroadcasts = lost;
    }
    if (largestOf(large) > largestOf(largeBroadcasts)) {
      largeBroadcasts = large;
    }
  }

  private static long bytesOf(List<LostBroadcast> lost) {
    return lost.stream().mapToLong(join -> join.shuffledBytes).sum();
  }

  private static long largestOf(List<LargeBroadcast> large) {
    return large.stream().mapToLong(broadcast -> broadcast.bytes).max().orElse(0);
  }

  public List<LostBroadcast> lostBroadcasts() {
    return lostBroadcasts;
  }

  public List<LargeBroadcast> largeBroadcasts() {
    return largeBroadcasts;
  }

  public long needlessBytes() {
    return needlessBytes;
  }

  /** Whether the query has succeeded both before and after, so that its figures can be compared. */
  boolean hasBothTimes() {
    return before.succeeded() > 0 && after.succeeded() > 0;
  }

  /** Returns empty unless the query has run in both periods. */
  public Optional<Change> change() {
    if (before.count() == 0 || after.count() == 0) {
      return Optional.empty();
    }
    if (after.failed() > 0
        && (before.failed() == 0 || (before.succeeded() > 0 && after.succeeded() == 0))) {
      return Optional.of(Change.NOW_FAILS);
    }
    if (!hasBothTimes()) {
      return Optional.of(after.succeeded() > 0 ? Change.NOW_SUCCEEDS : Change.SAME);
    }
    if (Math.abs(savedMillis()) < NOISE_MILLIS
        || Math.max(speedup(), 1 / speedup()) < NOISE_FACTOR) {
      return Optional.of(Change.SAME);
    }
    return Optional.of(savedMillis() > 0 ? Change.FASTER : Change.SLOWER);
  }

  /** The time before minus the time after; 0 unless both are known. */
  public long savedMillis() {
    return hasBothTimes() ? millisOf(before) - millisOf(after) : 0;
  }

  /** The time before divided by the time after. */
  double speedup() {
    return (double) millisOf(before) / millisOf(after);
  }

  private static long millisOf(Runs runs) {
    return Math.max(1, runs.median(Runs.Figure.MILLIS).orElse(0));
  }

  Json toJson(boolean compares) {
    Json json =
        new Json()
            .put("id", id)
            .put("application", application)
            .put("description", description)
            .put("tables", tables)
            .put("measured", after.toJson());
    if (compares) {
      json.put("before", before.toJson()).put("change", change());
    }
    return json.put("estimatedShuffledBytes", needlessBytes)
        .put("lostBroadcasts", Lists.transform(lostBroadcasts, LostBroadcast::toJson))
        .put("largeBroadcasts", Lists.transform(largeBroadcasts, LargeBroadcast::toJson));
  }
}
