package io.freshstats.files;

import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.StoredTable;

/**
 * Which partitions need a decoded size, and whose files may be opened at all. A decoded size can
 * cost requests, so only small tables get them.
 */
public final class ReadOptions {
  public static final ReadOptions NONE = new ReadOptions(0, 0, OpenGate.OPEN);

  /** Partitions of this size or more are passed over. */
  private final long maxBytes;

  /**
   * How long {@link CountMode#QUICK_COUNTS} may wait for decoded sizes, if longer than for counts.
   */
  final long patienceMillis;

  final OpenGate gate;

  private ReadOptions(long maxBytes, long patienceMillis, OpenGate gate) {
    this.gate = gate;
    this.maxBytes = maxBytes;
    this.patienceMillis = patienceMillis;
  }

  /** For every partition of a table that is known to be small. */
  public static ReadOptions ofSmallTable(BroadcastGuard guard) {
    return new ReadOptions(guard.smallTableBytes(), 0, OpenGate.OPEN);
  }

  /**
   * Asks for decoded sizes only if the table may be small. That is judged by its last total, as if
   * all new partitions were as large as the one at hand. If the table turns out to be small after
   * all, the partitions that were passed over are read later.
   *
   * @param newPartitions how many of those to be measured may be missing from that total
   */
  public static ReadOptions of(BroadcastGuard guard, StoredTable table, int newPartitions) {
    long room = Math.max(0, guard.smallTableBytes() - table.lastMeasuredSize());
    if (!table.isPartitioned() || room == 0) {
      return NONE;
    }
    return newPartitions == 0
        ? ofSmallTable(guard)
        : new ReadOptions(room / newPartitions, 0, OpenGate.OPEN);
  }

  /** The same options, with this long to wait for decoded sizes. */
  public ReadOptions waitingUpTo(long millis) {
    return new ReadOptions(maxBytes, millis, gate);
  }

  /** The same options, with a gate that decides whose files may be opened. */
  public ReadOptions withGate(OpenGate newGate) {
    return new ReadOptions(maxBytes, patienceMillis, newGate);
  }

  /** Whether a partition of this size should get a decoded size. */
  public boolean wantsDecodedSize(long partitionBytes) {
    return partitionBytes < maxBytes;
  }
}
