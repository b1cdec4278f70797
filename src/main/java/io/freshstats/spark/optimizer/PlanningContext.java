package io.freshstats.spark.optimizer;

import static java.util.Collections.singletonMap;

import io.freshstats.spark.shim.Causes;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.Warnings;
import io.freshstats.support.Threads;
import java.io.IOException;
import java.security.PrivilegedAction;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.sql.SparkSession;

/** One run of one of our rules: its session and user, and the deadline for all of its work. */
final class PlanningContext {
  /**
   * The caches and threads that all sessions of the JVM share, however each session was built. All
   * of it is bounded.
   */
  static final class Shared {
    static final Shared OF_JVM = new Shared();

    final Warnings warnings = new Warnings();
    final TableCache tables = new TableCache();
    final FileMeasurements files = new FileMeasurements();
    final PartitionSetResolver resolver = new PartitionSetResolver(files);
    final StoreReader store = new StoreReader(warnings);

    private final ExecutorService workers =
        Executors.newFixedThreadPool(WORKERS, Threads.named("planning"));

    private Shared() {}
  }

  private static final int WORKERS = 8;

  /**
   * The fraction of the timeout that a worker may wait. It gives up before the query does, so that
   * the error can name what it was waiting for.
   */
  private static final double WORKERS_SHARE = 0.9;

  private static final ThreadLocal<Boolean> IS_WORKER = ThreadLocal.withInitial(() -> false);

  final SparkSession session;
  final SparkSettings settings;
  final Shared shared;
  final UserGroupInformation user;

  private final long start = Threads.now();
  private final long timeoutMillis;

  PlanningContext(SparkSession session, SparkSettings settings, Shared shared) throws IOException {
    this.session = session;
    this.settings = settings;
    this.shared = shared;
    this.user = UserGroupInformation.getCurrentUser();
    this.timeoutMillis = settings.timeout().toMillis();
  }

  /** Whether this thread runs a task of ours, for which our rules must start no further task. */
  static boolean isOnWorker() {
    return IS_WORKER.get();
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

  /** Runs one task as {@link #callAll} does. */
  <T> Optional<T> call(Object subject, Supplier<T> task) {
    return Optional.ofNullable(callAll(singletonMap(subject, task)).get(subject));
  }

  /**
   * Runs the tasks in parallel, and returns the results of those that succeed in time. The others
   * are logged. A key names what its task reads, for the message of a timeout.
   */
  <K, T> Map<K, T> callAll(Map<K, Supplier<T>> tasks) {
    Map<K, Future<T>> running = new LinkedHashMap<>();
    tasks.forEach(
        (subject, task) -> running.put(subject, shared.workers.submit(asThisQuery(task))));
    Map<K, T> results = new HashMap<>();
    running.forEach(
        (subject, work) -> {
          try {
            results.put(subject, await(work, start + timeoutMillis - Threads.now()));
          } catch (TimeoutException e) {
            shared.warnings.warn(
                new IllegalStateException(
                    "reading " + subject + " took longer than spark.freshstats.timeout", e));
          } catch (IllegalStateException failure) {
            shared.warnings.warn(failure);
          }
          // An interrupt could leave Spark's one connection to the metastore in the middle of a
          // call.
          work.cancel(false);
        });
    return results;
  }

  /** Wraps a task to run with the calling thread's user and class loader, and with this session. */
  private <T> Callable<T> asThisQuery(Supplier<T> task) {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    PrivilegedAction<T> action = Warnings.recordingAsThisThread(task)::get;
    return () -> {
      IS_WORKER.set(true);
      Thread.currentThread().setContextClassLoader(loader);
      SparkSession.setActiveSession(session);
      try {
        return user.doAs(action);
      } finally {
        SparkSession.clearActiveSession();
      }
    };
  }
}
