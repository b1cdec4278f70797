package io.freshstats.eventlog;

import com.google.common.base.Ascii;
import io.freshstats.support.Failures;
import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/**
 * Takes secrets out of the text that the report shows. The report repeats no setting, but a
 * password can also stand in a query or in an application's name.
 */
final class Secrets {
  private static final String WORDS =
      "secret|passw(?:or)?d|token|credential|(?:access|account|api|private)[._-]?key";
  private static final Pattern SECRET_KEY = Pattern.compile("(?i)" + WORDS);

  /**
   * An option such as {@code password 'x'}, {@code 'api_key' = 'x'} or {@code IDENTIFIED BY 'x'}.
   */
  private static final Pattern QUOTED_OPTION =
      Pattern.compile(
          "(?i)((?:(?:"
              + WORDS
              + ")[\\w.]{0,40}['\"`]?|identified"
              + " by)\\s{0,9}[=:,]?\\s{0,9})(?:'[^']*'?|\"[^\"]*\"?)");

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

  /** Returns the start of a text, with a mask in the place of each secret. */
  String hideAndShorten(String text, int length) {
    String hidden = text.trim();
    for (String value : values) {
      hidden = hidden.replace(value, MASK);
    }
    // The patterns see more than is shown, so that a secret at the cut is still recognized.
    hidden = Ascii.truncate(hidden, 2 * length, "");
    hidden =
        QUOTED_OPTION.matcher(Failures.withoutPasswords(hidden)).replaceAll("$1'" + MASK + "'");
    return Ascii.truncate(hidden, length, "...");
  }
}
