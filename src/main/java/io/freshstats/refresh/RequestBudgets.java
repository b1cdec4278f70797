package io.freshstats.refresh;

import static io.freshstats.support.HangingFileSystems.fileSystemOf;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.freshstats.settings.Settings;
import io.freshstats.support.Clock;
import io.freshstats.support.RateLimiter;
import java.time.Duration;

/**
 * Limits the requests that checks and sweeps send to each file system, such as one bucket or one
 * HDFS cluster. An object store bills each request, so these limits bound the bill.
 */
public final class RequestBudgets {
  /** The most requests that one check sends to an object store. */
  static final int MAX_PER_CHECK = 16;

  /** Checks can save up their unused requests for this long. */
  private static final Duration CHECK_BURST = Duration.ofMinutes(1);

  /** Sweeps can save up theirs for this long, which is the default time between two sweeps. */
  private static final Duration SWEEP_BURST = Duration.ofHours(6);

  private final Settings settings;
  private final LoadingCache<String, RateLimiter> checks;
  private final LoadingCache<String, RateLimiter> sweeps;

  RequestBudgets(Settings settings, Clock clock) {
    this.settings = settings;
    CacheBuilder<Object, Object> bounded = CacheBuilder.newBuilder().maximumSize(10_000);
    this.checks =
        bounded.build(
            CacheLoader.from(
                fileSystem -> new RateLimiter(clock, checkRate(fileSystem), CHECK_BURST)));
    this.sweeps =
        bounded.build(
            CacheLoader.from(
                () -> new RateLimiter(clock, settings.objectStoreSweepRate(), SWEEP_BURST)));
  }

  private int checkRate(String fileSystem) {
    return settings.isOnObjectStore(fileSystem)
        ? settings.objectStoreCheckRate()
        : settings.checkRate();
  }

  /**
   * How many requests one check may now send to the file system of a location. A check gets at most
   * half of what is available, so that a table of many partitions leaves some to other tables.
   */
  public int allowedForCheck(String location) {
    long half = (checks.getUnchecked(fileSystemOf(location)).available() + 1) / 2;
    return (int)
        Math.min(half, settings.isOnObjectStore(location) ? MAX_PER_CHECK : Integer.MAX_VALUE);
  }

  void chargeCheck(String location, int requests) {
    checks.getUnchecked(fileSystemOf(location)).charge(requests);
  }

  void chargeSweep(String location, int requests) {
    sweeps.getUnchecked(fileSystemOf(location)).charge(requests);
  }

  /** False while the last sweep has left some object store's budget overdrawn. */
  public boolean allowAnotherSweep() {
    return sweeps.asMap().values().stream().allMatch(budget -> budget.millisUntilRepaid() == 0);
  }
}
