package io.freshstats.jdbc;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Rows of one of Hive's parameter tables, to be inserted, updated or deleted. */
public final class ParameterRows {
  final String table;
  final String ownerColumn;
  private final List<List<?>> rows = new ArrayList<>();

  public ParameterRows(String table, String ownerColumn) {
    this.table = table;
    this.ownerColumn = ownerColumn;
  }

  /**
   * Adds a row. One owner's keys must be added in ascending order, the order in which a drop
   * deletes them.
   */
  public ParameterRows add(long ownerId, String key, String value) {
    rows.add(Arrays.asList(ownerId, key, value));
    return this;
  }

  public boolean isEmpty() {
    return rows.isEmpty();
  }

  /** Each row as a list of the owner's id, the key and the value. */
  List<List<?>> rows() {
    return rows;
  }

  /** The values of all rows, for one statement. */
  List<List<?>> asOneRow() {
    List<Object> values = new ArrayList<>();
    rows.forEach(values::addAll);
    return rows.isEmpty() ? Collections.emptyList() : Collections.singletonList(values);
  }

  /**
   * Returns one trial row for each of these rows; see {@link Dialect#tryInserts}. A trial's key
   * sorts directly after the real key. So it falls into the same gap of the index, but cannot
   * collide with a client's row that has the real key.
   */
  public List<Insert> trials() {
    return Lists.transform(
        rows,
        row ->
            new Insert(
                table, ImmutableMap.of(ownerColumn, row.get(0), "PARAM_KEY", row.get(1) + "!")));
  }

  /** What follows the word {@code insert}, up to the source of the rows. */
  String into() {
    return "into " + table + " (" + ownerColumn + ", PARAM_KEY, PARAM_VALUE)";
  }

  /** What follows the word {@code insert} in a statement that inserts {@code count} rows. */
  String into(int count) {
    return into() + " values " + String.join(", ", Collections.nCopies(count, "(?, ?, ?)"));
  }

  /** The condition that finds one row by its owner and key. */
  String where() {
    return " where " + ownerColumn + " = ? and PARAM_KEY = ?";
  }
}
