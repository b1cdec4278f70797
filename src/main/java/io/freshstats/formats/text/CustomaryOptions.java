package io.freshstats.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableSet;
import com.google.common.primitives.Ints;
import io.freshstats.stats.Storage;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Tells whether read options are <i>customary</i>, which means that they have one of the few values
 * that tables commonly use.
 *
 * <p>We read files with the metastore's rights, and whoever creates a table chooses its location
 * and its options. With any text as a record delimiter, the row count would tell how often that
 * text occurs, and the creator could work out, guess by guess, a file that they have no right to
 * read. A glob would give names away in the same manner. The few customary values tell next to
 * nothing.
 */
public final class CustomaryOptions {
  private static final ImmutableSet<String> RECORD_ENDS =
      ImmutableSet.of("\n", "\r", "\r\n", "|", ";", "\0", "\1", "\2", "\36");
  private static final ImmutableSet<String> QUOTES = ImmutableSet.of("", "\0", "\"", "'");
  private static final ImmutableSet<String> ESCAPES = ImmutableSet.of("", "\0", "\"", "'", "\\");
  private static final ImmutableSet<String> COMMENTS = ImmutableSet.of("", "\0", "#");
  private static final Pattern SEPARATOR =
      Pattern.compile("[\\x00-\\x09\\x1c-\\x1f ,;:|~^#=]|\\|\\||::|\\\\t");
  private static final Pattern GLOB =
      Pattern.compile(
          "(part-)?\\*(\\.(csv|tsv|txt|text|dat|log|json|jsonl|xml|avro|orc|parquet|gz|bz2|snappy|lz4|zst|deflate))*\\*?");

  /**
   * The lowest customary maxColumns or maxCharsPerColumn. With lower values, whether the count
   * fails would reveal the number or length of a file's fields.
   */
  private static final int LOWEST_LIMIT = 1000;

  /** The characters of the customary values. An encoding must not turn them into other bytes. */
  private static final String SYMBOLS = "\n\r\t ,;:|#=\"'";

  private CustomaryOptions() {}

  /** Returns the name of the first option that can change a count and is not customary. */
  public static Optional<String> firstUnusualOption(Storage storage) {
    Map<String, Predicate<String>> customary = new LinkedHashMap<>();
    if (storage.engine() == Storage.Engine.HIVE) {
      customary.put(HiveTextFormat.RECORD_DELIMITER, RECORD_ENDS::contains);
    } else {
      customary.put("lineSep", RECORD_ENDS::contains);
      customary.put("comment", COMMENTS::contains);
      customary.put("encoding", CustomaryOptions::isEncoding);
      customary.put("charset", CustomaryOptions::isEncoding);
      // Only a record that can span lines is parsed in order to count it.
      if (Boolean.parseBoolean(storage.option("multiLine").orElse(""))) {
        customary.put("sep", CustomaryOptions::isSeparator);
        customary.put("delimiter", CustomaryOptions::isSeparator);
        customary.put("quote", QUOTES::contains);
        customary.put("escape", ESCAPES::contains);
        customary.put("charToEscapeQuoteEscaping", ESCAPES::contains);
        customary.put("maxColumns", CustomaryOptions::isLimit);
        customary.put("maxCharsPerColumn", CustomaryOptions::isLimit);
      }
    }
    return customary.entrySet().stream()
        .filter(
            option -> !storage.option(option.getKey()).map(option.getValue()::test).orElse(true))
        .map(Map.Entry::getKey)
        .findFirst();
  }

  /** Whether the table selects its files by more than a well-known extension. */
  public static boolean hasUnusualGlob(Storage storage) {
    return storage.engine() == Storage.Engine.SPARK
        && storage
            .option("pathGlobFilter")
            .filter(glob -> !GLOB.matcher(glob).matches())
            .isPresent();
  }

  static boolean isSeparator(String text) {
    return SEPARATOR.matcher(text).matches();
  }

  static boolean isQuoteOrEscape(String text) {
    return ESCAPES.contains(text);
  }

  private static boolean isLimit(String text) {
    Integer limit = Ints.tryParse(text);
    return limit != null && (limit < 0 || limit >= LOWEST_LIMIT);
  }

  private static boolean isEncoding(String name) {
    try {
      Charset charset = Charset.forName(name);
      return charset.name().startsWith("UTF-")
          || (charset.canEncode()
              && Arrays.equals(SYMBOLS.getBytes(charset), SYMBOLS.getBytes(UTF_8)));
    } catch (IllegalArgumentException unknown) {
      return false;
    }
  }
}
