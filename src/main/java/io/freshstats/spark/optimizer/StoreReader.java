package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyMap;
import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.columns.store.Store;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.spark.shim.Warnings;
import io.freshstats.spark.shim.Warnings.StoreUnavailableException;
import io.freshstats.stats.Digest;
import io.freshstats.support.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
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

  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMinutes(1);

  /** The cache's limit in units of {@link MergedStatistics#weight}: about 30 MB. */
  private static final int CAPACITY = 300_000;

  /** The limit of the cache of bounds, in columns of partitions: about 30 MB. */
  private static final int BOUNDS_CAPACITY = 100_000;

  private static final int READERS = 4;

  private final Warnings warnings;
  private final AgedCache<Long, MergedStatistics> cache =
      new AgedCache<>(CAPACITY, MergedStatistics::weight);
  private final AgedCache<Long, StoredBounds> bounds =
      new AgedCache<>(BOUNDS_CAPACITY, known -> Math.max(1, known.columns().size()));

  private final Cache<StoreAddress, String> failed =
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
   * @throws StoreUnavailableException if it fails or takes too long, and for a minute after that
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
   * What the store has of some data columns of each entry, by the entry's id. It throws as {@link
   * #get} does.
   */
  Map<Long, StoredBounds> bounds(
      PlanningContext planning, SparkTable table, List<Long> entryIds, Set<Long> columnIds) {
    StoreAddress address = planning.settings.store();
    long ofStore = Digest.of(address.toString());
    Duration interval = planning.settings.refreshInterval();
    Map<Long, StoredBounds> known = new HashMap<>();
    Set<Long> unknown = new LinkedHashSet<>();
    Set<Long> toRead = new HashSet<>(columnIds);
    for (long entryId : entryIds) {
      StoredBounds cached = bounds.get(ofStore + entryId).orElse(null);
      if (cached == null) {
        unknown.add(entryId);
      } else if (cached.columns().keySet().containsAll(columnIds)
          || (cached.asked().containsAll(columnIds)
              && bounds.getIfYoungerThan(interval, ofStore + entryId).isPresent())) {
        known.put(entryId, cached);
      } else {
        unknown.add(entryId);
        toRead.addAll(cached.asked());
      }
    }
    if (unknown.isEmpty() || address.isAbsent()) {
      return known;
    }
    long tableId = table.note().tableId();
    known.putAll(
        inTime(
            planning,
            address,
            () -> {
              Map<Long, StoredBounds> read =
                  use(
                          address,
                          store ->
                              StoredBounds.read(
                                  store.sketchesOf(tableId), new ArrayList<>(unknown), toRead))
                      .orElse(emptyMap());
              read.forEach((entryId, found) -> bounds.put(ofStore + entryId, found));
              return read;
            }));
    return known;
  }

  /**
   * Runs a read on the store; empty if no store exists yet. An embedded store is closed afterwards,
   * so that other processes can open it.
   */
  private <T> Optional<T> use(StoreAddress address, Function<Store, T> read) {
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
  private <T> T inTime(PlanningContext planning, StoreAddress address, Supplier<T> read) {
    String earlierFailure = failed.getIfPresent(address);
    if (earlierFailure != null) {
      throw new StoreUnavailableException("a moment ago, " + earlierFailure);
    }
    // The driver of the database may have come with --jars.
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    CompletableFuture<T> result =
        CompletableFuture.supplyAsync(
            () -> {
              Thread.currentThread().setContextClassLoader(loader);
              return read.get();
            },
            readers);
    try {
      T answer = planning.await(result);
      warnings.storeRecovered();
      return answer;
    } catch (TimeoutException | IllegalStateException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw new IllegalStateException("the query was interrupted", e);
      }
      String cause =
          e instanceof TimeoutException
              ? "the store at " + address + " did not answer within spark.freshstats.timeout"
              : String.valueOf(e.getMessage());
      failed.put(address, cause);
      CompletableFuture<?> unused = result.thenRun(() -> failed.invalidate(address));
      throw new StoreUnavailableException(cause);
    }
  }
}
