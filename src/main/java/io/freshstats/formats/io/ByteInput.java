package io.freshstats.formats.io;

import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.jspecify.annotations.Nullable;

/** A buffered reader of binary structures. It refuses a file that ends in the middle of a value. */
public final class ByteInput extends BulkInputStream {

  private final @Nullable InputStream in;
  private final byte[] buffer;
  private int next;
  private int limit;

  /** The position of {@code buffer[0]}. */
  private long base;

  /** Reads a stream, through a buffer no larger than the expected length. */
  public ByteInput(InputStream in, long expectedLength) {
    this.in = in;
    this.buffer = new byte[(int) Math.max(1, Math.min(BUFFER_BYTES, expectedLength))];
  }

  /** Reads part of an array in place. */
  public ByteInput(byte[] bytes, int offset, int length) {
    this.in = null;
    this.buffer = bytes;
    this.next = offset;
    this.limit = offset + length;
    this.base = -offset;
  }

  public static ByteInput of(Source file) throws IOException {
    return new ByteInput(file.streamFrom(0), file.length());
  }

  /** The number of bytes consumed. */
  public long position() {
    return base + next;
  }

  public boolean atEnd() throws IOException {
    return next == limit && !fill();
  }

  @Override
  protected int readSome(byte[] target, int offset, int length) throws IOException {
    if (atEnd()) {
      return -1;
    }
    int count = Math.min(length, limit - next);
    System.arraycopy(buffer, next, target, offset, count);
    next += count;
    return count;
  }

  public int readUnsignedByte() throws IOException {
    requireMore();
    return buffer[next++] & 0xFF;
  }

  /** Reads a big-endian int. */
  public int readInt() throws IOException {
    return Integer.reverseBytes((int) readLittleEndian(Integer.BYTES));
  }

  public long readLittleEndian(int bytes) throws IOException {
    long value = 0;
    for (int i = 0; i < bytes; i++) {
      value |= (long) readUnsignedByte() << (Byte.SIZE * i);
    }
    return value;
  }

  /** Reads a number that is stored in groups of seven bits, lowest first. */
  public long readVarint() throws IOException {
    long value = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      int group = readUnsignedByte();
      value |= (long) (group & 0x7F) << shift;
      if (group < 0x80) {
        return value;
      }
    }
    throw new UncountableException("a stored number has more than 64 bits");
  }

  /** Reads a varint that has its sign in the lowest bit. */
  public long readZigZag() throws IOException {
    long value = readVarint();
    return (value >>> 1) ^ -(value & 1);
  }

  /** Reads into a new array, whose length the caller has checked. */
  public byte[] readBytes(int length) throws IOException {
    byte[] bytes = new byte[length];
    readFully(bytes, 0, length);
    return bytes;
  }

  public void readFully(byte[] target, int offset, int length) throws IOException {
    for (int done = 0; done < length; ) {
      requireMore();
      done += readSome(target, offset + done, length - done);
    }
  }

  /** Consumes bytes up to the first that differs, and tells whether all were as expected. */
  public boolean matches(byte[] expected) throws IOException {
    for (byte value : expected) {
      if (readUnsignedByte() != (value & 0xFF)) {
        return false;
      }
    }
    return true;
  }

  /** Consumes {@code length} bytes, and returns them unless they are more than the limit. */
  public Optional<byte[]> readIfWithin(long length, int maxLength) throws IOException {
    if (length < 0 || length > maxLength) {
      skipFully(length);
      return Optional.empty();
    }
    return Optional.of(readBytes((int) length));
  }

  public void skipFully(long length) throws IOException {
    if (length < 0) {
      throw new UncountableException("a stored length is negative");
    }
    long remaining = length;
    while (remaining > limit - next) {
      remaining -= limit - next;
      next = limit;
      // A short gap is cheaper to read through than to seek over.
      long skipped = in != null && remaining > buffer.length ? in.skip(remaining) : 0;
      base += skipped;
      remaining -= skipped;
      if (remaining > 0) {
        requireMore();
      }
    }
    next += (int) remaining;
  }

  /**
   * Returns the next {@code length} bytes as a separate input. Reading the slice advances this
   * input, so finish with the slice first.
   */
  public ByteInput slice(long length) {
    long end = position() + length;
    InputStream bytes =
        new BulkInputStream() {
          @Override
          protected int readSome(byte[] target, int offset, int wanted) throws IOException {
            if (position() >= end) {
              return -1;
            }
            requireMore();
            return ByteInput.this.readSome(
                target, offset, (int) Math.min(wanted, end - position()));
          }
        };
    return new ByteInput(bytes, length);
  }

  /** Inflates straight from the buffer, and consumes no more than the inflater took. */
  public int inflate(Inflater inflater, byte[] target, int offset, int length)
      throws IOException, DataFormatException {
    requireMore();
    inflater.setInput(buffer, next, limit - next);
    int inflated = inflater.inflate(target, offset, length);
    next = limit - inflater.getRemaining();
    return inflated;
  }

  private void requireMore() throws IOException {
    if (atEnd()) {
      throw new UncountableException("the file is truncated or a stored length is wrong");
    }
  }

  private boolean fill() throws IOException {
    int read = in == null ? -1 : in.read(buffer, 0, buffer.length);
    if (read < 0) {
      return false;
    }
    base += limit;
    next = 0;
    limit = read;
    return true;
  }
}
