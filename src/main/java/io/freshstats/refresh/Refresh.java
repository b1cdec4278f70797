package io.freshstats.refresh;

import io.freshstats.catalog.StatsUpdate;
import io.freshstats.files.TableListing;
import io.freshstats.refresh.RefreshResult.Remainder;
import io.freshstats.stats.Cause;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;

/**
 * One task while it runs.
 *
 * <p>A task is a chain of <em>steps</em>. A step runs on one of the few threads that may use the
 * database. It starts calls to a file system and returns without waiting for them, so a file system
 * that hangs holds none of those threads. The next step runs when the calls have ended.
 */
final class Refresh {
  /**
   * The rest of a task, given what it waited for. Its future completes when that rest has ended.
   */
  interface Step<T> {
    CompletableFuture<?> run(T awaited) throws SQLException;
  }

  /** What a step returns if nothing follows it. */
  static final CompletableFuture<?> DONE = CompletableFuture.completedFuture(true);

  private static final int OBJECT_STORE_COST = 100;

  final RefreshContext context;
  final RefreshTask task;
  final TaskHost host;
  final RefreshResult result = new RefreshResult();

  /** Completes when the task has ended, or has been cancelled. */
  final CompletableFuture<RefreshResult> end = new CompletableFuture<>();

  private final Set<CompletableFuture<?>> openCalls = ConcurrentHashMap.newKeySet();

  Refresh(RefreshContext context, RefreshTask task, TaskHost host) {
    this.context = context;
    this.task = task;
    this.host = host;
    atEnd(() -> openCalls.forEach(call -> call.cancel(false)));
  }

  /** Runs an action when the task ends or is cancelled, or at once if that has happened. */
  @SuppressWarnings("FutureReturnValueIgnored") // The actions do not throw.
  void atEnd(Runnable action) {
    end.whenComplete((unusedResult, unusedFailure) -> action.run());
  }

  /** Ties calls to a file system to this task, so that they are called off when the task ends. */
  // The step that waits for the calls sees their failure, and a future is equal only to itself.
  @SuppressWarnings({"FutureReturnValueIgnored", "CollectionUndefinedEquality"})
  <T> CompletableFuture<T> own(CompletableFuture<T> calls) {
    openCalls.add(calls);
    calls.whenComplete((unusedValue, unusedFailure) -> openCalls.remove(calls));
    if (end.isDone()) {
      calls.cancel(false);
    }
    return calls;
  }

  /** Has a flat listing release its memory when the task ends. */
  @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail.
  CompletableFuture<TableListing> closeAtEnd(CompletableFuture<TableListing> listing) {
    atEnd(() -> listing.thenAccept(TableListing::close));
    return listing;
  }

  /**
   * Runs a step on one of the scheduler's threads once a future has completed, unless the task has
   * been cancelled by then.
   */
  <T> CompletableFuture<?> after(CompletableFuture<T> awaited, Step<T> step) {
    return own(awaited)
        .thenComposeAsync(
            value -> {
              try {
                return (end.isDone() ? DONE : step.run(value)).thenApply(unused -> true);
              } catch (SQLException failure) {
                throw new CompletionException(failure);
              }
            },
            host);
  }

  /**
   * Reads the task's table from the catalog, and notes its statistics in the result. They get a
   * version number from before the read, so that any write which commits during the read counts as
   * newer.
   */
  Optional<StoredTable> readTable() throws SQLException {
    long version = context.statisticsVersions.incrementAndGet();
    Optional<StoredTable> table = context.catalog.table(task.table());
    result.statisticsVersion = version;
    result.statistics = table.map(found -> found.target().statistics());
    return table;
  }

  /**
   * Stores a page of updates, and leaves those that meet a conflict for a later task.
   *
   * @return whether all were stored
   */
  boolean write(List<StatsUpdate> updates) throws SQLException {
    List<StatsUpdate> conflicted =
        context.writer.writeAll(task.table(), updates, result.hasLeft(Remainder.CONFLICTED));
    for (StatsUpdate update : conflicted) {
      Scope.Builder again = result.leave(Remainder.CONFLICTED);
      if (!update.target().isPartitionedTable()) {
        again.add(update.target().partitionName());
      }
    }
    // An update of the table itself is always alone in its page.
    if (conflicted.isEmpty()
        && updates.size() == 1
        && updates.get(0).target().partitionName().isEmpty()
        && !updates.get(0).changesNothing()) {
      result.statistics = Optional.of(updates.get(0).wanted());
      result.statisticsVersion = context.statisticsVersions.incrementAndGet();
    }
    return conflicted.isEmpty();
  }

  /**
   * Counts the requests of a listing against the table's limit. Those that a sweep or a check has
   * caused also count against the budget of their file system.
   */
  void countRequests(String location, int requests) {
    boolean billed = context.settings.isOnObjectStore(location);
    result.listingCost += (long) requests * (billed ? OBJECT_STORE_COST : 1);
    if (billed && task.cause() == Cause.SWEEP) {
      context.requests.chargeSweep(location, requests);
    } else if (task.cause() == Cause.DIFFERENCE || task.cause() == Cause.SUSPICION) {
      context.requests.chargeCheck(location, requests);
    }
  }
}
