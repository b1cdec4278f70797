package io.freshstats.cli;

import static io.freshstats.cli.Quantities.size;
import static java.util.stream.Collectors.joining;

import io.freshstats.eventlog.EventLog;
import io.freshstats.eventlog.LogReader;
import io.freshstats.eventlog.Omissions;
import io.freshstats.report.Workload;
import io.freshstats.support.Failures;
import io.freshstats.support.Json;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "report",
    description = {
      "Reads Spark's event logs, and shows what tables without a size cost, or what a change"
          + " gained.",
      "It changes nothing, and needs neither Spark nor the metastore."
    },
    footer = {
      "  freshstats report hdfs:///spark-logs --html report.html",
      "  freshstats report hdfs:///spark-logs --split 2025-03-01",
      "  freshstats report --before logs/february --after logs/march"
    })
final class ReportCommand implements Callable<Integer> {
  @Parameters(
      paramLabel = "LOGS",
      description = "Files, directories or globs: local paths, or URIs of any Hadoop file system.")
  List<String> logs = new ArrayList<>();

  @Option(
      names = "--split",
      paramLabel = "DATE",
      description =
          "Compares the queries before this time with the later ones. Write 2025-03-01,"
              + " 2025-03-01T14:30 in this host's time zone, or 2025-03-01T14:30Z.")
  @Nullable String split;

  @Option(
      names = "--before",
      paramLabel = "LOGS",
      arity = "1..*",
      description = "The logs from before a change.")
  List<String> before = new ArrayList<>();

  @Option(
      names = "--after",
      paramLabel = "LOGS",
      arity = "1..*",
      description = "The logs to compare them with.")
  List<String> after = new ArrayList<>();

  @Option(names = "--all", description = "Prints whole lists, and not only their first ten lines.")
  boolean all;

  @Mixin final Page page = new Page();
  @Mixin final SiteOptions site = new SiteOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() throws IOException {
    checkArguments();
    page.checkWritable();
    long splitAt = split == null ? Long.MIN_VALUE : parseTime(split);
    Omissions omissions = new Omissions();
    Site files = new Site(site);
    List<EventLog> earlier = find(before, files, omissions);
    List<EventLog> others = find(logs.isEmpty() ? after : logs, files, omissions);

    long allBytes =
        Stream.concat(earlier.stream(), others.stream()).mapToLong(EventLog::bytes).sum();
    LogReader reader =
        new LogReader(
            omissions,
            bytes ->
                terminal.progress(
                    () -> "read " + size(Math.min(bytes, allBytes)) + " of " + size(allBytes)));
    Workload workload = new Workload(split != null || !before.isEmpty(), omissions);
    earlier.forEach(log -> reader.read(log, run -> workload.add(run, /* isBeforeChange= */ true)));
    others.forEach(log -> reader.read(log, run -> workload.add(run, run.startedAt < splitAt)));
    workload.finish();
    if (reader.applications() == 0) {
      String why = omissions.notes().stream().limit(3).map("; "::concat).collect(joining());
      throw new CommandException(
          "found no Spark event log; name the directory in spark.eventLog.dir" + why);
    }

    new ReportText(terminal, all).print(workload, reader.applications(), omissions);
    Json json = workload.toJson(reader.applications());
    terminal.result(json);
    page.write("report.html", json, terminal);
    return ExitCode.DONE;
  }

  private void checkArguments() {
    boolean hasOneSet = !logs.isEmpty() && before.isEmpty() && after.isEmpty();
    boolean hasTwoSets = logs.isEmpty() && !before.isEmpty() && !after.isEmpty() && split == null;
    if (!hasOneSet && !hasTwoSets) {
      throw new CommandException(
          "name the logs, with or without --split, or else give both --before and --after; see"
              + " freshstats report --help");
    }
  }

  /** Returns the milliseconds since 1970 of a date, or of a date and a time. */
  private static long parseTime(String text) {
    String dateAndTime = text.trim().replace(' ', 'T');
    try {
      TemporalAccessor time =
          DateTimeFormatter.ISO_DATE_TIME.parseBest(
              dateAndTime.contains("T") ? dateAndTime : dateAndTime + "T00:00",
              Instant::from,
              LocalDateTime::from);
      if (time instanceof LocalDateTime) {
        time = ((LocalDateTime) time).atZone(ZoneId.systemDefault());
      }
      return Instant.from(time).toEpochMilli();
    } catch (DateTimeParseException e) {
      throw new CommandException(
          "--split '" + text + "' is no date; write 2025-03-01 or 2025-03-01T14:30", e);
    }
  }

  private List<EventLog> find(List<String> locations, Site files, Omissions omissions) {
    List<EventLog> found = new ArrayList<>();
    for (String location : locations) {
      String shown = Failures.withoutPasswords(location);
      terminal.progress("listing " + shown);
      try {
        found.addAll(EventLog.find(location, files.configuration(), omissions));
      } catch (IOException | RuntimeException e) {
        String cause = Failures.withoutPasswords(Failures.describe(e));
        throw new CommandException("cannot read " + shown + " (" + cause + ")", e);
      }
    }
    return found;
  }
}
