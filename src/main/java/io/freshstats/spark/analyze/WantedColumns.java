package io.freshstats.spark.analyze;

import com.google.common.collect.Maps;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.SparkTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The columns of a table that a request asks for, and those of them that cannot have statistics.
 */
final class WantedColumns {
  final List<Column> columns;

  /** The reason for each column that is left out, by its name. */
  final Map<String, String> unsupported = new LinkedHashMap<>();

  /**
   * Looks the names up in the table. No names stand for all columns.
   *
   * @throws IllegalStateException if the table has no column of one of these names
   */
  WantedColumns(SparkTable table, List<String> names) {
    Map<String, String> reasons = table.unsupportedColumns();
    Set<Column> wanted = new LinkedHashSet<>();
    if (names.isEmpty()) {
      wanted.addAll(table.columns().values());
      unsupported.putAll(reasons);
    }
    for (String text : names) {
      String name = text.trim().replaceFirst("^`(.*)`$", "$1");
      Column column = table.columns().get(table.key(name));
      if (column != null) {
        wanted.add(column);
        continue;
      }
      Map<String, String> named =
          Maps.filterKeys(reasons, field -> table.key(field).equals(table.key(name)));
      if (named.isEmpty()) {
        throw new IllegalStateException("it has no column " + name);
      }
      unsupported.putAll(named);
    }
    this.columns = new ArrayList<>(wanted);
  }
}
