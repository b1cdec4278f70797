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
   * Converts Spark's summary of a column to Hive's form. Empty if the type has no statistics, or if
   * the summary does not fit the type or the row count. Also empty for a timestamp column; {@link
   * ColumnRows#includeOurTimestamps} says why.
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

  /** The values to insert, by the column names of the metastore's statistics tables. */
  public Map<String, Object> values() {
    return Collections.unmodifiableMap(values);
  }

  /** Adds the values that this type needs. Returns false if the column can have no row. */
  private boolean fill(String type, ColumnSummary summary, long nonNulls) {
    switch (type) {
      case "tinyint":
      case "smallint":
      case "int":
      case "bigint":
        return putBounds("LONG", summary, nonNulls, Long::valueOf);
      case "date":
        return putBounds("LONG", summary, nonNulls, text -> LocalDate.parse(text).toEpochDay());
      case "float":
        return putBounds(
            "DOUBLE", summary, nonNulls, text -> (double) new BigDecimal(text).floatValue());
      case "double":
        return putBounds("DOUBLE", summary, nonNulls, text -> new BigDecimal(text).doubleValue());
      case "decimal":
        return putBounds("BIG_DECIMAL", summary, nonNulls, text -> new BigDecimal(text).toString());
      case "string":
      case "varchar":
      case "char":
        putDistinct(summary);
        return putLengths(summary);
      case "binary":
        return putLengths(summary);
      case "boolean":
        return putTruesAndFalses(summary, nonNulls);
      default:
        return false;
    }
  }

  private boolean putBounds(
      String kind, ColumnSummary summary, long nonNulls, Function<String, Object> parser) {
    putDistinct(summary);
    if (nonNulls > 0) {
      values.put(kind + "_LOW_VALUE", parser.apply(summary.min()));
      values.put(kind + "_HIGH_VALUE", parser.apply(summary.max()));
    }
    return true;
  }

  /**
   * Stores the distinct count as Trino expects it. Trino counts null as one of the values. The
   * count is at least 1, because Trino plans erratically on 0.
   */
  private void putDistinct(ColumnSummary summary) {
    values.put("NUM_DISTINCTS", Math.max(1, summary.distinct() + Long.signum(summary.nulls())));
  }

  /** Stores the lengths. Returns false if the summary has bounds, and so is of another type. */
  private boolean putLengths(ColumnSummary summary) {
    values.put("AVG_COL_LEN", (double) summary.averageLength());
    values.put("MAX_COL_LEN", summary.greatestLength());
    return summary.min().isEmpty();
  }

  /**
   * Stores the numbers of trues and falses, and returns false if the summary is of another type.
   * Spark does not count them, so a column with both values gets half of each. That is what Trino
   * and Hive assume without statistics.
   */
  private boolean putTruesAndFalses(ColumnSummary summary, long nonNulls) {
    long trues =
        summary.min().equals("true") ? nonNulls : summary.max().equals("true") ? nonNulls / 2 : 0;
    values.put("NUM_TRUES", trues);
    values.put("NUM_FALSES", nonNulls - trues);
    return nonNulls == 0 || summary.min().matches("true|false");
  }
}
