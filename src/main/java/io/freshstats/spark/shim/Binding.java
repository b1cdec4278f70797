package io.freshstats.spark.shim;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;

/**
 * A method or constructor of Spark's that is found by reflection, once. That happens at its first
 * call, so one that is missing fails only its own callers, and always with the same message.
 */
final class Binding<T> {
  interface Reflection<R> {
    R run() throws ReflectiveOperationException;
  }

  private interface Call {
    Object with(Object[] arguments) throws ReflectiveOperationException;
  }

  private final Supplier<Call> call;

  private Binding(Reflection<Call> lookup) {
    this.call = Suppliers.memoize(() -> reflect(lookup));
  }

  /** It is called with the receiver, and then the method's arguments. */
  static <T> Binding<T> method(Reflection<Method> lookup) {
    return new Binding<>(
        () -> {
          Method method = lookup.run();
          return all -> method.invoke(all[0], Arrays.copyOfRange(all, 1, all.length));
        });
  }

  static <T> Binding<T> getter(Class<?> type, String name) {
    return method(() -> type.getMethod(name));
  }

  static <T> Binding<T> constructor(Class<T> type) {
    return new Binding<>(() -> primaryConstructor(type)::newInstance);
  }

  /** A case class's {@code copy}. It is called with the original, and a value for each field. */
  static <T> Binding<T> copy(Class<T> type, String... fields) {
    return new Binding<>(
        () -> {
          Constructor<?> constructor = primaryConstructor(type);
          List<String> missing = new ArrayList<>(Arrays.asList(fields));
          List<Call> sources = new ArrayList<>();
          for (Parameter parameter : constructor.getParameters()) {
            Method getter = type.getMethod(parameter.getName());
            int changed = Arrays.asList(fields).indexOf(parameter.getName());
            sources.add(all -> changed < 0 ? getter.invoke(all[0]) : all[1 + changed]);
            missing.remove(parameter.getName());
          }
          if (!missing.isEmpty()) {
            throw new NoSuchFieldException(type + " has no " + missing);
          }
          return all ->
              constructor.newInstance(
                  sources.stream().map(source -> reflect(() -> source.with(all))).toArray());
        });
  }

  @SuppressWarnings("unchecked") // The declaration of each binding states its type.
  T call(Object... arguments) {
    return (T) reflect(() -> call.get().with(arguments));
  }

  private static Constructor<?> primaryConstructor(Class<?> type) {
    return Collections.max(
        Arrays.asList(type.getConstructors()),
        Comparator.comparingInt(Constructor::getParameterCount));
  }

  private static <R> R reflect(Reflection<R> reflection) {
    try {
      return reflection.run();
    } catch (InvocationTargetException e) {
      throw Binding.<RuntimeException>rethrow(requireNonNull(e.getCause()));
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw new IllegalStateException("This Spark is not as FreshStats expects: " + e, e);
    }
  }

  /** Scala declares no exceptions, so a direct call would let any through too. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <E extends Throwable> E rethrow(Throwable thrown) throws E {
    throw (E) thrown;
  }
}
