package io.freshstats.formats.text;

import io.freshstats.formats.core.ColumnSizes;
import io.freshstats.stats.Storage;
import java.util.stream.Stream;

/**
 * Lines of fields with a separator between them. Text with separators or quotes that are not
 * {@linkplain CustomaryOptions customary} is not split, so that an estimate cannot reveal where a
 * chosen character occurs.
 */
final class DelimitedLayout implements TextLayout {
  private static final int NONE = -1;

  /** Hive's separators for the levels within a column, unless the table names others. */
  private static final String NESTED_SEPARATORS = "\2\3\4\5\6\7";

  private final String separator;
  private final String nestedSeparators;
  private final int quote;
  private final int escape;

  private DelimitedLayout(String separator, String nestedSeparators, int quote, int escape) {
    this.nestedSeparators = nestedSeparators;
    this.separator = separator;
    this.quote = quote;
    this.escape = escape;
  }

  static TextLayout ofHive(Storage storage) {
    String serde = storage.serde();
    if (serde.endsWith(".OpenCSVSerde")) {
      return of(
          storage.option("separatorChar").orElse(","),
          firstCharacterOrNone(storage.option("quoteChar").orElse("\"")),
          firstCharacterOrNone(storage.option("escapeChar").orElse("\\")));
    }
    if (Boolean.parseBoolean(storage.option("serialization.last.column.takes.rest").orElse(""))) {
      return UNKNOWN;
    }
    String separator =
        storage.option("field.delim").orElse(storage.option("serialization.format").orElse("1"));
    int escape = firstCharacterOrNone(storage.option("escape.delim").orElse(""));
    if (serde.endsWith(".LazySimpleSerDe") && !separator.isEmpty()) {
      StringBuilder nested = new StringBuilder(NESTED_SEPARATORS);
      // Hive 2 misspells the first of these.
      Stream.of("colelction.delim", "collection.delim", "mapkey.delim")
          .map(key -> storage.option(key).orElse(""))
          .filter(spelled -> !spelled.isEmpty())
          .forEach(spelled -> nested.append(parseHiveDelimiter(spelled)));
      return ifCustomary(
          String.valueOf(parseHiveDelimiter(separator)), nested.toString(), NONE, escape);
    }
    return serde.endsWith(".MultiDelimitSerDe") ? of(separator, NONE, escape) : UNKNOWN;
  }

  static TextLayout ofSpark(SparkOptions options) {
    if (options.text("lineSep").isPresent()) {
      return UNKNOWN;
    }
    return of(
        options.text("sep", "delimiter").orElse(",").replace("\\t", "\t"),
        firstCharacterOrNone(options.text("quote").orElse("\"")),
        firstCharacterOrNone(options.text("escape").orElse("\\")));
  }

  private static TextLayout of(String separator, int quote, int escape) {
    return ifCustomary(separator, NESTED_SEPARATORS, quote, escape);
  }

  private static TextLayout ifCustomary(
      String separator, String nestedSeparators, int quote, int escape) {
    boolean customary =
        CustomaryOptions.isSeparator(separator)
            && nestedSeparators
                .chars()
                .allMatch(each -> CustomaryOptions.isSeparator(characterToString(each)))
            && CustomaryOptions.isQuoteOrEscape(characterToString(quote))
            && CustomaryOptions.isQuoteOrEscape(characterToString(escape));
    return customary ? new DelimitedLayout(separator, nestedSeparators, quote, escape) : UNKNOWN;
  }

  private static String characterToString(int character) {
    return character == NONE ? "" : String.valueOf((char) character);
  }

  private static int firstCharacterOrNone(String text) {
    return text.isEmpty() ? NONE : text.charAt(0);
  }

  /**
   * Parses a delimiter as Hive does: a number is a byte's value, so "9" is a tab. Of any other
   * text, the first character is the delimiter.
   */
  private static char parseHiveDelimiter(String spelled) {
    boolean isNumber = spelled.length() > 1 || Character.isDigit(spelled.charAt(0));
    try {
      return (char) ((isNumber ? Byte.parseByte(spelled) : spelled.charAt(0)) & 0xFF);
    } catch (NumberFormatException e) {
      return (char) (spelled.charAt(0) & 0xFF);
    }
  }

  @Override
  public int split(String sample, ColumnSizes columns) {
    int records = 0;
    int column = 0;
    boolean quoted = false;
    boolean inRecord = false;
    int next = 0;
    while (next < sample.length()) {
      char character = sample.charAt(next);
      int length = 1;
      if (!quoted && (character == '\n' || character == '\r')) {
        column = 0;
        inRecord = false;
      } else {
        records += inRecord ? 0 : 1;
        inRecord = true;
        if (!quoted && sample.startsWith(separator, next)) {
          column = Math.min(column + 1, ColumnSizes.MAX_COLUMNS);
          length = separator.length();
        } else {
          quoted ^= character == quote;
          length = character == escape && escape != quote ? 2 : 1;
          columns.add(column, length);
          if (nestedSeparators.indexOf(character) >= 0) {
            columns.addNestedValue(column);
          }
        }
      }
      next += length;
    }
    return records;
  }
}
