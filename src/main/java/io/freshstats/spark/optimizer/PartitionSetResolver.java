package io.freshstats.spark.optimizer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Ticker;
import io.freshstats.files.CountMode;
import io.freshstats.files.KnownFiles;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.TableListing;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.ScanPartition;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.Digest;
import io.freshstats.stats.Fingerprint;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsTarget;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.PartitionPath;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** Finds the files that a scan reads: from Spark's listing if there is one, else from our own. */
final class PartitionSetResolver {
  /** More partitions than this are not listed for a plan. Their fingerprints have to do. */
  private static final int MAX_LISTED = 1000;

  private static final int MAX_CACHED_PARTITIONS = 50_000;

  private final AgedCache<Long, Optional<PartitionSet>> cache;
  private @Nullable Measurer measurer;

  PartitionSetResolver(Ticker ticker) {
    this.cache =
        new AgedCache<>(
            ticker, MAX_CACHED_PARTITIONS, it -> 1 + it.map(PartitionSet::count).orElse(0));
  }

  /** Empty if the files cannot be known at a fair price, or need not be. */
  Optional<PartitionSet> resolve(
      PlanningContext planning, TableScan scan, SparkTable table, boolean hasPublished) {
    if (scan.listing().isPresent()) {
      return Optional.of(fromListing(table, scan.listing().get()));
    }
    Optional<List<CatalogTablePartition>> chosen = scan.prunedPartitions();
    if (chosen.isPresent()) {
      return ofPartitions(planning, table, chosen.get());
    }
    // The listener keeps a large table's size true, and removes outdated column statistics.
    boolean catalogSuffices =
        TableCache.hasManyFiles(table)
            && (hasPublished
                || !planning.settings.plansOnRows()
                || planning.settings.store().isAbsent());
    return catalogSuffices ? Optional.empty() : ofTable(planning, table);
  }

  private static PartitionSet fromListing(SparkTable table, InMemoryFileIndex index) {
    List<ListedPartition> listed = new ArrayList<>();
    List<Tuple2<Path, ScanPartition>> located = new ArrayList<>();
    if (table.stored().isPartitioned()) {
      for (PartitionPath each : SparkShim.partitionPaths(index)) {
        located.add(new Tuple2<>(each.path(), table.partition(each.path(), each.values())));
      }
    } else {
      SparkShim.rootPaths(index).forEach(root -> located.add(new Tuple2<>(root, table.whole())));
    }
    try {
      Map<Path, Measurement> measured =
          KnownFiles.measure(
              table.stored().target().storage(),
              located.stream().map(Tuple2::_1).collect(toList()),
              SparkShim.files(index));
      located.forEach(
          each -> listed.add(each._2().listed(requireNonNull(measured.get(each._1())))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new PartitionSet(listed);
  }

  private Optional<PartitionSet> ofPartitions(
      PlanningContext planning, SparkTable table, List<CatalogTablePartition> chosen) {
    long key = table.version();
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

  private Optional<PartitionSet> ofTable(PlanningContext planning, SparkTable table) {
    return cached(
        planning,
        Digest.of("all", table.version()),
        () ->
            isKnowable(planning.session, table)
                ? list(planning, table, table.partitions(planning.session))
                : Optional.empty());
  }

  private static boolean isKnowable(SparkSession session, SparkTable table) {
    if (!table.stored().isPartitioned() || table.listenersTotal().isPresent()) {
      return true;
    }
    SessionCatalog catalog = session.sessionState().catalog();
    TableIdentifier name = SparkTable.identifier(table.name());
    return SparkShim.partitionNames(catalog, name).size() <= MAX_LISTED;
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
                // The next queries do not wait for the same failure.
                cache.put(key, Optional.empty());
                throw failure;
              }
            });
  }

  private Optional<PartitionSet> list(
      PlanningContext planning, SparkTable table, List<ScanPartition> partitions) {
    if (partitions.size() <= MAX_LISTED) {
      List<MeasureResult> results = measure(planning, table, partitions, CountMode.SIZES_ONLY);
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

  /** Each partition's rows by its entry's id, if fingerprints or a quick count give them all. */
  Optional<Map<Long, Long>> count(
      PlanningContext planning, SparkTable table, List<ListedPartition> partitions) {
    Map<Long, Long> rows = new HashMap<>();
    List<ScanPartition> uncounted = new ArrayList<>();
    for (ListedPartition partition : partitions) {
      if (!note(partition, rows)) {
        uncounted.add(partition.partition());
      }
    }
    if (!uncounted.isEmpty() && uncounted.size() <= MAX_LISTED) {
      PartitionSet.listed(uncounted, measure(planning, table, uncounted, CountMode.QUICK_COUNTS))
          .forEach(partition -> note(partition, rows));
    }
    boolean complete = partitions.stream().allMatch(it -> rows.containsKey(it.entryId()));
    return complete ? Optional.of(rows) : Optional.empty();
  }

  private static boolean note(ListedPartition partition, Map<Long, Long> rows) {
    OptionalLong count = partition.files().rows().value();
    count.ifPresent(value -> rows.put(partition.entryId(), value));
    return count.isPresent();
  }

  private List<MeasureResult> measure(
      PlanningContext planning, SparkTable table, List<ScanPartition> partitions, CountMode mode) {
    List<StatsTarget> targets = partitions.stream().map(ScanPartition::target).collect(toList());
    try {
      return planning.await(
          measurer(planning.session).measure(table.name(), targets, mode, TableListing.NONE));
    } catch (TimeoutException e) {
      throw new IllegalStateException(
          "listing " + table.name() + " took longer than spark.freshstats.timeout", e);
    }
  }

  private synchronized Measurer measurer(SparkSession session) {
    try {
      if (measurer == null) {
        measurer = Measurer.forCurrentUser(session.sessionState().newHadoopConf());
      }
      return measurer;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
