package io.freshstats.cli;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Throwables;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import dev.failsafe.function.CheckedRunnable;
import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.MetastoreDb;
import io.freshstats.catalog.SqlCatalog;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.refresh.StatsRewriter;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import io.freshstats.support.Failures;
import io.freshstats.support.Json;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Takes our statistics out of the metastore's database, by the listener's own policy and write. */
final class Removal {
  /** What there is to remove from one table and its partitions. */
  static final class Item {
    final TableName table;
    final Set<String> keys = new TreeSet<>();
    long partitions;

    private Item(TableName table) {
      this.table = table;
    }

    private void add(StatsUpdate update) {
      keys.addAll(update.removed());
      partitions += update.target().kind() == StatsTarget.Kind.PARTITION ? 1 : 0;
    }

    /** Names what goes in a few words. A wide table has hundreds of keys, which the JSON lists. */
    String describe() {
      return keys.stream().map(Item::kindOf).distinct().sorted().collect(joining(", "));
    }

    private static String kindOf(String key) {
      if (key.contains("colStats.") || key.endsWith("freshstats.columns")) {
        return "column statistics";
      }
      if (key.contains("freshstats")) {
        return "FreshStats' own records";
      }
      return key.endsWith("numRows") ? "row counts" : "sizes";
    }

    Json toJson() {
      return new Json()
          .put("table", table.toString())
          .put("partitions", partitions)
          .put("parameters", keys);
    }
  }

  private interface Visitor {
    void visit(List<StatsUpdate> updates) throws SQLException;
  }

  /**
   * Our write fails where a client has the rows. What is done stays, so a retry goes on from there.
   */
  private static final RetryPolicy<Object> ON_CONFLICT =
      RetryPolicy.builder()
          .handle(ConflictException.class)
          .withMaxAttempts(50)
          .withDelay(Duration.ofMillis(200))
          .build();

  private final Catalog catalog;
  private final Terminal terminal;

  Removal(MetastoreDb database, Terminal terminal) {
    this.catalog = new SqlCatalog(database);
    this.terminal = terminal;
  }

  List<Item> plan(Predicate<TableName> wanted) throws SQLException {
    List<Item> plan = new ArrayList<>();
    List<TableOutline> page = catalog.tablesAfter(Long.MIN_VALUE);
    while (!page.isEmpty()) {
      for (TableOutline table : page) {
        Item item = new Item(table.name());
        if (wanted.test(table.name())) {
          terminal.progress("reading " + table.name());
          forEachUpdate(table.name(), updates -> updates.forEach(item::add));
        }
        if (!item.keys.isEmpty()) {
          plan.add(item);
        }
      }
      page = catalog.tablesAfter(page.get(page.size() - 1).id());
    }
    return plan;
  }

  void carryOut(TableName table) throws SQLException {
    terminal.progress("removing from " + table);
    retrying(
        table.toString(), () -> forEachUpdate(table, updates -> catalog.write(table, updates)));
  }

  void forgetSweep() throws SQLException {
    retrying("the database default", () -> catalog.replaceSweepLease(catalog.sweepLease(), ""));
  }

  private static void retrying(String target, CheckedRunnable attempt) throws SQLException {
    try {
      Failsafe.with(ON_CONFLICT).run(attempt);
    } catch (FailsafeException wrapper) {
      Throwable failure = Failures.unwrap(wrapper);
      if (failure instanceof ConflictException) {
        throw new CommandException(
            ExitCode.STALE, target + " stays in use; run this again to remove the rest");
      }
      Throwables.throwIfInstanceOf(failure, SQLException.class);
      throw wrapper;
    }
  }

  private void forEachUpdate(TableName name, Visitor visitor) throws SQLException {
    Optional<StoredTable> table = catalog.table(name);
    if (!table.isPresent()) {
      return;
    }
    for (StatsRewriter rewriter = new StatsRewriter(catalog, table.get(), StatsPolicy::uninstall);
        rewriter.hasNext(); ) {
      List<StatsUpdate> page = rewriter.next();
      if (!page.isEmpty()) {
        visitor.visit(page);
      }
    }
  }
}
