package io.freshstats.settings;

import static java.util.stream.Collectors.toList;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Reads typed values from keys and their text, and remembers which keys were asked for. It is a
 * base class so that a setting can be read where its field is declared.
 */
abstract class SettingsReader {
  static final String PREFIX = "hive.freshstats.";

  private static final Splitter LIST =
      Splitter.on(',').trimResults(CharMatcher.inRange('\0', ' ')).omitEmptyStrings();
  private static final int LIKELY_TYPO_DISTANCE = 2;

  private final Map<String, String> values;
  private final Map<String, String> defaults = new LinkedHashMap<>();

  private final List<String> retired = new ArrayList<>();

  SettingsReader(Map<String, String> values) {
    this.values = values;
  }

  boolean flag(String name, String fallback) {
    return read(name, fallback, "true or false", Units::flag);
  }

  int integer(String name, String fallback, int min, int max) {
    return read(
        name,
        fallback,
        "a whole number from " + min + " to " + max,
        text ->
            Optional.of(text)
                .filter(it -> it.matches("\\d{1,9}"))
                .map(Integer::valueOf)
                .filter(number -> number >= min && number <= max));
  }

  Duration duration(String name, String fallback, String min, String max) {
    return read(
        name,
        fallback,
        Units.DURATION + " from " + min + " to " + max,
        text ->
            Units.duration(text)
                .filter(value -> value.compareTo(Units.duration(min).get()) >= 0)
                .filter(value -> value.compareTo(Units.duration(max).get()) <= 0));
  }

  long bytes(String name, String fallback) {
    return read(name, fallback, Units.SIZE, Units::bytes);
  }

  /** A comma-separated list, each of whose items matches a regular expression. */
  List<String> list(String name, String fallback, String item, String allowed) {
    return read(
        name,
        fallback,
        "a comma-separated list of " + allowed,
        text ->
            Optional.of(LIST.splitToList(text))
                .filter(items -> items.stream().allMatch(each -> each.matches(item))));
  }

  /**
   * Returns the keys of those of the retired settings that are set. They are not taken for slips.
   */
  List<String> retired(String... names) {
    Arrays.stream(names).forEach(name -> retired.add(PREFIX + name));
    return retired.stream().filter(values::containsKey).collect(toList());
  }

  private <T> T read(
      String name, String fallback, String allowed, Function<String, Optional<T>> parser) {
    String key = PREFIX + name;
    defaults.put(key, fallback);
    String value = values.getOrDefault(key, "").trim();
    return parser
        .apply(value.isEmpty() ? fallback : value)
        .orElseThrow(() -> new SettingException(key, value, allowed));
  }

  /** Every key that has been read, with its default. */
  Map<String, String> defaults() {
    return Collections.unmodifiableMap(defaults);
  }

  /**
   * The keys under our prefix that nothing has read. They may belong to another release, so they
   * are tolerated, unless one looks like a slip: a misspelt exclusion or dry run must not be
   * ignored.
   */
  List<String> findUnknownKeys() {
    List<String> unknown = new ArrayList<>();
    for (Map.Entry<String, String> entry : values.entrySet()) {
      String key = entry.getKey();
      if (key.startsWith(PREFIX) && !defaults.containsKey(key) && !retired.contains(key)) {
        for (String known : defaults.keySet()) {
          if (editDistance(key, known) <= LIKELY_TYPO_DISTANCE) {
            throw new SettingException(key, entry.getValue(), "the key " + known);
          }
        }
        unknown.add(key);
      }
    }
    return Collections.unmodifiableList(unknown);
  }

  private static int editDistance(String from, String to) {
    int[] row = new int[to.length() + 1];
    Arrays.setAll(row, column -> column);
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < to.length(); j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, Math.min(row[j], row[j + 1]) + 1);
      }
    }
    return row[to.length()];
  }
}
