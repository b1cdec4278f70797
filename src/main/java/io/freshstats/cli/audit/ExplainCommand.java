package io.freshstats.cli.audit;

import static io.freshstats.stats.StatsParameters.NUM_FILES;
import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.SPARK_NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.cli.CommandException;
import io.freshstats.cli.ExitCode;
import io.freshstats.cli.ListenerState;
import io.freshstats.cli.MetastoreOptions;
import io.freshstats.cli.Quantities;
import io.freshstats.cli.Site;
import io.freshstats.cli.TableLookup;
import io.freshstats.cli.Terminal;
import io.freshstats.hive.RemoteMetastore;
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
    description =
        "Shows one table's stored statistics beside its files, and what Spark will plan on.",
    footer = {
      "  freshstats explain sales.orders",
      "  freshstats explain sales.orders --partition \"dt='2024-01-01', h=3\""
    })
public final class ExplainCommand implements Callable<Integer> {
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
    Site site = new Site(options.site);
    try (RemoteMetastore metastore = site.connect(options)) {
      RemoteMetastore.RemoteTable table = TableLookup.table(metastore, tableName);
      ListenerState listener = ListenerState.running(site, metastore);
      StatsTarget target = spec == null ? table.stored.target() : partition(table, spec);
      Inspection result;
      try (Inspector inspector = new Inspector(listener, Inspector.Counting.ALL, terminal)) {
        result = spec == null ? inspector.inspect(table) : inspector.inspect(table.stored, target);
      }
      print(target, result, listener);
      return result.needsAttention() ? ExitCode.STALE : ExitCode.DONE;
    }
  }

  private static StatsTarget partition(RemoteMetastore.RemoteTable table, String spec) {
    List<String> names = TableLookup.partitions(table, spec);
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

  private void print(StatsTarget target, Inspection result, ListenerState listener) {
    StatsParameters stored = target.statistics();
    String detail = result.detail();
    terminal.line(
        target.describe(result.table)
            + ": "
            + Json.nameOf(result.verdict())
            + (detail.isEmpty() ? "" : " (" + detail + ")"));
    terminal.line("");
    terminal.table(comparison(stored, result), 1, 2);
    terminal.line("");

    Optional<String> noCount = whyNoCount(stored, result);
    List<List<String>> facts = new ArrayList<>();
    result.planned.ifPresent(size -> facts.add(Arrays.asList("Spark plans on", plan(size))));
    if (result.sizeInMemory.isPresent()) {
      facts.add(Arrays.asList("In memory", "about " + Quantities.size(result.sizeInMemory)));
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
    facts.add(Arrays.asList("Location", target.storage().location()));
    facts.add(Arrays.asList("Format", target.storage().format()));
    facts.add(Arrays.asList("Listener", listener.whyIdle().map("idle: "::concat).orElse("on")));
    terminal.table(facts);

    Json parameters = new Json();
    stored.asMap().forEach(parameters::put);
    terminal.result(
        result
            .toJson(threshold.bytes)
            .put("partition", Optional.of(target.partitionName()).filter(name -> !name.isEmpty()))
            .put("firstStalePartitions", result.firstStalePartitions)
            .put("noCountBecause", noCount)
            .put("location", target.storage().location())
            .put("format", target.storage().format())
            .put("listenerIdleBecause", listener.whyIdle())
            .put("parameters", parameters));
  }

  private static List<List<String>> comparison(StatsParameters stored, Inspection result) {
    String size = Quantities.exactSize(result.measured.size);
    String rows = Quantities.number(result.measured.rows);
    List<List<String>> table = new ArrayList<>();
    table.add(Arrays.asList("", "STORED", "MEASURED"));
    table.add(Arrays.asList(TOTAL_SIZE, Quantities.exactSize(result.stored.size), size));
    table.add(
        Arrays.asList(
            NUM_FILES,
            Quantities.number(result.stored.files),
            Quantities.number(result.measured.files)));
    table.add(Arrays.asList(NUM_ROWS, Quantities.number(result.stored.rows), rows));
    if (stored.number(RAW_DATA_SIZE).isPresent()) {
      table.add(
          Arrays.asList(RAW_DATA_SIZE, Quantities.exactSize(stored.number(RAW_DATA_SIZE)), "-"));
    }
    if (stored.number(SPARK_TOTAL_SIZE).isPresent()) {
      table.add(
          Arrays.asList(
              SPARK_TOTAL_SIZE,
              Quantities.exactSize(stored.number(SPARK_TOTAL_SIZE)),
              result.guardedSize.isPresent() ? Quantities.exactSize(result.guardedSize) : size));
    }
    if (stored.number(SPARK_NUM_ROWS).isPresent()) {
      table.add(
          Arrays.asList(SPARK_NUM_ROWS, Quantities.number(stored.number(SPARK_NUM_ROWS)), rows));
    }
    return table;
  }

  private static String plan(PlannedSize size) {
    return Quantities.size(size.bytes) + ", from " + size.source;
  }

  private String broadcast(Inspection result, Inspection.Broadcast choice) {
    String limit = " the threshold of " + Quantities.size(threshold.bytes);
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
      return Optional.of(
          "the statistics are invalidated, because the metastore could not list it all");
    }
    boolean suppressed =
        stored
            .fingerprint()
            .filter(ours -> ours.measurement().rows().value().equals(result.measured.rows))
            .isPresent();
    return Optional.of(
        suppressed
            ? "it would mislead Trino: Hive's column statistics claim more values than there are"
                + " rows, or far larger partitions have no count"
            : "the listener has not counted these files");
  }
}
