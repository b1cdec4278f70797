package io.freshstats.columns.store;

import io.freshstats.support.Failures;
import io.freshstats.support.Threads;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Shuts an embedded database down soon after this JVM's last use of it, so that another process can
 * open it. The short delay avoids a restart of the database between the tables of one query.
 */
final class EmbeddedDerby {
  private static final long LINGER_MILLIS = 500;
  private static final ScheduledExecutorService TIMER = Threads.timer("derby");
  private static final Map<Path, EmbeddedDerby> DATABASES = new ConcurrentHashMap<>();

  /** Held during each transaction, so that this JVM runs only one at a time on the database. */
  final Object turn = new Object();

  private int users;
  private long uses;

  private EmbeddedDerby() {}

  static EmbeddedDerby in(Path directory) {
    return DATABASES.computeIfAbsent(
        directory.toAbsolutePath().normalize(), unused -> new EmbeddedDerby());
  }

  /**
   * Whether a connection failed because another process has the database open or is creating it.
   */
  static boolean isInUse(Throwable failure) {
    return Failures.anyInChain(
        failure, each -> Arrays.asList("XSDB6", "XBM0J", "XBM0A").contains(each.getSQLState()));
  }

  synchronized void acquire() {
    users++;
    uses++;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The task catches what can go wrong.
  synchronized void release(StoreAddress address) {
    long lastUse = uses;
    if (--users == 0) {
      TIMER.schedule(() -> shutDown(address, lastUse), LINGER_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  /**
   * Shuts the database down, unless it has been acquired again since the shutdown was scheduled.
   */
  private synchronized void shutDown(StoreAddress address, long lastUse) {
    if (uses == lastUse) {
      try {
        address.connect("shutdown").close();
      } catch (SQLException expected) {
        // Derby reports a shutdown that succeeded as a failure to connect.
      }
    }
  }
}
