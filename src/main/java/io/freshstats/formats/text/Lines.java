package io.freshstats.formats.text;

import com.google.common.io.ByteStreams;
import io.freshstats.formats.io.BulkInputStream;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.Arrays;

/**
 * Splits text as Hadoop's line reader does, without keeping a whole line in memory. After {@link
 * #next}, this stream returns the bytes of that line, and the caller reads as many as it needs.
 */
final class Lines extends BulkInputStream {
  /** By default no buffer of Hadoop's reader, and no split, ends before this offset. */
  private static final int FIRST_BOUNDARY = 4096;

  private static final byte[] BYTE_ORDER_MARK = {(byte) 0xEF, (byte) 0xBB, (byte) 0xBF};

  private final InputStream in;

  /** Empty for LF, CR or CR LF. */
  private final byte[] delimiter;

  /**
   * How many bytes must be buffered from a position on to tell whether a delimiter starts there.
   */
  private final int lookahead;

  private final byte[] buffer = new byte[BUFFER_BYTES];
  private long bufferStart;
  private int limit;
  private boolean endOfInput;

  // The bytes from next up to contentEnd are known to belong to the current line.
  private int next;
  private int contentEnd;

  private boolean lineEndsAtContentEnd = true;
  private int endingLength;

  /** The offset at which the latest partial match of the delimiter broke off. */
  private long partialMatchEnd;

  Lines(InputStream in, byte[] delimiter) {
    this.in = in;
    this.delimiter = delimiter;
    this.lookahead = 2 * Math.max(1, delimiter.length);
  }

  /** Drops a leading UTF-8 byte order mark, as Hadoop's line reader does in any encoding. */
  static InputStream skipByteOrderMark(InputStream content) throws IOException {
    byte[] start = new byte[BYTE_ORDER_MARK.length];
    int length = ByteStreams.read(content, start, 0, start.length);
    if (Arrays.equals(start, BYTE_ORDER_MARK)) {
      return content;
    }
    PushbackInputStream whole = new PushbackInputStream(content, start.length);
    whole.unread(start, 0, length);
    return whole;
  }

  /** Moves to the next line, past whatever is left of this one. */
  boolean next() throws IOException {
    while (!lineEndsAtContentEnd) {
      next = contentEnd;
      scan();
    }
    next = contentEnd + endingLength;
    scan();
    return next < limit;
  }

  /** The line's next byte without consuming it, or -1 at the end of the line. */
  int peek() throws IOException {
    while (next == contentEnd && !lineEndsAtContentEnd) {
      scan();
    }
    return next < contentEnd ? buffer[next] & 0xFF : -1;
  }

  @Override
  protected int readSome(byte[] target, int offset, int length) throws IOException {
    if (peek() < 0) {
      return -1;
    }
    int count = Math.min(length, contentEnd - next);
    System.arraycopy(buffer, next, target, offset, count);
    next += count;
    return count;
  }

  /** Finds how far the line goes on from {@code next}, as far as the buffer can tell. */
  private void scan() throws IOException {
    fill();
    int end = endOfInput ? limit : limit - lookahead + 1;
    endingLength = 0;
    contentEnd = delimiter.length == 0 ? findLineEnding(end) : findDelimiter(end);
    lineEndsAtContentEnd = endingLength > 0 || endOfInput;
  }

  private int findLineEnding(int end) {
    for (int i = next; i < end; i++) {
      if (buffer[i] == '\n' || buffer[i] == '\r') {
        endingLength = buffer[i] == '\r' && i + 1 < limit && buffer[i + 1] == '\n' ? 2 : 1;
        return i;
      }
    }
    return end;
  }

  private int findDelimiter(int end) throws UncountableException {
    for (int i = next; i < end; i++) {
      if (buffer[i] == delimiter[0]) {
        int matched = matchLength(i);
        if (matched == delimiter.length) {
          checkUnambiguous(i);
          endingLength = matched;
          return i;
        }
        partialMatchEnd = Math.max(partialMatchEnd, bufferStart + i + matched);
      }
    }
    return end;
  }

  /**
   * Refuses a delimiter that overlaps another match, whole or partial. Hadoop misses "aab" in
   * "aaab" if its buffer ends inside, and finds "aa" in "aaaa" once or twice depending on where a
   * split starts. The engine then has no single count.
   */
  private void checkUnambiguous(int match) throws UncountableException {
    long offset = bufferStart + match;
    if (offset + lookahead < FIRST_BOUNDARY) {
      return;
    }
    boolean overlaps = offset < partialMatchEnd;
    for (int shift = 1; shift < delimiter.length && !overlaps; shift++) {
      overlaps = matchLength(match + shift) == delimiter.length;
    }
    if (overlaps) {
      throw new UncountableException(
          "record delimiters overlap, so the count depends on how the engine splits the file");
    }
  }

  private int matchLength(int start) {
    int most = Math.min(delimiter.length, limit - start);
    int length = 0;
    while (length < most && buffer[start + length] == delimiter[length]) {
      length++;
    }
    return length;
  }

  private void fill() throws IOException {
    if (endOfInput || limit - next >= lookahead) {
      return;
    }
    System.arraycopy(buffer, next, buffer, 0, limit - next);
    bufferStart += next;
    limit -= next;
    next = 0;
    while (!endOfInput && limit < lookahead) {
      int read = in.read(buffer, limit, buffer.length - limit);
      endOfInput = read < 0;
      limit += Math.max(0, read);
    }
  }
}
