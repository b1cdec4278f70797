package io.freshstats.refresh;

import static io.freshstats.refresh.Refresh.DONE;

import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.refresh.RefreshResult.Remainder;
import io.freshstats.stats.Cause;
import io.freshstats.stats.ColumnPolicy;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.support.Failures;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Carries out tasks. A task that lists goes through these stages, in the order of the methods
 * below:
 *
 * <ol>
 *   <li>Read the table, and stop if it is gone or skipped.
 *   <li>List the partitions and store their statistics ({@link ListingRefresh}).
 *   <li>Sum the partitions and store the table's total ({@link TotalsUpdater}).
 * </ol>
 */
public final class Refresher {
  private final RefreshContext context;
  private final TotalsUpdater totals = new TotalsUpdater();
  private final ChangedPartitions changedPartitions = new ChangedPartitions();

  public Refresher(RefreshContext context) {
    this.context = context;
  }

  /**
   * Starts a task, and returns at once. The future never fails: a task that throws leaves its whole
   * scope to be tried again. Cancelling the future stops the task and its calls to file systems.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The failure goes into the result.
  public CompletableFuture<RefreshResult> start(RefreshTask task, TaskHost host) {
    Refresh refresh = new Refresh(context, task, host);
    refresh.result.fullListingToken = task.fullListingToken();
    CompletableFuture<?> renamed =
        task.cause() == Cause.RENAME
            ? refresh.after(DONE, unused -> renameColumnRows(refresh))
            : DONE;
    refresh
        .after(renamed, unused -> begin(refresh))
        .whenComplete((unused, failure) -> end(refresh, failure));
    return refresh.end;
  }

  /** Gives our column statistics the table's new name. Hive cannot drop the table until then. */
  private CompletableFuture<?> renameColumnRows(Refresh refresh) throws SQLException {
    Optional<StoredTable> table = refresh.readTable();
    return table.isPresent() ? rewrite(refresh, table.get(), ColumnPolicy::afterRename) : DONE;
  }

  /** Reads the table, and picks the work that the task's kind and the table's nature call for. */
  private CompletableFuture<?> begin(Refresh refresh) throws SQLException {
    Optional<StoredTable> found = refresh.readTable();
    if (!found.isPresent()) {
      context.outcomes.tables.forget(refresh.task.table());
      return DONE;
    }
    StoredTable table = found.get();
    Optional<Skip> skip = context.settings.eligibility().skip(table);
    if (skip.isPresent()) {
      return skipTable(refresh, table, skip.get());
    }
    context.outcomes.tables.behind.note(table.name(), table.target().statistics());
    if (refresh.task.kind() == RefreshKind.CHECK) {
      return refresh.task.cause() == Cause.READ ? new TableCheck(refresh, table).start() : DONE;
    }
    if (!mayHaveBecomeStreamingSink(refresh.task, table)) {
      return chooseScope(refresh, table);
    }
    refresh.countRequests(table.target().storage().location(), 1);
    return refresh.after(
        context.measurer.isStreamingSink(table),
        isSink ->
            isSink ? skipTable(refresh, table, Skip.STREAMING_SINK) : chooseScope(refresh, table));
  }

  /**
   * Whether to spend a request on looking for a streaming sink's log in a partitioned table. The
   * listing of an unpartitioned table shows that log anyway.
   */
  private static boolean mayHaveBecomeStreamingSink(RefreshTask task, StoredTable table) {
    boolean isNewToUs = !table.target().statistics().isFingerprinted();
    return table.isPartitioned()
        && (isNewToUs || (task.kind() == RefreshKind.TABLE && task.cause() != Cause.WRITE));
  }

  /**
   * Narrows the scope after a write by Spark to the partitions that changed, if those can be found.
   */
  private CompletableFuture<?> chooseScope(Refresh refresh, StoredTable table) throws SQLException {
    StatsParameters stored = table.target().statistics();
    if (refresh.task.kind() == RefreshKind.TABLE) {
      refresh.result.fullListingToken = context.settings.policy().needForFullListing(stored);
      if (refresh.task.cause() == Cause.WRITE && table.isPartitioned() && !stored.isInvalidated()) {
        return changedPartitions.find(
            refresh, table, changed -> listAndSum(refresh, table, changed));
      }
    }
    return listAndSum(refresh, table, refresh.task.scope());
  }

  /** Stores the statistics of the partitions in a scope, and then the table's own. */
  private CompletableFuture<?> listAndSum(Refresh refresh, StoredTable table, Scope scope)
      throws SQLException {
    CompletableFuture<?> listed = new ListingRefresh(refresh, table, scope).start();
    if (table.isPartitioned() && table.target().statistics().hasDelivery()) {
      listed = refresh.after(listed, unused -> new DeliveryWriter(refresh, table).storeNextPage());
    }
    return refresh.after(
        listed,
        unused -> {
          if (refresh.result.skip.isPresent()) {
            return skipTable(refresh, table, refresh.result.skip.get());
          }
          boolean isStillCovered = totals.update(refresh, table, scope);
          // If the table was opted out during the listing, what that listing wrote must go again.
          return isStillCovered ? DONE : begin(refresh);
        });
  }

  /** Notes that a table is skipped, and removes our statistics from it, which would go stale. */
  private CompletableFuture<?> skipTable(Refresh refresh, StoredTable table, Skip skip)
      throws SQLException {
    refresh.result.skip = Optional.of(skip);
    context.outcomes.skipped(table.name().toString(), skip);
    context.outcomes.tables.forget(table.name());
    if (!context.settings.eligibility().skip(table).isPresent()) {
      context.outcomes.tables.noteSkippedForItsFiles(table.name(), skip);
    }
    return skip.removesOurStatistics() ? rewrite(refresh, table, StatsPolicy::remove) : DONE;
  }

  /** Applies a policy to the stored statistics of a table and its partitions, without a listing. */
  private CompletableFuture<?> rewrite(
      Refresh refresh, StoredTable table, Function<StatsTarget, StatsParameters> policy)
      throws SQLException {
    return rewriteNextPage(refresh, new StatsRewriter(context.catalog, table, policy));
  }

  /**
   * Stores the rewriter's pages, one in each step. A conflict fails the task, which is then
   * retried.
   */
  private CompletableFuture<?> rewriteNextPage(Refresh refresh, StatsRewriter rewriter)
      throws SQLException {
    if (!rewriter.hasNext()) {
      return DONE;
    }
    List<StatsUpdate> page = rewriter.next();
    if (!refresh.write(page)) {
      throw new ConflictException("some of its rows are in use");
    }
    refresh.host.beginsListing(page.size());
    return refresh.after(DONE, unused -> rewriteNextPage(refresh, rewriter));
  }

  /**
   * Completes the task's future. A task that has thrown leaves its whole scope to be tried again.
   */
  private void end(Refresh refresh, @Nullable Throwable failure) {
    if (failure != null && !refresh.end.isDone()) {
      boolean isConflict = Failures.unwrap(failure) instanceof ConflictException;
      // A check is not tried again, because the next reader brings another.
      if (refresh.task.kind() != RefreshKind.CHECK) {
        refresh
            .result
            .leave(isConflict ? Remainder.CONFLICTED : Remainder.UNLISTED)
            .addAll(refresh.task.scope());
      }
      refresh.result.listed = Scope.NONE;
      refresh.result.failure = "the metastore's database or FreshStats itself has failed";
      context.outcomes.errorInCall(refresh.task::table, failure);
    }
    refresh.end.complete(refresh.result);
  }
}
