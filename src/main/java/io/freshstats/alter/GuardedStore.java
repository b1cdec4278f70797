package io.freshstats.alter;

import com.google.common.reflect.Reflection;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import org.apache.hadoop.hive.metastore.RawStore;
import org.jspecify.annotations.Nullable;

/**
 * The store that one alter works with. It lets us act when the alter's transaction begins and ends.
 */
final class GuardedStore implements InvocationHandler {

  private final RawStore real;
  private final Runnable opener;
  private final Runnable afterEnd;
  private boolean opened;

  private GuardedStore(RawStore real, Runnable opener, Runnable afterEnd) {
    this.real = real;
    this.opener = opener;
    this.afterEnd = afterEnd;
  }

  /**
   * Wraps the store for one alter.
   *
   * @param opener opens the alter's transaction, in the place of the store's own method
   * @param afterEnd runs after the commit or rollback, which is before the alter's events fire
   */
  static RawStore around(RawStore real, Runnable opener, Runnable afterEnd) {
    return Reflection.newProxy(RawStore.class, new GuardedStore(real, opener, afterEnd));
  }

  /**
   * Forwards each call to the real store, with two exceptions. The first {@code openTransaction}
   * runs the opener instead, which opens the transaction and takes our lock in it. After the commit
   * or rollback that ends the transaction, {@code afterEnd} lets the next alter begin.
   */
  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
    String name = method.getName();
    if (!opened && name.equals("openTransaction")) {
      opened = true;
      opener.run();
      return true;
    }
    Object result = forward(real, method, arguments);
    boolean ends = name.equals("commitTransaction") || name.equals("rollbackTransaction");
    if (ends && !real.isActiveTransaction()) {
      afterEnd.run();
    }
    return result;
  }

  /** Calls a method, and throws what the method throws. */
  static @Nullable Object forward(Object target, Method method, Object[] arguments)
      throws Throwable {
    try {
      return method.invoke(target, arguments);
    } catch (InvocationTargetException e) {
      throw e.getTargetException();
    }
  }
}
