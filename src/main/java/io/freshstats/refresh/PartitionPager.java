package io.freshstats.refresh;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import io.freshstats.catalog.Catalog;
import io.freshstats.stats.Eligibility;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads the partitions of a scope a page at a time, each just before its files are listed. An
 * unpartitioned table is one page that holds the table itself.
 */
final class PartitionPager {
  private interface Page {
    List<StatsTarget> read() throws SQLException;
  }

  private final Catalog catalog;
  private final StoredTable table;
  private final Eligibility eligibility;
  private final List<Page> pages = new ArrayList<>();
  private final int size;
  private int position;

  PartitionPager(Catalog catalog, StoredTable table, Scope scope, Eligibility eligibility)
      throws SQLException {
    this.catalog = catalog;
    this.table = table;
    this.eligibility = eligibility;
    if (!table.isPartitioned()) {
      size = 1;
      pages.add(() -> singletonList(table.target()));
    } else if (scope.isWhole()) {
      List<Long> ids = Longs.asList(catalog.partitionIds(table));
      size = ids.size();
      Lists.partition(ids, Catalog.PAGE_SIZE)
          .forEach(page -> pages.add(() -> catalog.partitionsWithIds(table, Longs.toArray(page))));
    } else {
      size = scope.names().size();
      Lists.partition(scope.names().asList(), Catalog.PAGE_SIZE)
          .forEach(page -> pages.add(() -> catalog.partitionsNamed(table, page)));
    }
  }

  /** How many targets the scope may have. Some may have been dropped by the time they are read. */
  int size() {
    return size;
  }

  /** The share of the pages before the one that was read last. */
  double progress() {
    return Math.max(0, position - 1) / (double) pages.size();
  }

  boolean hasNext() {
    return position < pages.size();
  }

  /** Moves on only if it succeeds. */
  List<StatsTarget> next() throws SQLException {
    List<StatsTarget> page = pages.get(position).read();
    position++;
    return page;
  }

  /** Those of a page's targets that are still there to be served, as they are now. */
  List<StatsTarget> reread(List<StatsTarget> targets) throws SQLException {
    if (table.isPartitioned()) {
      return catalog.partitionsNamed(table, Lists.transform(targets, StatsTarget::partitionName));
    }
    return catalog
        .table(table.name())
        .filter(now -> !now.isPartitioned() && !eligibility.skip(now).isPresent())
        .map(now -> singletonList(now.target()))
        .orElse(emptyList());
  }
}
