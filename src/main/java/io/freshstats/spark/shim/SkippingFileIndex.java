package io.freshstats.spark.shim;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptySet;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.PartitionDirectory;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * The files of a scan that leaves out some partitions. It reads from one listing of Spark's that
 * was made for this scan, so the files that were found to hold no match are those it would read.
 */
public final class SkippingFileIndex implements FileIndex {
  private final InMemoryFileIndex listing;
  private final long sizeIfNothingIsSkipped;
  private final ImmutableList<ListedPartition> kept;

  /**
   * The partitions that are left out, by the very objects that hold their values in the listing. If
   * the listing were ever made again, none of them would be found, and everything would be read.
   */
  private final Set<InternalRow> skipped;

  /**
   * Creates an index that skips nothing yet.
   *
   * @param size the size that the scan had with Spark's own index
   */
  public SkippingFileIndex(InMemoryFileIndex listing, PartitionSet partitions, long size) {
    this(listing, size, partitions.all(), emptySet());
  }

  private SkippingFileIndex(
      InMemoryFileIndex listing, long size, List<ListedPartition> kept, Set<InternalRow> skipped) {
    this.listing = listing;
    this.sizeIfNothingIsSkipped = size;
    this.kept = ImmutableList.copyOf(kept);
    this.skipped = skipped;
  }

  /** The index of a leaf, if it is of this kind. */
  public static Optional<SkippingFileIndex> of(LogicalPlan leaf) {
    return SparkShim.filesOf(leaf)
        .map(HadoopFsRelation::location)
        .filter(SkippingFileIndex.class::isInstance)
        .map(SkippingFileIndex.class::cast);
  }

  /**
   * Returns an index that also skips these partitions. A partition stays if Spark would read other
   * bytes of it than those that its entry is known by.
   */
  public SkippingFileIndex without(List<ListedPartition> partitions) {
    if (partitions.isEmpty()) {
      return this;
    }
    IdentityHashMap<InternalRow, Long> bytes = new IdentityHashMap<>();
    for (PartitionDirectory directory : directories(emptyList(), emptyList())) {
      bytes.put(directory.values(), filesOf(directory).mapToLong(FileStatus::getLen).sum());
    }
    Set<InternalRow> nowSkipped = Sets.newIdentityHashSet();
    nowSkipped.addAll(skipped);
    for (ListedPartition partition : partitions) {
      if (bytes.getOrDefault(valuesOf(partition), -1L) == partition.files().size()) {
        nowSkipped.add(valuesOf(partition));
      }
    }
    List<ListedPartition> nowKept =
        kept.stream().filter(each -> !nowSkipped.contains(valuesOf(each))).collect(toList());
    return new SkippingFileIndex(listing, sizeIfNothingIsSkipped, nowKept, nowSkipped);
  }

  private static InternalRow valuesOf(ListedPartition partition) {
    return partition.partition().values().get();
  }

  /** The partitions that are read. */
  public PartitionSet partitions() {
    return new PartitionSet(kept);
  }

  public int skippedCount() {
    return skipped.size();
  }

  /** Says how many partitions are skipped, for a plan. */
  public String describe() {
    return "FreshStats skipped "
        + skipped.size()
        + " of "
        + (skipped.size() + kept.size())
        + " partitions";
  }

  /**
   * Returns one file of each partition, by the partition's directory. Spark uses the same objects
   * for as long as it caches its listing of a directory.
   */
  public Map<Path, FileStatus> firstFiles() {
    Map<Path, FileStatus> first = new HashMap<>();
    SparkShim.files(listing).forEach(file -> first.putIfAbsent(file.getPath().getParent(), file));
    return first;
  }

  private List<PartitionDirectory> directories(
      List<Expression> partitionFilters, List<Expression> dataFilters) {
    List<PartitionDirectory> found =
        Scala.callForList(
            listing, "listFiles", Scala.seq(partitionFilters), Scala.seq(dataFilters));
    found.removeIf(directory -> skipped.contains(directory.values()));
    return found;
  }

  private static Stream<FileStatus> filesOf(PartitionDirectory directory) {
    return Scala.<FileStatusWithMetadata>callForList(directory, "files").stream()
        .map(FileStatusWithMetadata::fileStatus);
  }

  /** Called under Scala 2.12. */
  @Override
  public scala.collection.immutable.Seq<PartitionDirectory> listFiles(
      scala.collection.Seq<Expression> partitionFilters,
      scala.collection.Seq<Expression> dataFilters) {
    return Scala.immutableSeq(directories(Scala.list(partitionFilters), Scala.list(dataFilters)));
  }

  /** Called under Scala 2.13. */
  public scala.collection.immutable.Seq<PartitionDirectory> listFiles(
      scala.collection.immutable.Seq<Expression> partitionFilters,
      scala.collection.immutable.Seq<Expression> dataFilters) {
    return Scala.immutableSeq(directories(Scala.list(partitionFilters), Scala.list(dataFilters)));
  }

  @Override
  public scala.collection.immutable.Seq<Path> rootPaths() {
    return Scala.immutableSeq(keptPaths());
  }

  private List<Path> keptPaths() {
    return kept.stream().map(each -> each.partition().path()).collect(toList());
  }

  @Override
  public String[] inputFiles() {
    return directories(emptyList(), emptyList()).stream()
        .flatMap(SkippingFileIndex::filesOf)
        .map(file -> file.getPath().toUri().toString())
        .toArray(String[]::new);
  }

  /** Does nothing, because this index belongs to one plan, whose files must stay as they are. */
  @Override
  public void refresh() {}

  @Override
  public long sizeInBytes() {
    return skipped.isEmpty() ? sizeIfNothingIsSkipped : partitions().size();
  }

  @Override
  public StructType partitionSchema() {
    return listing.partitionSchema();
  }

  @Override
  public Option<Object> metadataOpsTimeNs() {
    return listing.metadataOpsTimeNs();
  }

  /** Spark reuses the result of one scan for another only if their indexes are equal. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof SkippingFileIndex
        && keptLocations().equals(((SkippingFileIndex) other).keptLocations());
  }

  @Override
  public int hashCode() {
    return kept.size();
  }

  private Map<String, String> keptLocations() {
    Map<String, String> byName = new HashMap<>();
    kept.forEach(each -> byName.put(each.name(), each.partition().target().storage().location()));
    return byName;
  }
}
