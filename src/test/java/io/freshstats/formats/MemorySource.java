package io.freshstats.formats;

import io.freshstats.formats.io.Source;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file in memory that counts the requests made of it, and can hand out few bytes at a time. */
public final class MemorySource implements Source {
  private final String name;
  private final byte[] bytes;
  private final int mostPerRead;
  private int requests;
  private long bytesRead;

  public MemorySource(String name, byte[] bytes) {
    this(name, bytes, Integer.MAX_VALUE);
  }

  public MemorySource(String name, byte[] bytes, int mostPerRead) {
    this.name = name;
    this.bytes = bytes;
    this.mostPerRead = mostPerRead;
  }

  static MemorySource of(Path file) throws IOException {
    return new MemorySource(file.getFileName().toString(), Files.readAllBytes(file));
  }

  int requests() {
    return requests;
  }

  long bytesRead() {
    return bytesRead;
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
  public void readFully(long position, byte[] buffer, int offset, int length) {
    requests++;
    bytesRead += length;
    System.arraycopy(bytes, Math.toIntExact(position), buffer, offset, length);
  }

  @Override
  public InputStream streamFrom(long position) {
    requests++;
    return new ByteArrayInputStream(bytes, (int) position, bytes.length - (int) position) {
      @Override
      public synchronized int read(byte[] buffer, int offset, int length) {
        int read = super.read(buffer, offset, Math.min(length, mostPerRead));
        bytesRead += Math.max(0, read);
        return read;
      }
    };
  }
}
