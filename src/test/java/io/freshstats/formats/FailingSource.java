package io.freshstats.formats;

import io.freshstats.formats.io.BulkInputStream;
import io.freshstats.formats.io.Source;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** A file of which only the first bytes arrive. Then it throws the failure, or without one ends. */
public final class FailingSource implements Source {
  private final String name;
  private final byte[] bytes;
  private final int readable;
  private final IOException failure;

  public FailingSource(String name, byte[] bytes, int readable, IOException failure) {
    this.name = name;
    this.bytes = bytes;
    this.readable = readable;
    this.failure = failure;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public long length() {
    return bytes.length;
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
    if (streamFrom(position).readNBytes(buffer, offset, length) < length) {
      throw new EOFException();
    }
  }

  @Override
  public InputStream streamFrom(long position) {
    InputStream start = new ByteArrayInputStream(bytes, (int) position, readable - (int) position);
    return new BulkInputStream() {
      @Override
      protected int readSome(byte[] buffer, int offset, int length) throws IOException {
        int read = start.read(buffer, offset, length);
        if (read < 0 && failure != null) {
          throw failure;
        }
        return read;
      }
    };
  }
}
