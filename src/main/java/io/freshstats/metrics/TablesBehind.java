package io.freshstats.metrics;

import com.google.common.cache.Cache;
import io.freshstats.stats.ColumnLag;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import io.freshstats.support.Clock;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;

/** Since when this metastore has seen each table without the column statistics that it once had. */
public final class TablesBehind {
  private final Cache<TableName, Long> since;
  private final Clock clock;

  /** Takes an empty cache, which bounds the number of tables and the life of an entry. */
  TablesBehind(Cache<TableName, Long> since, Clock clock) {
    this.since = since;
    this.clock = clock;
  }

  /**
   * Notes a table's statistics as they are stored now. Any sign of an analysis starts the table's
   * time anew, because that analysis may have gone through another metastore.
   */
  public void note(TableName table, StatsParameters stored) {
    if (!ColumnLag.of(stored).isPresent()) {
      since.invalidate(table);
    } else if (ColumnLag.showsAnalysis(stored)) {
      since.put(table, clock.millis());
    } else {
      since.asMap().merge(table, clock.millis(), Math::min);
    }
  }

  void forget(TableName table) {
    since.invalidate(table);
  }

  void forgetAll(Predicate<TableName> which) {
    since.asMap().keySet().removeIf(which);
  }

  /** For how many seconds each table has been behind, the longest first. */
  public Map<TableName, Long> seconds() {
    Map<TableName, Long> seconds = new LinkedHashMap<>();
    since.asMap().entrySet().stream()
        .sorted(Map.Entry.comparingByValue())
        .forEachOrdered(
            entry -> seconds.put(entry.getKey(), (clock.millis() - entry.getValue()) / 1000));
    return seconds;
  }

  /** The most seconds for which any table has been behind; 0 if none is. */
  public long longestSeconds() {
    long now = clock.millis();
    return (now - since.asMap().values().stream().reduce(now, Math::min)) / 1000;
  }
}
