package io.freshstats.spark.optimizer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.freshstats.files.CountMode;
import io.freshstats.files.DataFile;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.ReadOptions;
import io.freshstats.files.TableListing;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.ScanPartition;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.Digest;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsTarget;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;

/** Lists partitions and reads their footers, within a query's time. */
final class FileMeasurements {
  /** More partitions than this are not listed for a plan. Their fingerprints have to do. */
  static final int MAX_LISTED = 1000;

  private static final int MAX_CACHED = 50_000;

  /** Keyed by the files that were read, so a complete one never goes stale. */
  private final AgedCache<Long, Measurement> read = new AgedCache<>(MAX_CACHED, it -> 1);

  private static final int MAX_USERS = 20;

  /**
   * The measurer of each user who has run a query lately. A measurer reads with its user's rights,
   * and with the Hadoop settings of that user's first query.
   */
  private final Cache<List<Object>, Measurer> measurers =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumSize(MAX_USERS)
          .expireAfterAccess(Duration.ofMinutes(10))
          .<List<Object>, Measurer>removalListener(
              removed -> requireNonNull(removed.getValue()).close())
          .build();

  List<MeasureResult> list(
      PlanningContext planning, SparkTable table, List<ScanPartition> partitions) {
    return measure(planning, table, partitions, CountMode.SIZES_ONLY, ReadOptions.NONE);
  }

  /** Each partition's rows by its entry's id, if fingerprints or a quick count give them all. */
  Optional<Map<Long, Long>> count(
      PlanningContext planning, SparkTable table, PartitionSet partitions) {
    return contents(planning, table, partitions, false)
        .map(
            all ->
                ImmutableMap.copyOf(
                    Maps.transformValues(all, it -> it.rows().value().getAsLong())));
  }

  /** The same as measurements, which have a decoded size too if that is asked for. */
  Optional<Map<Long, Measurement>> contents(
      PlanningContext planning, SparkTable table, PartitionSet partitions, boolean decode) {
    Predicate<Measurement> complete =
        it -> it.rows().value().isPresent() && (!decode || it.decodedSize().isPresent());
    LongFunction<Long> key = entryId -> Digest.of(Boolean.toString(decode), entryId);
    Map<Long, Measurement> known = new HashMap<>();
    List<ScanPartition> unread = new ArrayList<>();
    for (ListedPartition each : partitions.filled()) {
      long id = key.apply(each.entryId());
      Measurement files = read.get(id).filter(complete).orElse(each.files());
      known.put(each.entryId(), files);
      if (!complete.test(files)
          && !read.getIfYoungerThan(planning.settings.refreshInterval(), id).isPresent()) {
        unread.add(each.partition());
      }
    }
    if (!unread.isEmpty() && unread.size() <= MAX_LISTED) {
      ReadOptions decoding =
          decode
              ? ReadOptions.ofSmallTable(planning.settings.guard())
                  .waitingUpTo(planning.remainingMillis() / 2)
              : ReadOptions.NONE;
      List<MeasureResult> results =
          measure(planning, table, unread, CountMode.QUICK_COUNTS, decoding);
      for (ListedPartition each : PartitionSet.listed(unread, results)) {
        read.put(key.apply(each.entryId()), each.files());
        known.replace(each.entryId(), each.files());
      }
    }
    return Optional.of(known).filter(all -> all.values().stream().allMatch(complete));
  }

  private List<MeasureResult> measure(
      PlanningContext planning,
      SparkTable table,
      List<ScanPartition> partitions,
      CountMode mode,
      ReadOptions decoding) {
    List<StatsTarget> targets = partitions.stream().map(ScanPartition::target).collect(toList());
    try {
      return planning.await(
          measurer(planning).measure(table.name(), targets, mode, TableListing.NONE, decoding));
    } catch (TimeoutException e) {
      throw new IllegalStateException(
          "listing " + table.name() + " took longer than spark.freshstats.timeout", e);
    }
  }

  /** Returns the files of each partition that could be listed, by its location. */
  Map<String, List<DataFile>> filesOf(
      PlanningContext planning, SparkTable table, List<ListedPartition> partitions) {
    List<String> locations =
        Lists.transform(partitions, each -> each.partition().target().storage().location());
    return measurer(planning).listFiles(table.stored(), locations);
  }

  private Measurer measurer(PlanningContext planning) {
    SparkSession session = planning.session;
    try {
      return measurers.get(
          Arrays.asList(planning.user, session.sparkContext().applicationId()),
          () -> Measurer.forCurrentUser(session.sessionState().newHadoopConf()));
    } catch (ExecutionException e) {
      throw new IllegalStateException("cannot list files as " + planning.user, e);
    }
  }
}
