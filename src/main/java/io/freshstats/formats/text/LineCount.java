package io.freshstats.formats.text;

import io.freshstats.formats.io.BulkInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * Counts lines as Hadoop's line reader splits them by default: at LF, CR or CR LF. For speed, this
 * class examines eight bytes at a time and never extracts a line.
 */
final class LineCount {
  private static final long EACH_BYTE = 0x0101010101010101L;
  private static final long LOW_BITS = 0x7F * EACH_BYTE;
  private static final long LINE_FEEDS = '\n' * EACH_BYTE;
  private static final long CARRIAGE_RETURNS = '\r' * EACH_BYTE;

  private long lines;
  private long firstLoneReturn = Long.MAX_VALUE;
  private boolean startsWithLineFeed;

  private LineCount() {}

  static LineCount of(InputStream content) throws IOException {
    LineCount count = new LineCount();
    count.read(Lines.skipByteOrderMark(content));
    return count;
  }

  long lines() {
    return lines;
  }

  /** Whether one of the first {@code count} lines ends in a CR without an LF. */
  boolean hasLoneReturnWithin(long count) {
    return firstLoneReturn < count;
  }

  boolean startsWithLineFeed() {
    return startsWithLineFeed;
  }

  private void read(InputStream in) throws IOException {
    byte[] buffer = new byte[BulkInputStream.BUFFER_BYTES + 2 * Long.BYTES];
    ByteBuffer words = ByteBuffer.wrap(buffer).order(ByteOrder.LITTLE_ENDIAN);
    int held = 0;
    for (int read; (read = in.read(buffer, held, BulkInputStream.BUFFER_BYTES)) >= 0; ) {
      startsWithLineFeed |= held == 0 && buffer[0] == '\n';
      // At least one byte is held back, because a CR is judged by the byte after it.
      int scanned = (held + read - 1) & -Long.BYTES;
      scan(words, scanned);
      held += read - scanned;
      System.arraycopy(buffer, scanned, buffer, 0, held);
    }
    if (held > 0) {
      Arrays.fill(buffer, held, Long.BYTES + 1, (byte) 0);
      scan(words, Long.BYTES);
      if (buffer[held - 1] != '\n' && buffer[held - 1] != '\r') {
        lines++;
      }
    }
  }

  private void scan(ByteBuffer words, int length) {
    int ends = 0;
    long nextWord = words.getLong(0);
    long nextFeeds = zeroBytes(nextWord ^ LINE_FEEDS);
    for (int i = 0; i < length; i += Long.BYTES) {
      long returns = zeroBytes(nextWord ^ CARRIAGE_RETURNS);
      long feeds = nextFeeds;
      nextWord = words.getLong(i + Long.BYTES);
      nextFeeds = zeroBytes(nextWord ^ LINE_FEEDS);
      long loneReturns =
          returns & ~((feeds >>> Byte.SIZE) | (nextFeeds << (Long.SIZE - Byte.SIZE)));
      if (loneReturns != 0) {
        int feedsBefore = Long.bitCount(feeds & (Long.lowestOneBit(loneReturns) - 1));
        firstLoneReturn = Math.min(firstLoneReturn, lines + ends + feedsBefore);
      }
      ends += Long.bitCount(feeds | loneReturns);
    }
    lines += ends;
  }

  /** Sets the top bit of each byte that is zero, and no other bit. */
  private static long zeroBytes(long word) {
    return ~(((word & LOW_BITS) + LOW_BITS) | word | LOW_BITS);
  }
}
