package io.freshstats.formats.io;

import java.io.IOException;

/** The end of a file, fetched in one request that is large enough for most footers. */
public final class FileTail {
  private static final int BYTES = 64 * 1024;

  private final Source file;
  private final byte[] bytes;
  private final long start;

  public FileTail(Source file) throws IOException {
    this.file = file;
    this.bytes = new byte[(int) Math.min(BYTES, file.length())];
    this.start = file.length() - bytes.length;
    file.readFully(start, bytes, 0, bytes.length);
  }

  /** Whether the tail is the whole file, so that the file's first bytes need no further request. */
  public boolean isWholeFile() {
    return start == 0;
  }

  /** Whether a range that starts here can be read without a request. */
  public boolean contains(long position) {
    return position >= start;
  }

  /**
   * Returns a range of the file. A range that begins before the tail costs a request, and is
   * streamed.
   */
  public ByteInput range(long position, int length) throws IOException {
    if (position < 0 || position + length > file.length()) {
      throw new UncountableException("the file is too short for its footer");
    }
    if (position >= start) {
      return new ByteInput(bytes, (int) (position - start), length);
    }
    return new ByteInput(file.streamFrom(position), length).slice(length);
  }
}
