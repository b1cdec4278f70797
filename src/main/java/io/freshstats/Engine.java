package io.freshstats;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;

import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.MetastoreDb;
import io.freshstats.catalog.DryRunCatalog;
import io.freshstats.catalog.SqlCatalog;
import io.freshstats.catalog.SweepRecord;
import io.freshstats.files.Measurer;
import io.freshstats.refresh.Outcomes;
import io.freshstats.refresh.Scheduler;
import io.freshstats.refresh.Sweep;
import io.freshstats.settings.Settings;
import io.freshstats.stats.Descriptor;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.conf.Configuration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The working parts, wired together. */
final class Engine {
  private static final Logger LOG = LoggerFactory.getLogger(Engine.class);
  private static final long WARM_UP_SECONDS = 3;

  final Measurer measurer;
  final Scheduler scheduler;
  final Sweep sweep;
  private final Catalog catalog;

  Engine(Settings settings, Configuration configuration, MetastoreDb database, Outcomes outcomes) {
    Catalog real = new SqlCatalog(database);
    SweepRecord record = settings.dryRun() ? null : new SweepRecord(database);
    catalog = settings.dryRun() ? new DryRunCatalog(real) : real;
    measurer = new Measurer(settings, configuration);
    scheduler = new Scheduler(settings, catalog, measurer, outcomes);
    sweep = new Sweep(settings, catalog, record, scheduler, outcomes);
  }

  /**
   * Does once, on things that do not exist, what is slow the first time: loading classes, making a
   * file-system client, compiling statements. The first table then fits into its wait.
   */
  void warmUp() throws InterruptedException {
    TableName name = new TableName(null, "default", "-");
    Descriptor nowhere = new Descriptor(null, null, null);
    StoredTable absent =
        new StoredTable(
            -1, name, "", 1, emptyList(), nowhere, emptyMap(), emptyMap(), emptyMap(), 0);
    try {
      measurer.warmUp().get(WARM_UP_SECONDS, TimeUnit.SECONDS);
      catalog.table(name);
      catalog.partitionIds(absent);
      catalog.partitionsNamed(absent, singletonList("-"));
      catalog.partitionsWithIds(absent, new long[] {-1, -1});
      catalog.forEachFingerprint(absent, (id, partition, record) -> {});
    } catch (SQLException | ExecutionException | TimeoutException e) {
      LOG.debug("The warm-up was cut short", e);
    }
  }
}
