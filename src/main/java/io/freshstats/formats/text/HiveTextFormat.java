package io.freshstats.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.freshstats.formats.codec.Codec;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import org.apache.hadoop.conf.Configuration;

/** Hive's text tables, in which a row is a line whatever the SerDe makes of quotes. */
public final class HiveTextFormat extends TextualFormat {
  public static final String HEADER_LINES = "skip.header.line.count";
  public static final String FOOTER_LINES = "skip.footer.line.count";
  static final String MAX_LINE_LENGTH_KEY = "mapreduce.input.linerecordreader.line.maxlength";
  static final String RECORD_DELIMITER = "textinputformat.record.delimiter";
  private static final String MAX_FOOTER_LINES = "hive.file.max.footer";
  private static final String DEFAULT_MAX_FOOTER_LINES = "100";

  private final Delimiter delimiter;

  private final int header;
  private final int footer;

  public HiveTextFormat(Storage storage, Configuration conf) throws UncountableException {
    this(storage, conf, delimiter(storage, conf));
  }

  private HiveTextFormat(Storage storage, Configuration conf, Delimiter delimiter)
      throws UncountableException {
    super(
        Storage.Engine.HIVE,
        delimiter.isDefault() ? DelimitedLayout.ofHive(storage) : TextLayout.UNKNOWN);
    this.delimiter = delimiter;
    header = skippedLines(storage, HEADER_LINES);
    footer = skippedLines(storage, FOOTER_LINES);
    if (footer > 0
        && footer
            > parseCount(
                MAX_FOOTER_LINES, conf.getTrimmed(MAX_FOOTER_LINES, DEFAULT_MAX_FOOTER_LINES))) {
      throw new UncountableException(FOOTER_LINES + " is above " + MAX_FOOTER_LINES);
    }
    if (!delimiter.isDefault() && (header > 0 || footer > 0)) {
      throw new UncountableException(
          "Hive does not skip header or footer lines reliably with " + RECORD_DELIMITER);
    }
  }

  public static int skippedLines(Storage storage, String property) throws UncountableException {
    return parseCount(property, storage.option(property).orElse("0"));
  }

  /**
   * Returns a table's record delimiter. Refuses a table whose long lines Hadoop would drop, or
   * whose delimiter may not reach Hive's reader unchanged.
   */
  static Delimiter delimiter(Storage storage, Configuration conf) throws UncountableException {
    if (storage.option(MAX_LINE_LENGTH_KEY).isPresent() || conf.get(MAX_LINE_LENGTH_KEY) != null) {
      throw new UncountableException(MAX_LINE_LENGTH_KEY + " makes the engine drop lines");
    }
    String ofTable = storage.options().get(RECORD_DELIMITER);
    String ofCluster = conf.get(RECORD_DELIMITER);
    if (ofTable == null) {
      return ofCluster == null ? Delimiter.DEFAULT : Delimiter.of(ofCluster, UTF_8);
    }
    // Hive escapes a table's properties on their way to the reader, and on some of its paths lets
    // the configuration win.
    if (ofTable.chars().anyMatch(c -> c < ' ' || c > 0x7F || c == '"' || c == '\\')
        || (ofCluster != null && !ofCluster.equals(ofTable))) {
      throw new UncountableException(
          "the table's " + RECORD_DELIMITER + " does not always reach Hive's reader as it is");
    }
    return Delimiter.of(ofTable, UTF_8);
  }

  private static int parseCount(String property, String value) throws UncountableException {
    int count;
    try {
      count = Integer.parseInt(value);
    } catch (NumberFormatException e) {
      count = -1;
    }
    if (count < 0) {
      throw new UncountableException(property + " is '" + value + "', not a number of lines");
    }
    return count;
  }

  @Override
  public String signature() {
    return "hive-text;delimiter=" + delimiter + ";header=" + header + ";footer=" + footer;
  }

  @Override
  long count(InputStream content, String fileName, ReadBudget budget) throws IOException {
    if (header == 0 && footer == 0) {
      return delimiter.countLines(content);
    }
    LineCount count = LineCount.of(content);
    if (!Codec.ofFile(fileName, Storage.Engine.HIVE).isPresent()) {
      checkHiveCanSkipLines(count);
    }
    return Math.max(0, count.lines() - header - footer);
  }

  /** Refuses an uncompressed file on which Hive fails to skip the header or footer correctly. */
  private void checkHiveCanSkipLines(LineCount count) throws UncountableException {
    if (count.hasLoneReturnWithin(footer > 0 ? count.lines() : header)) {
      throw new UncountableException("Hive fails to skip lines that end in a lone CR");
    }
    if (header == 1 && footer > 0 && count.startsWithLineFeed()) {
      throw new UncountableException("Hive skips the footer twice after an empty header line");
    }
  }
}
