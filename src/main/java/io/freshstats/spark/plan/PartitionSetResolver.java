package io.freshstats.spark.plan;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import io.freshstats.files.CountMode;
import io.freshstats.files.KnownFiles;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.TableListing;
import io.freshstats.spark.bridge.ListedPartition;
import io.freshstats.spark.bridge.PartitionSet;
import io.freshstats.spark.bridge.Scala;
import io.freshstats.spark.bridge.ScanPartition;
import io.freshstats.spark.bridge.SparkTable;
import io.freshstats.stats.Digest;
import io.freshstats.stats.Fingerprint;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsTarget;
import io.freshstats.support.LruCache;
import io.freshstats.support.Threads;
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

  private static final int MAX_CACHED_PARTS = 50_000;

  private static final class Remembered {
    final Optional<PartitionSet> slice;
    final long at = Threads.now();

    Remembered(Optional<PartitionSet> slice) {
      this.slice = slice;
    }
  }

  private final LruCache<Long, Remembered> cache =
      new LruCache<>(MAX_CACHED_PARTS, it -> 1 + it.slice.map(PartitionSet::parts).orElse(0));
  private @Nullable Measurer measurer;

  static PartitionSet fromListing(SparkTable table, InMemoryFileIndex index) {
    List<ListedPartition> listed = new ArrayList<>();
    List<Tuple2<Path, ScanPartition>> located = new ArrayList<>();
    if (table.stored().isPartitioned()) {
      for (PartitionPath partition :
          Scala.<PartitionPath>callForList(index.partitionSpec(), "partitions")) {
        located.add(
            new Tuple2<>(partition.path(), table.part(partition.path(), partition.values())));
      }
    } else {
      Scala.<Path>callForList(index, "rootPaths")
          .forEach(root -> located.add(new Tuple2<>(root, table.whole())));
    }
    try {
      Map<Path, Measurement> measured =
          KnownFiles.measure(
              table.stored().target().storage(),
              located.stream().map(Tuple2::_1).collect(toList()),
              Scala.callForList(index, "allFiles"));
      located.forEach(
          each -> listed.add(each._2().listed(requireNonNull(measured.get(each._1())))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return new PartitionSet(listed);
  }

  /** Empty if the files cannot be known at a fair price. */
  Optional<PartitionSet> ofPartitions(
      Planning planning, SparkTable table, List<CatalogTablePartition> chosen) {
    long key = table.version();
    for (CatalogTablePartition partition : chosen) {
      key +=
          Digest.of(
              "",
              partition.spec().hashCode(),
              partition.storage().hashCode(),
              partition.parameters().hashCode());
    }
    return remembered(
        planning, key, () -> survey(planning, table, table.parts(planning.session, chosen)));
  }

  Optional<PartitionSet> ofTable(Planning planning, SparkTable table) {
    return remembered(
        planning,
        Digest.of("all", table.version()),
        () ->
            isKnowable(planning.session, table)
                ? survey(planning, table, table.parts(planning.session))
                : Optional.empty());
  }

  private static boolean isKnowable(SparkSession session, SparkTable table) {
    if (!table.stored().isPartitioned() || table.listenersTotal().isPresent()) {
      return true;
    }
    SessionCatalog catalog = session.sessionState().catalog();
    TableIdentifier name = SparkTable.identifier(table.name());
    return Scala.callForList(catalog, "listPartitionNames", name, Scala.none()).size()
        <= MAX_LISTED;
  }

  private Optional<PartitionSet> remembered(
      Planning planning, long key, Supplier<Optional<PartitionSet>> look) {
    Remembered known = cache.get(key);
    if (known == null
        || Threads.now() - known.at >= planning.settings.refreshInterval().toMillis()) {
      try {
        known = new Remembered(look.get());
      } catch (IllegalStateException failure) {
        // The next queries do not wait for the same failure.
        cache.put(key, new Remembered(Optional.empty()));
        throw failure;
      }
      cache.put(key, known);
    }
    return known.slice;
  }

  private Optional<PartitionSet> survey(
      Planning planning, SparkTable table, List<ScanPartition> parts) {
    if (parts.size() <= MAX_LISTED) {
      List<MeasureResult> findings = measure(planning, table, parts, CountMode.SIZES_ONLY);
      return findings.stream().anyMatch(finding -> finding.skip().isPresent())
          ? Optional.empty()
          : Optional.of(new PartitionSet(PartitionSet.listed(parts, findings)));
    }
    List<ListedPartition> listed = new ArrayList<>();
    for (ScanPartition part : parts) {
      Optional<Fingerprint> fingerprint = part.target().statistics().fingerprint();
      if (!fingerprint.isPresent()) {
        return Optional.empty();
      }
      listed.add(part.listed(fingerprint.get().measurement()));
    }
    return Optional.of(new PartitionSet(listed));
  }

  /**
   * The rows of each part by its entry's id, if fingerprints or a moment's reading give them all.
   */
  Optional<Map<Long, Long>> count(
      Planning planning, SparkTable table, List<ListedPartition> parts) {
    Map<Long, Long> rows = new HashMap<>();
    List<ScanPartition> uncounted = new ArrayList<>();
    for (ListedPartition part : parts) {
      if (!note(part, rows)) {
        uncounted.add(part.part());
      }
    }
    if (!uncounted.isEmpty() && uncounted.size() <= MAX_LISTED) {
      PartitionSet.listed(uncounted, measure(planning, table, uncounted, CountMode.QUICK_COUNTS))
          .forEach(part -> note(part, rows));
    }
    return Optional.of(rows)
        .filter(it -> parts.stream().allMatch(part -> it.containsKey(part.entryId())));
  }

  private static boolean note(ListedPartition part, Map<Long, Long> rows) {
    OptionalLong count = part.files().rows().value();
    count.ifPresent(value -> rows.put(part.entryId(), value));
    return count.isPresent();
  }

  private List<MeasureResult> measure(
      Planning planning, SparkTable table, List<ScanPartition> parts, CountMode effort) {
    List<StatsTarget> subjects = parts.stream().map(ScanPartition::target).collect(toList());
    try {
      return planning.await(
          measurer(planning.session).measure(table.name(), subjects, effort, TableListing.NONE));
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
