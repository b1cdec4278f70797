package io.freshstats;

import com.google.common.collect.Maps;
import io.freshstats.refresh.Outcomes;
import io.freshstats.settings.ServerConfiguration;
import io.freshstats.settings.ServerStatus;
import io.freshstats.settings.ServerStatus.Figure;
import io.freshstats.settings.ServerStatus.Listed;
import io.freshstats.stats.Condition;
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
    // First, so that a table which has left this list is on the others.
    status.set(Listed.PENDING, active.queue.pendingTables());
    status.set(Listed.FAILING, active.queue.failingTables());
    status.set(Listed.UNSIZED, Maps.transformValues(outcomes.tables.unsized(), Condition::reason));
    status.set(Listed.SKIPPED, Maps.transformValues(outcomes.tables.skipped(), Skip::reason));
    status.set(
        Listed.WITHHELD,
        Maps.asMap(active.permissions.withheldTables(), table -> "a user may not alter it"));
    status.set(Figure.PRE_LISTENER, hooks.hasPreListener() ? 1 : 0);
    hooks.failure().ifPresent(status::setHookFailure);
    status.set(Figure.GUARDED_TABLES, outcomes.tables.guarded());
    status.set(Figure.QUEUED_TABLES, active.queue.queuedTables());
    status.set(Figure.QUEUED_PARTITIONS, active.queue.queuedPartitions());
    status.set(Figure.LAG_MILLIS, active.queue.lagMillis());
    status.set(Figure.SWEEP_RUNNING, active.sweep.isRunning() ? 1 : 0);
    status.set(Figure.SWEEP_TABLES_DONE, active.sweep.tablesDone());
    status.set(Figure.SWEEP_TABLES_FOUND, active.sweep.tablesFound());
    if (active.sweep.hasEnded()) {
      status.set(Figure.SECONDS_SINCE_SWEEP, active.sweep.millisSinceEnd() / 1000);
    }
    return status;
  }
}
