package io.freshstats.spark.analyze;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import io.freshstats.stats.Digest;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.PublicationMark;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Decides which of the watched tables to analyze in each round. Does no I/O. */
final class WatchedTables {
  /** What a poll has found of a table that has a fingerprint. */
  static final class State {
    final StatsParameters statistics;
    private final long definition;

    State(StatsParameters statistics, long definition) {
      this.statistics = statistics;
      this.definition = definition;
    }
  }

  private static final int MAX_PAUSE_ROUNDS = 128;
  private static final long NEVER = Long.MAX_VALUE;

  /** A table's retry state. It starts afresh when the table's files or definition change. */
  private static final class Progress {
    long version;
    long definition;
    boolean redefined;
    boolean current;
    long dueRound;
    int pauseRounds = 1;
    String message = "";
  }

  private final Map<TableName, Progress> tables = new HashMap<>();
  private long round;

  /** Begins a round, and returns the tables to analyze in it, smallest first. */
  List<TableName> due(Map<TableName, State> polled) {
    round++;
    tables.keySet().retainAll(polled.keySet());
    Map<TableName, Long> sizes = new HashMap<>();
    polled.forEach(
        (name, state) -> {
          Measurement files = state.statistics.recorded().get();
          Progress progress =
              update(
                  name,
                  state,
                  Digest.of("", files.filesDigest(), files.readingDigest(), state.definition));
          if (files.size() > 0
              && (!progress.current || progress.redefined)
              && round >= progress.dueRound) {
            sizes.put(name, files.size());
          }
        });
    return sizes.entrySet().stream()
        .sorted(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey)
        .collect(toList());
  }

  private Progress update(TableName name, State state, long version) {
    Progress before = tables.get(name);
    Progress progress = before != null && before.version == version ? before : new Progress();
    // After a rename, an analysis must tell the store the new name, or the sketches count as
    // dropped.
    boolean current =
        PublicationMark.isCurrent(state.statistics)
            && state.statistics.analysisNote().filter(note -> note.isOf(name)).isPresent();
    if (progress.current && !current) {
      progress.dueRound = 0;
    }
    progress.redefined |= before != null && before.definition != state.definition;
    progress.message = before == null ? "" : before.message;
    progress.version = version;
    progress.definition = state.definition;
    progress.current = current;
    tables.put(name, progress);
    return progress;
  }

  /**
   * Records a result, and schedules the next attempt in case the table is still not current then.
   * Returns whether to report the result: false for a failure or skip with the same message as
   * before.
   */
  boolean finish(TableName name, TableResult result) {
    Progress progress = requireNonNull(tables.get(name));
    boolean done =
        result.status() == TableResult.Status.PUBLISHED
            || result.status() == TableResult.Status.UNCHANGED;
    progress.redefined &= !done;
    if (result.status() == TableResult.Status.UNCHANGED) {
      // The table has the right statistics without our mark, for example from ANALYZE.
      progress.dueRound = NEVER;
    } else if (result.isDeferred() && result.scannedPartitions() > 0) {
      progress.pauseRounds = 1;
    } else {
      progress.dueRound = round + progress.pauseRounds;
      progress.pauseRounds = Math.min(MAX_PAUSE_ROUNDS, 2 * progress.pauseRounds);
    }
    boolean news = done || !result.message().equals(progress.message);
    progress.message = result.message();
    return news;
  }
}
