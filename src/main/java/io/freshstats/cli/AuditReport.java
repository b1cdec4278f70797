package io.freshstats.cli;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.freshstats.cli.Inspection.Broadcast;
import io.freshstats.cli.Inspection.Change;
import io.freshstats.cli.Inspection.Verdict;
import io.freshstats.support.Json;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The result of an audit, worst first. */
final class AuditReport {
  private final String uri;
  private final long threshold;
  private final List<Inspection> tables;

  AuditReport(String uri, long threshold, List<Inspection> inspections) {
    this.uri = uri;
    this.threshold = threshold;
    this.tables = new ArrayList<>(inspections);
    tables.sort(
        Comparator.comparing(this::broadcast)
            .thenComparing(Inspection::verdict)
            .thenComparing(Comparator.comparingDouble(Inspection::severity).reversed())
            .thenComparing(table -> table.table.toString()));
  }

  private Broadcast broadcast(Inspection table) {
    return table.broadcast(threshold).orElse(Broadcast.RIGHT);
  }

  boolean allFresh() {
    return tables.stream().noneMatch(Inspection::needsAttention);
  }

  void print(Terminal terminal, boolean all) {
    List<Inspection> shown = new ArrayList<>(tables);
    shown.removeIf(table -> !all && !table.needsAttention() && broadcast(table) != Broadcast.WRONG);
    if (!shown.isEmpty()) {
      terminal.row(
          "TABLE", "VERDICT", "PLANNED", "ON DISK", "IN MEMORY", "BROADCAST", "COLUMNS", "DETAIL");
      for (Inspection table : shown) {
        terminal.row(
            table.table.toString(),
            Json.nameOf(table.verdict()),
            Quantities.size(table.plannedBytes()),
            Quantities.size(table.measured.size),
            Quantities.size(table.sizeInMemory),
            table.broadcast(threshold).map(Json::nameOf).orElse("-"),
            table.describeColumns(),
            table.detail());
      }
      terminal.endTable(2, 3, 4);
      terminal.line("");
    }
    String verdicts =
        Arrays.stream(Verdict.values())
            .map(verdict -> count(verdict) + " " + Json.nameOf(verdict))
            .collect(joining(", "));
    terminal.line(Quantities.count(tables.size(), "table") + ": " + verdicts + ".");
    terminal.line(
        String.format(
            Locale.ROOT,
            "At a threshold of %s, %d would be broadcast wrongly and %d would miss a broadcast.",
            Quantities.size(threshold),
            count(Broadcast.WRONG),
            count(Broadcast.MISSED)));
    terminal.result(toJson());
  }

  /** Prints what the listener will change once it is installed, for {@code --preview}. */
  void printPreview(Terminal terminal, boolean all) {
    List<Inspection> shown = new ArrayList<>(tables);
    shown.removeIf(table -> !all && table.change(threshold).equals(Optional.of(Change.NONE)));
    shown.sort(Comparator.comparing(table -> table.change(threshold).orElse(Change.NONE)));
    if (!shown.isEmpty()) {
      terminal.row("TABLE", "CHANGE", "PLANNED NOW", "AFTER", "IN MEMORY", "DETAIL");
      for (Inspection table : shown) {
        terminal.row(
            table.table.toString(),
            table
                .change(threshold)
                .map(change -> Json.nameOf(change).replace('_', ' '))
                .orElse("unknown"),
            Quantities.size(table.plannedBytes()),
            Quantities.size(table.plannedAfter),
            Quantities.size(table.sizeInMemory),
            table.detail());
      }
      terminal.endTable(2, 3, 4);
      terminal.line("");
    }
    terminal.line(
        String.format(
            Locale.ROOT,
            "Of %s, at a threshold of %s, %,d will become a broadcast, %,d will stop being one, and"
                + " %,d will be held back by the guard.",
            Quantities.count(tables.size(), "table"),
            Quantities.size(threshold),
            count(Change.BECOMES_BROADCAST),
            count(Change.STOPS_BROADCAST),
            count(Change.HELD_BACK)));
    terminal.line("The first sweep will take about " + sweepCost().describe() + ".");
    terminal.result(toJson());
  }

  private SweepCost sweepCost() {
    SweepCost all = new SweepCost();
    tables.forEach(table -> all.add(table.sweepCost));
    return all;
  }

  Json toJson() {
    Json summary = new Json().put("tables", tables.size());
    for (Verdict verdict : Verdict.values()) {
      summary.put(Json.nameOf(verdict), count(verdict));
    }
    summary.put("wrongBroadcasts", count(Broadcast.WRONG));
    summary.put("missedBroadcasts", count(Broadcast.MISSED));
    summary.put("becomesBroadcast", count(Change.BECOMES_BROADCAST));
    summary.put("stopsBroadcast", count(Change.STOPS_BROADCAST));
    summary.put("heldBack", count(Change.HELD_BACK));
    summary.put("firstSweep", sweepCost().toJson());
    return new Json()
        .put("metastore", uri)
        .put("time", Instant.now().truncatedTo(ChronoUnit.SECONDS).toString())
        .put("threshold", threshold)
        .put("summary", summary)
        .put("tables", tables.stream().map(table -> table.toJson(threshold)).collect(toList()));
  }

  private long count(Verdict verdict) {
    return tables.stream().filter(table -> table.verdict() == verdict).count();
  }

  private long count(Broadcast broadcast) {
    return tables.stream().filter(table -> broadcast(table) == broadcast).count();
  }

  private long count(Change change) {
    return tables.stream()
        .filter(table -> table.change(threshold).equals(Optional.of(change)))
        .count();
  }
}
