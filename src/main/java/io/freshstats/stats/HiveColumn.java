package io.freshstats.stats;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** One row of the metastore's own column statistics, on which Trino and Hive plan. */
public final class HiveColumn {
  private final Map<String, Object> values = new TreeMap<>();

  private HiveColumn() {}

  /**
   * Empty for a type that has no statistics, and for a summary that cannot be of this type. A
   * timestamp gets none either; {@link ColumnRows#includeOurTimestamps} says why.
   */
  static Optional<HiveColumn> of(String name, String type, ColumnSummary summary, long rows) {
    if (summary.nulls() < 0 || summary.nulls() > rows) {
      return Optional.empty();
    }
    HiveColumn row = new HiveColumn();
    row.values.put("COLUMN_NAME", name);
    row.values.put("COLUMN_TYPE", type);
    row.values.put("NUM_NULLS", summary.nulls());
    try {
      return row.fill(type.replaceFirst("\\(.*", ""), summary, rows - summary.nulls())
          ? Optional.of(row)
          : Optional.empty();
    } catch (NumberFormatException | DateTimeException boundOfAnotherType) {
      return Optional.empty();
    }
  }

  /** By the names of the columns in Hive's schema. */
  public Map<String, Object> values() {
    return Collections.unmodifiableMap(values);
  }

  private boolean fill(String type, ColumnSummary summary, long filled) {
    switch (type) {
      case "tinyint":
      case "smallint":
      case "int":
      case "bigint":
        return bounded("LONG", summary, filled, Long::valueOf);
      case "date":
        return bounded("LONG", summary, filled, text -> LocalDate.parse(text).toEpochDay());
      case "float":
        return bounded(
            "DOUBLE", summary, filled, text -> (double) new BigDecimal(text).floatValue());
      case "double":
        return bounded("DOUBLE", summary, filled, text -> new BigDecimal(text).doubleValue());
      case "decimal":
        return bounded("BIG_DECIMAL", summary, filled, text -> new BigDecimal(text).toString());
      case "string":
      case "varchar":
      case "char":
        putDistinct(summary);
        return sized(summary);
      case "binary":
        return sized(summary);
      case "boolean":
        return split(summary, filled);
      default:
        return false;
    }
  }

  private boolean bounded(
      String kind, ColumnSummary summary, long filled, Function<String, Object> parser) {
    putDistinct(summary);
    if (filled > 0) {
      values.put(kind + "_LOW_VALUE", parser.apply(summary.min()));
      values.put(kind + "_HIGH_VALUE", parser.apply(summary.max()));
    }
    return true;
  }

  /** Trino takes null for one of the values, and plans erratically on 0. */
  private void putDistinct(ColumnSummary summary) {
    values.put("NUM_DISTINCTS", Math.max(1, summary.distinct() + Long.signum(summary.nulls())));
  }

  private boolean sized(ColumnSummary summary) {
    values.put("AVG_COL_LEN", (double) summary.averageLength());
    values.put("MAX_COL_LEN", summary.greatestLength());
    return summary.min().isEmpty();
  }

  /** Spark does not count the trues. Half is what both engines assume without statistics. */
  private boolean split(ColumnSummary summary, long filled) {
    long trues =
        summary.min().equals("true") ? filled : summary.max().equals("true") ? filled / 2 : 0;
    values.put("NUM_TRUES", trues);
    values.put("NUM_FALSES", filled - trues);
    return filled == 0 || summary.min().matches("true|false");
  }
}
