package io.freshstats.jdbc;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** Rows to insert into one of Hive's parameter tables. */
public final class NewParameters {
  final String table;
  final String ownerColumn;
  private final List<List<?>> rows = new ArrayList<>();

  public NewParameters(String table, String ownerColumn) {
    this.table = table;
    this.ownerColumn = ownerColumn;
  }

  /** Each owner's keys must come in ascending order, which is how a drop deletes them. */
  public NewParameters add(long ownerId, String key, String value) {
    rows.add(Arrays.asList(ownerId, key, value));
    return this;
  }

  /** The owner, the key and the value of each. */
  List<List<?>> rows() {
    return rows;
  }

  List<Object> ownerIds() {
    return rows.stream().<Object>map(row -> row.get(0)).distinct().collect(Collectors.toList());
  }

  /** What follows the word {@code insert} in a statement for so many rows. */
  String into(int count) {
    return String.format(
        "into %s (%s, PARAM_KEY, PARAM_VALUE) values %s",
        table, ownerColumn, String.join(", ", Collections.nCopies(count, "(?, ?, ?)")));
  }
}
