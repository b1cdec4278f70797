package io.freshstats.refresh;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tables' {@link PartitionTotals}, with which one changed partition costs the same in any table.
 */
final class PartitionTotalsCache {
  /** Bounds how long a change that no event told us of can be missing from a sum. */
  private static final long LIFE_MILLIS = 15 * 60_000;

  private static final class Entry {
    final PartitionTotals totals;
    final long tableId;
    final @Nullable String tableFingerprint;

    Entry(PartitionTotals totals, long tableId, @Nullable String tableFingerprint) {
      this.totals = totals;
      this.tableId = tableId;
      this.tableFingerprint = tableFingerprint;
    }
  }

  private final Clock clock;
  private final Cache<TableName, Entry> entries =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumWeight(PartitionTotals.MAX_WEIGHT)
          .<TableName, Entry>weigher((name, entry) -> entry.totals.weight())
          .build();

  PartitionTotalsCache(Clock clock) {
    this.clock = clock;
  }

  /**
   * Takes them out while they are in use, so that a failure leaves none that have missed a change.
   * Another fingerprint means that another metastore has summed partitions which we have not seen.
   */
  Optional<PartitionTotals> take(StoredTable table) {
    String fingerprint = table.target().statistics().fingerprintText();
    return Optional.ofNullable(entries.asMap().remove(table.name()))
        .filter(
            entry ->
                entry.tableId == table.id() && Objects.equals(entry.tableFingerprint, fingerprint))
        .map(entry -> entry.totals)
        .filter(totals -> totals.canBeUpdated() && clock.millis() - totals.loadedAt < LIFE_MILLIS);
  }

  /** Takes the statistics that the table now has. */
  void put(StoredTable table, StatsParameters stored, PartitionTotals totals) {
    entries.put(table.name(), new Entry(totals, table.id(), stored.fingerprintText()));
  }
}
