package io.freshstats.spark.analyze;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Lists;
import com.google.common.collect.Sets;
import io.freshstats.columns.store.Manifest;
import io.freshstats.files.CountMode;
import io.freshstats.files.DataFile;
import io.freshstats.files.Measurer;
import io.freshstats.files.ReadOptions;
import io.freshstats.files.TableListing;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionNames;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.ScanPartition;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.spark.shim.TableWrite;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.TableName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;

/** Finds the partitions of one table and their files. */
final class TableLister {
  /** The most partitions that are looked at one by one, before all are fetched and listed. */
  private static final int FEW = 100;

  private final SparkSession spark;
  private final Measurer measurer;
  private final TableName name;

  TableLister(SparkSession spark, Measurer measurer, TableName name) {
    this.spark = spark;
    this.measurer = measurer;
    this.name = name;
  }

  PartitionSet all(SparkTable table) {
    return new PartitionSet(list(table.partitions(spark)));
  }

  private List<ListedPartition> list(List<ScanPartition> partitions) {
    List<StatsTarget> targets = partitions.stream().map(ScanPartition::target).collect(toList());
    return PartitionSet.listed(
        partitions,
        measurer.measureAndWait(
            name, targets, CountMode.SIZES_ONLY, TableListing.NONE, ReadOptions.NONE));
  }

  /** Lists each partition's files, by its name. One that could not be listed has no files here. */
  Map<String, List<DataFile>> filesOf(SparkTable table, List<ListedPartition> partitions) {
    Map<String, List<DataFile>> byLocation =
        measurer.listFiles(table.stored(), Lists.transform(partitions, TableLister::locationOf));
    Map<String, List<DataFile>> files = new HashMap<>();
    for (ListedPartition partition : partitions) {
      files.put(partition.name(), byLocation.getOrDefault(locationOf(partition), emptyList()));
    }
    return files;
  }

  private static String locationOf(ListedPartition partition) {
    return partition.partition().target().storage().location();
  }

  /**
   * Returns the decoded bytes for each byte on disk, judging by a partition's largest file. If that
   * file does not reveal it in time, the result is a cautious guess.
   */
  double expansionOf(SparkTable table, ListedPartition partition, Duration patience) {
    Optional<DataFile> largest =
        requireNonNull(filesOf(table, singletonList(partition)).get(partition.name())).stream()
            .filter(file -> file.length() > 0)
            .max(Comparator.comparingLong(DataFile::length));
    double guess = (double) DecodedSize.assumedFor(1).total();
    if (!largest.isPresent()) {
      return guess;
    }
    StatsTarget file = table.partition(largest.get().path(), InternalRow.empty()).target();
    ReadOptions decoding =
        ReadOptions.ofSmallTable(new BroadcastGuard(Long.MAX_VALUE, 1))
            .waitingUpTo(patience.toMillis());
    return measurer
        .measureAndWait(
            name, singletonList(file), CountMode.QUICK_COUNTS, TableListing.NONE, decoding)
        .get(0)
        .measurement()
        .flatMap(Measurement::decodedSize)
        .map(decoded -> (double) decoded.total() / (double) largest.get().length())
        .orElse(guess);
  }

  /**
   * Returns the manifest's partitions with the likeliest changes of a write, if the listener's
   * fingerprint proves that there are no others. The partitions that were not fetched for this
   * cannot be scanned.
   *
   * @param alsoFetch partitions to fetch from the catalog even if their files are unchanged
   */
  Optional<PartitionSet> afterWrite(
      SparkTable table, Manifest manifest, TableWrite write, Set<String> alsoFetch) {
    if (!table.stored().isPartitioned()
        || write.needsFullListing()
        || !table.listenersTotal().isPresent()
        || alsoFetch.size() > FEW) {
      return Optional.empty();
    }
    PartitionNames names = table.names(spark);
    Map<String, ListedPartition> known = new LinkedHashMap<>();
    manifest
        .partitions()
        .forEach(
            (partition, item) ->
                known.put(
                    partition,
                    table
                        .partition(partition, item.location(), () -> names.row(partition))
                        .asIn(item)));
    fetch(table, alsoFetch, known);
    if (!write.staticValues.isEmpty()) {
      list(table.partitionsWith(spark, write.staticValues))
          .forEach(listed -> known.put(listed.name(), listed));
      Optional<PartitionSet> listing = proven(table, manifest, known, write);
      if (listing.isPresent()) {
        return listing;
      }
    }
    Set<String> present =
        SparkShim.partitionNames(spark, name).stream()
            .map(partition -> names.of(names.values(partition)))
            .collect(toSet());
    known.keySet().retainAll(present);
    Set<String> changed =
        Sets.union(Sets.difference(present, known.keySet()), rewritten(known)).immutableCopy();
    if (changed.size() > FEW) {
      return Optional.empty();
    }
    fetch(table, changed, known);
    return proven(table, manifest, known, write);
  }

  /**
   * Fetches the named partitions from the catalog, lists them, and puts them into {@code known}.
   */
  private void fetch(SparkTable table, Set<String> partitions, Map<String, ListedPartition> known) {
    PartitionNames names = table.names(spark);
    List<ScanPartition> fetched = new ArrayList<>();
    partitions.forEach(
        partition -> fetched.addAll(table.partitionsWith(spark, names.values(partition))));
    list(fetched).forEach(listed -> known.put(listed.name(), listed));
  }

  /** Those of the most recently written partitions that have other files now. */
  private Set<String> rewritten(Map<String, ListedPartition> known) {
    List<ScanPartition> recent =
        known.values().stream()
            .sorted(Comparator.comparingLong(ListedPartition::newestFile).reversed())
            .limit(FEW)
            .map(ListedPartition::partition)
            .collect(toList());
    return list(recent).stream()
        .filter(
            it ->
                it.files().filesDigest()
                    != requireNonNull(known.get(it.name())).files().filesDigest())
        .map(ListedPartition::name)
        .collect(toSet());
  }

  /**
   * Returns the known partitions if the listener's fingerprint is of exactly their files. The
   * fingerprint may be from before the write, so the written bytes must have been found too.
   */
  private static Optional<PartitionSet> proven(
      SparkTable table, Manifest manifest, Map<String, ListedPartition> known, TableWrite write) {
    PartitionSet listing = new PartitionSet(new ArrayList<>(known.values()));
    PartitionSet changed =
        listing.filter(
            partition -> {
              Manifest.Item before = manifest.partitions().get(partition.name());
              return before == null || before.entryId() != partition.entryId();
            });
    return changed.size() >= write.bytes() && table.isFingerprintOf(listing)
        ? Optional.of(listing)
        : Optional.empty();
  }
}
