package io.freshstats;

import com.google.common.collect.Maps;
import io.freshstats.metrics.Outcomes;
import io.freshstats.schedule.QueueStatus;
import io.freshstats.settings.ServerConfiguration;
import io.freshstats.settings.ServerStatus;
import io.freshstats.settings.ServerStatus.Figure;
import io.freshstats.settings.ServerStatus.Listed;
import io.freshstats.stats.DatabaseSwitch;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.Skip;
import io.freshstats.support.Clock;
import io.freshstats.support.Version;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/** Keeps the {@link ServerStatus} in the configuration from which the metastore answers clients. */
final class StatusPublisher {
  private static final long PERIOD_MILLIS = 500;

  private final Configuration configuration;
  private final Map<String, String> settings;
  private final Hooks hooks;
  private final Outcomes outcomes;
  private final Clock clock;
  private long sequence;

  StatusPublisher(Configuration configuration, Hooks hooks, Outcomes outcomes, Clock clock) {
    this.configuration = configuration;
    this.hooks = hooks;
    this.outcomes = outcomes;
    this.clock = clock;
    this.settings = ServerConfiguration.ofInterest(configuration);
    // Hive iterates over the keys, so none may be added once it serves clients.
    publishIdle("starting");
  }

  void publishIdle(String state) {
    configuration.set(
        ServerStatus.KEY, new ServerStatus(Version.get(), state, settings).toString());
  }

  void keepPublishing(String state, Components active) {
    try {
      configuration.set(ServerStatus.KEY, status(state, active).toString());
    } catch (RuntimeException failure) {
      outcomes.error("the status", failure);
    }
    clock.schedule(PERIOD_MILLIS, () -> keepPublishing(state, active));
  }

  private ServerStatus status(String state, Components active) {
    ServerStatus status = new ServerStatus(Version.get(), state, settings);
    status.set(Figure.SEQUENCE, ++sequence);
    status.set(Figure.TIME, clock.millis());
    // The queue is read first, so that a table which has left it is on the other lists.
    QueueStatus queue = active.queue.status();
    status.set(Listed.PENDING, queue.pendingTables);
    status.set(Listed.SIZE_STATE, queue.states);
    status.set(Listed.FAILING, queue.failingTables);
    status.set(Listed.UNSIZED, Maps.transformValues(outcomes.tables.unsized(), SizeState::meaning));
    status.set(Listed.SKIPPED, Maps.transformValues(outcomes.tables.skipped(), Skip::reason));
    status.set(
        Listed.WITHHELD,
        Maps.asMap(active.permissions.withheldTables(), table -> "a user may not alter it"));
    status.set(Listed.COLUMNS_BEHIND, outcomes.tables.behind.seconds());
    status.set(Figure.COLUMNS_BEHIND_SECONDS, outcomes.tables.behind.longestSeconds());
    status.set(Figure.PRE_LISTENER, hooks.hasPreListener() ? 1 : 0);
    hooks.failure().ifPresent(status::setHookFailure);
    status.set(Figure.GUARDED_TABLES, outcomes.tables.guarded());
    status.set(Figure.DATABASES_ON, active.databases.count(DatabaseSwitch.ON));
    status.set(Figure.DATABASES_OFF, active.databases.count(DatabaseSwitch.OFF));
    status.set(Figure.DATABASES_INVALID, active.databases.count(DatabaseSwitch.INVALID));
    status.set(Figure.SWITCHING_TABLES, active.databases.tablesWaiting());
    status.set(Figure.QUEUED_TABLES, queue.queuedTables);
    status.set(Figure.QUEUED_PARTITIONS, queue.queuedPartitions);
    status.set(Figure.LAG_MILLIS, queue.lagMillis);
    status.set(Figure.SWEEP_RUNNING, active.sweep.isRunning() ? 1 : 0);
    status.set(Figure.SWEEP_TABLES_DONE, active.sweep.tablesDone());
    status.set(Figure.SWEEP_TABLES_FOUND, active.sweep.tablesFound());
    if (active.sweep.hasEnded()) {
      status.set(Figure.SECONDS_SINCE_SWEEP, active.sweep.millisSinceEnd() / 1000);
    }
    return status;
  }
}
