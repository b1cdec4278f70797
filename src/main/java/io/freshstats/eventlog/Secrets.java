package io.freshstats.eventlog;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import io.freshstats.support.Failures;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Takes secrets out of the text that the report shows. The report repeats no setting, but a
 * password can also stand in a query or in an application's name.
 */
final class Secrets {
  private static final String WORDS =
      "(?:secret|passw(?:or)?d|pwd|token|credential|(?:access|account|api|private)[._-]?key)";
  private static final Pattern SECRET_KEY = Pattern.compile("(?i)" + WORDS);
  private static final String NAME = WORDS + "[\\w.-]{0,200}+";
  private static final String QUOTED = "'(?:[^'\\\\]++|\\\\.)*+'?|\"(?:[^\"\\\\]++|\\\\.)*+\"?";

  /** The first group of each pattern is what comes before a secret, and the rest is the secret. */
  private static final ImmutableList<Pattern> SECRETS_IN_TEXT =
      ImmutableList.of(
          // password 'x', 'api_key' = 'x' and IDENTIFIED BY 'x'
          Pattern.compile(
              "(?is)((?:" + NAME + "['\"`]?|identified by)\\s*+[=:,]?\\s*+)(?:" + QUOTED + ")"),
          // --password x, --api-key=x, and the signature in a URL
          Pattern.compile(
              "(?i)(--[\\w.-]{0,50}" + NAME + "[= ]|" + NAME + "=|[?&]sig=)[^\\s'\"&;]+"),
          // Oracle's user/password@database
          Pattern.compile("(?i)(jdbc:oracle:\\w+:[^/@\\s]+/)[^@\\s]+"));

  /** Shorter values, and flags such as {@code true}, would match ordinary words of a query. */
  private static final Pattern HARMLESS_VALUE = Pattern.compile("(?is).{0,3}|true|false");

  private static final String MASK = "***";

  /** The longest come first, in case one secret holds another. */
  private final Set<String> values =
      new TreeSet<>(
          Comparator.comparing(String::length).reversed().thenComparing(Comparator.naturalOrder()));

  /** Remembers the values of those settings whose names suggest a secret. */
  void learn(Map<String, String> settings) {
    settings.forEach(
        (key, value) -> {
          if (SECRET_KEY.matcher(key).find() && !HARMLESS_VALUE.matcher(value).matches()) {
            values.add(value);
          }
        });
  }

  /**
   * Gives the start of a text, with a mask in the place of each secret. The patterns are slow, and
   * most texts are never shown, so they are applied only when the result is asked for.
   */
  Supplier<String> hideAndShorten(String text, int length) {
    String hidden = text.trim();
    for (String value : values) {
      hidden = hidden.replace(value, MASK);
    }
    // The patterns see more than is shown, so that a secret at the cut is still recognized.
    String start = Ascii.truncate(hidden, 2 * length, "");
    return () -> applyPatterns(start, length);
  }

  private static String applyPatterns(String text, int length) {
    String hidden = text;
    for (Pattern secret : SECRETS_IN_TEXT) {
      hidden = secret.matcher(hidden).replaceAll("$1" + MASK);
    }
    return Ascii.truncate(Failures.withoutPasswords(hidden), length, "...");
  }
}
