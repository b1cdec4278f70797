package io.freshstats.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import io.freshstats.formats.Names;
import io.freshstats.formats.UncountableException;
import io.freshstats.formats.text.SparkOptions.Mode;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Spark's json source. A record is a line, or with multiLine the file. To count, Spark converts no
 * field, so only a record's syntax can make it malformed.
 */
public final class SparkJsonFormat extends SparkTextualFormat {
  /** Spark's options for what is not strictly JSON, and the features of Jackson that they set. */
  private enum Leniency {
    COMMENTS("allowComments", false, JsonReadFeature.ALLOW_JAVA_COMMENTS),
    BARE_NAMES("allowUnquotedFieldNames", false, JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES),
    SINGLE_QUOTES("allowSingleQuotes", true, JsonReadFeature.ALLOW_SINGLE_QUOTES),
    ZEROS("allowNumericLeadingZeros", false, JsonReadFeature.ALLOW_LEADING_ZEROS_FOR_NUMBERS),
    NOT_A_NUMBER("allowNonNumericNumbers", true, JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS),
    ANY_ESCAPE(
        "allowBackslashEscapingAnyCharacter",
        false,
        JsonReadFeature.ALLOW_BACKSLASH_ESCAPING_ANY_CHARACTER),
    CONTROLS("allowUnquotedControlChars", false, JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS);

    private final String option;
    private final boolean byDefault;
    private final JsonReadFeature feature;

    Leniency(String option, boolean byDefault, JsonReadFeature feature) {
      this.option = option;
      this.byDefault = byDefault;
      this.feature = feature;
    }
  }

  private static final Set<String> OPTIONS =
      Names.ignoringCase(
          "primitivesAsString prefersDecimal dropFieldIfAllNull ignoreNullFields inferTimestamp"
              + " pretty writeNonAsciiCharacterAsCodePoint useUnsafeRow "
              + Stream.of(Leniency.values()).map(it -> it.option).collect(Collectors.joining(" ")));

  private static final Set<String> NEED_BYTE_ORDER_MARK = Names.exact("UTF-16 UTF-32");

  private final boolean multiLine;
  private final Mode mode;
  private final Delimiter delimiter;
  private final Set<JsonReadFeature> features = EnumSet.noneOf(JsonReadFeature.class);
  private final List<String> allowed = new ArrayList<>();

  /** Null to detect each record's encoding. */
  private final @Nullable Charset charset;

  public SparkJsonFormat(SparkOptions options) throws UncountableException {
    super(new JsonLayout());
    options.allowOnly(OPTIONS);
    multiLine = options.flag("multiLine", false);
    mode = options.mode();
    charset = options.charset("encoding", "charset").orElse(null);
    delimiter = options.lineSeparator(charset == null ? UTF_8 : charset);
    for (Leniency leniency : Leniency.values()) {
      if (options.flag(leniency.option, leniency.byDefault)) {
        features.add(leniency.feature);
        allowed.add(leniency.option);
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
        String.join(",", allowed));
  }

  @Override
  long countContent(InputStream content) throws IOException {
    JsonRecords records = new JsonRecords(features);
    if (multiLine) {
      return applyMode(
          charset == null
              ? records.rows(content)
              : records.rows(new InputStreamReader(content, charset)));
    }
    long rows = 0;
    for (Lines line = delimiter.split(content); line.next(); ) {
      if (line.peek() >= 0) {
        rows += isOneRowAnyway(line.peek()) ? 1 : applyMode(parse(line, records));
      }
    }
    return rows;
  }

  /**
   * The usual case, which needs no parsing: if malformed records are kept, a line is one row unless
   * it may be blank, a comment or an array.
   */
  private boolean isOneRowAnyway(int first) {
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
