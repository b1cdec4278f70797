package io.freshstats.refresh;

import io.freshstats.catalog.ConflictException;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.stats.Amendments;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.StatsTarget;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;

/**
 * Takes our figures off a table that has opted out or become a kind that we skip, where they would
 * go stale for ever. Its partitions can have them where the table has none, as when one of them
 * could never be listed.
 */
final class Retraction {
  private Retraction() {}

  static Step begin(Tools tools, StoredTable table) throws SQLException {
    AtomicBoolean found = new AtomicBoolean(table.target().statistics().isFingerprinted());
    if (!found.get() && table.isPartitioned()) {
      tools.catalog.forEachFingerprint(
          table, (id, name, record) -> found.compareAndSet(false, record.isFingerprinted()));
    }
    if (!found.get()) {
      return Step.DONE;
    }
    return nextPage(tools, table, new Pages(tools.catalog, table, Scope.whole()));
  }

  private static Step nextPage(Tools tools, StoredTable table, Pages pages) throws SQLException {
    if (!pages.hasNext()) {
      StatsTarget subject = table.target();
      tools.publisher.write(table.name(), subject, Amendments.retract(subject));
      return Step.DONE;
    }
    List<StatsUpdate> edits =
        pages.next().stream()
            .map(partition -> new StatsUpdate(partition, Amendments.retract(partition)))
            .collect(Collectors.toList());
    if (!tools.publisher.writeAll(table.name(), edits).isEmpty()) {
      throw new ConflictException("a partition of " + table.name() + " is in use");
    }
    return Step.then(() -> nextPage(tools, table, pages)).lookingAt(edits.size());
  }
}
