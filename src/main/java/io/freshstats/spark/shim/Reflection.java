package io.freshstats.spark.shim;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import com.google.common.primitives.Primitives;
import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Calls into Spark by name, for {@link SparkShim} and {@link Scala}, which state the types. */
final class Reflection {
  private interface Call {
    Object run() throws ReflectiveOperationException;
  }

  private static final ClassValue<ListMultimap<String, Method>> METHODS =
      new ClassValue<ListMultimap<String, Method>>() {
        @Override
        protected ListMultimap<String, Method> computeValue(Class<?> type) {
          return Multimaps.index(Arrays.asList(type.getMethods()), Method::getName);
        }
      };

  private Reflection() {}

  /** Calls the method of that name which takes these arguments. */
  static Object call(Object target, String name, Object... arguments) {
    return callAs(target.getClass(), target, name, arguments);
  }

  /**
   * Calls a method as a supertype declares it, for a class whose own methods name missing types.
   */
  static Object callAs(Class<?> type, Object target, String name, Object... arguments) {
    return reflect(
        () -> {
          for (Method method : METHODS.get(type).get(name)) {
            if (accepts(method.getParameterTypes(), arguments)) {
              // The target may be of a subclass that is not public.
              method.setAccessible(true);
              return method.invoke(target, arguments);
            }
          }
          throw new NoSuchMethodException(type.getName() + "." + name);
        });
  }

  private static boolean accepts(Class<?>[] types, Object[] arguments) {
    boolean accepted = types.length == arguments.length;
    for (int i = 0; accepted && i < types.length; i++) {
      accepted = Primitives.wrap(types[i]).isInstance(arguments[i]);
    }
    return accepted;
  }

  /** Calls a class's constructor. The parameters after the given ones get their default values. */
  static <T> T construct(Class<T> type, Object... arguments) {
    return type.cast(
        reflect(
            () -> {
              Constructor<?> constructor = primaryConstructor(type);
              Object[] all = Arrays.copyOf(arguments, constructor.getParameterCount());
              for (int i = arguments.length; i < all.length; i++) {
                all[i] = type.getMethod("$lessinit$greater$default$" + (i + 1)).invoke(null);
              }
              return constructor.newInstance(all);
            }));
  }

  /** A case class's {@code copy}, with new values for the named fields. */
  static <T> T copy(Class<T> type, Object original, Map<String, Object> changes) {
    return type.cast(
        reflect(
            () -> {
              Constructor<?> constructor = primaryConstructor(type);
              List<String> fields =
                  Lists.transform(Arrays.asList(constructor.getParameters()), Parameter::getName);
              if (!fields.containsAll(changes.keySet())) {
                throw new NoSuchFieldException(type + " lacks one of " + changes.keySet());
              }
              return constructor.newInstance(
                  fields.stream()
                      .map(
                          field ->
                              changes.containsKey(field)
                                  ? changes.get(field)
                                  : call(original, field))
                      .toArray());
            }));
  }

  private static Constructor<?> primaryConstructor(Class<?> type) {
    return Collections.max(
        Arrays.asList(type.getConstructors()),
        Comparator.comparingInt(Constructor::getParameterCount));
  }

  private static Object reflect(Call call) {
    try {
      return call.run();
    } catch (InvocationTargetException e) {
      throw Reflection.<RuntimeException>rethrow(requireNonNull(e.getCause()));
    } catch (ReflectiveOperationException | IllegalArgumentException e) {
      throw new IllegalStateException("This Spark is not as FreshStats expects: " + e, e);
    }
  }

  /** Throws any exception unwrapped, even a checked one, as a direct call into Scala would. */
  @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
  private static <E extends Throwable> E rethrow(Throwable thrown) throws E {
    throw (E) thrown;
  }
}
