package io.freshstats.files;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Iterator;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Streams a local directory, with one {@code stat} for each entry. Its answers feed digests, so
 * they are those of Hadoop's {@code RawLocalFileSystem}, which asks {@link File}.
 */
final class LocalDirectory implements OpenDirectory {
  private static final char UNDECODABLE = 0xfffd;

  /** Whether {@link File} has shown milliseconds, which older releases of Java 8 cut off. */
  private static volatile boolean fileHasMillis;

  private final Path directory;
  private final File file;
  private final DirectoryStream<java.nio.file.Path> stream;
  private final Iterator<java.nio.file.Path> children;

  @SuppressWarnings("StreamResourceLeak") // It is closed with this object.
  private LocalDirectory(Path directory, File file) throws IOException {
    this.directory = directory;
    this.file = file;
    // Without the dot, opening a named pipe would wait for its writer.
    this.stream = Files.newDirectoryStream(file.toPath().resolve("."));
    this.children = stream.iterator();
  }

  static OpenDirectory open(FileSystem fileSystem, Path directory) throws IOException {
    try {
      return new LocalDirectory(directory, FileSystems.localFile(fileSystem, directory));
    } catch (NoSuchFileException absent) {
      throw (IOException) new FileNotFoundException(directory.toString()).initCause(absent);
    } catch (IOException failure) {
      if (fileSystem.getFileStatus(directory).isDirectory()) {
        throw failure;
      }
      return OpenDirectory.throughHadoop(fileSystem, directory);
    }
  }

  @Override
  public @Nullable DirectoryEntry next() throws IOException {
    try {
      DirectoryEntry entry = null;
      while (entry == null && children.hasNext()) {
        entry = stat(children.next());
      }
      return entry;
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
  }

  /**
   * Describes one entry. Returns null for what Hadoop leaves out: a file that has gone, a broken
   * link, or a name that cannot be decoded.
   */
  private @Nullable DirectoryEntry stat(java.nio.file.Path child) throws IOException {
    BasicFileAttributes attributes;
    try {
      attributes = Files.readAttributes(child, BasicFileAttributes.class);
    } catch (IOException failure) {
      if (failure instanceof NoSuchFileException || Files.isSymbolicLink(child)) {
        return null;
      }
      throw failure;
    }
    String name = child.getFileName().toString();
    if (name.indexOf(UNDECODABLE) >= 0 && !new File(file, name).exists()) {
      return null;
    }
    long modifiedAt = asFileTellsIt(name, attributes.lastModifiedTime().toMillis());
    return new DirectoryEntry(
        directory, name, attributes.isDirectory(), attributes.size(), modifiedAt);
  }

  /**
   * Returns the modification time that {@link File} gives, which is what Hadoop reports. It differs
   * from that of {@link Files} on older releases of Java 8, and for times before 1970.
   */
  private long asFileTellsIt(String name, long millis) {
    if (millis > 0 && (fileHasMillis || millis % 1000 == 0)) {
      return millis;
    }
    long told = new File(file, name).lastModified();
    if (told % 1000 != 0) {
      fileHasMillis = true;
    }
    return told;
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }
}
