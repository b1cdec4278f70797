package io.freshstats.formats.text;

import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.Arrays;

/** Hadoop's line reader drops the UTF-8 mark at the start of a file, whatever the encoding. */
final class ByteOrderMark {
  private static final byte[] MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

  private ByteOrderMark() {}

  static InputStream skip(InputStream content) throws IOException {
    byte[] start = new byte[MARK.length];
    int length = 0;
    while (length < start.length) {
      int read = content.read(start, length, start.length - length);
      if (read < 0) {
        break;
      }
      length += read;
    }
    if (Arrays.equals(start, MARK)) {
      return content;
    }
    PushbackInputStream whole = new PushbackInputStream(content, MARK.length);
    whole.unread(start, 0, length);
    return whole;
  }
}
