package io.freshstats.testing.guests;

import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * Local files under the scheme {@code slow}, where each listing, status and open takes 20 ms or
 * {@code fs.slow.millis}, as on an object store. Each call adds one byte to the file that {@code
 * fs.slow.calls} names.
 */
public final class SlowFileSystem extends RawLocalFileSystem {
  private interface Call<T> {
    T run() throws IOException;
  }

  /** The local file system calls itself, which a remote one would not. */
  private static final ThreadLocal<Boolean> INSIDE = ThreadLocal.withInitial(() -> false);

  @Override
  public URI getUri() {
    return URI.create("slow:///");
  }

  @Override
  public String getScheme() {
    return "slow";
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    return slowly(() -> super.listStatus(path));
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    FileStatus local = slowly(() -> super.getFileStatus(path));
    return new FileStatus(
        local.getLen(),
        local.isDirectory(),
        1,
        1 << 27,
        local.getModificationTime(),
        local.getPath());
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    return slowly(() -> super.open(path, bufferSize));
  }

  private <T> T slowly(Call<T> call) throws IOException {
    if (INSIDE.get()) {
      return call.run();
    }
    Files.write(Paths.get(getConf().get("fs.slow.calls")), new byte[1], APPEND);
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(getConf().getLong("fs.slow.millis", 20)));
    INSIDE.set(true);
    try {
      return call.run();
    } finally {
      INSIDE.set(false);
    }
  }
}
