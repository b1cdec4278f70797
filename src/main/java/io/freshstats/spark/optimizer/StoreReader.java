package io.freshstats.spark.optimizer;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.columns.store.Store;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.Digest;
import io.freshstats.support.Threads;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Reads the sketch store on background threads, so that a query can stop waiting, and caches the
 * answers. An answer's key identifies the files that it describes, so a complete answer never goes
 * stale.
 */
final class StoreReader {
  /** The store is slow, down or of another format. */
  static final class UnavailableException extends IllegalStateException {
    UnavailableException(String message) {
      super(message);
    }
  }

  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMinutes(1);

  /** The cache's limit in units of {@link MergedStatistics#weight}: about 30 MB. */
  private static final int CAPACITY = 300_000;

  private static final int READERS = 4;

  private final Warnings warnings;
  private final AgedCache<Long, MergedStatistics> cache =
      new AgedCache<>(CAPACITY, MergedStatistics::weight);
  private final Cache<StoreAddress, Boolean> failed =
      CacheBuilder.newBuilder().maximumSize(100).expireAfterWrite(PAUSE_AFTER_FAILURE).build();

  /** One connection to each server, which is made again if it is lost. */
  private final Cache<StoreAddress, Store> open =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumSize(READERS)
          .<StoreAddress, Store>removalListener(
              removed -> requireNonNull(removed.getValue()).close())
          .build();

  private final ExecutorService readers =
      Executors.newFixedThreadPool(READERS, Threads.named("store"));

  StoreReader(Warnings warnings) {
    this.warnings = warnings;
  }

  /**
   * What the store has of some data columns.
   *
   * @throws UnavailableException if it fails or takes too long, and for a minute after that
   */
  MergedStatistics get(
      PlanningContext planning,
      SparkTable table,
      PartitionSet partitions,
      Set<Long> columnIds,
      int bins) {
    StoreAddress address = planning.settings.store();
    if (address.isAbsent()) {
      return MergedStatistics.nothing(columnIds);
    }
    long key = Digest.of(address.toString(), partitions.digest(), bins);
    MergedStatistics known = cache.get(key).orElse(null);
    Set<Long> toRead = new HashSet<>(columnIds);
    if (known != null) {
      boolean complete =
          known.rows().keySet().containsAll(partitions.entryIds())
              && known.columns().keySet().containsAll(columnIds);
      boolean recent = cache.getIfYoungerThan(planning.settings.refreshInterval(), key).isPresent();
      if (known.asked().containsAll(columnIds) && (complete || recent)) {
        return known;
      }
      toRead.addAll(known.asked());
    }
    long tableId = table.note().tableId();
    List<Column> columns = table.dataColumns(toRead);
    return inTime(
        planning,
        address,
        () -> {
          MergedStatistics read =
              use(
                      address,
                      store ->
                          MergedStatistics.read(
                              store.sketchesOf(tableId), partitions, columns, bins))
                  .orElseGet(() -> MergedStatistics.nothing(toRead));
          cache.put(key, read);
          return read;
        });
  }

  /**
   * Runs a read on the store; empty if no store exists yet. An embedded store is closed afterwards,
   * so that other processes can open it.
   */
  private Optional<MergedStatistics> use(
      StoreAddress address, Function<Store, MergedStatistics> read) {
    if (address.isEmbedded()) {
      try (Store store = Store.openIfExists(address).orElse(null)) {
        return Optional.ofNullable(store).map(read);
      }
    }
    Store kept =
        open.asMap().computeIfAbsent(address, absent -> Store.openIfExists(absent).orElse(null));
    return Optional.ofNullable(kept).map(read);
  }

  /**
   * Runs a read in the background, and waits for it until the query's deadline. A late read goes
   * on; if it succeeds, the next query finds its answer in the cache.
   */
  private MergedStatistics inTime(
      PlanningContext planning, StoreAddress address, Supplier<MergedStatistics> read) {
    if (failed.getIfPresent(address) != null) {
      throw new UnavailableException("the store at " + address + " failed a moment ago");
    }
    // The driver of the database may have come with --jars.
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    CompletableFuture<MergedStatistics> result =
        CompletableFuture.supplyAsync(
            () -> {
              Thread.currentThread().setContextClassLoader(loader);
              return read.get();
            },
            readers);
    try {
      MergedStatistics answer = planning.await(result);
      warnings.storeRecovered();
      return answer;
    } catch (TimeoutException | IllegalStateException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw new IllegalStateException("the query was interrupted", e);
      }
      failed.put(address, true);
      CompletableFuture<?> unused = result.thenRun(() -> failed.invalidate(address));
      throw new UnavailableException(
          e instanceof TimeoutException
              ? "the store at " + address + " did not answer within spark.freshstats.timeout"
              : String.valueOf(e.getMessage()));
    }
  }
}
