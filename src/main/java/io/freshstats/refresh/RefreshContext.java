package io.freshstats.refresh;

import io.freshstats.catalog.Catalog;
import io.freshstats.files.FileMeasurer;
import io.freshstats.metrics.Outcomes;
import io.freshstats.settings.Settings;
import io.freshstats.support.Clock;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

/** What all tasks share. */
public final class RefreshContext {
  /** The limits on requests to each file system, which the scheduler consults too. */
  public final RequestBudgets requests;

  final Settings settings;
  final Catalog catalog;
  final FileMeasurer measurer;
  final Outcomes outcomes;
  final Clock clock;
  final OpenBudget openBudget;
  final StatsWriter writer;
  final CheckOrder checkOrder = new CheckOrder();

  /** The source of {@link RefreshResult#statisticsVersion}. */
  final AtomicLong statisticsVersions = new AtomicLong();

  public RefreshContext(
      Settings settings,
      Catalog catalog,
      FileMeasurer measurer,
      Outcomes outcomes,
      Clock clock,
      Random random) {
    this.settings = settings;
    this.catalog = catalog;
    this.measurer = measurer;
    this.outcomes = outcomes;
    this.clock = clock;
    this.requests = new RequestBudgets(settings, clock);
    this.openBudget = new OpenBudget(settings, clock);
    this.writer = new StatsWriter(settings, catalog, outcomes, random);
  }
}
