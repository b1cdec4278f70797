package io.freshstats.files;

import io.freshstats.formats.Formats;
import io.freshstats.settings.Settings;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import io.freshstats.stats.StoredTable;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.Path;

/** Runs {@link Lister}s on a bounded pool of threads, for the locations that the settings allow. */
final class ListerPool {
  final LocationPolicy policy;
  final CallPool pool;
  private final Settings settings;
  private final FileSystems fileSystems;
  private final FileMetrics metrics;

  ListerPool(
      Settings settings,
      LocationPolicy policy,
      FileSystems fileSystems,
      ConnectionQuota connections,
      FileMetrics metrics) {
    this.settings = settings;
    this.policy = policy;
    this.fileSystems = fileSystems;
    this.metrics = metrics;
    this.pool = new CallPool("list", settings.listThreads(), settings.fileTimeout(), connections);
  }

  Optional<Path> allowedLocation(StatsTarget target) {
    return allowedLocation(target.storage().location());
  }

  /** The location as a qualified path, if it is a valid path and the settings let us read it. */
  Optional<Path> allowedLocation(String location) {
    try {
      return Optional.of(policy.qualify(location)).filter(policy::allows);
    } catch (IllegalArgumentException notAPath) {
      return Optional.empty();
    }
  }

  /** Whether the table's {@code pathGlobFilter} could be used to probe for the names of files. */
  boolean hasForbiddenGlob(Storage storage) {
    return !settings.allowsUnusualOptions() && Formats.hasUnusualGlob(storage);
  }

  /** Something to find out about a location with its lister. */
  interface ListerUse<T> {
    T with(String location, Lister lister) throws IOException;
  }

  /**
   * Asks about each allowed location on the listing threads. The result lacks those that failed.
   */
  <T> CompletableFuture<Map<String, T>> listEach(
      StoredTable table, Iterable<String> locations, ListerUse<T> use) {
    CallPool.Group group = new CallPool.Group(table.name());
    Map<String, T> answers = new ConcurrentHashMap<>();
    Calls calls = new Calls();
    for (String location : locations) {
      allowedLocation(location)
          .ifPresent(
              path ->
                  calls.add(
                      submit(group, location, path, use)
                          .thenAccept(answer -> answers.put(location, answer))));
    }
    return Calls.onCancel(calls.settled().thenApply(unused -> answers), () -> pool.abandon(group));
  }

  /** Asks about one location on a listing thread. The path is the location with its scheme. */
  <T> CompletableFuture<T> submit(
      CallPool.Group group, String location, Path path, ListerUse<T> use) {
    return pool.submit(
        group,
        path,
        progress ->
            fileSystems.use(
                path,
                fileSystem -> {
                  fileSystems.catchUpWithActiveNameNode(fileSystem);
                  return use.with(
                      location, new Lister(fileSystem, path, policy, metrics, progress));
                }));
  }
}
