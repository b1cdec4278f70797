package io.freshstats.formats.text;

import io.freshstats.formats.BaseFormat;
import io.freshstats.formats.FileSummary;
import io.freshstats.formats.Source;
import io.freshstats.formats.UncountableException;
import io.freshstats.formats.codec.Decompressed;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.OptionalLong;

/** A format that reads text, compressed or not as each file's name says. */
abstract class TextualFormat extends BaseFormat {
  private final Storage.Engine engine;

  TextualFormat(Storage.Engine engine) {
    this.engine = engine;
  }

  @Override
  public final boolean readsWholeFile() {
    return true;
  }

  @Override
  protected final FileSummary read(Source file, boolean withSize) throws IOException {
    try (InputStream content = Decompressed.open(file, engine)) {
      if (!withSize) {
        return FileSummary.ofRows(count(content, file.name()));
      }
      try {
        TextSample sample = new TextSample(content, file.length());
        long rows = count(sample, file.name());
        return new FileSummary(rows, Optional.of(sample.decodedSize(layout(), rows)));
      } catch (UncountableException e) {
        throw withSizePastLimit(e, content, file.length());
      }
    }
  }

  /** Counts the content, and reads it to its end. */
  abstract long count(InputStream content, String fileName) throws IOException;

  abstract TextLayout layout();

  private static UncountableException withSizePastLimit(
      UncountableException refusal, InputStream content, long fileLength) {
    OptionalLong bytes =
        content instanceof Decompressed
            ? ((Decompressed) content).sizePastLimit(fileLength)
            : OptionalLong.empty();
    if (!bytes.isPresent()) {
      return refusal;
    }
    DecodedSize size = new DecodedSize(bytes.getAsLong(), bytes.getAsLong());
    return new UncountableException(String.valueOf(refusal.getMessage()), size);
  }
}
