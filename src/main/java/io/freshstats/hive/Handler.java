package io.freshstats.hive;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.hadoop.hive.metastore.AlterHandler;
import org.apache.hadoop.hive.metastore.MetaStorePreEventListener;
import org.apache.hadoop.hive.metastore.RawStore;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.PreAlterTableEvent;

/**
 * The metastore's request handler, which fires the events. It is reached by reflection, because its
 * class differs between versions and its lists of hooks are private.
 */
public final class Handler {
  private static final String PRE_LISTENERS = "preListeners";
  private static final String ALTER_HANDLER = "alterHandler";

  private final Object handler;

  private Handler(Object handler) {
    this.handler = handler;
  }

  /** The handler that fired an event or a pre-event. */
  public static Handler of(Object event) {
    Method getter =
        HiveObjects.getter(event.getClass(), "getIHMSHandler")
            .orElseGet(() -> HiveObjects.getter(event.getClass(), "getHandler").get());
    return new Handler(
        requireNonNull(HiveObjects.call(getter, event), "the event names no handler"));
  }

  /** The {@code RawStore} that the handler keeps for the current thread. */
  public RawStore store() {
    return (RawStore)
        requireNonNull(
            HiveObjects.call(HiveObjects.getter(handler.getClass(), "getMS").get(), handler));
  }

  @SuppressWarnings("unchecked")
  public List<MetaStorePreEventListener> preListeners() {
    return (List<MetaStorePreEventListener>) Fields.get(handler, PRE_LISTENERS);
  }

  /** Appends a listener. The list is replaced by a copy, because other threads are reading it. */
  public void addPreListener(MetaStorePreEventListener listener) {
    List<MetaStorePreEventListener> longer = new CopyOnWriteArrayList<>(preListeners());
    longer.add(listener);
    Fields.set(handler, PRE_LISTENERS, longer);
  }

  /**
   * The object that carries out each alter of a table or partition, once all pre-events have
   * passed.
   */
  public AlterHandler alterHandler() {
    return (AlterHandler) Fields.get(handler, ALTER_HANDLER);
  }

  public void setAlterHandler(AlterHandler alterHandler) {
    Fields.set(handler, ALTER_HANDLER, alterHandler);
  }

  /** The pre-event that the handler would fire for an alter that changes nothing in this table. */
  public PreAlterTableEvent preAlterEventFor(Table table) {
    try {
      Constructor<?> constructor = PreAlterTableEvent.class.getConstructors()[0];
      return (PreAlterTableEvent)
          constructor.newInstance(table.deepCopy(), table.deepCopy(), handler);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Could not build a PreAlterTableEvent", e);
    }
  }
}
