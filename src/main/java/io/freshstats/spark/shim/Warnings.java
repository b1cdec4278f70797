package io.freshstats.spark.shim;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.support.Failures;
import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each kind of failure of the extension once, and not for every query. */
public final class Warnings {
  private static final Logger LOG =
      LoggerFactory.getLogger("io.freshstats.spark.FreshStatsExtension");
  private static final String OF_STORE = "store";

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

  public void warn(Throwable failure) {
    String cause = Causes.describe(failure);
    String kind = failure instanceof StoreUnavailableException ? OF_STORE : cause;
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
