package io.freshstats.schedule;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.metrics.Outcome;
import io.freshstats.metrics.Outcomes;
import io.freshstats.refresh.RequestBudgets;
import io.freshstats.refresh.Scope;
import io.freshstats.settings.Settings;
import io.freshstats.stats.Cause;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/**
 * Decides which statistics a client gets when it reads a small table.
 *
 * <p>The reader waits for the table's pending work, and for a check of its files if none is recent
 * and the budget allows one. Then one rule applies: <b>the size is hidden if a known change is
 * still unmeasured, and otherwise the reader gets what is stored.</b> So a check that is late,
 * refused or failed hides nothing, unless it has already found a difference.
 */
public final class ReadChecks {
  private final RefreshQueue queue;
  private final RequestBudgets budgets;
  private final Settings settings;
  private final Outcomes outcomes;

  /** Bounds the metastore's threads that wait here. */
  private final Semaphore waitingReaders;

  public ReadChecks(RefreshQueue queue, RequestBudgets budgets, Outcomes outcomes) {
    this.queue = queue;
    this.budgets = budgets;
    this.settings = queue.shared.settings;
    this.outcomes = outcomes;
    this.waitingReaders = new Semaphore(settings.checkReaders());
  }

  /** Returns the statistics that a reader should get with its copy of a table that we cover. */
  public StatsParameters check(StoredTable copy) {
    StatsParameters stored = copy.target().statistics();
    return queue
        .block(start(copy))
        .orElseGet(
            () -> hasUnmeasuredChange(copy.name()) ? StatsPolicy.hideSparkSize(stored) : stored);
  }

  private boolean hasUnmeasuredChange(TableName name) {
    synchronized (queue.shared) {
      return queue
          .find(name)
          .filter(table -> table.requests.hasUnmeasuredChange(Long.MAX_VALUE))
          .isPresent();
    }
  }

  /**
   * Queues what a reader needs. The future completes, within the wait, with what the reader gets.
   */
  CompletableFuture<StatsParameters> start(StoredTable copy) {
    StatsParameters stored = copy.target().statistics();
    if (!settings.policy().mayBeSmall(stored)
        || outcomes.tables.skipped().containsKey(copy.name())) {
      return completedFuture(stored);
    }
    synchronized (queue.shared) {
      boolean checks = requestCheckIfDue(copy);
      TableSchedule table = queue.find(copy.name()).orElse(null);
      if (table == null) {
        return completedFuture(stored);
      }
      if (!checks && table.clients.differsFromLatest(stored)) {
        // The copy may have been read just before our last write.
        table.request(Cause.OUTDATED_COPY, Scope.NONE);
      }
      boolean mayWait = waitingReaders.tryAcquire();
      return queue
          .await(table, mayWait ? queue.millisWorthWaiting(table) : 0)
          .thenApply(
              answer -> {
                waitingReaders.release(mayWait ? 1 : 0);
                if (checks) {
                  boolean checked = answer.isFinished && !table.requests.hasFailedListing();
                  outcomes.count(checked ? Outcome.CHECKED : Outcome.CHECK_UNFINISHED, 1);
                }
                StatsParameters latest = answer.statistics.orElse(stored);
                boolean isBehindOurWrite =
                    !answer.isFinished
                        && !answer.statistics.isPresent()
                        && table.clients.hasGrownSince(stored);
                return answer.hasUnmeasuredChange || isBehindOurWrite
                    ? StatsPolicy.hideSparkSize(latest)
                    : latest;
              });
    }
  }

  /**
   * Queues a check unless the last one is recent or the budget is spent. Returns whether it did.
   */
  private boolean requestCheckIfDue(StoredTable copy) {
    StatsParameters stored = copy.target().statistics();
    // A partitioned table without any size cannot mislead Spark, and may be huge. The sweep
    // measures it.
    if (copy.isPartitioned() && !stored.fingerprint().isPresent() && !stored.claimsData()) {
      return false;
    }
    long recentSince = queue.shared.clock.millis() - settings.checkInterval().toMillis();
    if (queue.find(copy.name()).filter(table -> table.checkedAt > recentSince).isPresent()) {
      return false;
    }
    Optional<TableSchedule> table =
        budgets.allowedForCheck(copy.target().storage().location()) > 0
            ? queue.scheduleForRoutine(copy.name())
            : Optional.empty();
    if (!table.isPresent()) {
      outcomes.count(Outcome.CHECK_REFUSED, 1);
      return false;
    }
    table.get().wasUsedByClient = true;
    table.get().request(Cause.READ, Scope.WHOLE);
    return true;
  }
}
