package io.freshstats.schedule;

import static java.util.Collections.emptyMap;

import com.google.common.collect.Sets;
import io.freshstats.metrics.Outcomes;
import io.freshstats.stats.DatabaseSwitch;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import io.freshstats.support.Failures;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows the property {@code freshstats.enabled} of the databases, so that an operator can take a
 * database in or out without a restart. When a database is switched, all of its tables are
 * refreshed: that writes their statistics, or removes ours.
 *
 * <p>The switches are read every few seconds, because no event reaches the other metastores, and
 * Hive 2.3 fires none at all. A client's call uses the last reading. That reading only spares the
 * call needless work: what is written is decided by the refresh, which reads the switch itself.
 */
public final class DatabaseSwitches {
  private static final Logger LOG = LoggerFactory.getLogger(DatabaseSwitches.class);
  private static final long READ_PERIOD_MILLIS = 3000;

  private final SweepCatalog catalog;
  private final RefreshQueue queue;
  private final Outcomes outcomes;
  private final Clock clock;
  private final boolean enabledByDefault;
  private final List<TableFeed> feeds = new CopyOnWriteArrayList<>();

  /** The last reading, by the databases' qualified names. It is empty until the first succeeds. */
  private volatile Optional<Map<String, DatabaseSwitch>> switches = Optional.empty();

  private volatile boolean refreshesTables;

  /** Takes a clock whose thread may wait for the database. */
  public DatabaseSwitches(
      SweepCatalog catalog, RefreshQueue queue, Outcomes outcomes, Clock clock) {
    this.catalog = catalog;
    this.queue = queue;
    this.outcomes = outcomes;
    this.clock = clock;
    this.enabledByDefault = queue.shared.settings.enabledByDefault();
  }

  /** Starts reading the switches. */
  public void start() {
    clock.schedule(0, this::readRegularly);
  }

  /**
   * Has the tables of a switched database refreshed from now on. Only a server that sweeps does.
   */
  public void startRefreshingTables() {
    refreshesTables = true;
  }

  /** Reads the switches without waiting for the next period, after an event about a database. */
  public void readSoon() {
    clock.schedule(0, this::read);
  }

  /**
   * Whether a client's call on a table needs any work. It does if the table's database is switched
   * on, or if the table still has statistics of ours, which must be protected until they are
   * removed.
   */
  public boolean concernsUs(TableName table, StatsParameters statistics) {
    return statistics.isFingerprinted()
        || switches.map(known -> isOn(known, table.qualifiedDatabase())).orElse(true);
  }

  /** The number of databases whose switch has this position. */
  public int count(DatabaseSwitch position) {
    return Collections.frequency(switches.orElse(emptyMap()).values(), position);
  }

  /** The tables of switched databases that have not been refreshed yet. */
  public long tablesWaiting() {
    return feeds.stream().mapToLong(feed -> feed.tablesFound() - feed.tablesDone()).sum();
  }

  private boolean isOn(Map<String, DatabaseSwitch> reading, String database) {
    return reading.getOrDefault(database, DatabaseSwitch.UNSET).isOn(enabledByDefault);
  }

  private void readRegularly() {
    read();
    clock.schedule(READ_PERIOD_MILLIS, this::readRegularly);
  }

  private void read() {
    try {
      Optional<Map<String, DatabaseSwitch>> before = switches;
      Map<String, DatabaseSwitch> now = catalog.databaseSwitches();
      switches = Optional.of(now);
      reportNewInvalidValues(before.orElse(emptyMap()), now);
      // The sweep after a start covers whatever was switched before the first reading.
      if (before.isPresent() && refreshesTables) {
        addFeedForChanges(before.get(), now);
      }
    } catch (Throwable failure) {
      outcomes.error("reading the databases' properties", failure);
    }
    advanceFeeds();
  }

  private static void reportNewInvalidValues(
      Map<String, DatabaseSwitch> before, Map<String, DatabaseSwitch> now) {
    now.forEach(
        (database, position) -> {
          if (position == DatabaseSwitch.INVALID && before.get(database) != position) {
            LOG.warn(
                "The property {} of the database {} is ignored, because it is neither true nor"
                    + " false",
                DatabaseSwitch.KEY,
                Failures.oneLine(database));
          }
        });
  }

  private void addFeedForChanges(
      Map<String, DatabaseSwitch> before, Map<String, DatabaseSwitch> now) {
    Set<String> switched = new TreeSet<>(Sets.union(before.keySet(), now.keySet()));
    switched.removeIf(database -> isOn(before, database) == isOn(now, database));
    for (String database : switched) {
      LOG.info(
          "The database {} is switched {}",
          Failures.oneLine(database),
          isOn(now, database) ? "on" : "off");
    }
    if (!switched.isEmpty()) {
      feeds.add(
          new TableFeed(
              catalog, queue, clock, table -> switched.contains(table.qualifiedDatabase())));
    }
  }

  /** After a failure of the database, each feed goes on from where it was at the next reading. */
  private void advanceFeeds() {
    try {
      for (TableFeed feed : feeds) {
        while (!feed.hasReadAllTables()) {
          feed.readNextTables();
        }
        feed.handOver(this::advanceFeeds);
      }
      feeds.removeIf(TableFeed::isDone);
    } catch (Throwable failure) {
      outcomes.error("refreshing a switched database", failure);
    }
  }
}
