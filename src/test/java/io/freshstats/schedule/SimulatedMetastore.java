package io.freshstats.schedule;

import io.freshstats.catalog.InMemoryCatalog;
import io.freshstats.files.InMemoryFiles;
import io.freshstats.metrics.Outcomes;
import io.freshstats.refresh.RefreshContext;
import io.freshstats.refresh.Refresher;
import io.freshstats.settings.Settings;
import io.freshstats.stats.TableChange;
import io.freshstats.support.Clock;
import io.freshstats.testing.FakeClock;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** The real queue, sweep and refresh of one metastore, with nothing real around them. */
final class SimulatedMetastore {
  final RefreshQueue queue;
  final Sweep sweep;
  final ReadChecks reads;
  final Outcomes outcomes;
  private boolean alive = true;

  SimulatedMetastore(
      Settings settings,
      InMemoryCatalog catalog,
      InMemoryFiles files,
      FakeClock time,
      Random random) {
    Clock clock = time.forProcess(() -> alive);
    outcomes = new Outcomes(clock);
    RefreshContext context =
        new RefreshContext(
            settings, catalog, files.measurer(settings, clock), outcomes, clock, random);
    queue =
        new RefreshQueue(
            settings,
            new Refresher(context),
            outcomes,
            clock,
            step -> clock.schedule(random.nextInt(3), step));
    reads = new ReadChecks(queue, context.requests, outcomes);
    sweep = new Sweep(settings, catalog, queue, context.requests, outcomes, clock);
  }

  /** Starts the sweeps, as a real metastore does at once. */
  SimulatedMetastore sweeping() {
    sweep.start();
    return this;
  }

  /** Fires an event. The future completes when the client's call would return. */
  CompletableFuture<?> send(TableChange change) {
    return queue.enqueue(change, () -> true);
  }

  boolean isAlive() {
    return alive;
  }

  void kill() {
    alive = false;
  }
}
