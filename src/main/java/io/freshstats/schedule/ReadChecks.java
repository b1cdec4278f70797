package io.freshstats.schedule;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.freshstats.refresh.Outcome;
import io.freshstats.refresh.Outcomes;
import io.freshstats.refresh.RefreshKind;
import io.freshstats.refresh.RefreshResult;
import io.freshstats.settings.Settings;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StoredTable;
import io.freshstats.support.Clock;
import io.freshstats.support.HangingStores;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;

/**
 * Has a small table checked against its files when a client reads it. Where a limit is reached, or
 * the check takes too long, the reader gets no size to broadcast on: that is slow, and safe.
 */
public final class ReadChecks {
  private static final long BURST_MILLIS = 10_000;
  private static final long PROBE_INTERVAL_MILLIS = 1000;

  private final RefreshQueue queue;
  private final TableSchedule.Context context;
  private final Settings settings;
  private final Clock clock;
  private final Outcomes outcomes;

  // Guarded by the context, as the schedules are.
  private final Pace listings;
  private final HangingStores stores = new HangingStores(PROBE_INTERVAL_MILLIS);
  private int readers;

  public ReadChecks(RefreshQueue queue, Outcomes outcomes) {
    this.queue = queue;
    this.context = queue.context;
    this.settings = context.settings;
    this.clock = context.clock;
    this.outcomes = outcomes;
    this.listings = new Pace(clock, settings.checkRate(), BURST_MILLIS);
  }

  /** The statistics that a reader should get with its copy of a table. */
  public StatsParameters check(StoredTable copy, Caller caller) {
    CompletableFuture<StatsParameters> answer = start(copy, caller);
    StatsParameters result =
        answer.isDone()
            ? answer.join()
            : caller.await(answer, StatsPolicy.hideSparkSize(copy.target().statistics()));
    if (result.number(StatsParameters.SPARK_TOTAL_SIZE).orElse(0) == BroadcastGuard.UNKNOWN_SIZE) {
      caller.gotHiddenSize(copy.name());
    }
    return result;
  }

  CompletableFuture<StatsParameters> start(StoredTable copy, Caller caller) {
    StatsParameters stored = copy.target().statistics();
    if (!settings.policy().mayBeSmall(stored) || settings.eligibility().skip(copy).isPresent()) {
      return completedFuture(stored);
    }
    synchronized (context) {
      Optional<TableSchedule> known = queue.find(copy.name());
      boolean hasEvents = known.filter(table -> table.work.hasEvents()).isPresent();
      if (known.filter(table -> isCurrent(table, stored)).isPresent()
          || (!hasEvents && isOfUnknownSize(copy, stored))) {
        return completedFuture(stored);
      }
      if (!hasEvents
          && known.filter(table -> table.lastCheck.foundSkipped(clock.millis())).isPresent()) {
        return completedFuture(StatsPolicy.hideSparkSize(stored));
      }
      long cost = cost(copy, known);
      Optional<TableSchedule> admitted =
          mayStart(caller, copy, known, cost)
              ? queue.roomForRoutine(copy.name())
              : Optional.empty();
      if (!admitted.isPresent()) {
        outcomes.count(Outcome.CHECK_REFUSED, 1);
        return completedFuture(StatsPolicy.hideSparkSize(stored));
      }
      return run(admitted.get(), copy.target().storage().location(), caller, cost)
          .thenApply(
              checked -> {
                outcomes.count(checked.isPresent() ? Outcome.CHECKED : Outcome.CHECK_UNFINISHED, 1);
                return checked.orElseGet(() -> StatsPolicy.hideSparkSize(stored));
              });
    }
  }

  private boolean isCurrent(TableSchedule table, StatsParameters copy) {
    return table.lastCheck.isRecent(clock.millis())
        && table.lastCheck.left(copy)
        && !table.work.hasEvents()
        && !table.work.queue(RefreshKind.TOTALS).isBusy();
  }

  /** It has no size that could mislead Spark, and may be far too large to list for a reader. */
  private static boolean isOfUnknownSize(StoredTable copy, StatsParameters stored) {
    return copy.isPartitioned() && !stored.fingerprint().isPresent() && !stored.claimsData();
  }

  /** The locations to list, at a guess, and no more than leave half of a burst to other tables. */
  private long cost(StoredTable copy, Optional<TableSchedule> known) {
    OptionalInt partitions =
        known.map(table -> table.lastCheck.partitions()).orElse(OptionalInt.empty());
    long files = copy.target().statistics().number(StatsParameters.NUM_FILES).orElse(0);
    long locations = partitions.isPresent() ? partitions.getAsInt() : files;
    return copy.isPartitioned() ? Math.min(1 + locations, listings.burst() / 2) : 1;
  }

  private boolean mayStart(
      Caller caller, StoredTable copy, Optional<TableSchedule> known, long cost) {
    boolean needsNoListing =
        known
            .filter(
                table ->
                    table.work.queue(RefreshKind.TABLE).isBusy()
                        || table.lastCheck.isRecent(clock.millis()))
            .isPresent();
    return readers < settings.checkReaders()
        // As the credit runs low, the dearest checks are refused first.
        && (needsNoListing || listings.covers(2 * cost))
        && caller.checking().pauseMillis() == 0
        && !known.filter(this::hasJustFailed).isPresent()
        && stores.admits(copy.name(), copy.target().storage().location(), clock.millis());
  }

  private boolean hasJustFailed(TableSchedule table) {
    CoalescingQueue listing = table.work.queue(RefreshKind.TABLE);
    long pause =
        Math.max(CoalescingQueue.MIN_RETRY_PAUSE_MILLIS, settings.checkInterval().toMillis());
    return table.isFailing() && (listing.isBusy() || clock.millis() - listing.startedAt() < pause);
  }

  /** A check that the reader would wait for in vain still runs, for those who come later. */
  @SuppressWarnings("FutureReturnValueIgnored") // A refresh's future does not fail.
  private CompletableFuture<Optional<StatsParameters>> run(
      TableSchedule table, String location, Caller caller, long cost) {
    long start = clock.millis();
    ReadPlan read =
        new ReadPlan(
            table.work,
            table.lastCheck.isRecent(start),
            start - settings.checkInterval().toMillis());
    long limit = caller.millisLeft();
    boolean waits =
        !stores.hangs(location) && !table.isFailing() && expectedMillis(table, read) < limit;
    boolean lists = read.kind == RefreshKind.TABLE && !table.work.queue(RefreshKind.TABLE).isBusy();
    if (!waits && !lists) {
      return completedFuture(Optional.empty());
    }
    CompletableFuture<RefreshResult> refresh =
        table.onRead(read, waits ? Priority.CHECK : Priority.ROUTINE_RETRY);
    if (lists) {
      listings.charge(cost);
      // The reader may stop waiting long before this.
      table
          .work
          .queue(RefreshKind.TABLE)
          .due()
          .get()
          .addWaiter()
          .thenAccept(result -> noteEnd(table, location, result));
    }
    if (!waits) {

      return completedFuture(Optional.empty());
    }
    readers++;
    return context
        .clientWait
        .await(refresh, limit)
        .thenApply(
            result -> {
              synchronized (context) {
                long waited = clock.millis() - start;
                readers--;
                caller.checking().charge(waited);
                if (waited >= limit) {
                  stores.wasLate(table.name, location, start, clock.millis());
                }
                return result.statistics().filter(it -> table.lastCheck.holds());
              }
            });
  }

  private static long expectedMillis(TableSchedule table, ReadPlan read) {
    if (read.sharesRunning) {
      return table.history.expectedRunningMillis();
    }
    return read.kind == RefreshKind.TABLE
        ? table.history.expectedListingMillis(read.changedOnly)
        : 0;
  }

  private void noteEnd(TableSchedule table, String location, RefreshResult result) {
    synchronized (context) {
      if (result.statistics().isPresent()
          && table.lastCheck.tookLessThan(settings.waitLimit().toMillis())) {
        stores.answered(location, clock.millis());
      }
    }
  }
}
