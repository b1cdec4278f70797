package io.freshstats.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.util.Set;

/** Spark's text source: a row for each line, or for each file. */
public final class SparkTextFormat extends TextualFormat {
  private static final Set<String> OPTIONS = SparkOptions.names("wholetext");

  private final boolean wholeText;
  private final Delimiter delimiter;

  public SparkTextFormat(SparkOptions options) throws UncountableException {
    super(Storage.Engine.SPARK, TextLayout.UNKNOWN);
    options.allowOnly(OPTIONS);
    wholeText = options.flag("wholetext", false);
    delimiter = options.lineSeparator(options.charset("encoding").orElse(UTF_8));
  }

  @Override
  public String signature() {
    return wholeText ? "spark-text;whole" : "spark-text;delimiter=" + delimiter;
  }

  @Override
  long count(InputStream content, String fileName, ReadBudget budget) throws IOException {
    return wholeText ? 1 : delimiter.countLines(content);
  }
}
