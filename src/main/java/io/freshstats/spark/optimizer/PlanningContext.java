package io.freshstats.spark.optimizer;

import io.freshstats.spark.shim.Causes;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.support.Threads;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.sql.SparkSession;

/** One run of {@link StatisticsRule}: its session, and the deadline for all of its work. */
final class PlanningContext {
  /** What the sessions of one application keep between queries. All of it is bounded. */
  static final class Shared {
    final Warnings warnings = new Warnings();
    final TableCache tables = new TableCache();
    final FileMeasurements files = new FileMeasurements();
    final PartitionSetResolver resolver = new PartitionSetResolver(files);
    final StoreReader store = new StoreReader(warnings);
    private final ExecutorService workers =
        Executors.newFixedThreadPool(WORKERS, Threads.named("planning"));
  }

  private static final int WORKERS = 8;

  /**
   * The fraction of the timeout that a worker may wait. It gives up before the query does, so that
   * the error can name what it was waiting for.
   */
  private static final double WORKERS_SHARE = 0.9;

  final SparkSession session;
  final SparkSettings settings;
  final Shared shared;
  private final long start = Threads.now();
  private final long timeoutMillis;

  PlanningContext(SparkSession session, SparkSettings settings, Shared shared) {
    this.session = session;
    this.settings = settings;
    this.shared = shared;
    this.timeoutMillis = settings.timeout().toMillis();
  }

  /** How long a worker may still wait. */
  long remainingMillis() {
    return Math.max(0, start + (long) (timeoutMillis * WORKERS_SHARE) - Threads.now());
  }

  <T> T await(Future<T> work) throws TimeoutException {
    return await(work, remainingMillis());
  }

  private static <T> T await(Future<T> work, long millis) throws TimeoutException {
    try {
      return work.get(millis, TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IllegalStateException) {
        throw (IllegalStateException) e.getCause();
      }
      throw new IllegalStateException(Causes.describe(e), e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("the query was interrupted", e);
    }
  }

  /**
   * Runs the tasks in parallel, and waits for all of them. A key names what its task reads, for the
   * message of a timeout.
   */
  void runAll(Map<?, Runnable> tasks) throws IOException {
    Map<Object, Future<?>> running = new LinkedHashMap<>();
    for (Map.Entry<?, Runnable> task : tasks.entrySet()) {
      running.put(task.getKey(), shared.workers.submit(asThisQuery(task.getValue())));
    }
    try {
      running.forEach(
          (name, work) -> {
            try {
              await(work, start + timeoutMillis - Threads.now());
            } catch (TimeoutException e) {
              throw new IllegalStateException(
                  "reading " + name + " took longer than spark.freshstats.timeout", e);
            }
          });
    } finally {
      // An interrupt could leave Spark's one connection to the metastore in the middle of a call.
      running.values().forEach(work -> work.cancel(false));
    }
  }

  /** Wraps a task to run with the calling thread's user and class loader, and with this session. */
  private Runnable asThisQuery(Runnable task) throws IOException {
    UserGroupInformation user = UserGroupInformation.getCurrentUser();
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    PrivilegedAction<Boolean> action =
        () -> {
          task.run();
          return true;
        };
    return () -> {
      Thread.currentThread().setContextClassLoader(loader);
      SparkSession.setActiveSession(session);
      try {
        user.doAs(action);
      } finally {
        SparkSession.clearActiveSession();
      }
    };
  }
}
