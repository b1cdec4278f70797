package io.freshstats.alter;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import io.freshstats.alter.ClientLocks.Call;
import io.freshstats.catalog.ClientRows;
import io.freshstats.hive.HiveObjects;
import io.freshstats.hive.RawStores;
import io.freshstats.stats.TableName;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.hadoop.hive.metastore.ObjectStore;
import org.apache.hadoop.hive.metastore.RawStore;
import org.apache.hadoop.hive.metastore.TransactionalMetaStoreEventListener;
import org.apache.hadoop.hive.metastore.api.ColumnStatistics;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.model.MTable;
import org.jspecify.annotations.Nullable;

/**
 * The metastore's own store, which locks a table or partition before it drops it or changes its
 * column statistics. See {@link ClientLocks}.
 *
 * <p>The metastore fires no pre-event for column statistics, so no listener could take that lock.
 * Instead the listeners name this class in the metastore's {@code rawstore.impl} when it starts.
 *
 * <p>Each method is declared in the form of every Hive from 2.3 to 4.2. A form that the running
 * Hive lacks is never called. The older forms reach the superclass by reflection.
 */
@SuppressWarnings("UngroupedOverloads") // They are grouped by the version of Hive.
public final class LockingObjectStore extends ObjectStore {
  private static final Object STATISTICS_BATCH = new Object();

  private static volatile @Nullable ClientLocks locks;

  /** True while a call is running. The calls that it makes itself need no lock of their own. */
  private boolean inCall;

  /** Until this is called, the store behaves exactly as its superclass does. */
  public static void startLocking(ClientLocks clientLocks) {
    locks = clientLocks;
  }

  /** Runs an alter that takes its own lock, so that its calls of a store take no further ones. */
  static <T> T runAlter(RawStore store, Call<T> alter) throws Throwable {
    ObjectStore base = RawStores.unwrap(store);
    return base instanceof LockingObjectStore
        ? ((LockingObjectStore) base).runAsOneCall(alter)
        : alter.run();
  }

  private <T> T runAsOneCall(Call<T> call) throws Throwable {
    boolean wasInCall = inCall;
    inCall = true;
    try {
      return call.run();
    } finally {
      inCall = wasInCall;
    }
  }

  // Hive 4.1 and 4.2, and older versions where the form is the same.

  @Override
  public boolean dropTable(String catalog, String database, String table) {
    return locked(
        () -> ofTable(catalog, database, table), () -> super.dropTable(catalog, database, table));
  }

  @Override
  public boolean dropPartition(String catalog, String database, String table, List<String> values) {
    return locked(
        () -> ofValues(catalog, database, table, values),
        () -> super.dropPartition(catalog, database, table, values));
  }

  @Override
  public boolean dropPartition(String catalog, String database, String table, String name) {
    return locked(
        () -> ofNames(catalog, database, table, singletonList(name)),
        () -> super.dropPartition(catalog, database, table, name));
  }

  @Override
  public void dropPartitions(String catalog, String database, String table, List<String> names) {
    locked(
        () -> ofNames(catalog, database, table, names),
        () -> {
          super.dropPartitions(catalog, database, table, names);
          return true;
        });
  }

  @Override
  public Map<String, String> updateTableColumnStatistics(
      ColumnStatistics statistics, String writeIds, long writeId) {
    return locked(
        () -> ClientRows.ofTable(HiveObjects.name(statistics)),
        () -> super.updateTableColumnStatistics(statistics, writeIds, writeId));
  }

  @Override
  public Map<String, String> updatePartitionColumnStatistics(
      ColumnStatistics statistics, List<String> values, String writeIds, long writeId) {
    return locked(
        () -> ofValues(statistics, values),
        () -> super.updatePartitionColumnStatistics(statistics, values, writeIds, writeId));
  }

  @Override
  public Map<String, String> updatePartitionColumnStatistics(
      Table table,
      MTable model,
      ColumnStatistics statistics,
      List<String> values,
      String writeIds,
      long writeId) {
    return locked(
        () -> ofValues(statistics, values),
        () ->
            super.updatePartitionColumnStatistics(
                table, model, statistics, values, writeIds, writeId));
  }

  /**
   * Batches take turns. Each locks the metastore's sequence of ids until its transaction ends, and
   * on Derby it would otherwise deadlock with another batch over a lock inside the JVM.
   */
  @Override
  public Map<String, Map<String, String>> updatePartitionColumnStatisticsInBatch(
      Map<String, ColumnStatistics> byPartition,
      Table table,
      List<TransactionalMetaStoreEventListener> listeners,
      String writeIds,
      long writeId) {
    // A batch within an open transaction already holds rows, so it must not wait for its turn.
    synchronized (isActiveTransaction() ? this : STATISTICS_BATCH) {
      return locked(
          () -> ClientRows.ofPartitionsNamed(HiveObjects.name(table), byPartition.keySet()),
          () ->
              super.updatePartitionColumnStatisticsInBatch(
                  byPartition, table, listeners, writeIds, writeId));
    }
  }

  @Override
  public boolean deleteTableColumnStatistics(
      String catalog, String database, String table, List<String> columns, String engine) {
    return deleting(
        columns,
        () -> ofTable(catalog, database, table),
        () -> super.deleteTableColumnStatistics(catalog, database, table, columns, engine));
  }

  @Override
  public boolean deletePartitionColumnStatistics(
      String catalog,
      String database,
      String table,
      List<String> names,
      List<String> columns,
      String engine) {
    return deleting(
        columns,
        () -> ofNames(catalog, database, table, names),
        () ->
            super.deletePartitionColumnStatistics(
                catalog, database, table, names, columns, engine));
  }

  // Hive 4.0.

  @SuppressWarnings("MissingOverride") // Hive 4.1 has this form only as a default of the interface.
  public boolean deleteTableColumnStatistics(
      String catalog, String database, String table, String column, String engine) {
    return deleting(
        columnOrAll(column),
        () -> ofTable(catalog, database, table),
        () -> callSuper("deleteTableColumnStatistics", catalog, database, table, column, engine));
  }

  @SuppressWarnings("MissingOverride")
  public boolean deletePartitionColumnStatistics(
      String catalog,
      String database,
      String table,
      String name,
      List<String> values,
      String column,
      String engine) {
    return deleting(
        columnOrAll(column),
        () -> ofValues(catalog, database, table, values),
        () ->
            callSuper(
                "deletePartitionColumnStatistics",
                catalog,
                database,
                table,
                name,
                values,
                column,
                engine));
  }

  // Hive 3.1, and for the updates 2.3 too.

  public boolean updateTableColumnStatistics(ColumnStatistics statistics) {
    return locked(
        () -> ClientRows.ofTable(HiveObjects.name(statistics)),
        () -> callSuper("updateTableColumnStatistics", statistics));
  }

  public boolean updatePartitionColumnStatistics(ColumnStatistics statistics, List<String> values) {
    return locked(
        () -> ofValues(statistics, values),
        () -> callSuper("updatePartitionColumnStatistics", statistics, values));
  }

  public boolean deleteTableColumnStatistics(
      String catalog, String database, String table, String column) {
    return deleting(
        columnOrAll(column),
        () -> ofTable(catalog, database, table),
        () -> callSuper("deleteTableColumnStatistics", catalog, database, table, column));
  }

  public boolean deletePartitionColumnStatistics(
      String catalog,
      String database,
      String table,
      String name,
      List<String> values,
      String column) {
    return deleting(
        columnOrAll(column),
        () -> ofValues(catalog, database, table, values),
        () ->
            callSuper(
                "deletePartitionColumnStatistics", catalog, database, table, name, values, column));
  }

  // Hive 2.3.

  public boolean dropTable(String database, String table) {
    return locked(
        () -> ofTable(null, database, table), () -> callSuper("dropTable", database, table));
  }

  public boolean dropPartition(String database, String table, List<String> values) {
    return locked(
        () -> ofValues(null, database, table, values),
        () -> callSuper("dropPartition", database, table, values));
  }

  public void dropPartitions(String database, String table, List<String> names) {
    locked(
        () -> ofNames(null, database, table, names),
        () -> callSuper("dropPartitions", database, table, names));
  }

  public boolean deleteTableColumnStatistics(String database, String table, String column) {
    return deleting(
        columnOrAll(column),
        () -> ofTable(null, database, table),
        () -> callSuper("deleteTableColumnStatistics", database, table, column));
  }

  public boolean deletePartitionColumnStatistics(
      String database, String table, String name, List<String> values, String column) {
    return deleting(
        columnOrAll(column),
        () -> ofValues(null, database, table, values),
        () -> callSuper("deletePartitionColumnStatistics", database, table, name, values, column));
  }

  private <T> T locked(Supplier<ClientRows> rows, Call<T> call) {
    return locked(rows, call, (active, found) -> call);
  }

  /**
   * Runs a client's delete of column statistics, under a lock. The statistics may have been ours,
   * and we may have removed them just after the client read them. The metastore would then fail the
   * delete for lack of rows, so in that case this reports success instead.
   */
  private boolean deleting(
      @Nullable List<String> columns, Supplier<ClientRows> rows, Call<Boolean> call) {
    return locked(
        rows,
        call,
        (active, found) ->
            () ->
                (columns != null && active.haveLostOurStatistics(this, found, columns))
                    || call.run());
  }

  /** Runs one call if no lock is needed, and another with the rows locked. */
  private <T> T locked(
      Supplier<ClientRows> rows,
      Call<T> withoutLock,
      BiFunction<ClientLocks, ClientRows, Call<T>> withLock) {
    ClientLocks active = inCall ? null : locks;
    ClientRows found = active == null ? null : active.ifCovered(rows).orElse(null);
    try {
      if (active == null || found == null) {
        return withoutLock.run();
      }
      return runAsOneCall(() -> active.runLocked(this, found, withLock.apply(active, found)));
    } catch (Throwable failure) {
      throw LockingObjectStore.<RuntimeException>rethrow(failure);
    }
  }

  /**
   * Lets the superclass's checked exceptions through, which differ from one version to the next.
   */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <E extends Throwable> E rethrow(Throwable failure) throws E {
    throw (E) failure;
  }

  /** Calls a method that only an older Hive is sure to have. Returns false if it has no result. */
  private boolean callSuper(String name, @Nullable Object... arguments) throws Throwable {
    // Only a String can be null in these forms.
    Class<?>[] types = new Class<?>[arguments.length];
    for (int i = 0; i < arguments.length; i++) {
      Object argument = arguments[i];
      types[i] =
          argument == null
              ? String.class
              : argument instanceof List ? List.class : argument.getClass();
    }
    MethodType type =
        MethodType.methodType(ObjectStore.class.getMethod(name, types).getReturnType(), types);
    MethodHandle method =
        MethodHandles.lookup().findSpecial(ObjectStore.class, name, type, LockingObjectStore.class);
    return Boolean.TRUE.equals(method.bindTo(this).invokeWithArguments(arguments));
  }

  /** The one column, or no column for null, which to Hive means all of them. */
  private static List<String> columnOrAll(@Nullable String column) {
    return column == null ? emptyList() : singletonList(column);
  }

  private static ClientRows ofTable(@Nullable String catalog, String database, String table) {
    return ClientRows.ofTable(TableName.of(catalog, database, table));
  }

  private static ClientRows ofNames(
      @Nullable String catalog, String database, String table, List<String> names) {
    return ClientRows.ofPartitionsNamed(TableName.of(catalog, database, table), names);
  }

  private static ClientRows ofValues(
      @Nullable String catalog, String database, String table, List<String> values) {
    return ClientRows.ofPartitions(TableName.of(catalog, database, table), singletonList(values));
  }

  private static ClientRows ofValues(ColumnStatistics statistics, List<String> values) {
    return ClientRows.ofPartitions(HiveObjects.name(statistics), singletonList(values));
  }
}
