package io.freshstats.formats.text;

import io.freshstats.formats.codec.Decompressed;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;

/** A Spark source that reads text. */
abstract class SparkTextualFormat extends TextualFormat {
  private final TextLayout layout;

  SparkTextualFormat(TextLayout layout) {
    super(Storage.Engine.SPARK);
    this.layout = layout;
  }

  @Override
  final TextLayout layout() {
    return layout;
  }

  @Override
  final long count(InputStream content, String fileName) throws IOException {
    long rows = countContent(content);
    // A parser may stop early, and a file that is damaged further on is not to be counted.
    Decompressed.drain(content);
    return rows;
  }

  abstract long countContent(InputStream content) throws IOException;
}
