package io.freshstats.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.io.Work;
import io.freshstats.stats.Storage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.Optional;
import java.util.Set;

/**
 * Spark's csv source in its default mode of a record per line. To count, Spark parses no column, so
 * every line is a row unless it is blank, a comment or the header, whatever its quotes or the mode.
 */
public final class SparkCsvFormat extends TextualFormat {
  private static final Set<String> OPTIONS =
      SparkOptions.names(
          "sep delimiter quote escape charToEscapeQuoteEscaping comment unescapedQuoteHandling"
              + " ignoreLeadingWhiteSpace ignoreTrailingWhiteSpace maxColumns maxCharsPerColumn"
              + " columnPruning enforceSchema preferDate nullValue emptyValue nanValue positiveInf"
              + " negativeInf escapeQuotes quoteAll extension");

  private static final int SHORT_LINE_BYTES = 64 * 1024;

  /** The longest line as bytes, as characters and as a string. */
  private static final int LONG_LINE_HEAP_BYTES = 5 * Limits.RECORD_LENGTH;

  private final Charset charset;
  private final Delimiter delimiter;
  private final boolean header;

  /** The character that starts a comment, or -1. */
  private final int comment;

  private SparkCsvFormat(SparkOptions options) throws UncountableException {
    super(Storage.Engine.SPARK, DelimitedLayout.ofSpark(options));
    charset = options.charset("encoding", "charset").orElse(UTF_8);
    delimiter = options.lineSeparator(charset);
    header = options.flag("header", false);
    char character = options.character("comment", '\0');
    comment = character == '\0' ? -1 : character;
  }

  public static Format of(SparkOptions options) throws UncountableException {
    options.allowOnly(OPTIONS);
    if (options.text("lineSep").orElse("").length() > 2) {
      throw options.invalid("lineSep", "one or two characters");
    }
    if (options.text("comment").equals(Optional.of("\0"))) {
      throw new UncountableException("what a NUL as comment means depends on Spark's version");
    }
    boolean multiLine = options.flag("multiLine", false);
    boolean parsesColumns = !options.flag("columnPruning", !multiLine);
    if ((multiLine || parsesColumns) && options.mode() != SparkOptions.Mode.PERMISSIVE) {
      throw new UncountableException(
          "in mode " + options.mode() + ", the count of this csv table depends on its schema");
    }
    if (multiLine && !parsesColumns) {
      throw new UncountableException("option columnPruning is not supported with multiLine");
    }
    return multiLine ? new SparkMultiLineCsvFormat(options) : new SparkCsvFormat(options);
  }

  @Override
  public String signature() {
    return "spark-csv;encoding="
        + charset.name()
        + ";delimiter="
        + delimiter
        + ";header="
        + header
        + ";comment="
        + comment;
  }

  @Override
  long count(InputStream content, String fileName, ReadBudget budget) throws IOException {
    boolean bytesSuffice = charset.equals(UTF_8) && comment < 0x80;
    long records = 0;
    ByteArrayOutputStream lineBytes = new ByteArrayOutputStream();
    byte[] buffer = new byte[1024];
    for (Lines line = delimiter.split(content); line.next(); ) {
      if (bytesSuffice ? isRecord(line) : isRecord(decode(line, buffer, lineBytes, budget))) {
        records++;
      }
    }
    return header ? Math.max(0, records - 1) : records;
  }

  /**
   * Whether a line is neither blank nor a comment. To Spark a line is blank if {@link String#trim}
   * leaves nothing.
   */
  private boolean isRecord(String line) {
    return !line.trim().isEmpty() && line.charAt(0) != comment;
  }

  /** Whether a line of UTF-8 is neither blank nor a comment. The first byte usually decides. */
  private boolean isRecord(Lines line) throws IOException {
    int first = line.peek();
    int visible = first;
    while (visible >= 0 && visible <= ' ') {
      visible = line.read();
    }
    return visible >= 0 && first != comment;
  }

  /**
   * Decodes one line. Spark also splits the bytes first and then decodes each line, even in UTF-16.
   */
  private String decode(
      Lines line, byte[] buffer, ByteArrayOutputStream lineBytes, ReadBudget budget)
      throws IOException {
    budget.spend(Work.PARSED_RECORDS, 1);
    lineBytes.reset();
    for (int read; (read = line.read(buffer)) >= 0; ) {
      Limits.checkLength("a line", lineBytes.size() + read, Limits.RECORD_LENGTH);
      if (lineBytes.size() + read > SHORT_LINE_BYTES) {
        budget.reserve(ReadBudget.Holder.PARSER, LONG_LINE_HEAP_BYTES);
      }
      lineBytes.write(buffer, 0, read);
    }
    return lineBytes.toString(charset.name());
  }
}
