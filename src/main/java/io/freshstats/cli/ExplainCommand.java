package io.freshstats.cli;

import static io.freshstats.cli.Quantities.exactSize;
import static io.freshstats.cli.Quantities.number;
import static io.freshstats.cli.Quantities.size;
import static io.freshstats.stats.StatsParameters.NUM_FILES;
import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.SPARK_NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;
import static java.util.Collections.emptyList;

import io.freshstats.cli.Inspector.Counting;
import io.freshstats.files.Measurer;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.hive.RemoteMetastore.RemoteTable;
import io.freshstats.settings.ServerStatus;
import io.freshstats.stats.ColumnLag;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.support.Json;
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
final class ExplainCommand implements Callable<Integer> {
  private static final int MAX_NAMED_PARTITIONS = 10;

  @Parameters(paramLabel = "DB.TABLE", description = "The table.")
  String tableName = "";

  @Option(
      names = "--partition",
      paramLabel = "SPEC",
      description =
          "A partition, as dt=2024-01-01/h=3 or dt='2024-01-01', h=3. A spec that leaves keys out"
              + " names all that fit it.")
  @Nullable String spec;

  @Mixin final Threshold threshold = new Threshold();
  @Mixin final MetastoreOptions options = new MetastoreOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() {
    Site site = new Site(options.site);
    try (RemoteMetastore metastore = site.connect(options)) {
      RemoteTable table = TableLookup.table(metastore, tableName);
      ListenerState listener = ListenerState.running(site, metastore);
      List<String> partitions = spec == null ? emptyList() : TableLookup.partitions(table, spec);
      try (Measurer measurer = listener.newMeasurer()) {
        Inspector inspector = new Inspector(listener, measurer, Counting.ALL, terminal, table);
        StatsTarget target = target(table, partitions);
        Inspection result =
            partitions.size() > 1
                ? inspector.inspectTogether(partitions)
                : inspector.inspect(target);
        print(table.stored, target, result, listener);
        return result.needsAttention() ? ExitCode.STALE : ExitCode.DONE;
      }
    }
  }

  /**
   * Returns the table or its one named partition. Several partitions have no parameters in common,
   * so the table stands for them without its statistics.
   */
  private static StatsTarget target(RemoteTable table, List<String> partitions) {
    StatsTarget whole = table.stored.target();
    if (partitions.size() != 1) {
      return partitions.isEmpty() ? whole : whole.withStatistics(StatsParameters.NONE);
    }
    return table.read(partitions).stream()
        .findFirst()
        .orElseThrow(
            () ->
                new CommandException(
                    "the partition " + partitions.get(0) + " has just been dropped"));
  }

  private void print(
      StoredTable table, StatsTarget target, Inspection result, ListenerState listener) {
    StatsParameters stored = target.statistics();
    String detail = result.detail().isEmpty() ? "" : " (" + result.detail() + ")";
    String subject = target.describe(result.table);
    Optional<String> partition =
        Optional.of(target.partitionName()).filter(name -> !name.isEmpty());
    if (spec != null && !partition.isPresent()) {
      subject =
          Quantities.count(result.partitions, "partition") + " of " + subject + " with " + spec;
      partition = Optional.of(spec);
    }
    terminal.line(subject + ": " + Json.nameOf(result.verdict()) + detail);
    terminal.line("");
    printComparison(stored, result);
    terminal.line("");

    Optional<String> noCount = whyNoCount(stored, result);
    Optional<SizeState> state = sizeState(table, target, result, listener);
    state.ifPresent(
        known -> terminal.row("Size state", Json.nameOf(known) + ": " + known.meaning()));
    result.planned.ifPresent(size -> terminal.row("Spark plans on", size.describe()));
    result.sizeInMemory.ifPresent(bytes -> terminal.row("In memory", "about " + size(bytes)));
    result
        .broadcast(threshold.bytes)
        .ifPresent(choice -> terminal.row("Broadcast", broadcast(result, choice)));
    noCount.ifPresent(why -> terminal.row("No row count", why));
    List<String> stale = result.stalePartitions;
    List<String> named = stale.subList(0, Math.min(stale.size(), MAX_NAMED_PARTITIONS));
    if (!stale.isEmpty()) {
      String more = stale.size() > named.size() ? ", ..." : "";
      terminal.row("Stale partitions", String.join(", ", named) + more);
    }
    terminal.row("Column statistics", result.describeColumns());
    Optional<ColumnLag> lag = ColumnLag.of(stored);
    lag.ifPresent(behind -> terminal.row("", "behind: " + behind.advice()));
    terminal.row("Location", target.storage().location());
    terminal.row("Format", target.storage().format());
    terminal.row("Listener", listener.whyIdle().map("idle: "::concat).orElse("on"));
    listener.shortcomings().forEach(what -> terminal.row("", what));
    listener.hookFailure().ifPresent(what -> terminal.row("", what));
    Optional<String> withheld = whoGetsNoSize(result.table, listener);
    withheld.ifPresent(who -> terminal.row("Authorizer", who));
    terminal.endTable();

    Json parameters = new Json();
    stored.asMap().forEach(parameters::put);
    terminal.result(
        result
            .toJson(threshold.bytes)
            .put("partition", partition)
            .put("firstStalePartitions", named)
            .put("sizeState", state)
            .put("columnsBehind", lag.map(ColumnLag::state))
            .put("noCountBecause", noCount)
            .put("location", target.storage().location())
            .put("format", target.storage().format())
            .put("listenerIdleBecause", listener.whyIdle())
            .put("sizeWithheldBecause", withheld)
            .put("parameters", parameters));
  }

  /** The state of a table that the listener keeps up. A partition has none of its own. */
  private static Optional<SizeState> sizeState(
      StoredTable table, StatsTarget target, Inspection result, ListenerState listener) {
    if (target.kind() == StatsTarget.Kind.PARTITION
        || listener.whyIdle().isPresent()
        || result.verdict() == Inspection.Verdict.SKIPPED) {
      return Optional.empty();
    }
    return listener.status.map(status -> status.sizeState(table));
  }

  private static Optional<String> whoGetsNoSize(TableName table, ListenerState listener) {
    boolean happened =
        listener
            .status
            .flatMap(status -> status.find(ServerStatus.Listed.WITHHELD, table))
            .isPresent();
    return listener
        .whoGetsNoSize()
        .map(who -> happened ? who + "; such a user has read this table in the last minute" : who);
  }

  private void printComparison(StatsParameters stored, Inspection result) {
    BasicStats measured = result.measured;
    terminal.row("", "STORED", "MEASURED");
    terminal.row(TOTAL_SIZE, exactSize(result.stored.size), exactSize(measured.size));
    terminal.row(NUM_FILES, number(result.stored.files), number(measured.files));
    terminal.row(NUM_ROWS, number(result.stored.rows), number(measured.rows));
    if (stored.number(RAW_DATA_SIZE).isPresent()) {
      terminal.row(RAW_DATA_SIZE, exactSize(stored.number(RAW_DATA_SIZE)), "-");
    }
    if (stored.number(SPARK_TOTAL_SIZE).isPresent()) {
      String right = exactSize(result.guardedSize.isPresent() ? result.guardedSize : measured.size);
      terminal.row(SPARK_TOTAL_SIZE, exactSize(stored.number(SPARK_TOTAL_SIZE)), right);
    }
    if (stored.number(SPARK_NUM_ROWS).isPresent()) {
      terminal.row(SPARK_NUM_ROWS, number(stored.number(SPARK_NUM_ROWS)), number(measured.rows));
    }
    terminal.endTable(1, 2);
  }

  private String broadcast(Inspection result, Inspection.Broadcast choice) {
    String limit = " the threshold of " + size(threshold.bytes);
    if (choice == Inspection.Broadcast.WRONG) {
      return result.measured.size.orElse(0) > threshold.bytes
          ? "yes, although its files are above" + limit
          : "yes, although it is too large in memory";
    }
    if (choice == Inspection.Broadcast.MISSED) {
      return "no, although its files are within" + limit;
    }
    if (result.isEmpty()) {
      return "makes no difference, because it is empty";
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
    return Optional.of(
        stored.recordsCount(result.measured.rows)
            ? "it would mislead Trino: Hive's column statistics claim more values than there are"
                + " rows, or far larger partitions have no count"
            : "the listener has not counted these files");
  }
}
