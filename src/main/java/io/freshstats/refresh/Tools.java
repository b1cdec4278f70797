package io.freshstats.refresh;

import io.freshstats.catalog.Catalog;
import io.freshstats.files.Measurer;
import io.freshstats.settings.Settings;
import io.freshstats.support.Threads;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** What the work on all tables shares. */
final class Tools implements AutoCloseable {
  final Settings settings;
  final Catalog catalog;
  final Measurer measurer;
  final Outcomes outcomes;
  final Publisher publisher;
  final Totals totals;
  final Workers workers;
  final ScheduledExecutorService timer = Threads.timer("schedule");

  Tools(Settings settings, Catalog catalog, Measurer measurer, Outcomes outcomes) {
    this.settings = settings;
    this.catalog = catalog;
    this.measurer = measurer;
    this.outcomes = outcomes;
    this.publisher = new Publisher(catalog, outcomes, settings.guard());
    this.totals = new Totals(catalog, publisher, settings.guard());
    this.workers = new Workers(settings.connections(), settings.sweepRate());
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Completing a future cannot fail.
  CompletableFuture<Boolean> pause(long millis) {
    CompletableFuture<Boolean> over = new CompletableFuture<>();
    timer.schedule(() -> over.complete(true), millis, TimeUnit.MILLISECONDS);
    return over;
  }

  @Override
  public void close() {
    workers.close();
    timer.shutdownNow();
  }
}
