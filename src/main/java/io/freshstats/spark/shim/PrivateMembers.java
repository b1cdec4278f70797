package io.freshstats.spark.shim;

import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** Reaches the few private members of Spark's classes for which Spark offers no other way. */
final class PrivateMembers {
  private PrivateMembers() {}

  /** Replaces the value of an instance's field, even a final one, that {@code type} declares. */
  static void set(Class<?> type, Object target, String name, Object value) {
    try {
      Field field = type.getDeclaredField(name);
      field.setAccessible(true);
      field.set(target, value);
    } catch (ReflectiveOperationException e) {
      throw unexpected(e);
    }
  }

  /** Calls a method without parameters that {@code type} declares. */
  static void run(Class<?> type, Object target, String name) {
    try {
      Method method = type.getDeclaredMethod(name);
      method.setAccessible(true);
      method.invoke(target);
    } catch (ReflectiveOperationException e) {
      throw unexpected(e);
    }
  }

  private static IllegalStateException unexpected(ReflectiveOperationException cause) {
    return new IllegalStateException("This Spark is not as FreshStats expects: " + cause, cause);
  }
}
