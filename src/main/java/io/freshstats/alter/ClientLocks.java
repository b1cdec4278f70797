package io.freshstats.alter;

import com.google.common.util.concurrent.Uninterruptibles;
import io.freshstats.catalog.ClientRows;
import io.freshstats.catalog.MetastoreDb;
import io.freshstats.hive.RawStores;
import io.freshstats.jdbc.Connections;
import io.freshstats.metrics.Outcome;
import io.freshstats.metrics.Outcomes;
import io.freshstats.stats.Eligibility;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import io.freshstats.support.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import javax.jdo.datastore.JDOConnection;
import org.apache.hadoop.hive.metastore.ObjectStore;

/**
 * Has a client's call lock the rows that it is about to change, in the call's own transaction.
 *
 * <p>A call does not queue for a lock inside the database, except on Derby. It tries, pauses and
 * tries again. So it cannot be part of a deadlock with one of our writes, its wait has a limit, and
 * between tries it holds no connection unless its transaction was already open. A call that does
 * not get its lock still goes ahead, as it would on a stock metastore; that is logged and counted.
 */
public final class ClientLocks {
  /** A call of the metastore's, which may throw whatever the metastore throws. */
  interface Call<T> {
    T run() throws Throwable;
  }

  /** How long any call but Spark's write-back waits. It is half of Trino's default timeout. */
  static final long WAIT_MILLIS = 5000;

  private static final int LONGEST_PAUSE_MILLIS = 16;

  private final MetastoreDb database;
  private final Eligibility eligibility;
  private final Outcomes outcomes;

  public ClientLocks(MetastoreDb database, Eligibility eligibility, Outcomes outcomes) {
    this.database = database;
    this.eligibility = eligibility;
    this.outcomes = outcomes;
  }

  /**
   * The rows of a call, unless we never write to their table or the call's arguments are invalid.
   */
  Optional<ClientRows> ifCovered(Supplier<ClientRows> rows) {
    try {
      return Optional.of(rows.get()).filter(found -> eligibility.covers(found.table()));
    } catch (RuntimeException argumentIsMissing) {
      // The metastore will tell the client, in its own words.
      return Optional.empty();
    }
  }

  /**
   * Opens a transaction, or a nested one, and locks the rows in it. The transaction is open on
   * return, whether or not the rows are locked.
   *
   * @param deadline on the clock of {@link Threads#now}
   * @return whether the rows are locked
   */
  boolean openLocked(ObjectStore store, ClientRows rows, long deadline) {
    boolean nested = store.isActiveTransaction();
    for (int tries = 1; ; tries++) {
      store.openTransaction();
      try {
        if (onConnection(store, connection -> rows.tryLock(database, connection))) {
          return true;
        }
      } catch (SQLException | RuntimeException failure) {
        reportUnlocked(rows.table(), "the lock failed with " + Failures.describe(failure));
        if (!nested) {
          // PostgreSQL accepts no further statement in a transaction in which one has failed.
          store.rollbackTransaction();
          store.openTransaction();
        }
        return false;
      }
      if (Threads.now() >= deadline) {
        reportUnlocked(rows.table(), "another call held the lock for too long");
        return false;
      }
      store.commitTransaction();
      // The pause varies, so that the tries do not fall into step with another client's loop.
      int pause = 1 + ThreadLocalRandom.current().nextInt(Math.min(tries, LONGEST_PAUSE_MILLIS));
      Uninterruptibles.sleepUninterruptibly(pause, TimeUnit.MILLISECONDS);
    }
  }

  /**
   * Runs a call of the store in a transaction that has locked the rows, or failing that as it is.
   */
  <T> T runLocked(ObjectStore store, ClientRows rows, Call<T> call) throws Throwable {
    if (!openLocked(store, rows, Threads.now() + WAIT_MILLIS)) {
      store.commitTransaction();
      return call.run();
    }
    boolean committed = false;
    try {
      T result = call.run();
      committed = store.commitTransaction();
      return result;
    } finally {
      if (!committed) {
        store.rollbackTransaction();
      }
    }
  }

  /** See {@link ClientRows#haveLostOurStatisticsOf}. */
  boolean haveLostOurStatistics(ObjectStore store, ClientRows rows, List<String> columns) {
    try {
      return onConnection(
          store, connection -> rows.haveLostOurStatisticsOf(columns, database, connection));
    } catch (SQLException failure) {
      outcomes.error(rows.table().toString(), failure);
      return false;
    }
  }

  void reportUnlocked(TableName table, String cause) {
    outcomes.problem(
        Outcome.ALTER_UNORDERED,
        table.toString(),
        "a client's change went ahead without its lock, because " + cause);
  }

  /** Runs SQL in the store's open transaction. */
  private static <T> T onConnection(ObjectStore store, Connections.Work<T> work)
      throws SQLException {
    JDOConnection borrowed = RawStores.managerOf(store).getDataStoreConnection();
    try {
      return work.run((Connection) borrowed.getNativeConnection());
    } finally {
      borrowed.close();
    }
  }
}
