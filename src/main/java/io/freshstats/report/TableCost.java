package io.freshstats.report;

import io.freshstats.support.Json;
import java.util.Comparator;

/** What one table's missing or wrong size has cost, over all runs. */
public final class TableCost {
  static final Comparator<TableCost> COSTLIEST_FIRST =
      Comparator.comparingLong(TableCost::shuffledBytes)
          .thenComparingLong(TableCost::taskMillis)
          .thenComparingLong(TableCost::largestBroadcast)
          .reversed()
          .thenComparing(cost -> cost.table);

  public final String table;
  private long lostBroadcasts;
  private long shuffledBytes;
  private long taskMillis;
  private long largeBroadcasts;
  private long largestBroadcast;

  TableCost(String table) {
    this.table = table;
  }

  /** The tables of one join's small side share its cost equally. */
  void add(LostBroadcast join) {
    lostBroadcasts++;
    shuffledBytes += join.shuffledBytes / join.tables.size();
    taskMillis += join.taskMillis / join.tables.size();
  }

  void add(LargeBroadcast broadcast) {
    largeBroadcasts++;
    largestBroadcast = Math.max(largestBroadcast, broadcast.bytes);
  }

  public long lostBroadcasts() {
    return lostBroadcasts;
  }

  /** An estimate of the shuffled bytes that a size would have saved. */
  public long shuffledBytes() {
    return shuffledBytes;
  }

  /** An estimate of the task time that went into those bytes. */
  public long taskMillis() {
    return taskMillis;
  }

  private long largestBroadcast() {
    return largestBroadcast;
  }

  Json toJson() {
    return new Json()
        .put("table", table)
        .put("lostBroadcasts", lostBroadcasts)
        .put("estimatedShuffledBytes", shuffledBytes)
        .put("estimatedTaskMillis", taskMillis)
        .put("largeBroadcasts", largeBroadcasts)
        .put("largestBroadcastBytes", largestBroadcast);
  }
}
