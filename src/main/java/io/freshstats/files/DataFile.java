package io.freshstats.files;

import io.freshstats.stats.Digest;
import java.util.Objects;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** One version of one file. Its directory is shared with its siblings, to keep it small. */
final class DataFile {
  private final Path location;
  private final String relativePath;
  private final long length;
  private final long modifiedAt;

  /** The relative path is empty if the location is the file itself. */
  DataFile(Path location, String relativePath, long length, long modifiedAt) {
    this.location = location;
    this.relativePath = relativePath;
    this.length = length;
    this.modifiedAt = modifiedAt;
  }

  Path path() {
    // Joined as text: as a path of its own, a name with a colon would seem to have a scheme.
    return relativePath.isEmpty() ? location : new Path(location + "/" + relativePath);
  }

  String name() {
    return relativePath.isEmpty()
        ? location.getName()
        : relativePath.substring(relativePath.lastIndexOf('/') + 1);
  }

  long length() {
    return length;
  }

  long modifiedAt() {
    return modifiedAt;
  }

  long digest() {
    return Digest.of(relativePath, length, modifiedAt);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (!(other instanceof DataFile)) {
      return false;
    }
    DataFile that = (DataFile) other;
    return length == that.length
        && modifiedAt == that.modifiedAt
        && relativePath.equals(that.relativePath)
        && location.equals(that.location);
  }

  @Override
  public int hashCode() {
    return Objects.hash(location, relativePath, length, modifiedAt);
  }
}
