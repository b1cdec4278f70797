package io.freshstats.files;

import com.google.common.base.Strings;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a listing says of one file or directory. Its path is made only on demand, because that is
 * expensive.
 */
final class DirectoryEntry {
  /** Each class of file status has its getter of the ETag, or none. Hadoop 2 has no type for it. */
  private static final ClassValue<Optional<Method>> ETAG_GETTERS =
      new ClassValue<Optional<Method>>() {
        @Override
        protected Optional<Method> computeValue(Class<?> type) {
          Optional<Method> getter =
              Arrays.stream(type.getMethods())
                  .filter(method -> method.getName().equalsIgnoreCase("getEtag"))
                  .findAny();
          getter.ifPresent(method -> method.setAccessible(true));
          return getter;
        }
      };

  final String name;
  final boolean isDirectory;
  final long length;
  final long modifiedAt;

  /** What an object store calls this version of the file's content. */
  final @Nullable String etag;

  private final Path parent;
  private final @Nullable Path reported;

  DirectoryEntry(Path parent, String name, boolean isDirectory, long length, long modifiedAt) {
    this.parent = parent;
    this.name = name;
    this.isDirectory = isDirectory;
    this.length = length;
    this.modifiedAt = modifiedAt;
    this.etag = null;
    this.reported = null;
  }

  DirectoryEntry(Path listed, FileStatus status) {
    this.parent = listed;
    this.reported = status.getPath();
    this.name = status.getPath().getName();
    this.isDirectory = status.isDirectory();
    this.length = status.getLen();
    this.modifiedAt = status.getModificationTime();
    this.etag = etagOf(status);
  }

  private static @Nullable String etagOf(FileStatus status) {
    Optional<Method> getter = ETAG_GETTERS.get(status.getClass());
    try {
      return getter.isPresent() ? Strings.emptyToNull((String) getter.get().invoke(status)) : null;
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("cannot read the ETag of " + status.getPath(), e);
    }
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
