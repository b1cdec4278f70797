package io.freshstats.cli;

import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.MetastoreDb;
import io.freshstats.catalog.SqlCatalog;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.refresh.StatsRemover;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/** Takes our figures out of the metastore's database, by the listener's own rule and write. */
final class Removal {
  /** What there is to remove from one table and its partitions. */
  static final class Item {
    final TableName table;
    final Set<String> keys = new TreeSet<>();
    long partitions;

    private Item(TableName table) {
      this.table = table;
    }
  }

  private interface Visitor {
    void visit(List<StatsUpdate> edits) throws SQLException;
  }

  private interface Attempt {
    void run() throws SQLException;
  }

  private static final int MAX_ATTEMPTS = 50;
  private static final long PAUSE_MILLIS = 200;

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
          forEachEdit(table.name(), edits -> edits.forEach(edit -> note(edit, item)));
        }
        if (!item.keys.isEmpty()) {
          plan.add(item);
        }
      }
      page = catalog.tablesAfter(page.get(page.size() - 1).id());
    }
    return plan;
  }

  private static void note(StatsUpdate edit, Item item) {
    item.keys.addAll(edit.removed());
    item.partitions += edit.target().kind() == StatsTarget.Kind.PARTITION ? 1 : 0;
  }

  void carryOut(TableName table) throws SQLException, InterruptedException {
    terminal.progress("removing from " + table);
    patiently(table.toString(), () -> forEachEdit(table, edits -> catalog.write(table, edits)));
  }

  void forgetSweep() throws SQLException, InterruptedException {
    patiently("the database default", () -> catalog.replaceSweepLease(catalog.sweepLease(), ""));
  }

  /**
   * Our write gives way to clients. What is done needs no edit, so another try goes on from there.
   */
  private static void patiently(String subject, Attempt attempt)
      throws SQLException, InterruptedException {
    for (int tries = 1; ; tries++) {
      try {
        attempt.run();
        return;
      } catch (ConflictException e) {
        if (tries == MAX_ATTEMPTS) {
          throw new CommandException(
              ExitCode.STALE, subject + " stays in use; run this again to remove the rest");
        }
        Thread.sleep(PAUSE_MILLIS);
      }
    }
  }

  private void forEachEdit(TableName name, Visitor visitor) throws SQLException {
    Optional<StoredTable> table = catalog.table(name);
    if (!table.isPresent()) {
      return;
    }
    for (StatsRemover remover = new StatsRemover(catalog, table.get()); remover.hasNext(); ) {
      List<StatsUpdate> page = remover.next();
      if (!page.isEmpty()) {
        visitor.visit(page);
      }
    }
  }
}
