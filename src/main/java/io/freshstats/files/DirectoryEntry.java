package io.freshstats.files;

import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a listing says of one file or directory. Its path is made only on demand, because that is
 * expensive.
 */
final class DirectoryEntry {
  final String name;
  final boolean isDirectory;
  final long length;
  final long modifiedAt;
  private final Path parent;
  private final @Nullable Path reported;

  DirectoryEntry(Path parent, String name, boolean isDirectory, long length, long modifiedAt) {
    this.parent = parent;
    this.name = name;
    this.isDirectory = isDirectory;
    this.length = length;
    this.modifiedAt = modifiedAt;
    this.reported = null;
  }

  DirectoryEntry(Path listed, FileStatus status) {
    this.parent = listed;
    this.reported = status.getPath();
    this.name = status.getPath().getName();
    this.isDirectory = status.isDirectory();
    this.length = status.getLen();
    this.modifiedAt = status.getModificationTime();
  }

  Path path() {
    // Built from its parts, since a name with a colon would seem to have a scheme.
    return reported != null ? reported : new Path(parent, new Path(null, null, name));
  }

  /** Whether what was listed is no directory, but this very file. */
  boolean isWhatWasListed() {
    return reported != null && reported.depth() == parent.depth();
  }
}
