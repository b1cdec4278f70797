package io.freshstats.formats.io;

import java.io.IOException;
import java.io.InputStream;

/** An input stream whose subclasses implement only {@link #readSome}. */
public abstract class BulkInputStream extends InputStream {
  public static final int BUFFER_BYTES = 64 * 1024;

  private final byte[] oneByte = new byte[1];

  /**
   * Reads up to {@code length} bytes, where {@code length} is positive. Returns the number read, -1
   * at the end, or 0 to be called again.
   */
  protected abstract int readSome(byte[] buffer, int offset, int length) throws IOException;

  @Override
  public final int read() throws IOException {
    return read(oneByte, 0, 1) < 0 ? -1 : oneByte[0] & 0xFF;
  }

  @Override
  public final int read(byte[] buffer, int offset, int length) throws IOException {
    int read = 0;
    while (read == 0 && length > 0) {
      read = readSome(buffer, offset, length);
    }
    return read;
  }
}
