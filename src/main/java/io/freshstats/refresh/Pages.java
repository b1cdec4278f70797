package io.freshstats.refresh;

import io.freshstats.catalog.Catalog;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.StatsTarget;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/** Reads the partitions of a scope a page at a time, each just before its files are listed. */
final class Pages {
  private final Catalog catalog;
  private final StoredTable table;
  private final long[] ids;
  private final List<String> names;
  private int position;

  Pages(Catalog catalog, StoredTable table, Scope scope) throws SQLException {
    this.catalog = catalog;
    this.table = table;
    this.ids = scope.isWhole() ? catalog.partitionIds(table) : new long[0];
    this.names = new ArrayList<>(scope.names());
  }

  static List<List<String>> of(Collection<String> all) {
    List<String> list = new ArrayList<>(all);
    List<List<String>> pages = new ArrayList<>();
    for (int from = 0; from < list.size(); from += Catalog.PAGE_SIZE) {
      pages.add(list.subList(from, Math.min(list.size(), from + Catalog.PAGE_SIZE)));
    }
    return pages;
  }

  int size() {
    return ids.length + names.size();
  }

  int position() {
    return position;
  }

  boolean hasNext() {
    return position < size();
  }

  /** The names that the next page is asked for by; none if the scope is the whole table. */
  List<String> nextNames() {
    return names.isEmpty() ? Collections.emptyList() : names.subList(position, end());
  }

  /** Moves on only if it succeeds. */
  List<StatsTarget> next() throws SQLException {
    List<StatsTarget> page =
        names.isEmpty()
            ? catalog.partitionsWithIds(table, Arrays.copyOfRange(ids, position, end()))
            : catalog.partitionsNamed(table, nextNames());
    position = end();
    return page;
  }

  private int end() {
    return Math.min(size(), position + Catalog.PAGE_SIZE);
  }
}
