package io.freshstats.cli;

import static io.freshstats.stats.StatsParameters.NUM_FILES;
import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.SPARK_NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.support.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "explain",
    description = "Shows one table's stored figures beside its files, and what Spark will plan on.",
    footer = {
      "  freshstats explain sales.orders",
      "  freshstats explain sales.orders --partition \"dt='2024-01-01', h=3\""
    })
final class ExplainCommand implements Callable<Integer> {
  @Parameters(paramLabel = "DB.TABLE", description = "The table.")
  String tableName = "";

  @Option(
      names = "--partition",
      paramLabel = "SPEC",
      description = "One partition, as dt=2024-01-01/h=3 or dt='2024-01-01', h=3.")
  @Nullable String spec;

  @Mixin final Threshold threshold = new Threshold();
  @Mixin final MetastoreOptions options = new MetastoreOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() {
    try (RemoteMetastore metastore = new RemoteMetastore(options)) {
      RemoteMetastore.RemoteTable table = metastore.table(metastore.name(tableName));
      ListenerState listener = ListenerState.running(metastore);
      StatsTarget subject = spec == null ? table.stored.target() : partition(table, spec);
      Inspection result;
      try (Inspector inspector = new Inspector(listener, Inspector.Counting.ALL, terminal)) {
        result = spec == null ? inspector.inspect(table) : inspector.inspect(table.stored, subject);
      }
      print(subject, result, listener);
      return result.needsAttention() ? ExitCode.STALE : ExitCode.DONE;
    }
  }

  private static StatsTarget partition(RemoteMetastore.RemoteTable table, String spec) {
    List<String> names = table.partitionNames(spec);
    List<StatsTarget> found = new ArrayList<>();
    if (names.size() == 1) {
      table.forEachPage(names, found::addAll);
    }
    if (found.isEmpty()) {
      throw new CommandException(
          spec + " fits " + names.size() + " partitions; name one, such as " + names.get(0));
    }
    return found.get(0);
  }

  private void print(StatsTarget subject, Inspection result, ListenerState listener) {
    StatsParameters stored = subject.statistics();
    String detail = result.detail();
    terminal.line(
        subject.describe(result.table)
            + ": "
            + Words.of(result.verdict())
            + (detail.isEmpty() ? "" : " (" + detail + ")"));
    terminal.line("");
    terminal.table(figures(stored, result), 1, 2);
    terminal.line("");

    Optional<String> noCount = whyNoCount(stored, result);
    List<List<String>> facts = new ArrayList<>();
    result.planned.ifPresent(size -> facts.add(Arrays.asList("Spark plans on", plan(size))));
    if (result.sizeInMemory.isPresent()) {
      facts.add(Arrays.asList("In memory", "about " + Words.size(result.sizeInMemory)));
    }
    result
        .broadcast(threshold.bytes)
        .ifPresent(choice -> facts.add(Arrays.asList("Broadcast", broadcast(result, choice))));
    noCount.ifPresent(why -> facts.add(Arrays.asList("No row count", why)));
    if (result.stalePartitions > 0) {
      boolean more = result.stalePartitions > result.firstStalePartitions.size();
      String names = String.join(", ", result.firstStalePartitions) + (more ? ", ..." : "");
      facts.add(Arrays.asList("Stale partitions", names));
    }
    facts.add(Arrays.asList("Location", subject.storage().location()));
    facts.add(Arrays.asList("Format", subject.storage().format()));
    facts.add(Arrays.asList("Listener", listener.whyIdle().map("idle: "::concat).orElse("on")));
    terminal.table(facts);

    Json parameters = new Json();
    stored.asMap().forEach(parameters::put);
    terminal.result(
        result
            .toJson(threshold.bytes)
            .put("partition", Optional.of(subject.partitionName()).filter(name -> !name.isEmpty()))
            .put("firstStalePartitions", result.firstStalePartitions)
            .put("noCountBecause", noCount)
            .put("location", subject.storage().location())
            .put("format", subject.storage().format())
            .put("listenerIdleBecause", listener.whyIdle())
            .put("parameters", parameters));
  }

  private static List<List<String>> figures(StatsParameters stored, Inspection result) {
    String size = Words.exactSize(result.measured.size);
    String rows = Words.number(result.measured.rows);
    List<List<String>> table = new ArrayList<>();
    table.add(Arrays.asList("", "STORED", "MEASURED"));
    table.add(Arrays.asList(TOTAL_SIZE, Words.exactSize(result.stored.size), size));
    table.add(
        Arrays.asList(
            NUM_FILES, Words.number(result.stored.files), Words.number(result.measured.files)));
    table.add(Arrays.asList(NUM_ROWS, Words.number(result.stored.rows), rows));
    if (stored.number(RAW_DATA_SIZE).isPresent()) {
      table.add(Arrays.asList(RAW_DATA_SIZE, Words.exactSize(stored.number(RAW_DATA_SIZE)), "-"));
    }
    if (stored.number(SPARK_TOTAL_SIZE).isPresent()) {
      table.add(
          Arrays.asList(
              SPARK_TOTAL_SIZE,
              Words.exactSize(stored.number(SPARK_TOTAL_SIZE)),
              result.guardedSize.isPresent() ? Words.exactSize(result.guardedSize) : size));
    }
    if (stored.number(SPARK_NUM_ROWS).isPresent()) {
      table.add(Arrays.asList(SPARK_NUM_ROWS, Words.number(stored.number(SPARK_NUM_ROWS)), rows));
    }
    return table;
  }

  private static String plan(PlannedSize size) {
    return Words.size(size.bytes) + ", from " + size.source;
  }

  private String broadcast(Inspection result, Inspection.Broadcast choice) {
    String limit = " the threshold of " + Words.size(threshold.bytes);
    if (choice == Inspection.Broadcast.WRONG) {
      return result.measured.size.orElse(0) > threshold.bytes
          ? "yes, although its files are above" + limit
          : "yes, although it is too large in memory";
    }
    if (choice == Inspection.Broadcast.MISSED) {
      return "no, although its files are within" + limit;
    }
    boolean small = result.plannedBytes().orElse(0) <= threshold.bytes;
    return (small ? "yes, within" : "no, above") + limit;
  }

  private static Optional<String> whyNoCount(StatsParameters stored, Inspection result) {
    if (result.countProblem.isPresent()
        || result.stored.rows.isPresent()
        || !result.measured.rows.isPresent()) {
      return result.countProblem;
    }
    if (stored.isInvalidated()) {
      return Optional.of("the figures are withdrawn, because the metastore could not list it all");
    }
    boolean withheld =
        stored
            .fingerprint()
            .filter(ours -> ours.measurement().rows().value().equals(result.measured.rows))
            .isPresent();
    return Optional.of(
        withheld
            ? "it would mislead Trino: Hive's column statistics claim more values than there are"
                + " rows, or far larger partitions have no count"
            : "the listener has not counted these files");
  }
}
