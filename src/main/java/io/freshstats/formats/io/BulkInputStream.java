package io.freshstats.formats.io;

import java.io.IOException;
import java.io.InputStream;

/** A stream that is defined by its bulk read. */
public abstract class BulkInputStream extends InputStream {
  public static final int BUFFER_BYTES = 64 * 1024;

  private final byte[] oneByte = new byte[1];

  /** Reads up to {@code length} bytes, which is positive. May return 0 to be asked again. */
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
