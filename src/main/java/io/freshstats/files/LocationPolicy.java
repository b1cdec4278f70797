package io.freshstats.files;

import static java.util.Collections.emptyList;

import io.freshstats.settings.Settings;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Which locations may be read. Users choose them, but we read with the service's rights. */
final class LocationPolicy {
  /** Data stores only: not the schemes that would fetch any URL, such as http, ftp and webhdfs. */
  private static final List<String> DEFAULT_SCHEMES =
      Arrays.asList(
          "hdfs", "viewfs", "s3", "s3a", "s3n", "gs", "abfs", "abfss", "wasb", "wasbs", "adl",
          "ofs", "o3fs", "oss", "cosn", "obs", "alluxio");

  private final URI defaultFileSystem;
  private final Set<String> schemes = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final List<Path> prefixes;

  LocationPolicy(Settings settings, Configuration configuration) {
    defaultFileSystem = FileSystem.getDefaultUri(configuration);
    prefixes = settings.paths().stream().map(this::qualify).collect(Collectors.toList());
    schemes.addAll(settings.schemes());
    if (schemes.isEmpty()) {
      schemes.addAll(DEFAULT_SCHEMES);
      schemes.add(qualify(warehouse(configuration)).toUri().getScheme());
    }
  }

  /** Allows every location. */
  LocationPolicy(Configuration configuration) {
    defaultFileSystem = FileSystem.getDefaultUri(configuration);
    prefixes = emptyList();
  }

  /**
   * Returns the warehouse's directory. Its key has two spellings, and the metastore fills in the
   * default under one of them, so the value that is not the default wins.
   */
  static String warehouse(Configuration configuration) {
    String standard = "/user/hive/warehouse";
    String directory = configuration.getTrimmed("metastore.warehouse.dir", standard);
    return directory.isEmpty() || directory.equals(standard)
        ? configuration.getTrimmed("hive.metastore.warehouse.dir", standard)
        : directory;
  }

  /** The location with a scheme, and without {@code ..} parts. Asks no file system. */
  Path qualify(String location) {
    return new Path(location).makeQualified(defaultFileSystem, new Path("/"));
  }

  boolean allows(Path location) {
    return (schemes.isEmpty() || schemes.contains(location.toUri().getScheme()))
        && (prefixes.isEmpty() || prefixes.stream().anyMatch(prefix -> holds(prefix, location)));
  }

  /**
   * Does what {@link #checkLinks(Path)} does, and builds the entry's path only if paths are
   * restricted.
   */
  void checkLinks(DirectoryEntry entry) throws IOException {
    if (!prefixes.isEmpty()) {
      checkLinks(entry.path());
    }
  }

  /** Refuses a local path that leaves the allowed directories through a symbolic link. */
  void checkLinks(Path path) throws IOException {
    if (prefixes.isEmpty() || !isLocal(path) || !Files.exists(local(path))) {
      return;
    }
    java.nio.file.Path target = local(path).toRealPath();
    for (Path prefix : prefixes) {
      if (isLocal(prefix)
          && Files.exists(local(prefix))
          && target.startsWith(local(prefix).toRealPath())) {
        return;
      }
    }
    throw new IOException(path + " is a link that leads out of hive.freshstats.paths");
  }

  static boolean isLocal(Path path) {
    return "file".equalsIgnoreCase(path.toUri().getScheme());
  }

  static java.nio.file.Path local(Path path) {
    return Paths.get(path.toUri().getPath());
  }

  /** Whether the location is the prefix, or lies below it. */
  static boolean holds(Path prefix, Path location) {
    URI outer = prefix.toUri();
    URI inner = location.toUri();
    String directory = outer.getPath().endsWith("/") ? outer.getPath() : outer.getPath() + "/";
    return outer.getScheme().equalsIgnoreCase(inner.getScheme())
        && Objects.equals(outer.getAuthority(), inner.getAuthority())
        && (inner.getPath() + "/").startsWith(directory);
  }
}
