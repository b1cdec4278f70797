package io.freshstats.spark.shim;

import com.google.common.collect.BiMap;
import com.google.common.collect.HashBiMap;

/**
 * The texts that stand in Spark's settings in the place of secrets.
 *
 * <p>A placeholder is valid as long as the JVM lives. A program may stop its SparkContext and start
 * another from the system properties or from a copy of the old settings, and that one needs the
 * secret too. Nothing here is public, because SQL's {@code reflect} can call public static methods.
 */
final class Placeholders {
  private static final BiMap<String, String> SECRETS = HashBiMap.create();

  private Placeholders() {}

  /** Returns the secret's placeholder, which is the same each time. */
  static synchronized String hide(String secret) {
    String placeholder = SECRETS.inverse().get(secret);
    if (placeholder == null) {
      placeholder = "hidden-by-freshstats-" + (SECRETS.size() + 1);
      SECRETS.put(placeholder, secret);
    }
    return placeholder;
  }

  static synchronized boolean isPlaceholder(String text) {
    return SECRETS.containsKey(text);
  }

  /** Returns the secret for a placeholder, and any other text as it is. */
  static synchronized String reveal(String text) {
    return SECRETS.getOrDefault(text, text);
  }
}
