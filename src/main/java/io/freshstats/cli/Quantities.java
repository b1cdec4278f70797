package io.freshstats.cli;

import java.util.Locale;
import java.util.OptionalLong;

/** Sizes and counts as people read them. */
final class Quantities {
  private static final String ABSENT = "-";
  private static final String[] UNITS = {"KB", "MB", "GB", "TB", "PB", "EB"};

  private Quantities() {}

  /** Formats bytes in powers of 1024, as our settings and Spark's threshold count them. */
  static String size(long bytes) {
    if (bytes == Long.MAX_VALUE) {
      return "Long.MAX_VALUE";
    }
    if (bytes < 1024) {
      return bytes + " B";
    }
    int unit = 0;
    double amount = bytes / 1024.0;
    while (amount >= 1023.95) {
      amount /= 1024;
      unit++;
    }
    return String.format(Locale.ROOT, "%.1f %s", amount, UNITS[unit]);
  }

  static String size(OptionalLong bytes) {
    return bytes.isPresent() ? size(bytes.getAsLong()) : ABSENT;
  }

  /** Formats a size followed by its exact bytes, so that two close sizes can be told apart. */
  static String exactSize(OptionalLong bytes) {
    return bytes.orElse(0) < 1024 ? size(bytes) : size(bytes) + " (" + number(bytes) + ")";
  }

  static String number(OptionalLong value) {
    return value.isPresent() ? String.format(Locale.ROOT, "%,d", value.getAsLong()) : ABSENT;
  }

  static String time(long millis) {
    long seconds = millis / 1000;
    return seconds < 120
        ? seconds + " s"
        : seconds < 7200 ? seconds / 60 + " min" : seconds / 3600 + " h";
  }

  /** Formats a query's time, which unlike an age matters to a fraction of a second. */
  static String preciseTime(long millis) {
    if (millis < 1000) {
      return millis + " ms";
    }
    if (millis < 120_000) {
      return String.format(Locale.ROOT, "%.1f s", millis / 1e3);
    }
    return millis < 7_200_000
        ? String.format(Locale.ROOT, "%.1f min", millis / 60e3)
        : String.format(Locale.ROOT, "%,.1f h", millis / 3600e3);
  }

  static String count(long count, String noun) {
    return number(OptionalLong.of(count)) + " " + noun + (count == 1 ? "" : "s");
  }

  /** How far a stored size is from the real one, such as {@code 12.0x too small}. */
  static String error(long stored, long real) {
    String direction = stored < real ? " too small" : " too large";
    long smaller = Math.min(stored, real);
    long larger = Math.max(stored, real);
    return smaller > 0 && larger / smaller >= 2
        ? String.format(Locale.ROOT, "%,.1fx%s", (double) larger / smaller, direction)
        : size(larger - smaller) + direction;
  }
}
