package io.freshstats.files;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.primitives.Ints;
import io.freshstats.settings.Settings;
import org.apache.hadoop.conf.Configuration;

/**
 * How many calls a pool of threads may make to one file system at a time. S3A has a few connections
 * for each bucket, which the metastore's own calls need too. We take half, and our pools divide
 * that by their sizes, so that slow reads cannot take the connections of listings.
 */
final class ConnectionQuota {
  /** The lowest of Hadoop's defaults, for a configuration that lacks {@code core-default.xml}. */
  private static final int MIN_DEFAULT_CONNECTIONS = 15;

  private final int allThreads;
  private final LoadingCache<String, Integer> connections;

  ConnectionQuota(Settings settings, Configuration configuration) {
    allThreads = settings.listThreads() + settings.readThreads() + settings.scanThreads();
    connections =
        CacheBuilder.newBuilder()
            .maximumSize(1000)
            .build(CacheLoader.from(fileSystem -> connectionsTo(fileSystem, configuration)));
  }

  /** How many calls a pool of so many threads may have running on a file system. */
  int of(String fileSystem, int threads) {
    return (int)
        Math.max(1, connections.getUnchecked(fileSystem) / 2 * (long) threads / allThreads);
  }

  /** The size of S3A's pool of connections to a bucket. Other file systems have no such limit. */
  private static int connectionsTo(String fileSystem, Configuration configuration) {
    String scheme = fileSystem.substring(0, Math.max(0, fileSystem.indexOf(':')));
    if (!scheme.equalsIgnoreCase("s3a")
        && !configuration.getTrimmed("fs." + scheme + ".impl", "").endsWith(".S3AFileSystem")) {
      return Integer.MAX_VALUE;
    }
    String bucket =
        fileSystem.substring(
            Math.max(fileSystem.lastIndexOf('/'), fileSystem.lastIndexOf('@')) + 1);
    Integer maximum =
        Ints.tryParse(
            configuration.getTrimmed(
                "fs.s3a.bucket." + bucket + ".connection.maximum",
                configuration.getTrimmed("fs.s3a.connection.maximum", "")));
    return maximum == null ? MIN_DEFAULT_CONNECTIONS : maximum;
  }
}
