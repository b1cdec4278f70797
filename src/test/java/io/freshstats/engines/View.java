package io.freshstats.engines;

import io.freshstats.testing.Hive;
import io.freshstats.testing.Trino;
import java.util.Map;
import java.util.TreeMap;

/** What the users of Trino and Hive see of a table's statistics. */
final class View {
  static final String TRINO_ROWS = "trino." + Trino.ROWS;
  static final String HIVE_ROWS = "hive.rows";

  private View() {}

  /** Holds only what is known, so that one view has lost nothing if it contains the other. */
  static Map<String, String> of(String table, Trino trino, Hive hive) {
    Map<String, String> view = new TreeMap<>();
    trino.statistics(table).forEach((key, value) -> view.put("trino." + key, value));
    Hive.Estimate scan = hive.scan(table);
    view.put(HIVE_ROWS, "" + scan.rows());
    view.put("hive.dataSize", "" + scan.dataSize());
    Hive.Estimate columns = hive.scanWithColumns(table);
    if (columns.columnStatistics().equals("COMPLETE")) {
      view.put("hive.dataSizeOfColumns", "" + columns.dataSize());
    }
    if (hive.answersFromStatistics("SELECT count(*) FROM " + table)) {
      view.put("hive.countsFromStatistics", "true");
    }
    return view;
  }
}
