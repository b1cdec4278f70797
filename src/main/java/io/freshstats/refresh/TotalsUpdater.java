package io.freshstats.refresh;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import io.freshstats.catalog.Catalog;
import io.freshstats.refresh.RefreshResult.Leftover;
import io.freshstats.refresh.RefreshResult.Status;
import io.freshstats.refresh.RefreshTask.Coverage;
import io.freshstats.settings.Settings;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsDecision;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Writes a partitioned table's totals. They are always sums of the fingerprints that its partitions
 * hold in the catalog, so it does not matter which refresh or which metastore wrote those.
 */
final class TotalsUpdater {
  /** A reload that takes longer than this is followed by a pause of several times its length. */
  private static final long CHEAP_RELOAD_MILLIS = 100;

  private static final int RELOAD_SPACING = 4;

  private final StatsPolicy policy;
  private final BroadcastGuard guard;
  private final Catalog catalog;
  private final StatsWriter writer;
  private final Outcomes outcomes;
  private final Clock clock;
  private final PartitionTotalsCache cache;
  private final Cache<TableName, Long> nextReloads =
      CacheBuilder.newBuilder().maximumSize(1000).build();

  TotalsUpdater(
      Settings settings, Catalog catalog, StatsWriter writer, Outcomes outcomes, Clock clock) {
    this.policy = settings.policy();
    this.guard = settings.guard();
    this.catalog = catalog;
    this.writer = writer;
    this.outcomes = outcomes;
    this.clock = clock;
    this.cache = new PartitionTotalsCache(clock);
  }

  /** The table was read before its partitions are, so the write fails if a later sum is stored. */
  RefreshResult update(RefreshTask task, StoredTable table, RefreshResult.Builder result)
      throws SQLException {
    if (!table.isPartitioned()) {
      holdOrInvalidate(task, table);
      return result.build(Status.DONE);
    }
    Optional<PartitionTotals> cached = cache.take(table).filter(it -> !task.scope().isWhole());
    long pause = nextReloads.asMap().getOrDefault(table.name(), 0L) - clock.millis();
    if (!cached.isPresent() && !task.scope().isWhole() && pause > 0) {
      result.dueIn(pause);
      return result.build(Status.DONE);
    }
    PartitionTotals totals =
        cached.isPresent() ? reread(cached.get(), table, task.scope()) : load(table);
    StatsParameters stored = write(task, table, totals, result);
    cache.put(table, stored, totals);
    return result.partitions(totals.sum().partitions()).build(Status.DONE);
  }

  private PartitionTotals load(StoredTable table) throws SQLException {
    long start = clock.millis();
    PartitionTotals totals = new PartitionTotals(start);
    catalog.forEachFingerprint(table, (id, name, record) -> totals.put(name, record));
    long took = clock.millis() - start;
    if (took > CHEAP_RELOAD_MILLIS) {
      nextReloads.put(table.name(), clock.millis() + RELOAD_SPACING * took);
    }
    return totals;
  }

  private PartitionTotals reread(PartitionTotals totals, StoredTable table, Scope changed)
      throws SQLException {
    for (List<String> page : Lists.partition(changed.names().asList(), Catalog.PAGE_SIZE)) {
      page.forEach(totals::remove);
      for (StatsTarget partition : catalog.partitionsNamed(table, page)) {
        totals.put(partition.partitionName(), partition.statistics());
      }
    }
    return totals;
  }

  private StatsParameters write(
      RefreshTask task, StoredTable table, PartitionTotals totals, RefreshResult.Builder result)
      throws SQLException {
    StatsParameters stored = table.target().statistics();
    Optional<Measurement> total = guard.total(table, totals.sum());
    boolean listedAll = task.coverage() != Coverage.SOME;
    if (!task.unverified().isEmpty()) {
      return holdOrInvalidate(task, table);
    }
    if (!total.isPresent()) {
      result.leave(Leftover.UNMEASURED, totals.unmeasured());
      return holdOrInvalidate(task, table);
    }
    // The write named no partition, and the invalidation may have been another metastore's.
    boolean sumMayLackAChange =
        (policy.awaitsListing(stored)
                && (task.coverage() != Coverage.ALL_SINCE_WRITE
                    || StatsPolicy.isSuppressedAfter(stored, task.asOf())))
            || (stored.isInvalidated() && !listedAll);
    // ANALYZE may have seen files that we have not, and the sum would discard its work.
    boolean analysisMayBeNewer = task.alterPending() && !listedAll && stored.hasUnseenAnalysis();
    if (sumMayLackAChange || analysisMayBeNewer) {
      result.leave(Leftover.OUTDATED, Scope.WHOLE);
      return holdOrInvalidate(task, table);
    }

    long now = clock.wallMillis();
    StatsDecision decision = StatsPolicy.decide(table.target(), total.get());
    StatsParameters written = writer.write(table.name(), table.target(), decision.apply(now));
    result.sized(written, policy);
    if (decision.graceLeft(now) > 0) {
      result.dueIn(decision.graceLeft(now));
    }
    if (guard.awaitsDecodedSizes(totals.sum())) {
      result.leave(Leftover.UNCOUNTED, totals.undecoded());
    }
    if (written.supplement().isSkewed() != stored.supplement().isSkewed()) {
      result.leave(Leftover.OUTDATED, Scope.WHOLE);
    }
    return written;
  }

  /** For a table whose size is not known: keeps the old one, until a change is overdue. */
  private StatsParameters holdOrInvalidate(RefreshTask task, StoredTable table)
      throws SQLException {
    StatsTarget target = table.target();
    if (task.overdue().isEmpty()) {
      StatsParameters stored = target.statistics();
      return writer.write(
          table.name(),
          target,
          stored.lostSparkSize() ? policy.fillSparkSize(target, task.asOf()) : stored);
    }
    StatsParameters written = writer.write(table.name(), target, StatsPolicy.invalidate(target));
    if (!written.equals(target.statistics())) {
      outcomes.problem(
          Outcome.WITHDRAWN,
          table.name().toString(),
          "its size is invalidated until all of its files can be listed again");
    }
    return written;
  }
}
