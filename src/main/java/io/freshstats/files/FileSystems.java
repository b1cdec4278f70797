package io.freshstats.files;

import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.security.PrivilegedExceptionAction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.jspecify.annotations.Nullable;

/**
 * Reaches file systems as the process's login user. Our threads can be started by a call that runs
 * as some client, and Hadoop caches a file system for each user that it is asked for.
 */
final class FileSystems {
  /** Something to do with a file system. */
  interface Use<T> {
    T with(FileSystem fileSystem) throws IOException;
  }

  private final Configuration configuration;
  private final @Nullable UserGroupInformation otherUser;
  private final boolean readsFromObservers;

  /**
   * The local file system once it has been found. It needs no user and no ticket, so it is reused.
   */
  private volatile @Nullable FileSystem plainLocal;

  /** Takes another user to act as, or null. */
  FileSystems(Configuration configuration, @Nullable UserGroupInformation otherUser) {
    this.configuration = configuration;
    this.otherUser = otherUser;
    this.readsFromObservers =
        configuration.getBoolean("dfs.client.rbf.observer.read.enable", false)
            || configuration
                .getValByRegex("^dfs\\.client\\.failover\\.proxy\\.provider")
                .values()
                .stream()
                .anyMatch(provider -> provider.contains("ObserverRead"));
  }

  /**
   * Whether this is Hadoop's own local file system, so that Java's file calls give the same
   * answers.
   */
  static boolean isPlainLocal(FileSystem fileSystem, Path path) {
    return fileSystem.getClass().equals(RawLocalFileSystem.class) && LocationPolicy.isLocal(path);
  }

  static File localFile(FileSystem plainLocal, Path path) {
    return ((RawLocalFileSystem) plainLocal).pathToFile(path);
  }

  /** Does something with the file system of a path, as the right user. */
  <T> T use(Path path, Use<T> use) throws IOException {
    FileSystem local = plainLocal;
    if (local != null && LocationPolicy.isLocal(path)) {
      return use.with(local);
    }
    UserGroupInformation user = otherUser == null ? UserGroupInformation.getLoginUser() : otherUser;
    // Hadoop renews the ticket by itself only for its own RPC. This does nothing without a keytab.
    user.checkTGTAndReloginFromKeytab();
    try {
      return user.doAs((PrivilegedExceptionAction<T>) () -> open(path, use));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException(path.toString());
    }
  }

  /**
   * Has the next listing on HDFS show every change that the active NameNode has made so far.
   * Without this, a client that reads from an observer NameNode sees only its own changes for sure.
   */
  void catchUpWithActiveNameNode(FileSystem fileSystem) throws IOException {
    if (readsFromObservers) {
      FileSystem[] mounted = fileSystem.getChildFileSystems();
      for (FileSystem each : mounted == null ? new FileSystem[] {fileSystem} : mounted) {
        if ("hdfs".equals(each.getUri().getScheme())) {
          each.msync();
        }
      }
    }
  }

  /**
   * Finds the path's file system as the current user, and closes it afterwards unless Hadoop caches
   * it.
   */
  private <T> T open(Path path, Use<T> use) throws IOException {
    FileSystem fileSystem = path.getFileSystem(configuration);
    try {
      // The local wrapper would open a checksum file beside each data file.
      boolean checksummed = fileSystem instanceof LocalFileSystem && LocationPolicy.isLocal(path);
      FileSystem raw = checksummed ? ((LocalFileSystem) fileSystem).getRaw() : fileSystem;
      if (isPlainLocal(raw, path)) {
        plainLocal = raw;
      }
      return use.with(raw);
    } finally {
      // A cached instance is the metastore's too, and must stay open.
      if (configuration.getBoolean(
          "fs." + path.toUri().getScheme() + ".impl.disable.cache", false)) {
        fileSystem.close();
      }
    }
  }
}
