package io.freshstats.cli;

import static java.util.Collections.emptyList;

import com.google.common.collect.ImmutableList;
import io.freshstats.cli.install.Listener;
import io.freshstats.hive.MetastoreException;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.settings.ServerStatus;
import io.freshstats.settings.ServerStatus.Figure;
import io.freshstats.settings.ServerStatus.Listed;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.support.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "status",
    description = {
      "Shows what the running listener is doing, and which tables are unsized, failing, or behind"
          + " with their column statistics.",
      "It needs only the metastore's address."
    },
    footer = "  freshstats status --uri thrift://metastore:9083")
final class StatusCommand implements Callable<Integer> {
  private static final ImmutableList<Listed> TROUBLES =
      ImmutableList.of(Listed.FAILING, Listed.UNSIZED, Listed.SKIPPED);

  private static final ImmutableList<Listed> NAMED =
      ImmutableList.<Listed>builder().addAll(TROUBLES).add(Listed.COLUMNS_BEHIND).build();

  /** The default lets a nightly analysis run six hours late. alerts.yaml has the same limit. */
  @Option(
      names = "--max-behind",
      paramLabel = "TIME",
      description = "How long a table may lack its column statistics; 30h by default.")
  Duration maxBehind = Duration.ofHours(30);

  @Mixin final MetastoreOptions options = new MetastoreOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() {
    Site site = new Site(options.site);
    try (RemoteMetastore metastore = site.connect(options)) {
      ListenerState listener = ListenerState.running(site, metastore);
      ServerStatus status = listener.requireStatus(metastore.uri);
      List<StoredTable> visible = visibleTables(metastore, status);
      ColumnLagReport columns = new ColumnLagReport(status, visible, maxBehind);
      Json json = summarize(metastore.uri, listener, status, columns);
      List<Json> troubled = listTables(visible, status);
      columns.printTables(terminal);
      int unnamed =
          TROUBLES.stream().mapToInt(status::count).sum() - troubled.size() + columns.unnamed;
      if (unnamed > 0) {
        terminal.line(unnamed + " more: you may not see those tables, or the list is full.");
      }
      columns.addTo(json.put("tables", troubled));
      terminal.result(json);
      boolean well =
          status.state().equals("active")
              && !listener.hookFailure().isPresent()
              && !columns.hasOverdueTable()
              && status.count(Listed.FAILING) + status.count(Listed.UNSIZED) == 0;
      return well ? ExitCode.DONE : ExitCode.STALE;
    }
  }

  private Json summarize(
      String uri, ListenerState listener, ServerStatus status, ColumnLagReport columns) {
    ToLongFunction<Figure> figure = it -> status.get(it).orElse(0);
    terminal.row("FreshStats", status.version() + " at " + uri + ", " + status.state());
    terminal.row("Event listener", listener.has(Listener.EVENT) ? "on" : "missing");
    terminal.row("Pre-event listener", describePreListener(listener));
    terminal.row("Databases", describeDatabases(listener, figure));
    OptionalLong since = status.get(Figure.SECONDS_SINCE_SWEEP);
    boolean sweeping = figure.applyAsLong(Figure.SWEEP_RUNNING) > 0;
    terminal.row(
        "Last sweep",
        (since.isPresent()
                ? "ended " + Quantities.time(since.getAsLong() * 1000) + " ago"
                : "none since the start")
            + (sweeping
                ? String.format(
                    "; one is running, with %d of %d tables done",
                    figure.applyAsLong(Figure.SWEEP_TABLES_DONE),
                    figure.applyAsLong(Figure.SWEEP_TABLES_FOUND))
                : ""));
    terminal.row(
        "Queue",
        String.format(
            "%s and %s, with a lag of %s",
            Quantities.count(figure.applyAsLong(Figure.QUEUED_TABLES), "table"),
            Quantities.count(figure.applyAsLong(Figure.QUEUED_PARTITIONS), "partition"),
            Quantities.time(figure.applyAsLong(Figure.LAG_MILLIS))));
    terminal.row(
        "Tables",
        String.format(
            "%d failing, %d unsized, %d guarded",
            status.count(Listed.FAILING),
            status.count(Listed.UNSIZED),
            figure.applyAsLong(Figure.GUARDED_TABLES)));
    terminal.row("Column statistics", columns.summary());
    terminal.endTable();
    return new Json()
        .put("metastore", uri)
        .put("version", status.version())
        .put("state", status.state())
        .put("eventListener", listener.has(Listener.EVENT))
        .put("preEventListener", listener.runsPreListener())
        .put("attachFailure", listener.hookFailure())
        .put("enabledByDefault", listener.settings.enabledByDefault())
        .put("databasesOn", figure.applyAsLong(Figure.DATABASES_ON))
        .put("databasesOff", figure.applyAsLong(Figure.DATABASES_OFF))
        .put("databasesInvalid", figure.applyAsLong(Figure.DATABASES_INVALID))
        .put("switchingTables", figure.applyAsLong(Figure.SWITCHING_TABLES))
        .put("secondsSinceSweep", since)
        .put("sweepRunning", sweeping)
        .put("queuedTables", figure.applyAsLong(Figure.QUEUED_TABLES))
        .put("queuedPartitions", figure.applyAsLong(Figure.QUEUED_PARTITIONS))
        .put("lagMillis", figure.applyAsLong(Figure.LAG_MILLIS))
        .put("failingTables", status.count(Listed.FAILING))
        .put("unsizedTables", status.count(Listed.UNSIZED))
        .put("guardedTables", figure.applyAsLong(Figure.GUARDED_TABLES));
  }

  private static String describeDatabases(ListenerState listener, ToLongFunction<Figure> figure) {
    String text =
        String.format(
            "%d switched on, %d switched off, the others %s by default",
            figure.applyAsLong(Figure.DATABASES_ON),
            figure.applyAsLong(Figure.DATABASES_OFF),
            listener.settings.enabledByDefault() ? "on" : "off");
    long waiting = figure.applyAsLong(Figure.SWITCHING_TABLES);
    if (waiting > 0) {
      text += "; " + Quantities.count(waiting, "table") + " still to be switched";
    }
    long invalid = figure.applyAsLong(Figure.DATABASES_INVALID);
    if (invalid > 0) {
      text +=
          "; freshstats.enabled is neither true nor false on "
              + invalid
              + ", which the metastore's log names";
    }
    return text;
  }

  private static String describePreListener(ListenerState listener) {
    if (listener.hookFailure().isPresent()) {
      return "failed: " + listener.hookFailure().get();
    }
    return listener.runsPreListener() ? "on" : "not attached until the first event";
  }

  private List<Json> listTables(List<StoredTable> visible, ServerStatus status) {
    List<Json> tables = new ArrayList<>();
    for (StoredTable table : visible) {
      TableName name = table.name();
      for (Listed list : TROUBLES) {
        Optional<String> reason = status.find(list, name);
        if (reason.isPresent()) {
          Optional<SizeState> state =
              list == Listed.SKIPPED ? Optional.empty() : Optional.of(status.sizeState(table));
          terminal.row(
              name.toString(), state.map(Json::nameOf).orElse(Json.nameOf(list)), reason.get());
          tables.add(
              new Json()
                  .put("table", name.toString())
                  .put("state", list)
                  .put("sizeState", state)
                  .put("reason", reason));
        }
      }
    }
    if (!tables.isEmpty()) {
      terminal.line("");
      terminal.endTable();
    }
    return tables;
  }

  /** The status has only digests, so a name is one that the metastore has shown to this caller. */
  private static List<StoredTable> visibleTables(RemoteMetastore metastore, ServerStatus status) {
    List<StoredTable> visible = new ArrayList<>();
    if (NAMED.stream().allMatch(list -> status.count(list) == 0)) {
      return visible;
    }
    for (String database : metastore.databases()) {
      TableName any = metastore.name(database, "*");
      if (NAMED.stream().anyMatch(list -> status.hasDatabaseOf(list, any))) {
        ifAllowed(() -> metastore.tables(database)).orElse(emptyList()).stream()
            .filter(name -> NAMED.stream().anyMatch(list -> status.find(list, name).isPresent()))
            .forEach(
                name ->
                    ifAllowed(() -> metastore.find(name))
                        .orElse(Optional.empty())
                        .ifPresent(table -> visible.add(table.stored)));
      }
    }
    return visible;
  }

  private static <T> Optional<T> ifAllowed(Supplier<T> call) {
    try {
      return Optional.of(call.get());
    } catch (MetastoreException.Refused denied) {
      return Optional.empty();
    }
  }
}
