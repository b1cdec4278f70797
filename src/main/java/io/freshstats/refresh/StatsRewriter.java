package io.freshstats.refresh;

import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import io.freshstats.catalog.Catalog;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.List;
import java.util.function.Function;

/**
 * The updates that a policy calls for without a listing, such as the removal of our statistics: for
 * the partitions that have any, a page at a time, and then for the table. Partitions can have them
 * where the table has none, as when one could never be listed.
 */
public final class StatsRewriter {
  private final StoredTable table;
  private final PartitionPager partitions;
  private final Function<StatsTarget, StatsParameters> policy;
  private boolean tableDone;

  public StatsRewriter(
      Catalog catalog, StoredTable table, Function<StatsTarget, StatsParameters> policy)
      throws SQLException {
    Scope.Builder ours = Scope.builder();
    if (table.isPartitioned()) {
      catalog.forEachFingerprint(
          table,
          (id, name, record) -> {
            if (record.isFingerprinted()) {
              ours.add(name);
            }
          });
    }
    this.table = table;
    this.policy = policy;
    this.partitions = new PartitionPager(catalog, table, ours.build());
    this.tableDone = !table.isPartitioned();
  }

  public boolean hasNext() {
    return partitions.hasNext() || !tableDone;
  }

  /** The updates of the next page that change something, which may be none. */
  public List<StatsUpdate> next() throws SQLException {
    tableDone |= !partitions.hasNext();
    List<StatsTarget> page =
        partitions.hasNext() ? partitions.next() : singletonList(table.target());
    return page.stream()
        .map(target -> new StatsUpdate(target, policy.apply(target)))
        .filter(update -> !update.changesNothing())
        .collect(toList());
  }
}
