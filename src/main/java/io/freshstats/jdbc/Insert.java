package io.freshstats.jdbc;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** One row to insert into one of Hive's tables. */
public final class Insert {
  private final String table;
  private final Map<String, Object> row;

  /** Takes the row's value for each column. */
  public Insert(String table, Map<String, Object> row) {
    this.table = table;
    this.row = new TreeMap<>(row);
  }

  /** What follows the word {@code insert} in the statement. */
  public String into() {
    return String.format(
        "into %s (%s) values (%s)",
        table,
        String.join(", ", row.keySet()),
        String.join(", ", Collections.nCopies(row.size(), "?")));
  }

  /** The values to bind to that statement. */
  public List<Object> values() {
    return new ArrayList<>(row.values());
  }
}
