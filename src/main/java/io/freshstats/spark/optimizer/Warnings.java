package io.freshstats.spark.optimizer;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.spark.shim.Causes;
import io.freshstats.support.Failures;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs each kind of failure once, and not for every query. */
final class Warnings {
  private static final Logger LOG =
      LoggerFactory.getLogger("io.freshstats.spark.FreshStatsExtension");

  private final Cache<String, Boolean> told =
      CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(100).build();

  void warn(Throwable failure) {
    String cause = Causes.describe(failure);
    String kind = failure instanceof StoreReader.UnavailableException ? "store" : cause;
    LOG.debug("A query is planned without FreshStats", failure);
    if (told.asMap().putIfAbsent(kind, true) == null) {
      LOG.warn("Planning without FreshStats: {}", Failures.oneLine(cause));
    }
  }

  /** Notes that the sketch store has answered, so that its next failure is logged again. */
  void storeRecovered() {
    told.invalidate("store");
  }
}
