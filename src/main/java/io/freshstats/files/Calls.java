package io.freshstats.files;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Waits for several calls to end. It ignores their failures, which each call's own future reports.
 */
final class Calls {
  private final List<CompletableFuture<?>> calls = new ArrayList<>();

  /** Returns the future, having arranged for the action to run if someone cancels it. */
  @SuppressWarnings("FutureReturnValueIgnored") // The future's own failure is its caller's.
  static <T> CompletableFuture<T> onCancel(CompletableFuture<T> future, Runnable action) {
    future.whenComplete(
        (value, failure) -> {
          if (future.isCancelled()) {
            action.run();
          }
        });
    return future;
  }

  void add(CompletableFuture<?> call) {
    calls.add(call);
  }

  /** Completes when all have ended, however. */
  CompletableFuture<Boolean> settled() {
    return CompletableFuture.allOf(calls.toArray(new CompletableFuture<?>[0]))
        .handle((unused, failure) -> true);
  }

  /** Completes when all have ended, or the time is up. */
  CompletableFuture<Boolean> settledWithin(long millis, ScheduledExecutorService timer) {
    CompletableFuture<Boolean> settled = settled();
    if (settled.isDone()) {
      return completedFuture(true);
    }
    Future<?> alarm = timer.schedule(() -> settled.complete(true), millis, MILLISECONDS);
    return settled.thenApply(unused -> alarm.cancel(false));
  }
}
