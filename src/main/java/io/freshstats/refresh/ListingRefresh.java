package io.freshstats.refresh;

import static io.freshstats.refresh.Refresh.DONE;

import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.files.CountMode;
import io.freshstats.files.FileMeasurer;
import io.freshstats.files.MeasureResult;
import io.freshstats.files.ReadOptions;
import io.freshstats.files.TableListing;
import io.freshstats.refresh.RefreshResult.Remainder;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Lists some partitions of a table, or an unpartitioned table, and stores their statistics.
 *
 * <p>It works page by page: read the stored statistics, measure the files, plan the updates, write.
 * Each page is read and measured while the page before it is written, so at most three are in
 * memory.
 */
final class ListingRefresh {
  private final Refresh refresh;
  private final StoredTable table;
  private final Scope scope;
  private final PartitionPager pager;
  private final UpdatePlanner planner;
  private final ReadOptions options;
  private CountMode countMode;
  private TableListing flatListing = TableListing.NONE;

  /** Completes when all pages so far have been written. */
  private CompletableFuture<?> written = DONE;

  ListingRefresh(Refresh refresh, StoredTable table, Scope scope) throws SQLException {
    RefreshKind kind = refresh.task.kind();
    OpenPolicy opens = new OpenPolicy(refresh, table);
    this.refresh = refresh;
    this.table = table;
    this.scope = scope;
    this.pager = new PartitionPager(refresh.context.catalog, table, scope);
    this.planner = new UpdatePlanner(refresh, opens);
    this.countMode = kind == RefreshKind.COUNTS ? CountMode.ALL_COUNTS : CountMode.QUICK_COUNTS;
    boolean areInLastTotal = table.lastMeasuredSize() > 0 && kind != RefreshKind.PARTITIONS;
    this.options =
        ReadOptions.of(refresh.context.settings.guard(), table, areInLastTotal ? 0 : pager.size())
            .withGate(opens);
  }

  /** Starts with the first page, after one flat listing of the table where that saves requests. */
  CompletableFuture<?> start() throws SQLException {
    if (!pager.hasNext()) {
      return DONE;
    }
    FileMeasurer measurer = refresh.context.measurer;
    if (!scope.isWhole() || !measurer.listsFlat(table, pager.size())) {
      return refresh.after(measureNextPage(), this::storePage);
    }
    return refresh.after(
        refresh.closeAtEnd(measurer.listFlat(table, pager.size(), pager.size())),
        listing -> {
          flatListing = listing;
          refresh.countRequests(table.target().storage().location(), listing.requests());
          return refresh.after(measureNextPage(), this::storePage);
        });
  }

  /** Reads the next page from the catalog, and starts to measure its files. */
  private CompletableFuture<List<MeasureResult>> measureNextPage() throws SQLException {
    List<StatsTarget> page = new ArrayList<>(pager.next());
    if (refresh.task.kind() == RefreshKind.COUNTS) {
      page.removeIf(this::isAlreadyCounted);
    }
    refresh.host.beginsListing(page.size());
    return refresh.own(
        refresh.context.measurer.measure(table.name(), page, countMode, flatListing, options));
  }

  /** Whether the target's fingerprint has all that reading its files could add. */
  private boolean isAlreadyCounted(StatsTarget target) {
    Measurement recorded = target.statistics().recorded().orElse(null);
    return recorded != null
        && recorded.rows().state() != RowCount.State.PENDING
        && (recorded.decodedSize().isPresent() || !options.wantsDecodedSize(recorded.size()));
  }

  /**
   * Plans the updates of a page that has been measured, starts their write, and goes on with the
   * next page.
   */
  private CompletableFuture<?> storePage(List<MeasureResult> page) throws SQLException {
    List<StatsUpdate> updates = new ArrayList<>();
    for (MeasureResult measured : page) {
      refresh.countRequests(measured.target().storage().location(), measured.requests());
      if (measured.skip().isPresent() && !table.isPartitioned()) {
        refresh.result.skip = measured.skip();
        return DONE;
      }
      updates.add(planner.plan(measured));
    }
    if (countMode == CountMode.QUICK_COUNTS && refresh.result.hasLeft(Remainder.UNCOUNTED)) {
      // Counting is slow in this table, so the sizes of the remaining pages do not wait for it.
      countMode = CountMode.SIZES_ONLY;
    }
    // If a whole page has timed out, each further page would wait just as long.
    boolean hangs = !page.isEmpty() && page.stream().allMatch(MeasureResult::timedOut);
    if (hangs && pager.hasNext()) {
      refresh.result.leave(Remainder.UNLISTED).addAll(scope);
    }
    CompletableFuture<?> earlierPagesWritten = written;
    written =
        refresh.after(
            earlierPagesWritten,
            unused -> {
              refresh.write(updates);
              return DONE;
            });
    if (pager.hasNext() && !hangs) {
      try {
        return refresh.after(
            earlierPagesWritten.thenCombine(measureNextPage(), (unused, next) -> next),
            this::storePage);
      } catch (ConflictException onDerby) {
        // On Derby a read can meet the locks of a write, so it is tried again after our own writes.
        return refresh.after(written, unused -> refresh.after(measureNextPage(), this::storePage));
      }
    }
    if (!refresh.result.hasLeft(Remainder.UNLISTED)) {
      refresh.result.listed = scope;
    }
    return written;
  }
}
