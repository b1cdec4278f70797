package io.freshstats.files;

import java.io.Closeable;
import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.jspecify.annotations.Nullable;

/** The entries of one directory, in no particular order. A file has itself as its only entry. */
interface OpenDirectory extends Closeable {
  /** Null after the last. */
  @Nullable DirectoryEntry next() throws IOException;

  @Override
  default void close() throws IOException {}

  /**
   * Opens a directory through Hadoop, which reads it in pages where the file system can, as HDFS
   * does.
   */
  static OpenDirectory throughHadoop(FileSystem fileSystem, Path directory) throws IOException {
    // The iterator of ABFS fills itself on a thread of the JVM's common pool. If we stopped reading
    // it, that thread would stay blocked for ever. So on ABFS the whole directory is loaded at
    // once.
    if (String.valueOf(directory.toUri().getScheme()).startsWith("abfs")) {
      Iterator<FileStatus> loaded = Arrays.asList(fileSystem.listStatus(directory)).iterator();
      return () -> loaded.hasNext() ? new DirectoryEntry(directory, loaded.next()) : null;
    }
    RemoteIterator<FileStatus> statuses = fileSystem.listStatusIterator(directory);
    return new OpenDirectory() {
      @Override
      public @Nullable DirectoryEntry next() throws IOException {
        if (!statuses.hasNext()) {
          return null;
        }
        FileStatus status = statuses.next();
        // ViewFs lists a mount point as a link of length 0, whatever is mounted there.
        return new DirectoryEntry(
            directory, status.isSymlink() ? fileSystem.getFileStatus(status.getPath()) : status);
      }

      @Override
      public void close() throws IOException {
        if (statuses instanceof Closeable) {
          ((Closeable) statuses).close();
        }
      }
    };
  }
}
