package io.freshstats.hive;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;

/** Reads and writes the private fields of Hive's objects. */
final class Fields {
  private Fields() {}

  static Object get(Object owner, String name) {
    try {
      return requireNonNull(find(owner, name).get(owner), name);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("Could not read the field " + name, e);
    }
  }

  static void set(Object owner, String name, Object value) {
    try {
      find(owner, name).set(owner, value);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException("Could not write the field " + name, e);
    }
  }

  private static Field find(Object owner, String name) {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (field.getName().equals(name)) {
          field.setAccessible(true);
          return field;
        }
      }
    }
    throw new IllegalStateException(owner.getClass().getName() + " has no field " + name);
  }
}
