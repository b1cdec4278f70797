package io.freshstats.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.univocity.parsers.csv.CsvFormat;
import com.univocity.parsers.csv.CsvParser;
import com.univocity.parsers.csv.CsvParserSettings;
import com.univocity.parsers.csv.UnescapedQuoteHandling;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.io.Work;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Spark's csv source with multiLine. Where such a record ends depends on how the parser recovers
 * from stray quotes, so this class runs Spark's parser, univocity, with Spark's settings.
 */
final class SparkMultiLineCsvFormat extends TextualFormat {
  private static final int DEFAULT_COLUMNS = 20_480;

  /** The parser allocates room for every allowed column at its start, hence this limit. */
  private static final int MAX_COLUMNS = 1_000_000;

  private final Charset charset;
  private final boolean header;
  private final int maxColumnLength;
  private final String signature;

  /** Each parser gets a copy of the settings, because a parser may change them. */
  private final CsvParserSettings settings = new CsvParserSettings();

  SparkMultiLineCsvFormat(SparkOptions options) throws UncountableException {
    super(Storage.Engine.SPARK, DelimitedLayout.ofSpark(options));
    charset = options.charset("encoding", "charset").orElse(UTF_8);
    header = options.flag("header", false);
    String separator = unescape(options.text("sep", "delimiter").orElse(","));
    Optional<String> lineSeparator = options.text("lineSep");
    char quote = options.character("quote", '"');
    char escape = options.character("escape", '\\');
    char escapeOfEscape = options.character("charToEscapeQuoteEscaping", '\0');
    char comment = options.character("comment", '\0');
    boolean trimsLeft = options.flag("ignoreLeadingWhiteSpace", false);
    boolean trimsRight = options.flag("ignoreTrailingWhiteSpace", false);
    int columns = options.number("maxColumns", DEFAULT_COLUMNS);
    maxColumnLength = options.number("maxCharsPerColumn", -1);
    UnescapedQuoteHandling strayQuotes = strayQuotes(options);
    if (columns < 1 || columns > MAX_COLUMNS) {
      throw options.invalid("maxColumns", "between 1 and " + MAX_COLUMNS);
    }
    if (separator.isEmpty() || lineSeparator.equals(Optional.of(""))) {
      throw new UncountableException("option sep or lineSep is empty");
    }
    signature =
        String.join(
            ";",
            "spark-csv-multiline",
            "encoding=" + charset.name(),
            "header=" + header,
            "separator=" + hexCodes(separator),
            "lineSeparator=" + hexCodes(lineSeparator.orElse("")),
            "characters=" + hexCodes("" + quote + escape + escapeOfEscape + comment),
            "trim=" + trimsLeft + "," + trimsRight,
            "limits=" + columns + "," + maxColumnLength,
            "strayQuotes=" + strayQuotes.name());

    CsvFormat format = settings.getFormat();
    format.setDelimiter(separator);
    format.setLineSeparator(lineSeparator.orElse("\n"));
    format.setQuote(quote);
    format.setQuoteEscape(escape);
    if (escapeOfEscape != '\0') {
      format.setCharToEscapeQuoteEscaping(escapeOfEscape);
    }
    if (comment != '\0') {
      format.setComment(comment);
    }
    settings.setCommentProcessingEnabled(comment != '\0');
    settings.setLineSeparatorDetectionEnabled(!lineSeparator.isPresent());
    settings.setNormalizeLineEndingsWithinQuotes(!lineSeparator.isPresent());
    settings.setIgnoreLeadingWhitespaces(trimsLeft);
    settings.setIgnoreTrailingWhitespaces(trimsRight);
    settings.setUnescapedQuoteHandling(strayQuotes);
    settings.setNullValue("");
    settings.setEmptyValue("");
    settings.setMaxColumns(columns);
    settings.setMaxCharsPerColumn(-1);
    settings.setErrorContentLength(0);
    settings.setReadInputOnSeparateThread(false);
  }

  /** Resolves the escapes, such as \t, that Spark allows in a separator. */
  private static String unescape(String spelled) throws UncountableException {
    StringBuilder separator = new StringBuilder();
    int next = 0;
    while (next < spelled.length()) {
      char character = spelled.charAt(next++);
      if (character == '\\') {
        int known = next < spelled.length() ? "trbf\"'\\".indexOf(spelled.charAt(next++)) : -1;
        if (known < 0) {
          throw new UncountableException("option sep has an escape that Spark does not know");
        }
        character = "\t\r\b\f\"'\\".charAt(known);
      }
      separator.append(character);
    }
    return separator.toString();
  }

  private static UnescapedQuoteHandling strayQuotes(SparkOptions options)
      throws UncountableException {
    String name = options.text("unescapedQuoteHandling").orElse("STOP_AT_DELIMITER");
    try {
      return UnescapedQuoteHandling.valueOf(name.toUpperCase(Locale.ROOT));
    } catch (IllegalArgumentException e) {
      throw options.invalid("unescapedQuoteHandling", "one of Spark's values");
    }
  }

  @Override
  public String signature() {
    return signature;
  }

  private static String hexCodes(String text) {
    return text.chars().mapToObj(Integer::toHexString).collect(Collectors.joining(","));
  }

  @Override
  long count(InputStream content, String fileName, ReadBudget budget) throws IOException {
    // The parser has a buffer of characters, and an array with a reference for each column.
    long parserBytes =
        (long) Character.BYTES * settings.getInputBufferSize()
            + (long) Long.BYTES * settings.getMaxColumns();
    budget.reserve(ReadBudget.Holder.PARSER, parserBytes);
    RecordReader reader =
        new RecordReader(new InputStreamReader(content, charset), budget, parserBytes);
    long records = 0;
    try {
      CsvParser parser = new CsvParser(settings.clone());
      parser.beginParsing(reader);
      for (String[] record; (record = parser.parseNext()) != null; records++) {
        budget.spend(Work.PARSED_RECORDS, 1);
        checkColumnLengths(record);
        if (parser.getContext().currentParsedContent() == null) {
          // Spark uses this text without a null check if a record has the wrong number of columns.
          throw new UncountableException(
              "Spark may fail on a record that its parser has no text for");
        }
        reader.startRecord();
      }
    } catch (RuntimeException e) {
      // The parser's message is dropped because it quotes the file.
      reader.rethrowFailure();
      throw new UncountableException("Spark's csv parser fails on the file");
    }
    reader.rethrowFailure();
    return header ? Math.max(0, records - 1) : records;
  }

  /**
   * Enforces maxCharsPerColumn. The parser could, but would allocate that many characters at once.
   */
  private void checkColumnLengths(String[] record) throws UncountableException {
    for (String value : record) {
      if (maxColumnLength >= 0 && value != null && value.length() > maxColumnLength) {
        throw new UncountableException("a value is longer than option maxCharsPerColumn allows");
      }
    }
  }

  /** Feeds the parser, and limits the length of a record, which the parser keeps in memory. */
  private static final class RecordReader extends Reader {
    /** The parser copies a record as it grows, and keeps both its text and its values. */
    private static final int HEAP_BYTES_PER_CHARACTER = 8;

    private final Reader in;
    private final ReadBudget budget;
    private final long parserBytes;
    private long sinceRecordStart;
    private @Nullable IOException failure;

    RecordReader(Reader in, ReadBudget budget, long parserBytes) {
      this.in = in;
      this.budget = budget;
      this.parserBytes = parserBytes;
    }

    void startRecord() {
      sinceRecordStart = 0;
    }

    void rethrowFailure() throws IOException {
      if (failure != null) {
        throw failure;
      }
    }

    /** Fills the buffer, because the parser detects line endings from its first read alone. */
    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
      try {
        if (sinceRecordStart >= Limits.RECORD_LENGTH) {
          throw new UncountableException(
              "a csv record is past the limit of " + Limits.RECORD_LENGTH + " characters");
        }
        int filled = 0;
        for (int read = 0; read >= 0 && filled < length; filled += Math.max(0, read)) {
          read = in.read(buffer, offset + filled, length - filled);
        }
        sinceRecordStart += filled;
        budget.reserve(
            ReadBudget.Holder.PARSER, parserBytes + HEAP_BYTES_PER_CHARACTER * sinceRecordStart);
        return filled == 0 ? -1 : filled;
      } catch (IOException e) {
        failure = e;
        throw e;
      }
    }

    /** Does nothing, because the caller of {@code count} closes the content. */
    @Override
    public void close() {}
  }
}
