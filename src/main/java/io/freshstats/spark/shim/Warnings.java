package io.freshstats.spark.shim;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.support.Failures;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each kind of failure of the extension once, and not for every query. */
public final class Warnings {
  private static final Logger LOG =
      LoggerFactory.getLogger("io.freshstats.spark.FreshStatsExtension");
  private static final String OF_STORE = "store";

  /** Where this thread's failures are noted besides the log, if someone has asked for them. */
  private static final ThreadLocal<Optional<Set<String>>> RECORD =
      ThreadLocal.withInitial(Optional::empty);

  private final Cache<String, Boolean> told =
      CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(100).build();

  /**
   * Returns what a rule of ours makes of a plan. If the rule fails in any way, it logs that and
   * returns the fallback, so that the query runs as it would without the extension.
   */
  public <T> T attempt(Callable<T> rule, T fallback) {
    try {
      return rule.call();
    } catch (Exception | LinkageError | AssertionError failure) {
      warn(failure);
      return fallback;
    }
  }

  /** Does some work, and adds the cause of each failure during it to a thread-safe set. */
  public static <T> T recordingInto(Set<String> causes, Supplier<T> work) {
    Optional<Set<String>> outer = RECORD.get();
    RECORD.set(Optional.of(causes));
    try {
      return work.get();
    } finally {
      RECORD.set(outer);
    }
  }

  /** Wraps work for another thread, so that its failures are recorded where this thread's are. */
  public static <T> Supplier<T> recordingAsThisThread(Supplier<T> work) {
    Optional<Set<String>> causes = RECORD.get();
    return causes.isPresent() ? () -> recordingInto(causes.get(), work) : work;
  }

  public void warn(Throwable failure) {
    String cause = Causes.describe(failure);
    String kind = failure instanceof StoreUnavailableException ? OF_STORE : cause;
    RECORD.get().ifPresent(causes -> causes.add(cause));
    LOG.debug("A query is planned without FreshStats", failure);
    if (told.asMap().putIfAbsent(kind, true) == null) {
      LOG.warn("Planning without FreshStats: {}", Failures.oneLine(cause));
    }
  }

  /** Notes that the sketch store has answered, so that its next failure is logged again. */
  public void storeRecovered() {
    told.invalidate(OF_STORE);
  }

  /** The sketch store is slow, down or of another format. */
  public static final class StoreUnavailableException extends IllegalStateException {
    public StoreUnavailableException(String message) {
      super(message);
    }
  }
}
