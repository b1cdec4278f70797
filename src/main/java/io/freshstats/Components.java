package io.freshstats;

import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;

import io.freshstats.alter.AlterGuard;
import io.freshstats.alter.AlterPermissions;
import io.freshstats.alter.ClientLocks;
import io.freshstats.alter.LockingObjectStore;
import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.DryRunCatalog;
import io.freshstats.catalog.MetastoreDb;
import io.freshstats.catalog.SqlCatalog;
import io.freshstats.files.Measurer;
import io.freshstats.metrics.Outcomes;
import io.freshstats.refresh.RefreshContext;
import io.freshstats.refresh.Refresher;
import io.freshstats.schedule.DatabaseSwitches;
import io.freshstats.schedule.ReadChecks;
import io.freshstats.schedule.RefreshQueue;
import io.freshstats.schedule.Sweep;
import io.freshstats.schedule.SweepCatalog;
import io.freshstats.settings.ServerConfiguration;
import io.freshstats.settings.Settings;
import io.freshstats.stats.ColumnRows;
import io.freshstats.stats.DatabaseSwitch;
import io.freshstats.stats.Descriptor;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import io.freshstats.support.Clock;
import io.freshstats.support.Threads;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.conf.Configuration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The working parts, wired together. */
final class Components {
  private static final Logger LOG = LoggerFactory.getLogger(Components.class);
  private static final long WARM_UP_SECONDS = 3;

  final Settings settings;
  final Measurer measurer;
  final RefreshQueue queue;
  final ReadChecks reads;

  final AlterGuard alters;
  final AlterPermissions permissions;
  final Sweep sweep;
  final DatabaseSwitches databases;
  private final Catalog catalog;

  Components(
      Settings settings, Configuration configuration, MetastoreDb database, Outcomes outcomes) {
    this.settings = settings;
    Catalog real = new SqlCatalog(database);
    Clock clock = Clock.system("schedule");
    catalog = settings.dryRun() ? new DryRunCatalog(real) : real;
    measurer = new Measurer(settings, configuration);
    RefreshContext context =
        new RefreshContext(settings, catalog, measurer, outcomes, clock, new Random());
    Executor threads =
        Executors.newFixedThreadPool(settings.connections(), Threads.named("refresh"));
    queue = new RefreshQueue(settings, new Refresher(context), outcomes, clock, threads);
    reads = new ReadChecks(queue, context.requests, outcomes);

    ClientLocks locks = new ClientLocks(database, settings.eligibility(), outcomes);
    if (!settings.dryRun()) {
      LockingObjectStore.startLocking(locks);
    }
    alters =
        new AlterGuard(settings, ServerConfiguration.clientTimeout(configuration), locks, outcomes);
    permissions = new AlterPermissions(configuration, outcomes);
    Clock sweepClock = Clock.system("sweep");
    sweep = new Sweep(settings, forSweep(catalog), queue, context.requests, outcomes, sweepClock);
    databases = new DatabaseSwitches(forSweep(catalog), queue, outcomes, sweepClock);
    databases.start();
  }

  static SweepCatalog forSweep(Catalog catalog) {
    return new SweepCatalog() {
      @Override
      public List<TableOutline> tablesAfter(long tableId) throws SQLException {
        return catalog.tablesAfter(tableId);
      }

      @Override
      public Map<String, DatabaseSwitch> databaseSwitches() throws SQLException {
        return catalog.databaseSwitches();
      }

      @Override
      public String lease() throws SQLException {
        return catalog.sweepLease();
      }

      @Override
      public boolean replaceLease(String expected, String value) throws SQLException {
        try {
          catalog.replaceSweepLease(expected, value);
          return true;
        } catch (ConflictException e) {
          return false;
        }
      }
    };
  }

  /**
   * Does once, on things that do not exist, what is slow the first time: loading classes, making a
   * file-system client, compiling statements. The first table then fits into its wait.
   */
  void warmUp() throws InterruptedException {
    TableName name = TableName.of(null, "default", "-");
    Descriptor nowhere = new Descriptor(null, null, null);
    StoredTable absent =
        new StoredTable(
            -1,
            name,
            "",
            singletonList("string"),
            emptyMap(),
            nowhere,
            emptyMap(),
            emptyMap(),
            emptyMap(),
            ColumnRows.NONE);
    try {
      measurer.warmUp().get(WARM_UP_SECONDS, TimeUnit.SECONDS);
      catalog.table(name);
      catalog.partitionIds(absent);
      catalog.partitionOutlines(absent, 1);
      catalog.partitionsNamed(absent, singletonList("-"));
      catalog.partitionsWithIds(absent, new long[] {-1, -1});
      catalog.forEachFingerprint(absent, (id, partition, record) -> {});
    } catch (SQLException | ExecutionException | TimeoutException e) {
      LOG.debug("The warm-up was cut short", e);
    }
  }
}
