package io.freshstats.files;

import com.google.auto.value.AutoValue;
import io.freshstats.stats.Digest;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** One version of one file. Its directory is shared with its siblings, to keep it small. */
@AutoValue
public abstract class DataFile {
  static DataFile of(Path location, String relativePath, long length, long modifiedAt) {
    return of(location, relativePath, length, modifiedAt, null);
  }

  static DataFile of(
      Path location, String relativePath, long length, long modifiedAt, @Nullable String etag) {
    long etagDigest = etag == null ? 0 : Digest.of(etag, Digest.of(relativePath));
    return new AutoValue_DataFile(location, relativePath, length, modifiedAt, etagDigest);
  }

  abstract Path location();

  /** Empty if the location is the file itself. */
  public abstract String relativePath();

  public abstract long length();

  public abstract long modifiedAt();

  /** A digest of the file's name and ETag; 0 if its file system gives no ETag. */
  abstract long etagDigest();

  public final Path path() {
    // Joined as text: as a path of its own, a name with a colon would seem to have a scheme.
    return relativePath().isEmpty() ? location() : new Path(location() + "/" + relativePath());
  }

  final String name() {
    return relativePath().isEmpty()
        ? location().getName()
        : relativePath().substring(relativePath().lastIndexOf('/') + 1);
  }

  /** The files digest of a location is the sum of these. */
  public final long digest() {
    return Digest.of(relativePath(), length(), modifiedAt());
  }
}
