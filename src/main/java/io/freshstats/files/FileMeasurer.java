package io.freshstats.files;

import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Measures the files of partitions and tables. No call blocks, and every future completes, with a
 * result for what went wrong if need be: a file system that hangs holds none of the caller's
 * threads. Cancelling a future calls off the listings and reads behind it.
 */
public interface FileMeasurer {
  /**
   * Lists and counts the targets, and returns their results in the same order.
   *
   * @param owner the table that they belong to, which is held to a fair share of the threads
   */
  CompletableFuture<List<MeasureResult>> measure(
      Object owner,
      List<StatsTarget> targets,
      CountMode mode,
      TableListing tableListing,
      ReadOptions options);

  /**
   * Lists locations of a table, and opens no file. The result has only the listings that succeeded.
   * A location that does not exist has a listing without files.
   */
  CompletableFuture<Map<String, Listing>> list(StoredTable table, List<String> locations);

  /**
   * Whether one flat listing of the table's directory would cost less than listing each partition.
   */
  boolean listsFlat(StoredTable table, int partitions);

  /**
   * Lists all files below a partitioned table's directory at once. The listing is given up, and
   * then covers no partition, if it would take more than {@code maxRequests}. The caller closes it.
   */
  CompletableFuture<TableListing> listFlat(StoredTable table, int partitions, int maxRequests);

  /**
   * Whether a partitioned table's directory holds a streaming sink's log. If it cannot be read the
   * answer is no, since the partitions may lie elsewhere.
   */
  CompletableFuture<Boolean> isStreamingSink(StoredTable table);

  /** Whether the table's file system changes a directory's time when its entries change. */
  boolean hasDirectoryTimes(StoredTable table);

  /** The modification times of directories, as far as a few listings of their parents show them. */
  CompletableFuture<Map<String, Long>> directoryTimes(
      StoredTable table, Collection<String> locations);
}
