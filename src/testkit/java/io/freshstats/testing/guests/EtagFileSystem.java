package io.freshstats.testing.guests;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.Arrays;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/**
 * The local disk under the scheme {@code etag}, with an ETag for each file as on an object store.
 */
public final class EtagFileSystem extends RawLocalFileSystem {
  @Override
  public URI getUri() {
    return URI.create("etag:///");
  }

  @Override
  public String getScheme() {
    return "etag";
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    File file = pathToFile(path);
    if (!file.exists()) {
      throw new FileNotFoundException(path.toString());
    }
    String etag = file.isFile() ? "" + Arrays.hashCode(Files.readAllBytes(file.toPath())) : "";
    return new Status(file, makeQualified(path), etag);
  }

  private static final class Status extends FileStatus implements EtagSource {
    private final String etag;

    Status(File file, Path path, String etag) {
      super(file.length(), file.isDirectory(), 1, 1 << 25, file.lastModified(), path);
      this.etag = etag;
    }

    @Override
    public String getEtag() {
      return etag;
    }
  }
}
