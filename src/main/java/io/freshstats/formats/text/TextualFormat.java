package io.freshstats.formats.text;

import com.google.common.io.ByteStreams;
import io.freshstats.formats.codec.Codec;
import io.freshstats.formats.codec.Decompressed;
import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/** A format that reads text, compressed or not as each file's name says. */
abstract class TextualFormat extends Format {
  private final Storage.Engine engine;
  private final TextLayout layout;

  TextualFormat(Storage.Engine engine, TextLayout layout) {
    this.engine = engine;
    this.layout = layout;
  }

  @Override
  protected final void checkReadableWhenEmpty(String name) throws UncountableException {
    Codec codec = engine == Storage.Engine.HIVE ? Codec.ofFile(name, engine).orElse(null) : null;
    if (codec != null && codec != Codec.SNAPPY && codec != Codec.LZ4) {
      throw new UncountableException("Hive cannot read an empty file that is named as compressed");
    }
  }

  @Override
  protected final FileSummary read(Source file, boolean withSize, ReadBudget budget)
      throws IOException {
    try (InputStream content = Decompressed.open(file, engine, budget)) {
      TextSample sample = withSize ? new TextSample(content, file.length()) : null;
      InputStream text = sample == null ? content : sample;
      try {
        long rows = count(text, file.name(), budget);
        // Read to the end: a parser may stop early, and damage further on must refuse the file.
        ByteStreams.exhaust(text);
        return FileSummary.of(
            rows,
            sample == null ? Optional.empty() : Optional.of(sample.decodedSize(layout, rows)));
      } catch (UncountableException e) {
        throw withSize && content instanceof Decompressed
            ? ((Decompressed) content).addSizeIfInflatedPastLimit(e, file.length())
            : e;
      }
    }
  }

  abstract long count(InputStream content, String fileName, ReadBudget budget) throws IOException;
}
