package io.freshstats.refresh;

import static java.util.Collections.singletonList;

import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import io.freshstats.catalog.Catalog;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/**
 * Reads the partitions of a scope from the catalog, a page at a time. An unpartitioned table is one
 * page that holds the table itself.
 */
final class PartitionPager {
  private interface Page {
    List<StatsTarget> read() throws SQLException;
  }

  private final Queue<Page> pages = new ArrayDeque<>();
  private final int size;

  PartitionPager(Catalog catalog, StoredTable table, Scope scope) throws SQLException {
    if (!table.isPartitioned()) {
      size = 1;
      pages.add(() -> singletonList(table.target()));
    } else if (scope.isWhole()) {
      List<Long> ids = Longs.asList(catalog.partitionIds(table));
      size = ids.size();
      for (List<Long> page : Lists.partition(ids, Catalog.PAGE_SIZE)) {
        pages.add(() -> catalog.partitionsWithIds(table, Longs.toArray(page)));
      }
    } else {
      size = scope.names().size();
      for (List<String> page : Lists.partition(scope.names().asList(), Catalog.PAGE_SIZE)) {
        pages.add(() -> catalog.partitionsNamed(table, page));
      }
    }
  }

  /** How many partitions the scope has. Some may have been dropped by the time they are read. */
  int size() {
    return size;
  }

  boolean hasNext() {
    return !pages.isEmpty();
  }

  /** Reads the next page. If that fails, the same page is next again. */
  List<StatsTarget> next() throws SQLException {
    List<StatsTarget> page = pages.element().read();
    pages.remove();
    return page;
  }
}
