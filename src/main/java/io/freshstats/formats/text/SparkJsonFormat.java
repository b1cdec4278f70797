package io.freshstats.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.text.SparkOptions.Mode;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Spark's json source. A record is a line, or with multiLine the file. To count, Spark converts no
 * field, so only a record's syntax can make it malformed.
 */
public final class SparkJsonFormat extends TextualFormat {
  /** Spark's options for what is not strictly JSON, and the features of Jackson that they set. */
  private static final Map<String, JsonReadFeature> LENIENCIES =
      ImmutableMap.of(
          "allowComments", JsonReadFeature.ALLOW_JAVA_COMMENTS,
          "allowUnquotedFieldNames", JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES,
          "allowSingleQuotes", JsonReadFeature.ALLOW_SINGLE_QUOTES,
          "allowNumericLeadingZeros", JsonReadFeature.ALLOW_LEADING_ZEROS_FOR_NUMBERS,
          "allowNonNumericNumbers", JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS,
          "allowBackslashEscapingAnyCharacter",
              JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER,
          "allowUnquotedControlChars", JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS);

  private static final Set<String> ALLOWED_BY_DEFAULT =
      ImmutableSet.of("allowSingleQuotes", "allowNonNumericNumbers");

  private static final Set<String> OPTIONS =
      SparkOptions.names(
          "primitivesAsString prefersDecimal dropFieldIfAllNull ignoreNullFields inferTimestamp"
              + " pretty writeNonAsciiCharacterAsCodePoint useUnsafeRow "
              + String.join(" ", LENIENCIES.keySet()));

  private static final Set<String> NEED_BYTE_ORDER_MARK = ImmutableSet.of("UTF-16", "UTF-32");

  private final boolean multiLine;
  private final Mode mode;
  private final Delimiter delimiter;
  private final Map<String, JsonReadFeature> allowed = new LinkedHashMap<>();

  /** Null to detect each record's encoding. */
  private final @Nullable Charset charset;

  public SparkJsonFormat(SparkOptions options) throws UncountableException {
    super(Storage.Engine.SPARK, new JsonLayout());
    options.allowOnly(OPTIONS);
    multiLine = options.flag("multiLine", false);
    mode = options.mode();
    charset = options.charset("encoding", "charset").orElse(null);
    delimiter = options.lineSeparator(charset == null ? UTF_8 : charset);
    for (Map.Entry<String, JsonReadFeature> leniency : LENIENCIES.entrySet()) {
      if (options.flag(leniency.getKey(), ALLOWED_BY_DEFAULT.contains(leniency.getKey()))) {
        allowed.put(leniency.getKey(), leniency.getValue());
      }
    }
    if (!multiLine
        && charset != null
        && !charset.equals(UTF_8)
        && (delimiter.isDefault() || NEED_BYTE_ORDER_MARK.contains(charset.name()))) {
      throw new UncountableException(
          "Spark cannot split JSON in " + charset + " into lines with these options");
    }
  }

  @Override
  public String signature() {
    return String.join(
        ";",
        multiLine ? "spark-json-multiline" : "spark-json;delimiter=" + delimiter,
        "encoding=" + (charset == null ? "detect" : charset.name()),
        "mode=" + mode,
        String.join(",", allowed.keySet()));
  }

  @Override
  long count(InputStream content, String fileName, ReadBudget budget) throws IOException {
    JsonRecords records = new JsonRecords(allowed.values(), budget);
    if (multiLine) {
      return applyMode(
          charset == null
              ? records.rows(content)
              : records.rows(new InputStreamReader(content, charset)));
    }
    long rows = 0;
    for (Lines line = delimiter.split(content); line.next(); ) {
      if (line.peek() >= 0) {
        rows += isOneRowWithoutParsing(line.peek()) ? 1 : applyMode(parse(line, records));
      }
    }
    return rows;
  }

  /**
   * Whether a line's first byte shows that the line is exactly one row. In mode PERMISSIVE a
   * malformed line is a row too, so only a line that may be blank, a comment or an array is parsed.
   */
  private boolean isOneRowWithoutParsing(int first) {
    return mode == Mode.PERMISSIVE
        && (charset == null || charset.equals(UTF_8))
        && first > ' '
        && first < 0x7F
        && first != '['
        && first != '/';
  }

  private long parse(Lines line, JsonRecords records) throws IOException {
    if (charset == null) {
      return records.rows(line);
    }
    try {
      Reader strict = new InputStreamReader(line, charset.newDecoder());
      long rows = records.rows(strict);
      // Whether Spark notices bad bytes after the value depends on its buffers.
      while (strict.read() >= 0) {}
      return rows;
    } catch (CharacterCodingException e) {
      throw new UncountableException("a JSON record is not in the encoding " + charset);
    }
  }

  private long applyMode(long rows) throws UncountableException {
    if (rows != JsonRecords.MALFORMED) {
      return rows;
    }
    if (mode == Mode.FAILFAST) {
      throw new UncountableException("a JSON record is malformed, and the mode is FAILFAST");
    }
    return mode == Mode.PERMISSIVE ? 1 : 0;
  }
}
