package io.freshstats.refresh;

import static java.util.Collections.emptyMap;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import io.freshstats.files.FileMeasurer;
import io.freshstats.stats.Digest;
import io.freshstats.stats.PartitionOutline;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/**
 * Finds the partitions that a write has changed, from the modification times of their directories.
 * A few listings of the parent directories give all of those times.
 *
 * <p>A directory's time changes when a file is added to it or removed from it, as by each write of
 * Spark's. It does not change for an append, which only a check or a full listing finds. Times are
 * compared only with one another, never with our clock.
 */
final class ChangedPartitions {
  /** A table with more partitions is listed in full. */
  private static final int MAX_PARTITIONS = 50_000;

  /** The times that are kept of all tables together, at some 80 bytes each. */
  private static final int MAX_DIRECTORIES = 200_000;

  /** A directory that changes twice within this time may keep its modification time. */
  private static final long TICK_MILLIS = 1000;

  /** Bounds the outlines that all tables together hold while their parents are listed. */
  private final Semaphore outlinesInMemory = new Semaphore(MAX_PARTITIONS);

  /**
   * For each table's id, the time that each partition's directory had before it was last listed. A
   * partition is known by a digest of its name and location.
   */
  private final Cache<Long, Map<Long, Long>> listedTimes =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumWeight(MAX_DIRECTORIES)
          .<Long, Map<Long, Long>>weigher((tableId, times) -> 10 + times.size())
          .build();

  /** Runs the listing on the changed partitions, or on the whole table if the times cannot tell. */
  CompletableFuture<?> find(Refresh refresh, StoredTable table, Refresh.Step<Scope> listing)
      throws SQLException {
    FileMeasurer measurer = refresh.context.measurer;
    if (!measurer.hasDirectoryTimes(table)) {
      return listing.run(Scope.WHOLE);
    }
    List<PartitionOutline> partitions =
        refresh.context.catalog.partitionOutlines(table, MAX_PARTITIONS + 1);
    int count = partitions.size();
    if (!outlinesInMemory.tryAcquire(count)) {
      return listing.run(Scope.WHOLE);
    }
    refresh.atEnd(() -> outlinesInMemory.release(count));
    return refresh.after(
        measurer.directoryTimes(table, Lists.transform(partitions, PartitionOutline::location)),
        times -> listChanged(refresh, table, partitions, times, listing));
  }

  /** Lists the partitions whose times are new, and remembers the times if that succeeds. */
  private CompletableFuture<?> listChanged(
      Refresh refresh,
      StoredTable table,
      List<PartitionOutline> partitions,
      Map<String, Long> timesByLocation,
      Refresh.Step<Scope> listing)
      throws SQLException {
    Map<Long, Long> before = listedTimes.asMap().getOrDefault(table.id(), emptyMap());
    Map<Long, Long> reliable = new HashMap<>();
    long newest = timesByLocation.values().stream().reduce(Long.MIN_VALUE, Math::max);
    Scope.Builder changed = Scope.builder();
    for (PartitionOutline partition : partitions) {
      long key = Digest.of(partition.name(), Digest.of(partition.location()));
      Long time = timesByLocation.get(partition.location());
      if (time == null || !time.equals(before.get(key))) {
        changed.add(partition.name());
      }
      if (time != null && time < newest - TICK_MILLIS) {
        reliable.put(key, time);
      }
    }
    return listing
        .run(changed.size() == partitions.size() ? Scope.WHOLE : changed.build())
        .thenRun(
            () -> {
              if (refresh.result.isComplete() && !refresh.end.isDone()) {
                listedTimes.put(table.id(), reliable);
              }
            });
  }
}
