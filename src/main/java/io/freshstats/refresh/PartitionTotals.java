package io.freshstats.refresh;

import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.Sum;
import io.freshstats.stats.Sum.Share;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Each partition's share in its table's total, as last read from the catalog. */
final class PartitionTotals {
  /** The partitions that all tables together may have here, at some 130 bytes each. */
  private static final int MAX_SHARES = 250_000;

  private static final int MAX_NAMES = 2000;
  private static final int OWN_WEIGHT = 10;
  static final int MAX_WEIGHT = OWN_WEIGHT + MAX_SHARES + MAX_NAMES;

  final long loadedAt;

  private final Sum sum = new Sum();
  private final Set<String> unmeasured = new HashSet<>(0);
  private final Set<String> undecoded = new HashSet<>(0);

  /** By a digest of the name, which takes far less room. Null once it has grown too large. */
  private @Nullable Map<Long, Share> shares = new HashMap<>();

  PartitionTotals(long loadedAt) {
    this.loadedAt = loadedAt;
  }

  void put(String partition, StatsParameters stored) {
    remove(partition);
    Share share = Share.ofRecord(partition, stored);
    sum.add(share);
    if (!share.isMeasured() && unmeasured.size() < MAX_NAMES) {
      unmeasured.add(partition);
    }
    if (share.lacksDecodedSize() && undecoded.size() < MAX_NAMES) {
      undecoded.add(partition);
    }
    if (shares != null) {
      shares.put(Digest.of(partition), share);
      shares = shares.size() > MAX_SHARES ? null : shares;
    }
  }

  void remove(String partition) {
    Share old = shares == null ? null : shares.remove(Digest.of(partition));
    if (old != null) {
      sum.subtract(old);
      unmeasured.remove(partition);
      undecoded.remove(partition);
    }
  }

  boolean canBeUpdated() {
    return shares != null;
  }

  Sum sum() {
    return sum;
  }

  /** The partitions that keep the total from being known. */
  Scope unmeasured() {
    return unmeasured.size() < sum.unmeasured() ? Scope.WHOLE : Scope.of(unmeasured);
  }

  /** The partitions that keep the broadcast guard from deciding. */
  Scope undecoded() {
    return undecoded.size() < sum.undecoded() ? Scope.WHOLE : Scope.of(undecoded);
  }

  int weight() {
    return OWN_WEIGHT + undecoded.size() + (shares == null ? 0 : shares.size());
  }
}
