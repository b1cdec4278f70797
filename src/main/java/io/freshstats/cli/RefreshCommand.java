package io.freshstats.cli;

import static java.util.stream.Collectors.toList;

import com.google.common.base.Joiner;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.hive.RemoteMetastore.RemoteTable;
import io.freshstats.settings.ServerStatus;
import io.freshstats.settings.ServerStatus.Figure;
import io.freshstats.settings.ServerStatus.Listed;
import io.freshstats.stats.Skip;
import io.freshstats.stats.TableName;
import io.freshstats.support.Json;
import io.freshstats.support.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "refresh",
    description = {
      "Asks the listener to refresh tables now, after files were written by path.",
      "It sends an insert event, writes nothing itself, and needs no access to the files."
    },
    footer = {
      "  freshstats refresh sales.orders --wait",
      "  freshstats refresh sales.orders --partition dt=2024-01-01 dt=2024-01-02 --wait --timeout"
          + " 5m"
    })
final class RefreshCommand implements Callable<Integer> {
  private static final long FIRST_PAUSE_MILLIS = 500;
  private static final long MAX_PAUSE_MILLIS = 2000;

  @Parameters(
      paramLabel = "DB.TABLE",
      arity = "1..*",
      description = "The table, or patterns as for audit.")
  List<String> names = new ArrayList<>();

  @Option(
      names = "--partition",
      paramLabel = "SPEC",
      arity = "1..*",
      parameterConsumer = Pairs.class,
      description = "Only these partitions. A spec that leaves keys out names all that fit it.")
  List<String> specs = new ArrayList<>();

  @Option(names = "--wait", description = "Returns when the stored statistics match the files.")
  boolean await;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "How long to wait at most. By default 1m.")
  Duration timeout = Duration.ofMinutes(1);

  @Mixin final MetastoreOptions options = new MetastoreOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() throws InterruptedException {
    long start = Threads.now();
    Site site = new Site(options.site);
    try (RemoteMetastore metastore = site.connect(options)) {
      Optional<RemoteTable> only =
          names.size() == 1 ? TableLookup.unlessPattern(metastore, names.get(0)) : Optional.empty();
      Set<String> partitions = new LinkedHashSet<>();
      for (String spec : specs) {
        String several = "--partition needs one table; name it as DATABASE.TABLE";
        partitions.addAll(
            TableLookup.partitions(only.orElseThrow(() -> new CommandException(several)), spec));
      }
      ListenerState listener = ListenerState.running(site, metastore);
      Optional<String> skip = only.flatMap(table -> whySkipped(listener, table));
      if (skip.isPresent()) {
        throw Convergence.skipped(only.get().stored.name(), skip.get());
      }
      checkAnswerable(metastore, listener);
      List<RemoteTable> tables =
          only.map(Collections::singletonList).orElseGet(() -> matching(metastore, listener));
      for (RemoteTable table : tables) {
        if (partitions.isEmpty()) {
          table.fireInsertEvent(Optional.empty());
        }
        partitions.forEach(partition -> table.fireInsertEvent(Optional.of(partition)));
      }
      List<TableName> refreshed =
          tables.stream().map(table -> table.stored.name()).collect(toList());
      Optional<String> pending =
          await ? waitFor(metastore, refreshed, partitions) : Optional.empty();
      report(refreshed, partitions, pending, Threads.now() - start);
      return ExitCode.DONE;
    }
  }

  private static Optional<String> whySkipped(ListenerState listener, RemoteTable table) {
    return listener.settings.eligibility().skip(table.stored).map(Skip::reason);
  }

  /** Returns the tables that match the patterns, without those that the listener skips. */
  private List<RemoteTable> matching(RemoteMetastore metastore, ListenerState listener) {
    TablePatterns wanted = new TablePatterns(names);
    List<RemoteTable> tables = new ArrayList<>();
    for (String database : metastore.databases()) {
      if (wanted.mayMatchIn(database)) {
        metastore.tables(database).stream()
            .filter(wanted::match)
            .filter(
                name ->
                    !listener
                        .status
                        .flatMap(status -> status.find(Listed.SKIPPED, name))
                        .isPresent())
            .forEach(name -> metastore.find(name).ifPresent(tables::add));
      }
    }
    wanted.requireEachMatched();
    tables.removeIf(table -> whySkipped(listener, table).isPresent());
    return tables;
  }

  /**
   * Fails if no listener would act on the event, or if {@code --wait} could not follow its
   * progress.
   */
  private void checkAnswerable(RemoteMetastore metastore, ListenerState listener) {
    Optional<String> idle = listener.whyIdle();
    if (idle.isPresent()) {
      throw new CommandException(
          ExitCode.STALE,
          String.format(
              "no listener answers at %s: %s; run freshstats doctor on the metastore's host",
              metastore.uri, idle.get()));
    }
    if (await) {
      listener.requireStatus(metastore.uri);
    }
  }

  /**
   * Polls the server until the tables are refreshed or the timeout ends. Returns what is still
   * pending, or empty if all is done.
   */
  private Optional<String> waitFor(
      RemoteMetastore metastore, List<TableName> tables, Set<String> partitions)
      throws InterruptedException {
    long deadline = Threads.now() + timeout.toMillis();
    Queue<Convergence> waiting = new ArrayDeque<>();
    tables.forEach(name -> waiting.add(new Convergence(metastore, name, partitions)));
    // The server's next status may have been built before our event, so wait for the one after.
    long firstSequenceAfterEvent =
        ListenerState.statusOf(metastore).get().get(Figure.SEQUENCE).orElse(0) + 2;
    OptionalLong askedAt = OptionalLong.empty();
    for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(MAX_PAUSE_MILLIS, pause * 5 / 4)) {
      Thread.sleep(Math.max(0, Math.min(pause, deadline - Threads.now())));
      ServerStatus status = ListenerState.statusOf(metastore).get();
      Optional<String> pending =
          Optional.of(
              Joiner.on(", ").join(Iterables.limit(tables, 3)) + " is still being refreshed");
      if (status.get(Figure.SEQUENCE).orElse(0) >= firstSequenceAfterEvent) {
        askedAt = askedAt.isPresent() ? askedAt : status.get(Figure.TIME);
        pending = firstPending(waiting, status, askedAt.orElse(0));
      }
      if (!pending.isPresent() || Threads.now() >= deadline) {
        return pending;
      }
      terminal.progress("waiting: " + pending.get());
    }
  }

  private static Optional<String> firstPending(
      Queue<Convergence> waiting, ServerStatus status, long askedAt) {
    for (; !waiting.isEmpty(); waiting.remove()) {
      Optional<String> pending = waiting.element().check(status, askedAt);
      if (pending.isPresent()) {
        return pending;
      }
    }
    return Optional.empty();
  }

  private void report(
      List<TableName> tables, Set<String> partitions, Optional<String> pending, long millis) {
    Optional<String> only =
        tables.size() == 1 ? Optional.of(tables.get(0).toString()) : Optional.empty();
    String name = only.orElse(Quantities.count(tables.size(), "table"));
    terminal.result(
        new Json()
            .put("table", only)
            .put("tables", Lists.transform(tables, TableName::toString))
            .put("partitions", partitions)
            .put("status", !await ? "requested" : pending.isPresent() ? "timed_out" : "fresh")
            .put("pending", pending)
            .put("millis", millis));
    if (pending.isPresent()) {
      throw new CommandException(
          ExitCode.STALE,
          String.format(
              "the wait ran out: %s; raise --timeout, or look for FreshStats in the metastore's"
                  + " log",
              pending.get()));
    }
    String target =
        partitions.isEmpty()
            ? name
            : Quantities.count(partitions.size(), "partition") + " of " + name;
    terminal.line(
        await
            ? "The statistics of " + target + " match the files."
            : "Asked the listener to refresh " + target + ".");
  }
}
