package io.freshstats.files;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;

/**
 * Decides which call may have one of a pool's threads, such that calls which hang cannot take them
 * all. Not thread-safe.
 *
 * <p>Half of the threads are kept for tables that have no call running, and a quarter for other
 * file systems. A call that has timed out and not returned is <i>stuck</i>; its thread is replaced,
 * until the pool has doubled. When no thread is free, a reserve gives one to each file system that
 * has none.
 */
final class ThreadQuotas {
  private static final int MAX_STUCK_PER_OWNER = 2;
  private static final int RESERVE = 16;

  private final int threads;
  private final ConnectionQuota connections;
  private final Multiset<String> runningByFileSystem = HashMultiset.create();
  private final Multiset<String> stuckByFileSystem = HashMultiset.create();
  private final Multiset<Object> liveByOwner = HashMultiset.create();
  private final Multiset<Object> stuckByOwner = HashMultiset.create();
  private final Multiset<String> stuckLocations = HashMultiset.create();

  ThreadQuotas(int threads, ConnectionQuota connections) {
    this.threads = threads;
    this.connections = connections;
  }

  /** Whether a call of this table to this file system may have a thread now. */
  boolean admits(Object owner, String fileSystem) {
    int free = freeBeside(runningByFileSystem.size());
    int calls = runningByFileSystem.count(fileSystem);
    // A table that has a call running also leaves the file system's last connection to others.
    boolean fair =
        !liveByOwner.contains(owner) || (2 * free > threads && calls + 1 < limitOf(fileSystem));
    return fair && hasRoom(fileSystem, calls, free);
  }

  /** Whether a call would hang as others do, or could not start before one of those returns. */
  boolean wouldJoinStuckCalls(Object owner, String fileSystem, String location) {
    return !stuckLocations.isEmpty()
        && (stuckLocations.contains(location)
            || stuckByOwner.count(owner) >= MAX_STUCK_PER_OWNER
            || !hasRoom(
                fileSystem,
                stuckByFileSystem.count(fileSystem),
                freeBeside(stuckLocations.size())));
  }

  /** How many threads are free beside so many calls, counting the replacements of stuck threads. */
  private int freeBeside(int calls) {
    return threads - calls + Math.min(stuckLocations.size(), threads);
  }

  /**
   * Whether a file system with so many calls running may have one more, with so many threads free.
   */
  private boolean hasRoom(String fileSystem, int calls, int free) {
    // A file system whose only calls are stuck may still use the reserve threads.
    boolean mayUseReserve =
        calls == stuckByFileSystem.count(fileSystem) && calls <= MAX_STUCK_PER_OWNER;
    return free > (mayUseReserve ? -RESERVE : 0) && calls < limitOf(fileSystem);
  }

  /** The most calls that may run on one file system. */
  private int limitOf(String fileSystem) {
    return Math.min(threads - threads / 4, connections.of(fileSystem, threads));
  }

  void started(Object owner, String fileSystem) {
    runningByFileSystem.add(fileSystem);
    liveByOwner.add(owner);
  }

  void gotStuck(Object owner, String fileSystem, String location) {
    liveByOwner.remove(owner);
    stuckByOwner.add(owner);
    stuckByFileSystem.add(fileSystem);
    stuckLocations.add(location);
  }

  void ended(Object owner, String fileSystem, String location, boolean wasStuck) {
    runningByFileSystem.remove(fileSystem);
    if (wasStuck) {
      stuckByOwner.remove(owner);
      stuckByFileSystem.remove(fileSystem);
      stuckLocations.remove(location);
    } else {
      liveByOwner.remove(owner);
    }
  }
}
