package io.freshstats.refresh;

import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableTotals;
import io.freshstats.stats.TableTotals.Part;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The sum over a table's partitions, with each partition's part in it so that one can be replaced.
 */
final class PartitionTotals {
  /** The parts that the cache may hold of all tables together, at some 130 bytes each. */
  private static final int MAX_PARTS = 250_000;

  /** The most names that are kept of partitions which need more work. */
  private static final int MAX_NAMES = 2000;

  private static final int OWN_WEIGHT = 10;

  /** The {@link #weight} of the largest sum that can be updated. */
  static final int MAX_WEIGHT = OWN_WEIGHT + MAX_PARTS + MAX_NAMES;

  final long loadedAt;
  final TableTotals sum = new TableTotals();

  /** The fingerprint that the table had when this sum was last used. */
  @Nullable String tableFingerprint;

  private final Set<String> unmeasured = new HashSet<>(0);
  private final Set<String> awaitingReading = new HashSet<>(0);
  private int awaitingReadingCount;

  /** By a digest of the partition's name, which takes less room. Null once there are too many. */
  private @Nullable Map<Long, Part> parts = new HashMap<>();

  PartitionTotals(long loadedAt) {
    this.loadedAt = loadedAt;
  }

  /**
   * Adds a partition with its stored fingerprint, in the place of any earlier part of that name.
   */
  void put(String partition, StatsParameters stored) {
    remove(partition);
    Part part = Part.ofRecord(partition, stored);
    sum.add(part);
    if (!part.isMeasured() && unmeasured.size() < MAX_NAMES) {
      unmeasured.add(partition);
    }
    if (part.awaitsReading() && ++awaitingReadingCount <= MAX_NAMES) {
      awaitingReading.add(partition);
    }
    if (parts != null && parts.size() == MAX_PARTS) {
      parts = null;
    } else if (parts != null) {
      parts.put(Digest.of(partition), part);
    }
  }

  /** Takes a partition out of the sum, if it is in it. */
  void remove(String partition) {
    Part old = parts == null ? null : parts.remove(Digest.of(partition));
    if (old != null) {
      sum.subtract(old);
      unmeasured.remove(partition);
      awaitingReading.remove(partition);
      awaitingReadingCount -= old.awaitsReading() ? 1 : 0;
    }
  }

  /** False if the table has too many partitions for their parts to be kept. */
  boolean canBeUpdated() {
    return parts != null;
  }

  /** The partitions that have no fingerprint, or the whole table if they are too many to name. */
  Scope unmeasured() {
    return unmeasured.size() < sum.unmeasured() ? Scope.WHOLE : Scope.of(unmeasured);
  }

  /**
   * The partitions whose files have not been read, or the whole table if they are too many to name.
   */
  Scope awaitingReading() {
    return awaitingReading.size() < awaitingReadingCount ? Scope.WHOLE : Scope.of(awaitingReading);
  }

  /** How much of the cache this sum takes, counted in parts. */
  int weight() {
    return OWN_WEIGHT + awaitingReading.size() + (parts == null ? 0 : parts.size());
  }
}
