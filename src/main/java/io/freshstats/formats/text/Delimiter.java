package io.freshstats.formats.text;

import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.Base64;

/** What ends a line: Hadoop's default of LF, CR or CR LF, or given bytes. */
final class Delimiter {
  static final Delimiter DEFAULT = new Delimiter(new byte[0]);

  private final byte[] bytes;

  private Delimiter(byte[] bytes) {
    this.bytes = bytes;
  }

  static Delimiter of(String text, Charset charset) throws UncountableException {
    if (text.isEmpty() || !charset.canEncode()) {
      throw new UncountableException("the record delimiter is empty or cannot be encoded");
    }
    byte[] bytes = text.getBytes(charset);
    Limits.checkLength("the record delimiter", bytes.length, Limits.DELIMITER_BYTES);
    return new Delimiter(bytes);
  }

  boolean isDefault() {
    return bytes.length == 0;
  }

  Lines split(InputStream content) throws IOException {
    return new Lines(Lines.skipByteOrderMark(content), bytes);
  }

  long countLines(InputStream content) throws IOException {
    if (isDefault()) {
      return LineCount.of(content).lines();
    }
    long count = 0;
    for (Lines lines = split(content); lines.next(); ) {
      count++;
    }
    return count;
  }

  /** Returns the delimiter as it appears in a format's signature. */
  @Override
  public String toString() {
    return isDefault() ? "default" : Base64.getEncoder().encodeToString(bytes);
  }
}
