package io.freshstats.alter;

import static java.util.Collections.emptyMap;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.util.concurrent.Uninterruptibles;
import io.freshstats.catalog.ClientRows;
import io.freshstats.hive.Definitions;
import io.freshstats.hive.HiveObjects;
import io.freshstats.hive.RawStores;
import io.freshstats.metrics.Outcome;
import io.freshstats.metrics.Outcomes;
import io.freshstats.settings.Settings;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.support.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.apache.hadoop.hive.metastore.RawStore;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a write-back from undoing another client's alter, and keeps alters apart from our writes.
 *
 * <p>The metastore can alter a table only by replacing all of it. A <em>write-back</em> is an alter
 * that is sent only for its statistics, with the definition as the client read it. Spark sends one
 * after each write to a table that has a size, so our sizes provoke them. Stored as it was sent, a
 * write-back would undo any alter that came between its read and its commit.
 *
 * <pre>
 * get_table     The client's copy gets a {@link Stamp}.
 * alter_table   The stamp is taken off, and shows whether this is a write-back.
 *               The alter waits for its turn among this JVM's alters of the table.
 *   begin       The alter locks the table in the database, which excludes other metastores and our writes.
 *               A write-back gets the stored definition in the place of its own.
 *               A size that Spark has stripped is replaced, so that Spark never sees a bare count.
 *   commit      The lock and the turn are released, and only then do the events fire.
 * </pre>
 *
 * <p>The turn comes first so that alters of one table are served in order, and so that only one of
 * them at a time asks the database for the lock. Nothing is remembered between calls.
 */
public final class AlterGuard {
  /** The metastore's own work on an alter, which it does through the given store. */
  interface Alter {
    @Nullable Object runOn(RawStore store) throws Throwable;
  }

  private final Settings settings;
  private final ClientLocks locks;
  private final Outcomes outcomes;

  private final long writeBackWaitMillis;

  /** A table's turn lasts as long as some alter refers to it. */
  private final LoadingCache<TableName, ReentrantLock> turns =
      CacheBuilder.newBuilder()
          .weakValues()
          .build(CacheLoader.from(() -> new ReentrantLock(/* fair= */ true)));

  /** Whether this thread's latest alter came without the size that we had given its table. */
  @SuppressWarnings("ThreadLocalUsage") // A JVM has one guard.
  private final ThreadLocal<Boolean> strippedSize = ThreadLocal.withInitial(() -> false);

  /** Builds the guard of a metastore whose clients give up after the given time. */
  public AlterGuard(
      Settings settings, Duration clientTimeout, ClientLocks locks, Outcomes outcomes) {
    this.settings = settings;
    this.locks = locks;
    this.outcomes = outcomes;

    this.writeBackWaitMillis =
        Math.min(settings.writeBackWait().toMillis(), clientTimeout.toMillis() / 2);
  }

  /**
   * Whether the alter whose event this thread is firing ends a write by Spark. The event cannot
   * show that, because the size that Spark stripped has been replaced. It answers true only once.
   */
  public boolean takeEndOfWrite() {
    boolean stripped = strippedSize.get();
    strippedSize.remove();
    return stripped;
  }

  /** Runs an alter of partitions in a transaction that has locked them. */
  @Nullable Object alterPartitions(
      RawStore store, Supplier<ClientRows> partitions, Supplier<List<Partition>> sent, Alter alter)
      throws Throwable {
    Optional<ClientRows> rows = locks.ifCovered(partitions);
    if (!rows.isPresent()) {
      return alter.runOn(store);
    }
    for (Partition partition : sent.get()) {
      releaseOwnSize(partition.getParameters());
    }
    Runnable open =
        () ->
            locks.openLocked(
                RawStores.unwrap(store), rows.get(), Threads.now() + ClientLocks.WAIT_MILLIS);
    return alter.runOn(GuardedStore.around(store, open, () -> {}));
  }

  /** Runs an alter of a table with the protections that the class comment describes. */
  @Nullable Object alterTable(RawStore store, TableName name, Table sent, Alter alter)
      throws Throwable {
    strippedSize.remove();
    Table asSent = sent.deepCopy();
    TableAlter guarded = new TableAlter(store, name, sent);
    try {
      return alter.runOn(
          guarded.concernsUs()
              ? GuardedStore.around(store, guarded::open, guarded::endTurn)
              : store);
    } catch (Throwable failure) {
      // After a failure of its database, the metastore tries again with the same object.
      Definitions.copyAll(asSent, sent);
      throw failure;
    } finally {
      guarded.endTurn();
    }
  }

  /** Applies {@link StatsPolicy#releaseOwnSize} to the parameters that a client has sent. */
  private static void releaseOwnSize(@Nullable Map<String, String> parameters) {
    if (parameters != null) {
      StatsParameters sent = StatsParameters.of(HiveObjects.copy(parameters));
      StatsParameters released = StatsPolicy.releaseOwnSize(sent);
      if (!released.equals(sent)) {
        parameters.keySet().removeAll(sent.asMap().keySet());
        parameters.putAll(released.asMap());
      }
    }
  }

  /** One attempt at an alter of a table. */
  private final class TableAlter {
    private final RawStore store;
    private final TableName name;
    private final Table sent;
    private final Optional<Stamp> stamp;
    private Stamp.Purpose purpose = Stamp.Purpose.ALTER;
    private @Nullable ReentrantLock turn;

    TableAlter(RawStore store, TableName name, Table sent) {
      this.store = store;
      this.name = name;
      this.sent = sent;
      this.stamp = Stamp.takeFrom(sent);
    }

    /**
     * Whether this alter needs protection, because we keep statistics of the table or did until
     * now.
     *
     * <p>It also sets {@link #purpose}, which says whether the client means to change the
     * definition or only the statistics. That is read from the stamp, our record of the copy that
     * the client had read.
     */
    boolean concernsUs() {
      try {
        if (stamp.isPresent() && name.equals(HiveObjects.name(sent))) {
          purpose = stamp.get().purposeOf(sent);
        }
        StoredTable table = HiveObjects.table(sent, emptyMap());
        return settings.eligibility().covers(name)
            && (stamp.isPresent()
                || table.target().statistics().isFingerprinted()
                || !settings.eligibility().skipWithoutDatabase(table).isPresent());
      } catch (RuntimeException tableIsInvalid) {
        // The metastore will tell the client, in its own words.
        return false;
      }
    }

    /**
     * Opens the alter's transaction, and then corrects the table that the client has sent, in three
     * ways.
     *
     * <ul>
     *   <li>An alter that was sent only for its statistics gets the definition that is stored now.
     *   <li>Statistics that we had hidden in the client's copy are put back.
     *   <li>If Spark has removed the table's size, as it does after a write, that key is filled in.
     * </ul>
     */
    void open() {
      boolean locked = openLocked();
      boolean isWriteBack = purpose != Stamp.Purpose.ALTER;

      Optional<Table> stored = Optional.empty();
      if (isWriteBack || HiveObjects.statistics(sent).hasUnknownSparkSize()) {
        stored = RawStores.table(store, name);
      }
      try {
        if (stored.isPresent()) {
          if (isWriteBack) {
            settleWriteBack(stored.get(), locked);
          }
          restoreHiddenSize(HiveObjects.statistics(stored.get()));
        }
        replaceStrippedSize();
        if (!strippedSize.get()) {
          releaseOwnSize(sent.getParameters());
        }
      } catch (RuntimeException failure) {
        outcomes.errorInCall(() -> name, failure);
      }
    }

    /**
     * Waits for the alter's turn and lock, and opens its transaction. Returns whether it got the
     * lock.
     */
    private boolean openLocked() {
      if (settings.protectAlters()) {
        long waitMillis =
            purpose == Stamp.Purpose.SPARK_WRITE_BACK
                ? writeBackWaitMillis
                : ClientLocks.WAIT_MILLIS;
        long deadline = Threads.now() + waitMillis;
        ReentrantLock next = turns.getUnchecked(name);
        if (Uninterruptibles.tryLockUninterruptibly(next, waitMillis, TimeUnit.MILLISECONDS)) {
          turn = next;
          return locks.openLocked(RawStores.unwrap(store), ClientRows.ofTable(name), deadline);
        }
        locks.reportUnlocked(name, "another alter of the table took too long");
      }
      store.openTransaction();
      return false;
    }

    /** Lets this JVM's next alter of the same table begin, if this alter was holding it up. */
    void endTurn() {
      if (turn != null) {
        turn.unlock();
        turn = null;
      }
    }

    /**
     * Gives a write-back the stored definition. Without the lock it stays as it was sent, because
     * the stored table may then have been read halfway through another alter.
     */
    private void settleWriteBack(Table stored, boolean locked) {
      boolean outdated = !stamp.get().hasDefinitionOf(stored);
      if (!locked) {
        if (outdated || settings.protectAlters()) {
          outcomes.problem(
              Outcome.ALTER_LOST,
              name.toString(),
              "a write-back went ahead unprotected, and may have undone another client's alter;"
                  + " check the table's latest alters");
        }
        return;
      }
      if (Definitions.describeSameFiles(sent, stored)) {
        Definitions.copyDefinition(stored, sent);
      } else {
        // Statistics of another directory, or of a dropped table of this name, say nothing of it.
        Definitions.copyAll(stored, sent);
        Stamp.removeFrom(sent);
      }
      outcomes.count(Outcome.ALTER_SAVED, outdated ? 1 : 0);
    }

    /**
     * Puts the stored statistics back if the client's copy had its size hidden, which must not be
     * stored.
     */
    private void restoreHiddenSize(StatsParameters stored) {
      StatsParameters hidden = StatsPolicy.hideSparkSize(stored);
      boolean sawHiddenSize =
          !hidden.equals(stored) && stamp.isPresent() && stamp.get().hadSparkStatistics(hidden);
      StatsParameters statistics = HiveObjects.statistics(sent);
      HiveObjects.replaceStatistics(
          sent, statistics, StatsPolicy.restoreSparkSize(statistics, stored, sawHiddenSize));
    }

    /**
     * Fills in Spark's size if the client has stripped it. Without that key, Spark would plan on
     * our row count and on a size that the guard has not raised.
     */
    private void replaceStrippedSize() {
      StoredTable table = HiveObjects.table(sent, emptyMap());
      StatsTarget target = table.target();
      if (target.statistics().lostSparkSize()
          && !settings.eligibility().skipWithoutDatabase(table).isPresent()) {
        HiveObjects.replaceStatistics(
            sent,
            target.statistics(),
            settings.policy().fillSparkSize(target, System.currentTimeMillis()));
        strippedSize.set(true);
      }
    }
  }
}
