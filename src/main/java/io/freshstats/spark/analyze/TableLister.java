package io.freshstats.spark.analyze;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import io.freshstats.columns.store.Manifest;
import io.freshstats.files.CountMode;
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
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;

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

  List<ListedPartition> list(List<ScanPartition> partitions) {
    List<StatsTarget> targets = partitions.stream().map(ScanPartition::target).collect(toList());
    return PartitionSet.listed(
        partitions,
        measurer.measureAndWait(
            name, targets, CountMode.SIZES_ONLY, TableListing.NONE, ReadOptions.NONE));
  }

  /** Whether the listener's fingerprint of the table is of exactly these partitions and files. */
  static boolean agreesWithListener(SparkTable table, PartitionSet listing) {
    return table
        .listenersTotal()
        .filter(it -> it.filesDigest() == listing.filesDigest())
        .isPresent();
  }

  /**
   * The manifest with the likeliest changes of a write, if the listener's fingerprint proves that
   * there are no others. Its unchanged partitions cannot be scanned.
   */
  Optional<PartitionSet> afterWrite(SparkTable table, Manifest manifest, TableWrite write) {
    if (manifest.partitions.isEmpty() || !table.listenersTotal().isPresent()) {
      return Optional.empty();
    }
    PartitionNames names = table.names(spark);
    Map<String, ListedPartition> known = new LinkedHashMap<>();
    manifest.partitions.forEach(
        (partition, item) ->
            known.put(
                partition,
                table
                    .partition(partition, item.location(), () -> names.row(partition))
                    .asIn(item)));
    if (!write.staticValues.isEmpty()) {
      list(table.partitionsWith(spark, write.staticValues)).forEach(it -> known.put(it.name(), it));
      Optional<PartitionSet> listing = proven(table, known, write);
      if (listing.isPresent()) {
        return listing;
      }
    }
    Set<String> present =
        SparkShim.partitionNames(spark, name).stream()
            .map(it -> names.of(names.values(it)))
            .collect(toSet());
    known.keySet().retainAll(present);
    Set<String> changed =
        Sets.union(Sets.difference(present, known.keySet()), rewritten(known)).immutableCopy();
    if (changed.size() > FEW) {
      return Optional.empty();
    }
    List<ScanPartition> fetched = new ArrayList<>();
    changed.forEach(
        partition -> fetched.addAll(table.partitionsWith(spark, names.values(partition))));
    list(fetched).forEach(it -> known.put(it.name(), it));
    return proven(table, known, write);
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
   * The fingerprint may be from before the write, so the written bytes must have been found too.
   */
  private static Optional<PartitionSet> proven(
      SparkTable table, Map<String, ListedPartition> known, TableWrite write) {
    return Optional.of(new PartitionSet(new ArrayList<>(known.values())))
        .filter(
            listing -> listing.filter(it -> it.partition().isScannable()).size() >= write.bytes())
        .filter(listing -> agreesWithListener(table, listing));
  }
}
