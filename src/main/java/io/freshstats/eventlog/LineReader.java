package io.freshstats.eventlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.google.common.io.ByteStreams;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/**
 * Splits a stream into lines of bytes. A line above the limit is passed over without being kept.
 */
final class LineReader {
  static final int MAX_LINE_BYTES = 32 << 20;
  private static final int FIRST_BUFFER_BYTES = 1 << 18;

  private final InputStream in;
  private byte[] buffer = new byte[FIRST_BUFFER_BYTES];
  private int filled;
  private int start;
  private int end = -1;
  private int skippedLines;

  LineReader(InputStream in) {
    this.in = in;
  }

  /** Returns the stream's first characters, without reading a whole line. Call it first. */
  String beginning(int length) throws IOException {
    filled = ByteStreams.read(in, buffer, 0, length);
    return new String(buffer, 0, filled, UTF_8);
  }

  /** Moves to the next line, and returns false if there is none. The last needs no line end. */
  boolean next() throws IOException {
    start = Math.min(end + 1, filled);
    end = start;
    boolean isTooLong = false;
    while (true) {
      end = indexOfLineEnd(buffer, end, filled);
      if (end < filled && !isTooLong) {
        return true;
      }
      if (end < filled) {
        isTooLong = false;
        start = ++end;
        continue;
      }
      if (!isTooLong && end - start >= MAX_LINE_BYTES) {
        isTooLong = true;
        skippedLines++;
      }
      if (isTooLong) {
        start = end;
      }
      if (!readMore()) {
        return end > start;
      }
    }
  }

  private static int indexOfLineEnd(byte[] bytes, int from, int to) {
    for (int i = from; i < to; i++) {
      if (bytes[i] == '\n') {
        return i;
      }
    }
    return to;
  }

  /** Makes room if the buffer is full, and reads into it. Returns false at the stream's end. */
  private boolean readMore() throws IOException {
    if (filled == buffer.length && start == 0) {
      buffer = Arrays.copyOf(buffer, 2 * buffer.length);
    } else if (filled == buffer.length) {
      System.arraycopy(buffer, start, buffer, 0, filled - start);
      filled -= start;
      end -= start;
      start = 0;
    }
    int read = in.read(buffer, filled, buffer.length - filled);
    filled += Math.max(0, read);
    return read >= 0;
  }

  /** Opens the current line for parsing. It is valid until the next call of {@link #next}. */
  JsonParser parser(JsonFactory json) throws IOException {
    return json.createParser(buffer, start, end - start);
  }

  /** Whether the current line ends with the stream, and not with a line end. */
  boolean isUnterminated() {
    return end == filled;
  }

  /** The number of lines so far that were above the limit. */
  int skippedLines() {
    return skippedLines;
  }
}
