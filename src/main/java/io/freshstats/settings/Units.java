package io.freshstats.settings;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses amounts that carry a unit. Only 0 may go without one, except in a size for Spark. */
public final class Units {
  public static final String DURATION = "a duration with a unit (ms, s, m, h or d)";
  public static final String SIZE = "a size with a unit (B, KB, MB, GB or TB)";

  private static final Pattern AMOUNT = Pattern.compile("(\\d{1,15}(?:\\.\\d{1,6})?) *([a-z]*)");
  private static final Map<String, Long> MILLISECONDS = new HashMap<>();
  private static final Map<String, Long> BYTES = new HashMap<>();

  static {
    define(MILLISECONDS, 1, "ms", "msec");
    define(MILLISECONDS, 1000, "s", "sec", "second", "seconds");
    define(MILLISECONDS, 60_000, "m", "min", "minute", "minutes");
    define(MILLISECONDS, 3_600_000, "h", "hour", "hours");
    define(MILLISECONDS, 86_400_000, "d", "day", "days");
    // Powers of 1024 under every spelling, as in Hive and Spark.
    define(BYTES, 1, "b");
    define(BYTES, 1L << 10, "k", "kb", "kib");
    define(BYTES, 1L << 20, "m", "mb", "mib");
    define(BYTES, 1L << 30, "g", "gb", "gib");
    define(BYTES, 1L << 40, "t", "tb", "tib");
  }

  private Units() {}

  private static void define(Map<String, Long> units, long factor, String... names) {
    for (String name : names) {
      units.put(name, factor);
    }
  }

  public static Optional<Boolean> flag(String text) {
    return Optional.of(text).filter(it -> it.matches("(?i)true|false")).map(Boolean::valueOf);
  }

  public static Optional<Duration> duration(String text) {
    return parse(text, MILLISECONDS).map(Duration::ofMillis);
  }

  public static Optional<Long> bytes(String text) {
    return parse(text, BYTES);
  }

  /** Parses a size as Spark's settings have it, where a number without a unit means bytes. */
  public static Optional<Long> sparkBytes(String text) {
    return bytes(text.matches("\\d+") ? text + "B" : text);
  }

  private static Optional<Long> parse(String text, Map<String, Long> units) {
    Matcher amount = AMOUNT.matcher(text.trim().toLowerCase(Locale.ROOT));
    if (!amount.matches()) {
      return Optional.empty();
    }
    if (amount.group().equals("0")) {
      return Optional.of(0L);
    }
    return Optional.ofNullable(units.get(amount.group(2)))
        .map(factor -> new BigDecimal(amount.group(1)).multiply(BigDecimal.valueOf(factor)))
        .filter(value -> value.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) <= 0)
        .map(BigDecimal::longValue);
  }
}
