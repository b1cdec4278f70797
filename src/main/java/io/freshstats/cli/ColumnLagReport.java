package io.freshstats.cli;

import io.freshstats.settings.ServerStatus;
import io.freshstats.settings.ServerStatus.Figure;
import io.freshstats.settings.ServerStatus.Listed;
import io.freshstats.stats.ColumnLag;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.support.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The part of {@code status} about the tables whose column statistics are behind. */
final class ColumnLagReport {
  private static final class Row {
    final TableName table;
    final ColumnLag lag;
    final long seconds;

    Row(TableName table, ColumnLag lag, long seconds) {
      this.table = table;
      this.lag = lag;
      this.seconds = seconds;
    }
  }

  private final List<Row> rows = new ArrayList<>();
  private final Duration limit;
  private final long longestSeconds;

  /** False for a listener that is idle, or of a release that does not track these tables. */
  private final boolean isTracked;

  /** How many tables are behind that the caller may not see, or that the list has no room for. */
  final int unnamed;

  /**
   * Compares the listener's list with the tables as they are stored now. A table that has since
   * been analyzed through another metastore is left out.
   *
   * @param limit how long a table may be behind before it is overdue
   */
  ColumnLagReport(ServerStatus status, List<StoredTable> visible, Duration limit) {
    this.limit = limit;
    isTracked = status.get(Figure.COLUMNS_BEHIND_SECONDS).isPresent();
    int found = 0;
    for (StoredTable table : visible) {
      Optional<String> seconds = status.find(Listed.COLUMNS_BEHIND, table.name());
      if (seconds.isPresent()) {
        found++;
        ColumnLag.of(table.target().statistics())
            .ifPresent(lag -> rows.add(new Row(table.name(), lag, Long.parseLong(seconds.get()))));
      }
    }
    rows.sort(Comparator.comparingLong(row -> -row.seconds));
    unnamed = status.count(Listed.COLUMNS_BEHIND) - found;
    if (unnamed > 0) {
      longestSeconds = status.get(Figure.COLUMNS_BEHIND_SECONDS).orElse(0);
    } else {
      longestSeconds = rows.isEmpty() ? 0 : rows.get(0).seconds;
    }
  }

  private int count() {
    return rows.size() + unnamed;
  }

  private boolean isOverdue(long seconds) {
    return seconds * 1000 >= limit.toMillis();
  }

  boolean hasOverdueTable() {
    return count() > 0 && isOverdue(longestSeconds);
  }

  String summary() {
    if (count() == 0) {
      return isTracked ? "no table is behind" : "not tracked by this listener";
    }
    return String.format(
        "%s behind, for up to %s; %s %s",
        Quantities.count(count(), "table"),
        Quantities.time(longestSeconds * 1000),
        hasOverdueTable() ? "OVERDUE, as the limit is" : "within the limit of",
        Quantities.time(limit.toMillis()));
  }

  /** Prints a line for each table, the one that has been behind the longest first. */
  void printTables(Terminal terminal) {
    for (Row row : rows) {
      terminal.row(
          row.table.toString(),
          "column statistics " + Json.nameOf(row.lag.state()).replace('_', ' '),
          "for " + Quantities.time(row.seconds * 1000),
          row.lag.advice());
    }
    if (!rows.isEmpty()) {
      terminal.line("");
      terminal.endTable();
    }
  }

  void addTo(Json status) {
    List<Json> tables = new ArrayList<>();
    for (Row row : rows) {
      tables.add(
          new Json()
              .put("table", row.table.toString())
              .put("state", row.lag.state())
              .put("seconds", row.seconds)
              .put("overdue", isOverdue(row.seconds))
              .put("unscannedPartitions", row.lag.unscannedPartitions())
              .put("reason", row.lag.advice()));
    }
    status
        .put("columnsBehindTables", count())
        .put("columnsBehindSeconds", longestSeconds)
        .put("columnsBehind", tables);
  }
}
