package io.freshstats;

import io.freshstats.alter.AlterGuard;
import io.freshstats.alter.GuardedAlterHandler;
import io.freshstats.alter.LockingObjectStore;
import io.freshstats.hive.Handler;
import io.freshstats.support.Failures;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Completes the installation from whichever listener the operator has listed.
 *
 * <p>FreshStats has four hooks in the metastore. The handler builds its pre-event listeners before
 * its event listeners, and shows itself to a listener only in an event. That decides how each hook
 * is added:
 *
 * <table>
 *   <caption>The hooks</caption>
 *   <tr><td>{@link FreshStatsListener}<td>to the configuration, by the pre-event listener's constructor
 *   <tr><td>{@link LockingObjectStore}<td>to the configuration, by either constructor
 *   <tr><td>{@link FreshStatsPreListener}<td>to the handler, at the first event
 *   <tr><td>{@link GuardedAlterHandler}<td>to the handler, at the first event or pre-event
 * </table>
 */
final class Hooks {
  private static final Logger LOG = LoggerFactory.getLogger(Hooks.class);

  private volatile boolean hasEventListener;
  private volatile boolean hasPreListener;
  private volatile @Nullable String failure;

  /** Notes that the metastore has built the event listener. */
  void eventListenerBuilt() {
    hasEventListener = true;
  }

  /** Notes that the metastore has built the pre-event listener, and has it build the other too. */
  void preListenerBuilt(Configuration configuration) {
    hasPreListener = true;
    String listener = FreshStatsListener.class.getName();
    // From Hive 3 on, the key without "hive." overrides the other wherever it is set.
    for (String key :
        Arrays.asList("hive.metastore.event.listeners", "metastore.event.listeners")) {
      List<String> listed = new ArrayList<>(configuration.getTrimmedStringCollection(key));
      if (!listed.contains(listener)
          && (key.startsWith("hive.") || configuration.get(key) != null)) {
        listed.add(listener);
        configuration.set(key, String.join(",", listed));
      }
    }
  }

  /** Has the metastore use our store for the connections that it serves from now on. */
  void useLockingStore(Configuration configuration) {
    try {
      // If the class did not fit this Hive, naming it would fail every call.
      Class<?> store =
          Class.forName(
              LockingObjectStore.class.getName(),
              true,
              Thread.currentThread().getContextClassLoader());
      configuration.set("hive.metastore.rawstore.impl", store.getName());
      configuration.set("metastore.rawstore.impl", store.getName());
    } catch (ClassNotFoundException | LinkageError e) {
      fail("its store, so drops and column statistics are not protected", e);
    }
  }

  /**
   * Adds what is missing to the handler that fired an event. It never throws.
   *
   * @return whether the handler now has all hooks
   */
  synchronized boolean attach(
      Object event,
      Supplier<FreshStatsPreListener> preListener,
      Supplier<Optional<AlterGuard>> guard) {
    try {
      Handler handler = Handler.of(event);
      // The guard comes first, because only it takes off the stamps that the listener hands out.
      GuardedAlterHandler.attachTo(handler, guard);
      if (handler.preListeners().stream().noneMatch(FreshStatsPreListener.class::isInstance)) {
        handler.addPreListener(preListener.get());
        LOG.info("FreshStats has attached its pre-event listener");
      }
      hasPreListener = true;
      return true;
    } catch (Throwable e) {
      fail("to the metastore's handler, so alters are not protected and reads may go unchecked", e);
      return false;
    }
  }

  private void fail(String what, Throwable cause) {
    failure = "FreshStats could not attach " + what + " (" + Failures.describe(cause) + ")";
    LOG.error(failure, cause);
  }

  boolean hasEventListener() {
    return hasEventListener;
  }

  /** False until the first event if it is not listed, and for good if a hook could not be added. */
  boolean hasPreListener() {
    return hasPreListener && failure == null;
  }

  /** What could not be attached, and why. */
  Optional<String> failure() {
    return Optional.ofNullable(failure);
  }
}
