package io.freshstats.files;

import com.google.common.base.CharMatcher;
import io.freshstats.stats.Presence;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;

/** Lists one location: directory by directory, or on S3 in one flat listing. Used once. */
final class Lister {
  /** Takes the entries of a flat listing. */
  interface FlatVisitor {
    /** The names lead from the listed location down to the file, and are none if it is the file. */
    void visit(List<String> names, FileStatus file) throws IOException;
  }

  /** Deeper than any layout in use, and the end of a cycle of links. */
  static final int MAX_DEPTH = 32;

  static final int MAX_ENTRIES = 2_000_000;

  /** A directory that is replaced moves twice, and each move can spoil one attempt. */
  private static final int MAX_ATTEMPTS = 3;

  private static final CharMatcher GLOB_CHARACTERS = CharMatcher.anyOf("*?{[");

  private final FileSystem fileSystem;
  private final Path location;
  private final LocationPolicy policy;
  private final FileMetrics metrics;
  private final Progress progress;
  private int entries;
  private int directoriesOpened;

  /** How many requests this lister has sent, as an object store would count them. */
  int requests() {
    return Math.max(0, directoriesOpened - 1) + Listing.requestsFor(entries);
  }

  Lister(
      FileSystem fileSystem,
      Path location,
      LocationPolicy policy,
      FileMetrics metrics,
      Progress progress) {
    this.fileSystem = fileSystem;
    this.location = location;
    this.policy = policy;
    this.metrics = metrics;
    this.progress = progress;
  }

  /** Whether one request lists a thousand files at any depth, so that walking would cost more. */
  static boolean listsFlat(Path location) {
    String scheme = location.toUri().getScheme();
    return "s3a".equalsIgnoreCase(scheme) || "s3".equalsIgnoreCase(scheme);
  }

  /** Lists the data files of the location. It starts again if a directory moves meanwhile. */
  Listing list(FileSelection selection, Allowance allowance) throws IOException {
    for (int attempt = 1; ; attempt++) {
      Listing listing = new Listing(allowance);
      entries = 0;
      try {
        fill(selection, listing);
        listing.requests = requests();
        return listing;
      } catch (IOException | RuntimeException failure) {
        listing.forgetFiles();
        if (attempt == MAX_ATTEMPTS || entries > MAX_ENTRIES || !mayComeFromAMove(failure)) {
          throw failure;
        }
      }
    }
  }

  /**
   * Whether a failure may only mean that a directory moved during the listing. A remote file system
   * then says "not found". Hadoop's local one reports a denial, an I/O error or, in Hadoop 2, a
   * null, so any local failure is worth another attempt.
   */
  private boolean mayComeFromAMove(Exception failure) {
    return failure instanceof FileNotFoundException
        || (LocationPolicy.isLocal(location) && !(failure instanceof InterruptedIOException));
  }

  /** Makes one attempt at the listing. */
  private void fill(FileSelection selection, Listing listing) throws IOException {
    boolean found;
    if (listsFlat(location)) {
      found =
          listFlat(
              (names, file) -> {
                countEntry();
                select(selection, location, names, file, listing);
              });
    } else {
      policy.checkLinks(location);
      found = walk(location, "", 0, selection, listing);
    }
    if (!found) {
      listing.isNotFound = true;
    } else if (entries == 0) {
      listing.isEmptyDirectory = true;
    }
  }

  /**
   * Judges a location that was not found by a directory above it. If that directory has entries,
   * the location was really deleted.
   */
  Presence presenceBelow(Path directory) throws IOException {
    try (OpenDirectory children = open(directory)) {
      return children.next() != null ? Presence.DELETED : Presence.BARE;
    } catch (FileNotFoundException e) {
      return Presence.MISSING;
    }
  }

  /** Visits up to so many of the location's own entries, and returns whether those were all. */
  boolean listChildren(int limit, Consumer<DirectoryEntry> visitor) throws IOException {
    try (OpenDirectory children = open(location)) {
      for (DirectoryEntry child = children.next(); child != null; child = children.next()) {
        if (entries++ >= limit) {
          return false;
        }
        visitor.accept(child);
        progress.report();
      }
      return true;
    }
  }

  private OpenDirectory open(Path directory) throws IOException {
    directoriesOpened++;
    metrics.listed();
    return FileSystems.isPlainLocal(fileSystem, directory)
        ? LocalDirectory.open(fileSystem, directory)
        : OpenDirectory.throughHadoop(fileSystem, directory);
  }

  boolean exists(Path path) throws IOException {
    return fileSystem.exists(path);
  }

  /**
   * Adds the data files in a directory and below it. Returns false if the directory does not exist.
   */
  private boolean walk(
      Path directory, String prefix, int depth, FileSelection selection, Listing into)
      throws IOException {
    checkDepth(location, depth);
    boolean found = false;
    try (OpenDirectory children = open(directory)) {
      for (DirectoryEntry child = children.next(); child != null; child = children.next()) {
        found = true;
        progress.report();
        countEntry();
        visit(child, prefix, depth, selection, into);
      }
      return true;
    } catch (FileNotFoundException e) {
      if (found) {
        throw e;
      }
      confirmAbsent(directory, e);
      return false;
    }
  }

  /** Adds one entry of a directory: a data file itself, or the data files below a subdirectory. */
  private void visit(
      DirectoryEntry child, String prefix, int depth, FileSelection selection, Listing into)
      throws IOException {
    if (child.isDirectory) {
      if (depth == 0) {
        selection.skipFor(child.name).ifPresent(into::skipFor);
      }
      if (selection.enters(child.name)) {
        policy.checkLinks(child);
        walk(child.path(), prefix + child.name + "/", depth + 1, selection, into);
      }
    } else if (selection.takes(child.name)) {
      policy.checkLinks(child);
      String relativePath = depth == 0 && child.isWhatWasListed() ? "" : prefix + child.name;
      into.add(
          DataFile.of(location, relativePath, child.length, child.modifiedAt, child.etag),
          selection);
    }
  }

  /**
   * Visits every file below the location, at any depth. Returns false if the location does not
   * exist.
   */
  boolean listFlat(FlatVisitor visitor) throws IOException {
    RemoteIterator<? extends FileStatus> files;
    try {
      metrics.listed();
      files = fileSystem.listFiles(location, true);
    } catch (FileNotFoundException e) {
      confirmAbsent(location, e);
      return false;
    }
    while (files.hasNext()) {
      FileStatus file = files.next();
      progress.report();
      // The path starts with a slash, so the first of its parts is empty.
      List<String> names = Arrays.asList(file.getPath().toUri().getPath().split("/", -1));
      visitor.visit(names.subList(location.depth() + 1, names.size()), file);
    }
    return true;
  }

  /** Adds a file of a flat listing if a walk from the location would have come to it. */
  static void select(
      FileSelection selection, Path location, List<String> names, FileStatus file, Listing into)
      throws IOException {
    List<String> directories = names.subList(0, Math.max(0, names.size() - 1));
    // A directory right below the location, such as a streaming sink's log, can rule the whole
    // table out.
    if (!directories.isEmpty()) {
      selection.skipFor(directories.get(0)).ifPresent(into::skipFor);
    }
    if (directories.stream().allMatch(selection::enters)
        && selection.takes(file.getPath().getName())) {
      checkDepth(location, directories.size());
      into.add(dataFile(location, String.join("/", names), file), selection);
    }
  }

  private static DataFile dataFile(Path location, String relativePath, FileStatus file) {
    return DataFile.of(location, relativePath, file.getLen(), file.getModificationTime());
  }

  /** Throws if "not found" may have another cause than a directory that does not exist. */
  private static void confirmAbsent(Path directory, FileNotFoundException notFound)
      throws IOException {
    if (GLOB_CHARACTERS.matchesAnyOf(directory.toUri().getPath())) {
      throw new IOException(directory + " looks like a glob pattern, which is not expanded");
    }
    if (LocationPolicy.isLocal(directory) && !Files.notExists(LocationPolicy.local(directory))) {
      throw new IOException(directory + " cannot be reached", notFound);
    }
  }

  private static void checkDepth(Path location, int depth) throws IOException {
    if (depth > MAX_DEPTH) {
      throw new IOException(
          location + " is more than " + MAX_DEPTH + " directories deep, or has a cycle of links");
    }
  }

  private void countEntry() throws IOException {
    if (++entries > MAX_ENTRIES) {
      throw new IOException(location + " holds more than " + MAX_ENTRIES + " files");
    }
  }
}
