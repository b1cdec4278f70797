package io.freshstats.catalog;

import io.freshstats.jdbc.Connections;
import io.freshstats.jdbc.UnsupportedMetastoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.concurrent.Semaphore;
import javax.jdo.Constants;
import javax.jdo.JDOException;
import javax.jdo.PersistenceManager;
import javax.jdo.Transaction;
import javax.jdo.datastore.JDOConnection;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.ObjectStore;

/**
 * Borrows connections from the metastore's own pool, so that we need no URL, password or driver.
 *
 * <p>This is the one place that relies on an API which Hive does not support: an {@code
 * ObjectStore} that was never configured still hands out managers of the factory that the whole JVM
 * shares. We never call {@code setConf} on it, because that could rebuild the factory while the
 * metastore is using it.
 */
public final class MetastorePool implements Connections {
  private static final String OBJECT_STORE = "org.apache.hadoop.hive.metastore.ObjectStore";
  private static final String OUR_OBJECT_STORE = "io.freshstats.alter.LockingObjectStore";
  private static final String LEVEL_2_CACHE = "(?i)^datanucleus\\.cache\\.level2\\.type$";

  private final Semaphore permits;

  /**
   * Lends up to the given number of connections at a time.
   *
   * @throws UnsupportedMetastoreException if the metastore's clients might not see what we write
   */
  public MetastorePool(Configuration configuration, int connections) {
    checkRawStore(configuration);
    this.permits = new Semaphore(connections, true);
  }

  /** Checks that the metastore answers from its database, and not from a cache or another store. */
  public static void checkRawStore(Configuration configuration) {
    for (String key : Arrays.asList("metastore.rawstore.impl", "hive.metastore.rawstore.impl")) {
      String store = configuration.getTrimmed(key, OBJECT_STORE);
      if (!store.equals(OBJECT_STORE) && !store.equals(OUR_OBJECT_STORE)) {
        throw new UnsupportedMetastoreException(
            key
                + " is "
                + store
                + ", but only "
                + OBJECT_STORE
                + " is sure to serve what is written to the database");
      }
    }
    // Hive has no second name for this key, but DataNucleus ignores case in keys and values.
    for (String key : configuration.getValByRegex(LEVEL_2_CACHE).keySet()) {
      String type = configuration.getTrimmed(key, "");
      if (!type.equalsIgnoreCase("none")) {
        throw new UnsupportedMetastoreException(
            key
                + " is "
                + type
                + ", but only with none is the metastore sure to serve what is written to the"
                + " database");
      }
    }
  }

  @Override
  public <T> T inTransaction(Work<T> work) throws SQLException {
    permits.acquireUninterruptibly();
    try {
      PersistenceManager manager = new ObjectStore().getPersistenceManager();
      try {
        return run(manager, work);
      } finally {
        manager.close();
      }
    } catch (JDOException e) {
      throw new SQLException(e.getMessage(), e);
    } finally {
      permits.release();
    }
  }

  @Override
  public void createTableOf(String modelClass) throws SQLException {
    PersistenceManager manager = new ObjectStore().getPersistenceManager();
    try {
      manager.getExtent(Class.forName(modelClass));
    } catch (JDOException | ClassNotFoundException e) {
      throw new SQLException(e.getMessage(), e);
    } finally {
      manager.close();
    }
  }

  /**
   * Runs the work inside a JDO transaction, which makes the connection come from the main pool.
   * Otherwise it would come from the tiny secondary pool, which the metastore needs to allocate ids
   * for each object that it creates.
   */
  private static <T> T run(PersistenceManager manager, Work<T> work) throws SQLException {
    Transaction transaction = manager.currentTransaction();
    transaction.setIsolationLevel(Constants.TX_READ_COMMITTED);
    transaction.begin();
    try {
      T result;
      JDOConnection borrowed = manager.getDataStoreConnection();
      try {
        result = work.run((Connection) borrowed.getNativeConnection());
      } finally {
        borrowed.close();
      }
      transaction.commit();
      return result;
    } finally {
      if (transaction.isActive()) {
        transaction.rollback();
      }
    }
  }
}
