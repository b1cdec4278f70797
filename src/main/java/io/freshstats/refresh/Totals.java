package io.freshstats.refresh;

import io.freshstats.catalog.Catalog;
import io.freshstats.stats.Amendments;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.TableName;
import io.freshstats.support.LruCache;
import io.freshstats.support.Threads;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;

/**
 * Publishes a partitioned table's totals. They are always sums of the fingerprints that its
 * partitions hold in the catalog, so it does not matter which look or which metastore wrote those.
 */
final class Totals {
  /** How much of the table a refresh has just measured. */
  enum Coverage {
    SOME,
    ALL,
    /** All of it, and only after the last write that suppressed its size. */
    ALL_SINCE_WRITE
  }

  /** A reload that takes longer than this is followed by a pause of several times its length. */
  private static final long CHEAP_RELOAD_MILLIS = 100;

  private static final int RELOAD_SPACING = 4;

  private final Catalog catalog;
  private final Publisher publisher;
  private final BroadcastGuard guard;
  private final LruCache<TableName, Ledger> ledgers =
      new LruCache<>(Ledger.CAPACITY + 2100, Ledger::weight);

  Totals(Catalog catalog, Publisher publisher, BroadcastGuard guard) {
    this.guard = guard;
    this.catalog = catalog;
    this.publisher = publisher;
  }

  /**
   * Brings the totals up to date, as far as they can be known.
   *
   * @param changed the partitions that may differ from the last time
   * @return the partitions whose decoded sizes the table's size waits for
   */
  Scope publish(TableMemory memory, Scope changed, Coverage coverage, Report report)
      throws SQLException {
    synchronized (memory) {
      // Taken out while in use, so that a failure leaves none that has missed a change.
      Ledger ledger = ledgers.remove(memory.name);
      // Read before the partitions, so that the write fails if a later sum has been published.
      Optional<StoredTable> found = catalog.table(memory.name);
      if (!found.isPresent() || Skip.of(found.get()).isPresent() || !found.get().isPartitioned()) {
        // If it has opted out meanwhile, what this refresh wrote must be removed again.
        report.wholeTableDue = found.isPresent();
        return new Scope();
      }
      StoredTable table = found.get();
      String fingerprint = table.target().statistics().fingerprintText();
      if (ledger != null && !changed.isWhole() && ledger.isCurrent(table.id(), fingerprint)) {
        update(ledger, table, changed);
      } else if (changed.isWhole() || Threads.now() >= memory.nextReloadAt) {
        ledger = load(table, memory);
      } else {
        report.totalDueInMillis = Math.max(0, memory.nextReloadAt - Threads.now());
        return new Scope();
      }
      StatsParameters published = decideAndWrite(table, ledger, memory, coverage, report);
      ledger.agreeOn(published.fingerprintText());
      ledgers.put(memory.name, ledger);
      // Only a total that is stored tells the next refresh that the table is small.
      boolean waits = guard.awaitsDecodedSizes(ledger.sum()) && published.fingerprint().filter(it -> it.measurement().size() == ledger.sum().size()).isPresent();
      return waits ? ledger.undecoded() : new Scope();
    }
  }

  void forget(TableName table) {
    ledgers.remove(table);
  }

  private Ledger load(StoredTable table, TableMemory memory) throws SQLException {
    long start = Threads.now();
    Ledger ledger = new Ledger(table.id());
    catalog.forEachFingerprint(table, (id, name, record) -> ledger.put(name, record));
    long took = Threads.now() - start;
    memory.nextReloadAt = took > CHEAP_RELOAD_MILLIS ? Threads.now() + RELOAD_SPACING * took : 0;
    return ledger;
  }

  private void update(Ledger ledger, StoredTable table, Scope changed) throws SQLException {
    for (List<String> page : Pages.of(changed.names())) {
      page.forEach(ledger::remove);
      for (StatsTarget partition : catalog.partitionsNamed(table, page)) {
        ledger.put(partition.partitionName(), partition.statistics());
      }
    }
  }

  private StatsParameters decideAndWrite(
      StoredTable table, Ledger ledger, TableMemory memory, Coverage coverage, Report report)
      throws SQLException {
    boolean sawEverything = coverage != Coverage.SOME;
    StatsTarget subject = table.target();
    StatsParameters stored = subject.statistics();
    Optional<Measurement> total = guard.total(table, ledger.sum());
    report.partitions = ledger.sum().partitions();
    report.empty = report.partitions > 0 && total.filter(sum -> sum.size() == 0).isPresent();

    if (memory.doubts.exist()) {
      long patience = memory.doubts.millisUntilOverdue();
      report.totalDueInMillis = patience > 0 ? patience : -1;
      return publisher.holdOrWithdraw(memory, subject);
    }
    if (!total.isPresent()) {
      report.missing.addAll(ledger.unmeasured());
    } else if (stored.isInvalidated() && !sawEverything) {
      // The doubt may have been another metastore's, or ours before a restart.
      if (report.failed.isEmpty()) {
        report.missing.add(Scope.WHOLE_TABLE);
      }
    } else if (Amendments.awaitsListing(stored, guard) && coverage != Coverage.ALL_SINCE_WRITE) {
      // The write named no partition, so the sum may lack it. Retries come by themselves.
      report.wholeTableDue =
          report.failed.isEmpty()
              && report.conflicted.isEmpty()
              && (sawEverything || !memory.lookOwed);
    } else if (sawEverything || !(memory.lookOwed && stored.hasUnseenAnalysis())) {
      // Otherwise ANALYZE may have seen files that we have not, and the sum would discard its work.
      StatsPolicy rule = new StatsPolicy(subject, total.get());
      long now = System.currentTimeMillis();
      StatsParameters wanted = publisher.write(memory.name, subject, rule.apply(now));
      report.totalDueInMillis = rule.graceLeft(now) > 0 ? rule.graceLeft(now) : -1;
      report.gotFirstFiles = rule.bringsFirstFilesToCachedTable();
      report.wholeTableDue = wanted.supplement().isSkewed() != stored.supplement().isSkewed();
      return wanted;
    }
    return publisher.write(memory.name, subject, Amendments.restore(subject, guard));
  }
}
