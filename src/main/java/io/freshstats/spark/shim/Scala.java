package io.freshstats.spark.shim;

import static io.freshstats.spark.shim.Binding.getter;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import scala.Option;
import scala.Tuple2;
import scala.collection.immutable.Map$;
import scala.collection.immutable.Nil$;
import scala.runtime.AbstractFunction1;

/** Converts between Java's collections and those of Scala 2.12 or 2.13. */
@SuppressWarnings("unchecked")
public final class Scala {
  private static final Binding<scala.collection.immutable.Map<?, ?>> UPDATED =
      Binding.method(
          () ->
              scala.collection.immutable.Map.class.getMethod(
                  "updated", Object.class, Object.class));

  private Scala() {}

  /** Reads a collection that {@link SparkShim} has no method for, as tests of plans do. */
  public static <T> List<T> callForList(Object target, String getter) {
    return list(
        Binding.<scala.collection.Iterable<T>>getter(target.getClass(), getter).call(target));
  }

  public static <T> List<T> list(scala.collection.Iterable<T> items) {
    List<T> list = new ArrayList<>();
    for (scala.collection.Iterator<T> each = items.iterator(); each.hasNext(); ) {
      list.add(each.next());
    }
    return list;
  }

  /** A list that is a {@code Seq} in either sense. */
  static Object seq(List<?> items) {
    scala.collection.immutable.List<Object> list =
        (scala.collection.immutable.List<Object>) (Object) Nil$.MODULE$;
    for (int i = items.size() - 1; i >= 0; i--) {
      list = list.$colon$colon((Object) items.get(i));
    }
    return list;
  }

  public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> entries) {
    scala.collection.immutable.Map<?, ?> map = Map$.MODULE$.empty();
    for (Map.Entry<K, V> entry : entries.entrySet()) {
      map = UPDATED.call(map, entry.getKey(), entry.getValue());
    }
    return (scala.collection.immutable.Map<K, V>) map;
  }

  public static <K, V> Map<K, V> javaMap(scala.collection.Iterable<Tuple2<K, V>> map) {
    Map<K, V> entries = new HashMap<>();
    list(map).forEach(entry -> entries.put(entry._1(), entry._2()));
    return entries;
  }

  public static <T> Optional<T> optional(Option<T> option) {
    return option.isDefined() ? Optional.ofNullable(option.get()) : Optional.empty();
  }

  public static <A, B> scala.Function1<A, B> function(Function<A, B> function) {
    return new AbstractFunction1<A, B>() {
      @Override
      public B apply(A argument) {
        return function.apply(argument);
      }
    };
  }
}
