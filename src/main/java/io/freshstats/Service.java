package io.freshstats;

import io.freshstats.alter.AlterGuard;
import io.freshstats.catalog.MetastoreDb;
import io.freshstats.catalog.MetastorePool;
import io.freshstats.jdbc.UnsupportedMetastoreException;
import io.freshstats.metrics.Outcomes;
import io.freshstats.schedule.DatabaseSwitches;
import io.freshstats.schedule.RefreshQueue;
import io.freshstats.settings.ServerConfiguration;
import io.freshstats.settings.SettingException;
import io.freshstats.settings.Settings;
import io.freshstats.support.Clock;
import io.freshstats.support.Failures;
import io.freshstats.support.Threads;
import io.freshstats.support.Version;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * FreshStats in one JVM. Hive builds a listener for each handler and each embedded client, and all
 * of them share this. It is either active or, having said why once, idle.
 */
final class Service {

  private static final Logger LOG = LoggerFactory.getLogger(Service.class);
  private static final long START_WAIT_MILLIS = 10_000;
  private static final long RECONNECT_MILLIS = 5000;

  private static final String STARTING = "starting";
  private static final String ACTIVE = "active";

  private static @Nullable Service shared;

  private final Clock logClock = Clock.system("log");
  private final Outcomes outcomes = new Outcomes(logClock);
  private final Hooks hooks = new Hooks();
  private final CompletableFuture<Components> components = new CompletableFuture<>();
  private volatile String state = STARTING;
  private boolean sweeping;

  /**
   * The JVM's service, started by the first call. It never throws: that would stop the metastore.
   */
  static synchronized Service shared(Configuration configuration) {
    Service service = shared;
    try {
      ServerConfiguration.applySystemProperties(configuration);
      if (service == null) {
        service = new Service();
        shared = service;
        service.start(configuration);
      }
      if (service.mayWrite()) {
        service.hooks.useLockingStore(configuration);
      }
      if (isCalledByStartingServer()) {
        service.sweepOnceActive();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (Throwable failure) {
      LOG.error("FreshStats could not start, and stays idle", failure);
    }
    return service == null ? new Service() : service;
  }

  Hooks hooks() {
    return hooks;
  }

  /** False once it is clear that this JVM will write nothing: it is idle, or in a dry run. */
  private boolean mayWrite() {
    return state.equals(STARTING) || state.equals(ACTIVE);
  }

  /** See {@link Hooks#attach}. */
  boolean attach(Object event, Configuration configuration) {
    return hooks.attach(event, () -> new FreshStatsPreListener(configuration, this), this::alters);
  }

  /** An embedded client must not sweep: there can be many, and they come and go. */
  private static boolean isCalledByStartingServer() {
    return Arrays.stream(new Throwable().getStackTrace())
        .anyMatch(
            frame ->
                frame.getClassName().equals("org.apache.hadoop.hive.metastore.HiveMetaStore")
                    && frame.getMethodName().equals("startMetaStore"));
  }

  /** Gives the start a bounded time to finish before the port opens. */
  private void start(Configuration original) throws InterruptedException {
    Configuration configuration = new Configuration(original);
    StatusPublisher status = new StatusPublisher(original, hooks, outcomes, logClock);
    Thread starter =
        Threads.named("start")
            .newThread(
                () -> {
                  startOrGoIdle(configuration);
                  if (components.isDone()) {
                    status.keepPublishing(state, components.join());
                  } else {
                    status.publishIdle(state);
                  }
                });
    starter.start();
    starter.join(START_WAIT_MILLIS);
  }

  private void startOrGoIdle(Configuration configuration) {
    try {
      registerMetrics();
      Settings settings = new Settings(configuration);
      settings.unknownKeys().forEach(key -> LOG.warn("FreshStats ignores the unknown key {}", key));
      settings
          .retiredKeys()
          .forEach(key -> LOG.warn("FreshStats no longer reads {}; see CHANGELOG.md", key));
      if (!settings.enabled()) {
        state = "idle: hive.freshstats.enabled is false";
        LOG.info("FreshStats is {}", state);
        return;
      }
      MetastoreDb database = connect(new MetastorePool(configuration, settings.connections()));
      Components started = new Components(settings, configuration, database, outcomes);
      started.warmUp();
      state = settings.dryRun() ? "dry run" : ACTIVE;
      components.complete(started);
      LOG.info("FreshStats {} has started: {}", Version.get(), state);

    } catch (SettingException | UnsupportedMetastoreException e) {
      state = "idle: " + e.getMessage();

      LOG.error("FreshStats stays {}", state);
    } catch (Throwable failure) {
      state = "idle: " + Failures.describe(failure);
      LOG.error("FreshStats could not start, and stays idle", failure);
    }
  }

  private void registerMetrics() {
    try {
      Metrics.register(this);
    } catch (Exception e) {
      LOG.warn("FreshStats runs without its MBean: {}", Failures.describe(e));
    }
  }

  private MetastoreDb connect(MetastorePool pool) throws InterruptedException {
    while (true) {
      try {
        return new MetastoreDb(pool);
      } catch (SQLException failure) {
        outcomes.error("the start", failure);
        Thread.sleep(RECONNECT_MILLIS);
      }
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // An idle service never sweeps.
  private void sweepOnceActive() {
    if (!sweeping) {
      sweeping = true;
      components.thenAccept(
          active -> {
            active.databases.startRefreshingTables();
            active.sweep.start();
          });
    }
  }

  Optional<Components> components() {
    return components.isDone() ? Optional.of(components.join()) : Optional.empty();
  }

  /**
   * The components, if they may act on clients' calls. A dry run changes nothing that a client
   * sees.
   */
  Optional<Components> intercepting() {
    return components().filter(active -> !active.settings.dryRun());
  }

  Optional<RefreshQueue> queue() {
    return components().map(active -> active.queue);
  }

  Optional<DatabaseSwitches> databases() {
    return components().map(active -> active.databases);
  }

  Optional<AlterGuard> alters() {
    return intercepting().map(active -> active.alters);
  }

  Outcomes outcomes() {
    return outcomes;
  }

  String state() {
    return state;
  }
}
