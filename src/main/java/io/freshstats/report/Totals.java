package io.freshstats.report;

import io.freshstats.eventlog.QueryRun;
import io.freshstats.support.Json;
import java.util.List;

/** Sums over the runs whose findings are reported: all runs, or in a comparison the later ones. */
public final class Totals {
  private long runs;
  private long shuffledBytes;
  private long taskMillis;
  private long lostBroadcasts;
  private long largeBroadcasts;
  private long needlessBytes;
  private long needlessTaskMillis;

  void add(QueryRun run, List<LostBroadcast> lost, List<LargeBroadcast> large) {
    runs++;
    shuffledBytes += run.shuffledBytes();
    taskMillis += run.taskMillis();
    lostBroadcasts += lost.size();
    largeBroadcasts += large.size();
    for (LostBroadcast join : lost) {
      needlessBytes += join.shuffledBytes;
      needlessTaskMillis += join.taskMillis;
    }
  }

  public long runs() {
    return runs;
  }

  public long shuffledBytes() {
    return shuffledBytes;
  }

  public long taskMillis() {
    return taskMillis;
  }

  public long lostBroadcasts() {
    return lostBroadcasts;
  }

  public long largeBroadcasts() {
    return largeBroadcasts;
  }

  /** An estimate of the shuffled bytes that sizes would have saved. */
  public long needlessBytes() {
    return needlessBytes;
  }

  /** An estimate of the task time that went into those bytes. */
  public long needlessTaskMillis() {
    return needlessTaskMillis;
  }

  Json toJson() {
    return new Json()
        .put("runs", runs)
        .put("shuffledBytes", shuffledBytes)
        .put("taskMillis", taskMillis)
        .put("lostBroadcasts", lostBroadcasts)
        .put("largeBroadcasts", largeBroadcasts)
        .put("estimatedShuffledBytes", needlessBytes)
        .put("estimatedTaskMillis", needlessTaskMillis);
  }
}
