package io.freshstats.testing.guests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Local files under the scheme {@code faulty}, which misbehave for FreshStats' threads alone. A
 * hidden file in a directory, or in any above it, says how:
 *
 * <ul>
 *   <li>{@code .list-fails}, {@code .open-fails}: the call throws an IOException
 *   <li>{@code .open-denied}: the call says "not found", as it does of a file that we may not read
 *   <li>{@code .list-breaks}: the call throws an Error
 *   <li>{@code .list-hangs}, {@code .open-hangs}: the call ignores interrupts until the file goes
 *   <li>{@code .answer-hangs}: the next listing of that very directory is made, and then held back
 *   <li>{@code .calls}: each call is appended to the file, with its user
 * </ul>
 */
public final class FaultyFileSystem extends RawLocalFileSystem {
  @Override
  public URI getUri() {
    return URI.create("faulty:///");
  }

  @Override
  public String getScheme() {
    return "faulty";
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    misbehave("list", path);
    FileStatus[] answer = super.listStatus(path);
    File gate = new File(pathToFile(path), ".answer-hangs");
    if (isOurThread() && gate.exists() && gate.length() == 0) {
      Files.write(gate.toPath(), "taken".getBytes(UTF_8));
      hangWhile(gate);
    }
    return answer;
  }

  /** The local status looks up its owner lazily, which works for the scheme file alone. */
  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    FileStatus local = super.getFileStatus(path);
    return new FileStatus(
        local.getLen(), local.isDirectory(), 1, 0, local.getModificationTime(), local.getPath());
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    misbehave("open", path);
    return super.open(path, bufferSize);
  }

  private void misbehave(String call, Path path) throws IOException {
    if (!isOurThread()) {
      return;
    }
    for (File directory = pathToFile(path);
        directory != null;
        directory = directory.getParentFile()) {
      File calls = new File(directory, ".calls");
      if (calls.exists()) {
        String user = UserGroupInformation.getCurrentUser().getShortUserName();
        String line = call + " " + path.toUri().getPath() + " " + user + "\n";
        Files.write(calls.toPath(), line.getBytes(UTF_8), APPEND);
      }
      hangWhile(new File(directory, "." + call + "-hangs"));
      if (new File(directory, "." + call + "-fails").exists()) {
        throw new IOException("injected failure");
      }
      if (new File(directory, "." + call + "-denied").exists()) {
        throw new FileNotFoundException("injected denial");
      }
      if (new File(directory, "." + call + "-breaks").exists()) {
        throw new NoClassDefFoundError("injected error");
      }
    }
  }

  private static void hangWhile(File marker) {
    while (marker.exists()) {
      Thread.interrupted();
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
    }
  }

  private static boolean isOurThread() {
    return Thread.currentThread().getName().startsWith("freshstats-");
  }
}
