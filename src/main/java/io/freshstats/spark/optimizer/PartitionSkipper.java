package io.freshstats.spark.optimizer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.files.DataFile;
import io.freshstats.files.FileProof;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SkippingFileIndex;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.execution.datasources.CatalogFileIndex;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;

/** Leaves out the partitions of a scan whose sketches prove that no row meets its conditions. */
final class PartitionSkipper {
  /**
   * The proof that our own listing gave for a directory. The key is one of the directory's files in
   * Spark's listing. Weak keys are compared by identity, so a proof lasts as long as that listing.
   */
  private static final Cache<FileStatus, Long> LISTED_PROOFS =
      CacheBuilder.newBuilder().weakKeys().build();

  private final TableScan scan;
  private final List<Expression> conditions;
  private final FileIndex listed;

  /** Prepares to narrow an index of the scan's files, which {@link #list} has made. */
  PartitionSkipper(TableScan scan, FileIndex listed, List<Expression> conditions) {
    this.scan = scan;
    this.listed = listed;
    this.conditions = conditions;
  }

  /**
   * Lists an index's partitions and files, unless that has been done. Spark would list the same
   * files, so this runs on the query's own thread and outside of our timeout.
   */
  static FileIndex list(FileIndex index, List<Expression> partitionFilters) {
    return index instanceof CatalogFileIndex
        ? SparkShim.listPartitions((CatalogFileIndex) index, partitionFilters)
        : index;
  }

  /** Whether sketches could rule out a partition of this scan. */
  static boolean canHelp(TableScan scan, List<Expression> conditions) {
    return scan.isSkippable() && !new BoundsFilter(scan.table, conditions).columnIds().isEmpty();
  }

  /** Returns the index of the partitions that are left. */
  SkippingFileIndex skip(PlanningContext planning) {
    SparkTable table = planning.shared.tables.latest(planning, scan);
    SkippingFileIndex index = asSkippingIndex(table);
    BoundsFilter filter = new BoundsFilter(table, conditions);
    PartitionSet partitions = index.partitions();
    Map<Long, StoredBounds> stored =
        planning.shared.store.bounds(planning, table, partitions.entryIds(), filter.columnIds());
    List<ListedPartition> proven = new ArrayList<>();
    Map<ListedPartition, Long> withEtags = new LinkedHashMap<>();
    for (ListedPartition partition : partitions.filled()) {
      StoredBounds bounds = stored.get(partition.entryId());
      if (bounds == null
          || bounds.proof() == EntryHeader.NO_PROOF
          || filter.mayMatch(bounds.columns())) {
        continue;
      }
      if (bounds.proof() == FileProof.WITHOUT_ETAGS) {
        proven.add(partition);
      } else {
        withEtags.put(partition, bounds.proof());
      }
    }
    if (!withEtags.isEmpty()) {
      proven.addAll(withSameEtags(planning, table, index, withEtags));
    }
    return index.without(proven);
  }

  private SkippingFileIndex asSkippingIndex(SparkTable table) {
    if (listed instanceof SkippingFileIndex) {
      return (SkippingFileIndex) listed;
    }
    InMemoryFileIndex files = (InMemoryFileIndex) listed;
    return new SkippingFileIndex(
        files, PartitionSetResolver.fromListing(table, files), scan.index.get().sizeInBytes());
  }

  /**
   * Returns the partitions whose files still have the given proof. Spark drops the ETags from its
   * listings, so these partitions are listed once more.
   */
  private static List<ListedPartition> withSameEtags(
      PlanningContext planning,
      SparkTable table,
      SkippingFileIndex index,
      Map<ListedPartition, Long> proofs) {
    Map<Path, FileStatus> firstFiles = index.firstFiles();
    Function<ListedPartition, FileStatus> keyOf =
        partition -> requireNonNull(firstFiles.get(partition.partition().path()));
    List<ListedPartition> unlisted =
        proofs.keySet().stream()
            .filter(partition -> LISTED_PROOFS.getIfPresent(keyOf.apply(partition)) == null)
            .collect(toList());
    Map<String, List<DataFile>> found = planning.shared.files.filesOf(planning, table, unlisted);
    for (ListedPartition partition : unlisted) {
      List<DataFile> files = found.get(partition.partition().target().storage().location());
      if (files != null) {
        LISTED_PROOFS.put(keyOf.apply(partition), FileProof.of(files));
      }
    }
    return proofs.keySet().stream()
        .filter(
            partition ->
                Objects.equals(
                    proofs.get(partition), LISTED_PROOFS.getIfPresent(keyOf.apply(partition))))
        .collect(toList());
  }
}
