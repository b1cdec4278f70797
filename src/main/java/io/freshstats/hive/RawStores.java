package io.freshstats.hive;

import io.freshstats.stats.TableName;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.function.Supplier;
import javax.jdo.PersistenceManager;
import org.apache.hadoop.hive.metastore.ObjectStore;
import org.apache.hadoop.hive.metastore.RawStore;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;

/** Uses a {@code RawStore}, the metastore's own access to its database, on every version. */
public final class RawStores {
  private static final int MAX_READS = 3;

  /** Hive 2.3 has no catalogs. */
  private static final Optional<Method> GET_TABLE_WITHOUT_CATALOG =
      HiveObjects.getter(RawStore.class, "getTable", String.class, String.class);

  private RawStores() {}

  /** Returns the {@code ObjectStore} behind the proxy that the metastore puts around it. */
  public static ObjectStore unwrap(RawStore store) {
    if (Proxy.isProxyClass(store.getClass())) {
      return (ObjectStore) Fields.get(Proxy.getInvocationHandler(store), "base");
    }
    return (ObjectStore) store;
  }

  /**
   * Returns the manager that runs the {@code ObjectStore}'s own transactions. It is read from the
   * private field, because the public getter would create a new manager.
   */
  public static PersistenceManager managerOf(ObjectStore store) {
    return (PersistenceManager) Fields.get(store, "pm");
  }

  /** The table as it is stored now. No event is fired. */
  public static Optional<Table> table(RawStore store, TableName name) {
    if (GET_TABLE_WITHOUT_CATALOG.isPresent()) {
      Method getTable = GET_TABLE_WITHOUT_CATALOG.get();
      return Optional.ofNullable(
          (Table) HiveObjects.call(getTable, store, name.database(), name.table()));
    }
    try {
      return Optional.ofNullable(store.getTable(name.catalog(), name.database(), name.table()));
    } catch (MetaException e) {
      throw new IllegalStateException("Could not read " + name, e);
    }
  }

  /**
   * Reads a table's storage descriptor again if it has no columns. The metastore can return such a
   * copy while an alter replaces the columns, and Spark would fail at the end of a write, when it
   * sends that copy back.
   */
  public static void restoreMissingColumns(Table table, Supplier<RawStore> store) {
    for (int reads = 0; reads < MAX_READS && lacksColumns(table); reads++) {
      table(store.get(), HiveObjects.name(table)).ifPresent(stored -> table.setSd(stored.getSd()));
    }
  }

  /** Whether the table has no columns although it needs some. An Avro table needs none. */
  private static boolean lacksColumns(Table table) {
    StorageDescriptor storage = table.getSd();
    return storage != null
        && storage.getColsSize() == 0
        && !HiveObjects.descriptor(storage).serde.contains("Avro");
  }
}
