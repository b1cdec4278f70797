package io.freshstats.refresh;

import com.google.common.primitives.Longs;
import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.files.CountMode;
import io.freshstats.files.Decoding;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.Measurer;
import io.freshstats.files.TableListing;
import io.freshstats.refresh.RefreshResult.Leftover;
import io.freshstats.refresh.RefreshResult.Observation;
import io.freshstats.settings.Settings;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Refreshes partitions, or an unpartitioned table, page by page: read, measure, decide, write. A
 * partitioned table's own statistics follow in a task of their own, in {@link TotalsUpdater}.
 *
 * <p>Each page is measured while the one before it is written, so two are in memory at most.
 * Targets that meet a conflict are tried again after the last page, so that none waits for them.
 */
final class ListingRefresh {
  private final RefreshTask task;
  private final StoredTable table;
  private final PartitionPager pager;
  private final RefreshContext context;
  private final UpdatePlanner planner;
  private final Step.RestWith<Skip> ifSkipped;
  private final Decoding decoding;
  private final RefreshResult.Builder result;

  /** Up to a page of targets that have met a conflict. Any more are left to a later refresh. */
  private final List<StatsTarget> toRetry = new ArrayList<>();

  private int retries;
  private boolean gaveUp;
  private CountMode countMode;
  private TableListing tableListing = TableListing.NONE;

  /** Takes what to do if the files of an unpartitioned table show that it must be skipped. */
  ListingRefresh(
      RefreshContext context, RefreshTask task, StoredTable table, Step.RestWith<Skip> ifSkipped)
      throws SQLException {
    Settings settings = context.settings;
    this.context = context;
    this.task = task;
    this.table = table;
    this.ifSkipped = ifSkipped;
    this.pager = new PartitionPager(context.catalog, table, task.scope(), settings.eligibility());
    OpenPolicy opens = new OpenPolicy(context, task, table);
    this.planner = new UpdatePlanner(task, context, opens);
    this.countMode =
        task.kind() == RefreshKind.COUNTS ? CountMode.ALL_COUNTS : CountMode.QUICK_COUNTS;
    boolean inTotal = table.lastMeasuredSize() > 0 && task.kind() != RefreshKind.PARTITIONS;
    // Until the decoded sizes are in, the table has no size to show a client that waits.
    this.decoding =
        Decoding.of(settings.guard(), table, inTotal ? 0 : pager.size())
            .behind(opens)
            .waitingUpTo(task.awaited() ? settings.waitLimit().toMillis() : 0);
    this.result =
        planner
            .result
            .observe(Observation.PARTITIONED, table.isPartitioned())
            .observe(
                Observation.FOLLOWS_WRITE,
                settings.policy().awaitsListing(table.target().statistics()));
  }

  Step begin() {
    CompletableFuture<TableListing> flat =
        context.measurer.listTable(table, task.scope().isWhole() ? pager.size() : 0);
    return Step.after(
            flat,
            listing -> {
              tableListing = listing;
              return nextPage();
            })
        .holding(flat);
  }

  private Step nextPage() throws SQLException {
    if (pager.hasNext()) {
      return readPage().step;
    }
    if (toRetry.isEmpty() || retries == ConflictBackoff.MAX_ATTEMPTS) {
      toRetry.forEach(this::leaveConflicted);
      return Step.done(planner.finish());
    }
    return afterPause(
        retries++,
        () -> {
          List<StatsTarget> page = pager.reread(toRetry);
          toRetry.clear();
          return new Measuring(page).step;
        });
  }

  private Measuring readPage() throws SQLException {
    List<StatsTarget> page = new ArrayList<>(pager.next());
    if (task.kind() == RefreshKind.COUNTS) {
      page.removeIf(this::isAlreadyRead);
    }
    return new Measuring(page);
  }

  private boolean isAlreadyRead(StatsTarget target) {
    return target
        .statistics()
        .recorded()
        .filter(it -> it.rows().state() != RowCount.State.PENDING)
        .filter(it -> it.decodedSize().isPresent() || !decoding.covers(it.size()))
        .isPresent();
  }

  /** A page whose files are being measured. */
  private final class Measuring {
    final Step step;
    final CompletableFuture<Long> endedAt;

    Measuring(List<StatsTarget> page) {
      CompletableFuture<List<MeasureResult>> measured =
          context.measurer.measure(table.name(), page, countMode, tableListing, decoding);
      endedAt = measured.handle((value, failure) -> context.clock.millis());
      step =
          Step.after(measured, ListingRefresh.this::decide).listing(page.size(), pager.progress());
    }
  }

  private Step decide(List<MeasureResult> measured) throws SQLException {
    List<StatsUpdate> updates = new ArrayList<>();
    for (MeasureResult each : measured) {
      if (each.skip().isPresent() && !table.isPartitioned()) {
        return ifSkipped.run(each.skip().get());
      }
      updates.add(planner.plan(each));
    }
    if (countMode == CountMode.QUICK_COUNTS && result.has(Leftover.UNCOUNTED)) {
      // Counting is slow here, so the remaining sizes do not wait for it.
      countMode = CountMode.SIZES_ONLY;
      result.spentOnce(Measurer.QUICK_MILLIS);
    }
    if (!measured.isEmpty()
        && measured.stream().allMatch(MeasureResult::timedOut)
        && pager.hasNext()) {
      // Every further page would wait as long.
      context.writer.writeAll(table.name(), updates);
      toRetry.forEach(this::leaveConflicted);
      return Step.done(planner.abort());
    }
    return write(updates, readAhead(), 0);
  }

  private Optional<Measuring> readAhead() throws SQLException {
    try {
      return pager.hasNext() ? Optional.of(readPage()) : Optional.empty();
    } catch (ConflictException readAgainAfterTheWrite) {
      return Optional.empty();
    }
  }

  private Step write(List<StatsUpdate> updates, Optional<Measuring> next, int refusals)
      throws SQLException {
    long start = context.clock.millis();
    PageWrite write = context.writer.writeAll(table.name(), updates, gaveUp);
    gaveUp = write.gaveUp();
    long end = context.clock.millis();
    // While the next page was being measured, the write added nothing to the time.
    long hiddenUntil = next.map(it -> it.endedAt.getNow(end)).orElse(start);
    result.spentOnce(end - Longs.constrainToRange(hiddenUntil, start, end));

    for (StatsUpdate update : write.conflicted) {
      // What was read afresh and is still in use all over is held by a long transaction.
      if (toRetry.size() == Catalog.PAGE_SIZE || (retries > 0 && gaveUp)) {
        leaveConflicted(update.target());
      } else {
        toRetry.add(update.target());
      }
    }
    if (!write.refused.isEmpty() && refusals < ConflictBackoff.MAX_ATTEMPTS) {
      return afterPause(refusals, () -> write(write.refused, next, refusals + 1));
    }
    write.refused.forEach(update -> leaveConflicted(update.target()));
    return next.map(it -> it.step).orElseGet(() -> Step.then(this::nextPage));
  }

  private Step afterPause(int attempt, Step.Rest rest) {
    return Step.after(
        context.backoff.pause(attempt),
        millis -> {
          result.spentOnce(millis);
          return rest.run();
        });
  }

  private void leaveConflicted(StatsTarget target) {
    result.leave(Leftover.CONFLICTED, target.partitionName());
  }
}
