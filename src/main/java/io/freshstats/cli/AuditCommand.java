package io.freshstats.cli;

import static java.util.stream.Collectors.toList;

import io.freshstats.cli.Inspector.Counting;
import io.freshstats.files.Measurer;
import io.freshstats.hive.MetastoreException;
import io.freshstats.hive.RemoteMetastore;
import io.freshstats.hive.RemoteMetastore.RemoteTable;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import io.freshstats.support.Threads;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "audit",
    description = {
      "Finds the tables that Spark would plan on a wrong size, worst first.",
      "It changes nothing, and works on a metastore without the listener."
    },
    footer = {
      "  freshstats audit --uri thrift://metastore:9083",
      "  freshstats audit --preview",
      "  freshstats audit 'sales.*' --threshold 100MB --html audit.html"
    })
final class AuditCommand implements Callable<Integer> {
  private static final int TABLES_AT_A_TIME = 8;

  @Parameters(
      paramLabel = "PATTERN",
      description = "DATABASE.TABLE, or either alone, with * and ?. By default, every table.")
  List<String> patterns = new ArrayList<>();

  @Mixin final Threshold threshold = new Threshold();

  @Option(
      names = "--preview",
      description = "Shows what the listener will change, and its first sweep's cost.")
  boolean preview;

  @Option(names = "--all", description = "Lists fresh and skipped tables too.")
  boolean all;

  @Option(names = "--sizes-only", description = "Opens no file, and so checks no row count.")
  boolean sizesOnly;

  @Mixin final Page page = new Page();
  @Mixin final MetastoreOptions options = new MetastoreOptions();
  @Mixin final Terminal terminal = new Terminal();

  @Override
  public Integer call() throws IOException {
    TablePatterns wanted = new TablePatterns(patterns);
    page.checkWritable();
    if (preview) {
      // A preview is also of the databases that have not been switched on yet.
      options.site.overrides.putIfAbsent("hive.freshstats.enabled.by.default", "true");
    }
    AuditReport report;
    Site site = new Site(options.site);
    try (RemoteMetastore metastore = site.connect(options)) {
      List<Inspection> inspections = new ArrayList<>();
      List<TableName> names = list(metastore, wanted, inspections);
      inspections.addAll(inspect(metastore, ListenerState.running(site, metastore), names));
      report = new AuditReport(metastore.uri, threshold.bytes, inspections);
    }
    if (preview) {
      report.printPreview(terminal, all);
    } else {
      report.print(terminal, all);
    }
    page.write("audit.html", report.toJson(), terminal);
    return report.allFresh() ? ExitCode.DONE : ExitCode.STALE;
  }

  private List<TableName> list(
      RemoteMetastore metastore, TablePatterns wanted, List<Inspection> failures) {
    List<TableName> names = new ArrayList<>();
    List<String> databases = metastore.databases();
    for (int i = 0; i < databases.size(); i++) {
      String database = databases.get(i);
      terminal.progress("listing the tables of database " + (i + 1) + " of " + databases.size());
      try {
        if (wanted.mayMatchIn(database)) {
          metastore.tables(database).stream().filter(wanted::match).forEach(names::add);
        }
      } catch (MetastoreException.Refused e) {
        failures.add(unreadable(TableName.of(options.catalog, database, "*"), e));
      }
    }
    if (failures.isEmpty()) {
      wanted.requireEachMatched();
    }
    return names;
  }

  private List<Inspection> inspect(
      RemoteMetastore metastore, ListenerState listener, List<TableName> names) {
    Counting counting = sizesOnly ? Counting.NONE : Counting.WHERE_STORED;
    ExecutorService threads =
        Executors.newFixedThreadPool(TABLES_AT_A_TIME, Threads.named("audit"));
    AtomicInteger done = new AtomicInteger();
    try (Measurer measurer = listener.newMeasurer()) {
      Function<RemoteTable, Inspection> inspector =
          table ->
              new Inspector(listener, measurer, counting, terminal, table)
                  .inspect(table.stored.target());
      List<CompletableFuture<Optional<Inspection>>> results = new ArrayList<>();
      for (TableName name : names) {
        Supplier<Optional<Inspection>> work =
            () -> {
              terminal.progress(done.getAndIncrement() + " of " + names.size() + " tables");
              return inspect(metastore, inspector, name);
            };
        results.add(CompletableFuture.supplyAsync(work, threads));
      }
      return results.stream()
          .map(CompletableFuture::join)
          .filter(Optional::isPresent)
          .map(Optional::get)
          .collect(toList());
    } finally {
      threads.shutdownNow();
    }
  }

  /**
   * Inspects one table; empty if it was dropped after it was listed. Only a lost connection ends
   * the audit. Any other failure becomes that table's result.
   */
  private static Optional<Inspection> inspect(
      RemoteMetastore metastore, Function<RemoteTable, Inspection> inspector, TableName name) {
    try {
      return metastore.find(name).map(inspector);
    } catch (MetastoreException.Refused e) {
      return Optional.of(unreadable(name, e));
    } catch (MetastoreException connectionLost) {
      throw connectionLost;
    } catch (RuntimeException e) {
      return Optional.of(new Inspection(name).fail(Failures.describe(e)));
    }
  }

  private static Inspection unreadable(TableName name, MetastoreException refusal) {
    return new Inspection(name).fail(Failures.oneLine(String.valueOf(refusal.getMessage())));
  }
}
