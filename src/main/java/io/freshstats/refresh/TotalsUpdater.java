package io.freshstats.refresh;

import static java.util.Collections.singletonList;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import com.google.common.util.concurrent.Striped;
import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.metrics.Outcome;
import io.freshstats.refresh.RefreshResult.Remainder;
import io.freshstats.stats.Cause;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.StatsDecision;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.locks.Lock;

/**
 * The last stage of a task, which stores the table's own statistics.
 *
 * <p>A partitioned table's total is always the sum of the fingerprints that its partitions have in
 * the catalog. So it does not matter which task or which metastore wrote those fingerprints. The
 * sum is cached, so that one changed partition costs the same in a table of any size.
 */
final class TotalsUpdater {
  /** Bounds how long a change of which no event told us can be missing from a cached sum. */
  private static final long CACHE_LIFE_MILLIS = 15 * 60_000;

  /** Two tasks of one table take turns here, because they share its cached sum. */
  private final Striped<Lock> locks = Striped.lazyWeakLock(1024);

  private final Cache<Long, PartitionTotals> cacheByTableId =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumWeight(PartitionTotals.MAX_WEIGHT)
          .<Long, PartitionTotals>weigher((tableId, totals) -> totals.weight())
          .build();

  /**
   * Stores the total of a partitioned table, or removes the size of any table whose change has been
   * failing for too long.
   *
   * @param listedTable the table as it was read before the listing
   * @param listed the partitions that the task has listed, which may have changed since the last
   *     sum
   * @return false, having stored nothing, if the table has become skipped since the listing began
   */
  boolean update(Refresh refresh, StoredTable listedTable, Scope listed) throws SQLException {
    // An unpartitioned table has no total, and is read again only to see whether it has been opted
    // out. That is needless if it had a fingerprint: opting out removes that, which makes our write
    // fail.
    boolean hadFingerprint = listedTable.target().statistics().isFingerprinted();
    if (!listedTable.isPartitioned() && hadFingerprint && !refresh.result.mustWithdraw) {
      return true;
    }
    Lock lock = locks.get(listedTable.name());
    lock.lock();
    try {
      // The table is read before its partitions are, so that the write fails if a later sum is
      // stored.
      StoredTable table = refresh.readTable().orElse(null);
      if (table == null || table.id() != listedTable.id()) {
        return true;
      }
      if (refresh.context.settings.eligibility().skip(table).isPresent()) {
        return false;
      }
      if (refresh.result.mustWithdraw) {
        withdrawSize(refresh, table);
      } else if (table.isPartitioned()) {
        PartitionTotals totals = sumPartitions(refresh, table, listed);
        storeTotal(refresh, table, totals);
        totals.tableFingerprint = refresh.result.statistics.get().fingerprintText();
        cacheByTableId.put(table.id(), totals);
      }
      return true;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Sums the partitions' fingerprints. It reads only the listed partitions if it has a cached sum
   * of the others. The cached sum is taken out meanwhile, so that a failure leaves no half-updated
   * one.
   */
  private PartitionTotals sumPartitions(Refresh refresh, StoredTable table, Scope listed)
      throws SQLException {
    Catalog catalog = refresh.context.catalog;
    long now = refresh.context.clock.millis();
    PartitionTotals cached = cacheByTableId.asMap().remove(table.id());
    // Another fingerprint on the table means that another metastore has summed it since.
    if (cached == null
        || listed.isWhole()
        || refresh.task.cause() == Cause.SUSPICION
        || !cached.canBeUpdated()
        || now - cached.loadedAt >= CACHE_LIFE_MILLIS
        || !Objects.equals(
            cached.tableFingerprint, table.target().statistics().fingerprintText())) {
      return readAllPartitions(refresh, table);
    }
    for (List<String> page : Lists.partition(listed.names().asList(), Catalog.PAGE_SIZE)) {
      page.forEach(cached::remove);
      for (StatsTarget partition : catalog.partitionsNamed(table, page)) {
        cached.put(partition.partitionName(), partition.statistics());
      }
    }
    // Another metastore may have made the remaining counts. That leaves no trace on the table
    // itself.
    boolean lacksCounts =
        cached.sum.awaitsCounts()
            || refresh.context.settings.guard().awaitsDecodedSizes(cached.sum);
    return refresh.task.kind() == RefreshKind.COUNTS && lacksCounts
        ? readAllPartitions(refresh, table)
        : cached;
  }

  private static PartitionTotals readAllPartitions(Refresh refresh, StoredTable table)
      throws SQLException {
    PartitionTotals totals = new PartitionTotals(refresh.context.clock.millis());
    refresh.context.catalog.forEachFingerprint(
        table, (id, name, record) -> totals.put(name, record));
    return totals;
  }

  /** Stores the sum as the table's statistics, unless it may lack a partition or a known change. */
  private static void storeTotal(Refresh refresh, StoredTable table, PartitionTotals totals)
      throws SQLException {
    RefreshContext context = refresh.context;
    RefreshResult result = refresh.result;
    StatsTarget target = table.target();
    long now = context.clock.wallMillis();
    Optional<Measurement> total = context.settings.guard().total(table, totals.sum);
    long need = context.settings.policy().needForFullListing(target.statistics());
    boolean lacksFullListing =
        need != 0 && (need != result.fullListingToken || !result.isComplete());
    if (!total.isPresent() || lacksFullListing) {
      result
          .leave(Remainder.MISSING_FROM_TOTAL)
          .addAll(lacksFullListing ? Scope.WHOLE : totals.unmeasured());
      context.outcomes.tables.noteRefresh(table.name(), target.statistics(), target.statistics());
      return;
    }
    StatsDecision decision = StatsPolicy.decide(target, total.get());
    StatsParameters wanted = decision.apply(now);
    if (!refresh.write(singletonList(new StatsUpdate(target, wanted)))) {
      return;
    }
    if (decision.graceLeft(now) > 0) {
      result.postpone(decision.graceLeft(now));
    }
    if (wanted.supplement().isSkewed() != target.statistics().supplement().isSkewed()) {
      // Every partition must now show its count, or stop showing it.
      result.postpone(0).addAll(Scope.WHOLE);
    }
    // Only the total shows that a table is small, and so that even its old files are worth opening.
    boolean mayOpen =
        context.openBudget.hasRoom()
            || !context.settings.isOnObjectStore(target.storage().location());
    if (context.settings.guard().isSmall(totals.sum.size())
        && refresh.task.kind() != RefreshKind.COUNTS
        && mayOpen
        && !totals.awaitingReading().isEmpty()) {
      result.leave(Remainder.UNCOUNTED).addAll(totals.awaitingReading());
    }
  }

  /** Removes the table's size, because a size that is too small invites a fatal broadcast. */
  private void withdrawSize(Refresh refresh, StoredTable table) throws SQLException {
    cacheByTableId.invalidate(table.id());
    StatsUpdate update = new StatsUpdate(table.target(), StatsPolicy.invalidate(table.target()));
    if (refresh.write(singletonList(update)) && !update.changesNothing()) {
      refresh.context.outcomes.problem(
          Outcome.WITHDRAWN, table.name().toString(), SizeState.WITHDRAWN.meaning());
    }
  }
}
