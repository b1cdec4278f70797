package io.freshstats.spark.optimizer;

import com.google.common.base.Stopwatch;
import com.google.common.base.Ticker;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.ToIntFunction;

/**
 * A bounded cache whose reader says how old a value may be. Guava's own expiry is fixed when a
 * cache is built, but each session has its own interval, and can change it.
 */
final class AgedCache<K, V> {
  private static final class Aged<V> {
    final V value;
    final Stopwatch age;

    Aged(V value, Stopwatch age) {
      this.value = value;
      this.age = age;
    }
  }

  private final Ticker ticker;
  private final Cache<K, Aged<V>> cache;

  AgedCache(Ticker ticker, long capacity, ToIntFunction<V> weigher) {
    this(CacheBuilder.newBuilder(), ticker, capacity, weigher);
  }

  AgedCache(
      CacheBuilder<Object, Object> builder,
      Ticker ticker,
      long capacity,
      ToIntFunction<V> weigher) {
    this.ticker = ticker;
    // With more segments, one value could fill only a share of the capacity.
    this.cache =
        builder
            .concurrencyLevel(1)
            .maximumWeight(capacity)
            .weigher((K key, Aged<V> aged) -> weigher.applyAsInt(aged.value))
            .build();
  }

  Optional<V> get(K key) {
    return Optional.ofNullable(cache.getIfPresent(key)).map(aged -> aged.value);
  }

  Optional<V> getIfYoungerThan(Duration maxAge, K key) {
    return Optional.ofNullable(cache.getIfPresent(key))
        .filter(aged -> aged.age.elapsed(TimeUnit.MILLISECONDS) < maxAge.toMillis())
        .map(aged -> aged.value);
  }

  void put(K key, V value) {
    cache.put(key, new Aged<>(value, Stopwatch.createStarted(ticker)));
  }
}
