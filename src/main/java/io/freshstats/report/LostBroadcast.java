package io.freshstats.report;

import com.google.common.collect.ImmutableSet;
import io.freshstats.support.Json;
import java.util.Set;

/**
 * A join that shuffled although one side is small enough to broadcast, and that side reads a table
 * whose size Spark can get only from the metastore.
 */
public final class LostBroadcast {
  /** The tables of the small side that had no size. */
  public final ImmutableSet<String> tables;

  public final String keys;

  /** An estimate of the size on which Spark would have broadcast the small side. */
  public final long plannedBytes;

  /** An estimate of the shuffled bytes that the broadcast would have saved. */
  public final long shuffledBytes;

  /** An estimate of the task time that went into those bytes. */
  public final long taskMillis;

  LostBroadcast(
      Set<String> tables, String keys, long plannedBytes, long shuffledBytes, long taskMillis) {
    this.tables = ImmutableSet.copyOf(tables);
    this.keys = keys;
    this.plannedBytes = plannedBytes;
    this.shuffledBytes = shuffledBytes;
    this.taskMillis = taskMillis;
  }

  Json toJson() {
    return new Json()
        .put("tables", tables)
        .put("keys", keys)
        .put("estimatedSideBytes", plannedBytes)
        .put("estimatedShuffledBytes", shuffledBytes)
        .put("estimatedTaskMillis", taskMillis);
  }
}
