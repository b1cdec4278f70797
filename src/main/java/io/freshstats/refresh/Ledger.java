package io.freshstats.refresh;

import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.Sum;
import io.freshstats.stats.Sum.Share;
import io.freshstats.support.Threads;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Each partition's share in its table's total, as last read from the catalog. With it, one changed
 * partition costs the same in a table of any size.
 */
final class Ledger {
  /** The partitions that all ledgers together may hold, at some 100 bytes each. */
  static final int CAPACITY = 250_000;

  private static final int MAX_UNMEASURED_NAMES = 2000;
  private static final long LIFE_MILLIS = 15 * 60_000;

  private final long tableId;
  private final long loadedAt = Threads.now();
  private final Sum sum = new Sum();
  private final Set<String> unmeasured = new HashSet<>(0);
  private final Set<String> undecoded = new HashSet<>(0);

  /** By a digest of the name, which takes far less room. Null once it has grown too large. */
  private @Nullable Map<Long, Share> shares = new HashMap<>();

  private @Nullable String tableFingerprint;

  Ledger(long tableId) {
    this.tableId = tableId;
  }

  void put(String partition, StatsParameters stored) {
    remove(partition);
    Share share = Share.ofRecord(partition, stored);
    sum.add(share);
    if (!share.isMeasured() && unmeasured.size() < MAX_UNMEASURED_NAMES) {
      unmeasured.add(partition);
    }
    if (share.lacksDecodedSize() && undecoded.size() < MAX_UNMEASURED_NAMES) {
      undecoded.add(partition);
    }
    if (shares != null) {
      shares.put(Digest.of(partition), share);
      shares = shares.size() > CAPACITY ? null : shares;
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

  Sum sum() {
    return sum;
  }

  /** The partitions that keep the total from being known. */
  Scope unmeasured() {
    return unmeasured.size() < sum.unmeasured() ? Scope.whole() : Scope.of(unmeasured);
  }

  /** The partitions that keep the broadcast guard from deciding. */
  Scope undecoded() {
    return undecoded.size() < sum.undecoded() ? Scope.whole() : Scope.of(undecoded);
  }

  /** Notes the fingerprint that the table had when we last read or wrote it. */
  void agreeOn(@Nullable String fingerprint) {
    tableFingerprint = fingerprint;
  }

  /**
   * Another fingerprint means that another metastore has summed partitions which we have not seen.
   */
  boolean isCurrent(long id, @Nullable String fingerprint) {
    return shares != null
        && id == tableId
        && Objects.equals(fingerprint, tableFingerprint)
        && Threads.now() - loadedAt < LIFE_MILLIS;
  }

  int weight() {
    return 10 + undecoded.size() + (shares == null ? 0 : shares.size());
  }
}
