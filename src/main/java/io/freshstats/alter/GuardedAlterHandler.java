package io.freshstats.alter;

import static java.util.Collections.singletonList;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import com.google.common.reflect.Reflection;
import io.freshstats.catalog.ClientRows;
import io.freshstats.hive.Handler;
import io.freshstats.stats.TableName;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.hive.metastore.AlterHandler;
import org.apache.hadoop.hive.metastore.RawStore;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.jspecify.annotations.Nullable;

/**
 * Stands in front of the metastore's {@code AlterHandler}, and passes each alter of a table or of
 * partitions through the {@link AlterGuard}. It is a proxy, because the methods' parameters differ
 * between versions. All begin with a store, a warehouse and the parts of the table's name.
 */
public final class GuardedAlterHandler implements InvocationHandler {
  private static final int STORE = 0;
  private static final int FIRST_NAME = 2;

  private final AlterHandler real;
  private final Supplier<Optional<AlterGuard>> activeGuard;

  private GuardedAlterHandler(AlterHandler real, Supplier<Optional<AlterGuard>> activeGuard) {
    this.real = real;
    this.activeGuard = activeGuard;
  }

  /** Guards a handler's alters, unless they are guarded already. */
  public static void attachTo(Handler handler, Supplier<Optional<AlterGuard>> activeGuard) {
    AlterHandler real = handler.alterHandler();
    if (!Proxy.isProxyClass(real.getClass())
        || !(Proxy.getInvocationHandler(real) instanceof GuardedAlterHandler)) {
      handler.setAlterHandler(
          Reflection.newProxy(AlterHandler.class, new GuardedAlterHandler(real, activeGuard)));
    }
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    Optional<AlterGuard> guard = activeGuard.get();
    if (!guard.isPresent() || !method.getName().startsWith("alter")) {
      return GuardedStore.forward(real, method, arguments);
    }
    RawStore store = (RawStore) arguments[STORE];
    AlterGuard.Alter alter =
        guardedStore -> {
          arguments[STORE] = guardedStore;
          return LockingObjectStore.runAlter(
                  store, () -> Optional.ofNullable(GuardedStore.forward(real, method, arguments)))
              .orElse(null);
        };
    boolean hasCatalog = method.getParameterTypes()[FIRST_NAME + 2] == String.class;
    int database = hasCatalog ? FIRST_NAME + 1 : FIRST_NAME;
    Supplier<TableName> table =
        () ->
            TableName.of(
                hasCatalog ? (String) arguments[FIRST_NAME] : null,
                (String) arguments[database],
                (String) arguments[database + 1]);
    Object subject = arguments[database + 2];
    if (subject instanceof Table) {
      return guard.get().alterTable(store, table.get(), (Table) subject, alter);
    }
    Object next = arguments[database + 3];
    Supplier<ClientRows> rows =
        () -> ClientRows.ofPartitions(table.get(), storedValues(subject, next));
    return guard.get().alterPartitions(store, rows, () -> sentPartitions(subject, next), alter);
  }

  /** After the table's name comes either a list of partitions, or old values and one partition. */
  @SuppressWarnings("unchecked")
  private static List<Partition> sentPartitions(@Nullable Object first, @Nullable Object second) {
    return second instanceof Partition
        ? singletonList((Partition) second)
        : (List<Partition>) requireNonNull(first);
  }

  /** The values under which the partitions are stored. Old values are given only for a rename. */
  @SuppressWarnings("unchecked")
  private static List<List<String>> storedValues(@Nullable Object first, @Nullable Object second) {
    if (second instanceof Partition && first != null && !((List<String>) first).isEmpty()) {
      return singletonList((List<String>) first);
    }
    return sentPartitions(first, second).stream().map(Partition::getValues).collect(toList());
  }
}
