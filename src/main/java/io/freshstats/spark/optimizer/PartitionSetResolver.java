package io.freshstats.spark.optimizer;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.freshstats.files.KnownFiles;
import io.freshstats.files.MeasureResult;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.ScanPartition;
import io.freshstats.spark.shim.SkippingFileIndex;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.Digest;
import io.freshstats.stats.Fingerprint;
import io.freshstats.stats.Measurement;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.PartitionPath;

/** Finds the files that a scan reads: from Spark's listing if there is one, else from our own. */
final class PartitionSetResolver {
  private static final int MAX_CACHED_PARTITIONS = 50_000;

  private final AgedCache<Long, Optional<PartitionSet>> cache =
      new AgedCache<>(
          MAX_CACHED_PARTITIONS, listed -> 1 + listed.map(PartitionSet::count).orElse(0));
  private final FileMeasurements files;

  PartitionSetResolver(FileMeasurements files) {
    this.files = files;
  }

  /**
   * Returns the scan's partitions with their files. Empty if finding them would cost too much, or
   * if the catalog's statistics make it unnecessary.
   */
  Optional<PartitionSet> resolve(
      PlanningContext planning, TableScan scan, SparkTable table, boolean catalogSuffices) {
    Optional<SkippingFileIndex> narrowed = SkippingFileIndex.of(scan.leaf);
    if (narrowed.isPresent()) {
      return Optional.of(narrowed.get().partitions());
    }
    if (scan.listing().isPresent()) {
      return Optional.of(fromListing(table, scan.listing().get()));
    }
    Optional<List<CatalogTablePartition>> chosen = scan.prunedPartitions();
    if (chosen.isPresent()) {
      return ofPartitions(planning, table, chosen.get());
    }
    return catalogSuffices ? Optional.empty() : ofTable(planning, table);
  }

  static PartitionSet fromListing(SparkTable table, InMemoryFileIndex index) {
    List<Path> paths = SparkShim.rootPaths(index);
    List<ScanPartition> partitions = Collections.nCopies(paths.size(), table.whole());
    if (table.stored().isPartitioned()) {
      List<PartitionPath> found = SparkShim.partitionPaths(index);
      paths = Lists.transform(found, PartitionPath::path);
      partitions =
          Lists.transform(
              found, directory -> table.partition(directory.path(), directory.values()));
    }
    Map<Path, Measurement> measured;
    try {
      measured =
          KnownFiles.measure(table.stored().target().storage(), paths, SparkShim.files(index));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    List<ListedPartition> listed = new ArrayList<>();
    for (int i = 0; i < paths.size(); i++) {
      listed.add(partitions.get(i).listed(requireNonNull(measured.get(paths.get(i)))));
    }
    return new PartitionSet(listed);
  }

  private Optional<PartitionSet> ofPartitions(
      PlanningContext planning, SparkTable table, List<CatalogTablePartition> chosen) {
    if (chosen.size() >= MAX_CACHED_PARTITIONS) {
      return Optional.empty();
    }
    long key = Digest.of(planning.user.getUserName(), table.version());
    for (CatalogTablePartition partition : chosen) {
      key +=
          Digest.of(
              "",
              partition.spec().hashCode(),
              partition.storage().hashCode(),
              partition.parameters().hashCode());
    }
    return cached(
        planning, key, () -> list(planning, table, table.partitions(planning.session, chosen)));
  }

  /**
   * Lists the whole table. A cached listing is reused at any age while it matches the listener's
   * fingerprint.
   */
  private Optional<PartitionSet> ofTable(PlanningContext planning, SparkTable table) {
    long key = Digest.of("all for " + planning.user.getUserName(), table.version());
    Optional<PartitionSet> confirmed =
        cache.get(key).flatMap(listed -> listed).filter(table::isFingerprintOf);
    return confirmed.isPresent()
        ? confirmed
        : cached(
            planning,
            key,
            () ->
                isKnowable(planning.session, table)
                    ? list(planning, table, table.partitions(planning.session))
                    : Optional.empty());
  }

  /**
   * False for a table with too many partitions to list, or with so many that even fetching their
   * fingerprints would hold up Spark's one connection to the metastore.
   */
  private static boolean isKnowable(SparkSession session, SparkTable table) {
    if (!table.stored().isPartitioned()) {
      return true;
    }
    int partitions = SparkShim.partitionNames(session, table.name()).size();
    return table.listenersTotal().isPresent()
        ? partitions < MAX_CACHED_PARTITIONS
        : partitions <= FileMeasurements.MAX_LISTED;
  }

  private Optional<PartitionSet> cached(
      PlanningContext planning, long key, Supplier<Optional<PartitionSet>> listing) {
    return cache
        .getIfYoungerThan(planning.settings.refreshInterval(), key)
        .orElseGet(
            () -> {
              try {
                Optional<PartitionSet> listed = listing.get();
                cache.put(key, listed);
                return listed;
              } catch (IllegalStateException failure) {
                // Cache the failure, so that the next queries do not wait for it again.
                cache.put(key, Optional.empty());
                throw failure;
              }
            });
  }

  /**
   * Lists the partitions if they are few. Otherwise uses their fingerprints, and returns empty if
   * one has none.
   */
  private Optional<PartitionSet> list(
      PlanningContext planning, SparkTable table, List<ScanPartition> partitions) {
    if (partitions.size() <= FileMeasurements.MAX_LISTED) {
      List<MeasureResult> results = files.list(planning, table, partitions);
      return results.stream().anyMatch(result -> result.skip().isPresent())
          ? Optional.empty()
          : Optional.of(new PartitionSet(PartitionSet.listed(partitions, results)));
    }
    List<ListedPartition> listed = new ArrayList<>();
    for (ScanPartition partition : partitions) {
      Optional<Fingerprint> fingerprint = partition.target().statistics().fingerprint();
      if (!fingerprint.isPresent()) {
        return Optional.empty();
      }
      listed.add(partition.listed(fingerprint.get().measurement()));
    }
    return Optional.of(new PartitionSet(listed));
  }
}
