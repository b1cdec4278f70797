package io.freshstats.formats.text;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.freshstats.formats.core.ColumnSizes;
import io.freshstats.formats.io.BulkInputStream;
import io.freshstats.stats.DecodedSize;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;

/** Passes text through, counts its bytes, and keeps its start as a sample for the size estimate. */
final class TextSample extends BulkInputStream {
  private static final int MAX_BYTES = 64 * 1024;

  /**
   * The columns other than the largest are assumed to be at most this many times as long as in the
   * sample. Any further bytes are attributed to the largest column.
   */
  private static final int MAX_GROWTH_OF_OTHER_COLUMNS = 2;

  private final InputStream content;
  private final ByteArrayOutputStream start;
  private long total;

  TextSample(InputStream content, long fileLength) {
    this.content = content;
    this.start = new ByteArrayOutputStream((int) Math.min(MAX_BYTES, fileLength));
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    int read = content.read(buffer, offset, length);
    if (read > 0) {
      start.write(buffer, offset, Math.min(read, MAX_BYTES - start.size()));
      total += read;
    }
    return read;
  }

  DecodedSize decodedSize(TextLayout layout, long rows) {
    String text = new String(start.toByteArray(), ISO_8859_1);
    if (total > text.length()) {
      text = text.substring(0, Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1);
    }
    ColumnSizes columns = new ColumnSizes();
    int records = layout.split(text, columns);
    if (records == 0) {
      return DecodedSize.of(total, total);
    }
    double sampled = (double) text.length() + (double) columns.nestedValueBytes();
    double decoded = sampled / text.length() * total;
    double largestByProportion = columns.largest() / sampled * decoded;
    // Rows that are far longer than the sample's may owe all of that to one column.
    double othersPerRow = (sampled - columns.largest()) / records;
    double largestByRemainder = decoded - MAX_GROWTH_OF_OTHER_COLUMNS * othersPerRow * rows;
    // A row has one element more than it has separators between elements.
    double elements = rows + (double) columns.nestedValues() / text.length() * total;
    return DecodedSize.of((long) decoded, (long) Math.max(largestByProportion, largestByRemainder))
        .withElements((long) elements);
  }
}
