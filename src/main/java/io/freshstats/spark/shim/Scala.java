package io.freshstats.spark.shim;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import scala.Option;
import scala.collection.JavaConverters;
import scala.collection.immutable.Map$;

/** Converts between Java's collections and those of Scala 2.12 or 2.13. */
@SuppressWarnings("unchecked")
public final class Scala {
  private Scala() {}

  /**
   * Calls a method that returns a {@code Seq}, and converts the result. Meant only for this package
   * and for tests of plans.
   */
  public static <T> List<T> callForList(Object target, String method, Object... arguments) {
    return list((scala.collection.Iterable<T>) Reflection.call(target, method, arguments));
  }

  public static <T> List<T> list(scala.collection.Iterable<T> items) {
    return new ArrayList<>(JavaConverters.asJavaCollection(items));
  }

  /** Converts to a Scala list, which is a {@code Seq} under both Scala 2.12 and 2.13. */
  static Object seq(List<?> items) {
    return JavaConverters.asScalaBuffer(items).toList();
  }

  /** Does what {@link #seq} does, for a method that overrides one of Spark's. */
  public static <T> scala.collection.immutable.Seq<T> immutableSeq(List<T> items) {
    return (scala.collection.immutable.Seq<T>) seq(items);
  }

  public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> entries) {
    Object map = Map$.MODULE$.empty();
    for (Map.Entry<K, V> entry : entries.entrySet()) {
      map = Reflection.call(map, "updated", entry.getKey(), entry.getValue());
    }
    return (scala.collection.immutable.Map<K, V>) map;
  }

  public static <T> scala.collection.immutable.Set<T> set(Set<T> items) {
    return JavaConverters.asScalaSet(items).toSet();
  }

  public static <K, V> Map<K, V> javaMap(scala.collection.Map<K, V> map) {
    return new HashMap<>(JavaConverters.mapAsJavaMap(map));
  }

  public static <T> Optional<T> optional(Option<T> option) {
    return option.isDefined() ? Optional.ofNullable(option.get()) : Optional.empty();
  }
}
