package io.freshstats.spark.plan;

import io.freshstats.columns.store.Store;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.spark.bridge.Column;
import io.freshstats.spark.bridge.PartitionSet;
import io.freshstats.spark.bridge.SparkTable;
import io.freshstats.stats.Digest;
import io.freshstats.support.LruCache;
import io.freshstats.support.Threads;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * Reads the store on a thread of its own, so that a query can stop waiting, and remembers the
 * answers. They are keyed by the files that they describe, so a complete one never goes stale.
 */
final class StoredStatistics {
  private static final long PAUSE_AFTER_FAILURE_MILLIS = 60_000;

  /** Some 30 MB. */
  private static final int CAPACITY = 300_000;

  private static final int READERS = 4;

  private final Warnings warnings;
  private final LruCache<Long, Analyzed> cache = new LruCache<>(CAPACITY, Analyzed::weight);
  private final LruCache<StoreAddress, Long> failedAt = new LruCache<>(100);
  private final ExecutorService readers =
      Executors.newFixedThreadPool(READERS, Threads.named("store"));

  StoredStatistics(Warnings warnings) {
    this.warnings = warnings;
  }

  /**
   * What the store has of some data columns.
   *
   * @throws StoreUnavailableException if it fails or takes too long, and for a minute after that
   */
  Analyzed get(
      Planning planning, SparkTable table, PartitionSet slice, Set<Integer> positions, int bins) {
    StoreAddress address = planning.settings.store();
    if (address.isAbsent()) {
      return Analyzed.NOTHING;
    }
    long key = Digest.of(address.toString(), slice.digest(), bins);
    Analyzed known = cache.get(key);
    Set<Integer> toRead = new HashSet<>(positions);
    if (known != null) {
      boolean complete =
          known.rows.keySet().containsAll(slice.entryIds())
              && known.columns.keySet().containsAll(positions);
      boolean recent =
          Threads.now() - known.readAt < planning.settings.refreshInterval().toMillis();
      if (known.asked.containsAll(positions) && (complete || recent)) {
        return known;
      }
      toRead.addAll(known.asked);
    }
    List<Column> columns = new ArrayList<>(table.columns().values());
    columns.removeIf(column -> column.isPartitioning() || !toRead.contains(column.position()));
    return inTime(
        planning,
        address,
        () -> {
          try (Store store = Store.openIfExists(address).orElse(null)) {
            Analyzed read = Analyzed.read(store, slice, columns, bins);
            cache.put(key, read);
            return read;
          }
        });
  }

  /** A read that the query has given up on goes on, and serves the next query if it ends well. */
  private Analyzed inTime(Planning planning, StoreAddress address, Supplier<Analyzed> read) {
    Long failed = failedAt.get(address);
    if (failed != null && Threads.now() - failed < PAUSE_AFTER_FAILURE_MILLIS) {
      throw new StoreUnavailableException("the store at " + address + " failed a moment ago");
    }
    // The driver of the database may have come with --jars.
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    CompletableFuture<Analyzed> result =
        CompletableFuture.supplyAsync(
            () -> {
              Thread.currentThread().setContextClassLoader(loader);
              return read.get();
            },
            readers);
    try {
      Analyzed answer = planning.await(result);
      warnings.storeRecovered();
      return answer;
    } catch (TimeoutException | IllegalStateException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw new IllegalStateException("the query was interrupted", e);
      }
      failedAt.put(address, Threads.now());
      CompletableFuture<?> unused = result.thenRun(() -> failedAt.remove(address));
      throw new StoreUnavailableException(
          e instanceof TimeoutException
              ? "the store at " + address + " did not answer within spark.freshstats.timeout"
              : String.valueOf(e.getMessage()));
    }
  }
}
