package io.freshstats.cli;

import static io.freshstats.cli.Quantities.count;
import static io.freshstats.cli.Quantities.preciseTime;
import static io.freshstats.cli.Quantities.size;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.freshstats.eventlog.Omissions;
import io.freshstats.report.Comparison;
import io.freshstats.report.LargeBroadcast;
import io.freshstats.report.LostBroadcast;
import io.freshstats.report.RecurringQuery;
import io.freshstats.report.RecurringQuery.Change;
import io.freshstats.report.Runs.Figure;
import io.freshstats.report.TableCost;
import io.freshstats.report.Totals;
import io.freshstats.report.Workload;
import io.freshstats.support.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** Prints the report on event logs for a person. A tilde marks each figure that is an estimate. */
final class ReportText {
  private static final int LINES_OF_A_LIST = 10;
  private static final int QUERY_LENGTH = 70;

  private final Terminal terminal;
  private final int limit;

  ReportText(Terminal terminal, boolean all) {
    this.terminal = terminal;
    this.limit = all ? Integer.MAX_VALUE : LINES_OF_A_LIST;
  }

  void print(Workload workload, int applications, Omissions omissions) {
    terminal.line("Read the logs of " + count(applications, "application") + ".");
    Optional<Comparison> comparison = workload.comparison();
    comparison.ifPresent(this::printComparison);
    terminal.line("");
    printTotals(workload.totals, comparison.isPresent() ? "After the change, " : "");
    printTables(workload.tables());
    List<RecurringQuery> queries = workload.queries();
    printLostBroadcasts(queries);
    printLargeBroadcasts(queries);
    if (omissions.count() > 0) {
      terminal.line("");
      terminal.line("Left out:");
      omissions.notes().stream().limit(limit).forEach(note -> terminal.line("  " + note));
      printRest(omissions.count(), Math.min(limit, omissions.notes().size()));
    }
  }

  private void printComparison(Comparison comparison) {
    terminal.line(
        String.format(
            Locale.ROOT,
            "Different queries: %,d ran in both periods, %,d only before, and %,d only after.",
            comparison.matched.size(),
            comparison.onlyBefore,
            comparison.onlyAfter));
    if (comparison.matched.isEmpty()) {
      return;
    }
    terminal.line(
        Arrays.stream(Change.values())
            .map(
                change ->
                    String.format(
                        Locale.ROOT, "%s %,d", describe(change), comparison.having(change).size()))
            .collect(joining(", ", "Of those in both: ", ".")));
    comparison.speedup().ifPresent(speedup -> printSums(comparison, speedup));

    List<RecurringQuery> losses = comparison.having(Change.NOW_FAILS);
    losses.addAll(comparison.having(Change.SLOWER));
    printChanges("Losses", losses);
    List<RecurringQuery> gains = comparison.having(Change.FASTER);
    gains.addAll(comparison.having(Change.NOW_SUCCEEDS));
    printChanges("Gains", Lists.reverse(gains));
  }

  private void printSums(Comparison comparison, double speedup) {
    terminal.line(
        String.format(
            Locale.ROOT,
            "By geometric mean, a query takes %.2f times as long as before.",
            1 / speedup));
    terminal.line("");
    terminal.row("ONE RUN OF EACH", "BEFORE", "AFTER");
    addSum("Time", comparison, Figure.MILLIS, Quantities::preciseTime);
    addSum("Task time", comparison, Figure.TASK_MILLIS, Quantities::preciseTime);
    addSum("Shuffled", comparison, Figure.SHUFFLED_BYTES, Quantities::size);
    addSum("Read", comparison, Figure.INPUT_BYTES, Quantities::size);
    terminal.endTable(1, 2);
  }

  private void addSum(
      String label, Comparison comparison, Figure figure, LongFunction<String> unit) {
    terminal.row(
        label, unit.apply(comparison.sumBefore(figure)), unit.apply(comparison.sumAfter(figure)));
  }

  private void printChanges(String title, List<RecurringQuery> queries) {
    terminal.line("");
    if (queries.isEmpty()) {
      terminal.line(title + ": none.");
      return;
    }
    terminal.line(title + ", the greatest first:");
    terminal.row("CHANGE", "RUNS", "TIME", "SHUFFLED", "QUERY");
    for (RecurringQuery query : Iterables.limit(queries, limit)) {
      terminal.row(
          describe(query.change().get()),
          query.before.count() + " -> " + query.after.count(),
          beforeAndAfter(query, Figure.MILLIS, Quantities::preciseTime),
          beforeAndAfter(query, Figure.SHUFFLED_BYTES, Quantities::size),
          describe(query));
    }
    terminal.endTable();
    printRest(queries.size(), limit);
  }

  private static String beforeAndAfter(
      RecurringQuery query, Figure figure, LongFunction<String> unit) {
    return Stream.of(query.before.median(figure), query.after.median(figure))
        .map(median -> median.isPresent() ? unit.apply(median.getAsLong()) : "failed")
        .collect(joining(" -> "));
  }

  private void printTotals(Totals totals, String period) {
    terminal.line(
        String.format(
            "%s%s of queries shuffled %s in %s of task time.",
            period,
            count(totals.runs(), "run"),
            size(totals.shuffledBytes()),
            preciseTime(totals.taskMillis())));
    if (totals.lostBroadcasts() == 0) {
      terminal.line("No join seems to have shuffled for lack of a size.");
    } else {
      terminal.line(
          String.format(
              "%s shuffled only because a table had no size.",
              count(totals.lostBroadcasts(), "join")));
      terminal.line(
          String.format(
              "Sizes would have saved ~%s of the shuffles, and at least ~%s of task time. ~ marks"
                  + " an estimate.",
              size(totals.needlessBytes()), preciseTime(totals.needlessTaskMillis())));
    }
    terminal.line(
        "Broadcasts that were far larger than planned: " + totals.largeBroadcasts() + ".");
  }

  private void printTables(List<TableCost> all) {
    List<TableCost> tables =
        all.stream().filter(table -> table.lostBroadcasts() > 0).collect(toList());
    if (tables.isEmpty()) {
      return;
    }
    terminal.line("");
    terminal.row("TABLE WITHOUT A SIZE", "JOINS", "SHUFFLED", "TASK TIME");
    for (TableCost table : Iterables.limit(tables, limit)) {
      terminal.row(
          table.table,
          Quantities.number(OptionalLong.of(table.lostBroadcasts())),
          "~" + size(table.shuffledBytes()),
          "~" + preciseTime(table.taskMillis()));
    }
    terminal.endTable(1, 2, 3);
    printRest(tables.size(), limit);
  }

  private void printLostBroadcasts(List<RecurringQuery> queries) {
    List<Map.Entry<RecurringQuery, LostBroadcast>> joins = new ArrayList<>();
    queries.forEach(
        query ->
            query.lostBroadcasts().forEach(join -> joins.add(Maps.immutableEntry(query, join))));
    if (joins.isEmpty()) {
      return;
    }
    joins.sort(Comparator.comparingLong(join -> -join.getValue().shuffledBytes));
    terminal.line("");
    terminal.row("JOIN", "SMALL SIDE", "ITS SIZE", "SHUFFLED A RUN", "QUERY");
    for (Map.Entry<RecurringQuery, LostBroadcast> join : Iterables.limit(joins, limit)) {
      LostBroadcast lost = join.getValue();
      terminal.row(
          Ascii.truncate(lost.keys, QUERY_LENGTH, "..."),
          String.join(", ", lost.tables),
          "~" + size(lost.plannedBytes),
          "~" + size(lost.shuffledBytes),
          describe(join.getKey()));
    }
    terminal.endTable(2, 3);
    printRest(joins.size(), limit);
  }

  private void printLargeBroadcasts(List<RecurringQuery> queries) {
    List<Map.Entry<RecurringQuery, LargeBroadcast>> broadcasts = new ArrayList<>();
    queries.forEach(
        query ->
            query
                .largeBroadcasts()
                .forEach(large -> broadcasts.add(Maps.immutableEntry(query, large))));
    if (broadcasts.isEmpty()) {
      return;
    }
    broadcasts.sort(Comparator.comparingLong(broadcast -> -broadcast.getValue().bytes));
    terminal.line("");
    terminal.row("BROADCAST FAR TOO LARGE", "THRESHOLD", "IN MEMORY", "QUERY");
    for (Map.Entry<RecurringQuery, LargeBroadcast> broadcast : Iterables.limit(broadcasts, limit)) {
      LargeBroadcast large = broadcast.getValue();
      terminal.row(
          String.join(", ", large.tables),
          size(large.threshold),
          (large.isMeasured ? "" : "~") + size(large.bytes),
          describe(broadcast.getKey()));
    }
    terminal.endTable(1, 2);
    printRest(broadcasts.size(), limit);
  }

  private void printRest(int lines, int printed) {
    if (lines > printed) {
      String remedy = limit == LINES_OF_A_LIST ? "; --all prints them" : "";
      terminal.line(String.format(Locale.ROOT, "... and %,d more%s", lines - printed, remedy));
    }
  }

  private static String describe(Change change) {
    return Json.nameOf(change).replace('_', ' ');
  }

  private static String describe(RecurringQuery query) {
    String text = Ascii.truncate(query.application, 20, "...") + ": " + query.description;
    return Ascii.truncate(
        CharMatcher.whitespace().trimAndCollapseFrom(text, ' '), QUERY_LENGTH, "...");
  }
}
