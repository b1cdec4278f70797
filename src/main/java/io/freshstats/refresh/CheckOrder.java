package io.freshstats.refresh;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import io.freshstats.stats.PartitionOutline;
import io.freshstats.stats.StatsTarget;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Chooses the partitions that a check lists when it may not list all of them. */
final class CheckOrder {
  /** How many of a table's most recently changed partitions are remembered. */
  private static final int REMEMBERED_CHANGES = 4;

  /** What is remembered of one table. */
  private static final class History {
    /** The ids of the partitions whose files changed last, the latest first. */
    final Deque<Long> changed = new ArrayDeque<>(REMEMBERED_CHANGES);

    /**
     * For each file system, the id that its rotation came to last. A rotation goes down the ids.
     */
    final Map<String, Long> lastRotated = new HashMap<>(2);
  }

  private final LoadingCache<Long, History> historyByTableId =
      CacheBuilder.newBuilder().maximumSize(10_000).build(CacheLoader.from(History::new));

  /** Notes that a listing has found other files in a partition than it had before. */
  synchronized void noteChange(StatsTarget partition) {
    Deque<Long> changed = historyByTableId.getUnchecked(partition.tableId()).changed;
    changed.remove(partition.id());
    changed.addFirst(partition.id());
    if (changed.size() > REMEMBERED_CHANGES) {
      changed.removeLast();
    }
  }

  /**
   * Chooses up to {@code limit} of a table's partitions on one file system. Half of them are those
   * that changed last or were added last, because writers most often return to those. The other
   * half rotate through all the rest.
   *
   * @param partitions in descending order of their ids, which is the most recently added first
   */
  synchronized List<PartitionOutline> choose(
      long tableId, String fileSystem, List<PartitionOutline> partitions, int limit) {
    if (partitions.size() <= limit) {
      return partitions;
    }
    History history = historyByTableId.getUnchecked(tableId);
    Set<PartitionOutline> chosen = Sets.newIdentityHashSet();
    Iterable<PartitionOutline> changedLast =
        Iterables.filter(partitions, partition -> history.changed.contains(partition.id()));
    for (PartitionOutline partition : Iterables.concat(changedLast, partitions)) {
      if (chosen.size() < limit / 2) {
        chosen.add(partition);
      }
    }
    long lastRotated = history.lastRotated.getOrDefault(fileSystem, Long.MAX_VALUE);
    int next = Iterables.indexOf(partitions, partition -> partition.id() < lastRotated);
    for (int index = Math.max(0, next);
        chosen.size() < limit;
        index = (index + 1) % partitions.size()) {
      chosen.add(partitions.get(index));
      history.lastRotated.put(fileSystem, partitions.get(index).id());
    }
    return new ArrayList<>(chosen);
  }
}
