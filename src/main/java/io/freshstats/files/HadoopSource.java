package io.freshstats.files;

import io.freshstats.formats.io.Source;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** A listed file on a Hadoop file system, never read past the length that it was listed with. */
final class HadoopSource implements Source, Closeable {
  private final FileSystem fileSystem;
  private final Path path;
  private final long length;
  private final FileMetrics metrics;
  private final Progress progress;
  private @Nullable FSDataInputStream opened;

  HadoopSource(
      FileSystem fileSystem, Path path, long length, FileMetrics metrics, Progress progress) {
    this.fileSystem = fileSystem;
    this.path = path;
    this.length = length;
    this.metrics = metrics;
    this.progress = progress;
  }

  @Override
  public String name() {
    return path.getName();
  }

  @Override
  public long length() {
    return length;
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int count) throws IOException {
    input().readFully(position, buffer, offset, count);
    record(count);
  }

  @Override
  public void keepAlive() throws IOException {
    progress.report();
  }

  @Override
  public InputStream streamFrom(long start) {
    return new InputStream() {
      private long position = start;

      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
      }

      @Override
      public int read(byte[] buffer, int offset, int count) throws IOException {
        if (count == 0) {
          return 0;
        }
        if (position >= length) {
          return -1;
        }
        FSDataInputStream input = input();
        if (input.getPos() != position) {
          input.seek(position);
        }
        int read = input.read(buffer, offset, (int) Math.min(count, length - position));
        if (read < 0) {
          throw new EOFException("it has become shorter since it was listed");
        }
        position += read;
        record(read);
        return read;
      }

      @Override
      public long skip(long count) {
        long skipped = Math.max(0, Math.min(count, length - position));
        position += skipped;
        return skipped;
      }
    };
  }

  private FSDataInputStream input() throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("the read was given up");
    }
    if (opened == null) {
      metrics.opened();
      opened =
          FileSystems.isPlainLocal(fileSystem, path)
              ? new FSDataInputStream(new LocalInput(FileSystems.localFile(fileSystem, path)))
              : fileSystem.open(path);
    }
    return opened;
  }

  private void record(int bytes) throws InterruptedIOException {
    metrics.read(bytes);
    progress.report();
  }

  @Override
  public void close() throws IOException {
    if (opened != null) {
      opened.close();
    }
  }
}
