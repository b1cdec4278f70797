package io.freshstats.formats.io;

import com.google.common.base.Throwables;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a source, records its first failure, and counts the bytes streamed from it. Libraries wrap
 * or swallow what their input throws. Without the record, a network fault would look like a damaged
 * file, and the read would never be retried.
 */
public final class WatchedSource implements Source {

  interface Call {
    long run() throws IOException;
  }

  private final Source source;
  private @Nullable Exception failure;
  private long streamedBytes;

  public WatchedSource(Source source) {
    this.source = source;
  }

  /** Throws what the source threw first, if anything. */
  public void rethrowFailure() throws IOException {
    if (failure != null) {
      Throwables.throwIfInstanceOf(failure, IOException.class);
      Throwables.throwIfUnchecked(failure);
    }
  }

  /** The bytes that this source's streams have returned so far. Skipped bytes do not count. */
  long streamedBytes() {
    return streamedBytes;
  }

  @Override
  public void keepAlive() throws IOException {
    source.keepAlive();
  }

  @Override
  public String name() {
    return source.name();
  }

  @Override
  public long length() {
    return source.length();
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
    // Only our own code calls this, so a failure cannot be swallowed and needs no record.
    source.readFully(position, buffer, offset, length);
  }

  @Override
  public InputStream streamFrom(long position) throws IOException {
    return new WatchedStream(source.streamFrom(position), source.length() - position);
  }

  /** Runs a call, and records what it throws as the failure of this source. */
  long watch(Call call) throws IOException {
    rethrowFailure();
    try {
      return call.run();
    } catch (IOException | RuntimeException e) {
      failure = e;
      throw e;
    }
  }

  private final class WatchedStream extends BulkInputStream {
    private final InputStream in;
    private long remaining;

    WatchedStream(InputStream in, long remaining) {
      this.in = in;
      this.remaining = remaining;
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      if (remaining == 0) {
        return -1;
      }
      int read =
          (int) watch(() -> readOrFailAtEnd(buffer, offset, (int) Math.min(length, remaining)));
      remaining -= read;
      streamedBytes += read;
      return read;
    }

    private int readOrFailAtEnd(byte[] buffer, int offset, int length) throws IOException {
      int read = in.read(buffer, offset, length);
      if (read < 0) {
        throw new EOFException("the file is shorter than when it was listed");
      }
      return read;
    }

    @Override
    public long skip(long length) throws IOException {
      long skipped = watch(() -> in.skip(Math.min(length, remaining)));
      remaining -= skipped;
      return skipped;
    }
  }
}
