package io.freshstats.spark.optimizer;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Maps;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.ToIntFunction;

/**
 * A bounded cache whose reader says how old a value may be. Guava's own expiry is fixed when a
 * cache is built, but each session has its own interval, and can change it.
 */
final class AgedCache<K, V> {
  private final Ticker ticker;
  private final Cache<K, Map.Entry<V, Stopwatch>> cache;

  AgedCache(long capacity, ToIntFunction<V> weigher) {
    this(CacheBuilder.newBuilder(), Ticker.systemTicker(), capacity, weigher);
  }

  AgedCache(
      CacheBuilder<Object, Object> builder,
      Ticker ticker,
      long capacity,
      ToIntFunction<V> weigher) {
    this.ticker = ticker;
    // Guava divides the capacity among segments. With one, a single value may use all of it.
    this.cache =
        builder
            .concurrencyLevel(1)
            .maximumWeight(capacity)
            .weigher((K key, Map.Entry<V, Stopwatch> aged) -> weigher.applyAsInt(aged.getKey()))
            .build();
  }

  Optional<V> get(K key) {
    return Optional.ofNullable(cache.getIfPresent(key)).map(Map.Entry::getKey);
  }

  Optional<V> getIfYoungerThan(Duration maxAge, K key) {
    return Optional.ofNullable(cache.getIfPresent(key))
        .filter(aged -> aged.getValue().elapsed(TimeUnit.MILLISECONDS) < maxAge.toMillis())
        .map(Map.Entry::getKey);
  }

  void remove(K key) {
    cache.invalidate(key);
  }

  void put(K key, V value) {
    cache.put(key, Maps.immutableEntry(value, Stopwatch.createStarted(ticker)));
  }
}
