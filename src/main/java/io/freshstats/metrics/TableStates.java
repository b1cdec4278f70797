package io.freshstats.metrics;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Maps;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.function.Predicate;

/**
 * The tables that are not planned on their bytes on disk, and those whose column statistics are
 * behind, as this metastore last saw them.
 */
public final class TableStates {
  private static final int MAX_TABLES = 10_000;

  /** Another metastore may have dropped or mended the table. Each sweep of ours renews an entry. */
  private static final Duration MAX_AGE = Duration.ofDays(1);

  public final TablesBehind behind;

  private final Cache<TableName, SizeState> states;

  private final Cache<TableName, Skip> skipped;

  TableStates(Clock clock) {
    CacheBuilder<Object, Object> bounded =
        CacheBuilder.newBuilder()
            .maximumSize(MAX_TABLES)
            .expireAfterWrite(MAX_AGE)
            .ticker(clock.ticker());
    this.states = bounded.build();
    this.skipped = bounded.build();
    this.behind = new TablesBehind(bounded.build(), clock);
  }

  /** Notes a table's own statistics before and after a refresh. */
  public void noteRefresh(TableName table, StatsParameters before, StatsParameters after) {
    if (before.isFingerprinted() && !after.isFingerprinted()) {
      // The table is skipped now, and our statistics have been removed.
      return;
    }
    skipped.invalidate(table);
    behind.note(table, after);
    SizeState state = SizeState.ofStored(after);
    states.asMap().compute(table, (name, old) -> state == SizeState.FRESH ? null : state);
  }

  public void noteSkippedForItsFiles(TableName table, Skip skip) {
    skipped.put(table, skip);
  }

  public void forget(TableName table) {
    states.invalidate(table);
    behind.forget(table);
    skipped.invalidate(table);
  }

  public void forgetAll(Predicate<TableName> which) {
    states.asMap().keySet().removeIf(which);
    behind.forgetAll(which);
    skipped.asMap().keySet().removeIf(which);
  }

  /** The tables whose stored statistics give Spark no size. */
  public Map<TableName, SizeState> unsized() {
    return Maps.filterValues(states.asMap(), SizeState::isUnsized);
  }

  public int guarded() {
    return Collections.frequency(states.asMap().values(), SizeState.GUARDED);
  }

  /** The tables that are skipped for a reason which only their files show. */
  public Map<TableName, Skip> skipped() {
    return Collections.unmodifiableMap(skipped.asMap());
  }
}
