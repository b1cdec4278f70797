package io.freshstats.report;

import com.google.common.collect.ImmutableMap;
import io.freshstats.eventlog.PlanNode;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The widths that Spark assumes for rows. Spark scales a table's size by the width of the columns
 * that a query keeps, divided by the width of all columns.
 *
 * <p>A log holds no table's schema. So this class pieces each schema together from the columns that
 * the queries read, and assumes a width for the columns that none reads.
 */
final class RowWidths {
  static final int ROW_OVERHEAD = 8;
  private static final int LONG_WIDTH = 8;

  /** This lies between Spark's widths for a number, 4 or 8, and for a string, 20. */
  private static final int UNKNOWN_WIDTH = 16;

  private static final int MAX_COLUMNS = 2000;

  private static final Pattern COLUMN = Pattern.compile("#(\\d{1,18})(L?)$");
  private static final Pattern TYPE = Pattern.compile("\\b([a-z_]+)(?:\\((\\d{1,3}))?\\b(?![:<])");
  private static final ImmutableMap<String, Integer> TYPE_WIDTHS =
      ImmutableMap.of(
          "boolean",
          1,
          "tinyint",
          1,
          "smallint",
          2,
          "int",
          4,
          "float",
          4,
          "date",
          4,
          "string",
          20,
          "varchar",
          20,
          "char",
          20,
          "binary",
          100);
  private static final int MAX_COMPACT_DECIMAL_DIGITS = 18;

  /** What has been seen of one table. */
  private static final class Schema {
    final Map<String, Integer> widths = new HashMap<>();
    int columns;
  }

  private final Map<String, Schema> schemas = new HashMap<>();

  /** Adds what a scan shows of its table's columns. */
  void learn(Scan scan) {
    Schema schema = schemas.computeIfAbsent(scan.table, table -> new Schema());
    scan.types()
        .forEach((column, type) -> schema.widths.merge(column, widthOfType(type), Math::max));
    List<String> named = scan.namedColumns();
    LongSummaryStatistics ids = new LongSummaryStatistics();
    for (String column : named) {
      Matcher id = COLUMN.matcher(column);
      if (id.find()) {
        ids.accept(Long.parseLong(id.group(1)));
        if (!id.group(2).isEmpty()) {
          schema.widths.putIfAbsent(column.substring(0, id.start()), LONG_WIDTH);
        }
      }
    }
    // Spark numbers a table's columns in a row, so a gap in the ids stands for unread columns.
    long span = ids.getCount() == 0 ? 0 : ids.getMax() - ids.getMin() + 1;
    int columns = Math.max(named.size(), span <= MAX_COLUMNS ? (int) span : 0);
    schema.columns = Math.max(schema.columns, columns);
  }

  /** A nested type is as wide as one of each value in it. */
  private static int widthOfType(String type) {
    int width = 0;
    for (Matcher part = TYPE.matcher(type); part.find(); ) {
      boolean isLongDecimal =
          part.group(1).equals("decimal")
              && part.group(2) != null
              && Integer.parseInt(part.group(2)) > MAX_COMPACT_DECIMAL_DIGITS;
      width += isLongDecimal ? 2 * LONG_WIDTH : TYPE_WIDTHS.getOrDefault(part.group(1), LONG_WIDTH);
    }
    return width;
  }

  /** The width of a row with all of a table's columns. */
  int ofTable(String table) {
    Schema schema = schemas.getOrDefault(table, new Schema());
    int unknown = Math.max(0, schema.columns - schema.widths.size());
    int known = schema.widths.values().stream().mapToInt(Integer::intValue).sum();
    return ROW_OVERHEAD + known + unknown * UNKNOWN_WIDTH;
  }

  /** The width of the rows that an operator returns. */
  int ofOutput(PlanNode node) {
    Optional<Scan> scan = Scan.of(node);
    if (scan.isPresent()) {
      return ofColumns(scan.get().output(), node);
    }
    if (node.name().equals("Project")) {
      return ofColumns(PlanText.listAfter(node.text(), "["), node);
    }
    if (node.name().endsWith("Aggregate")) {
      int results = PlanText.listAfter(node.text(), "functions=").size();
      return ofColumns(PlanText.listAfter(node.text(), "key"), node) + results * LONG_WIDTH;
    }
    Optional<Join> join = Join.of(node);
    if (join.isPresent() && !join.get().returnsLeftOnly()) {
      return ofOutput(join.get().left) + ofOutput(join.get().right) - ROW_OVERHEAD;
    }
    return node.children().isEmpty()
        ? ROW_OVERHEAD + UNKNOWN_WIDTH
        : ofOutput(node.children().get(0));
  }

  /** Looks each column up by its name, in the tables that are read below an operator. */
  private int ofColumns(List<String> columns, PlanNode node) {
    List<Scan> scans = Scan.allIn(node);
    int width = ROW_OVERHEAD;
    for (String column : columns) {
      String name = PlanText.withoutIds(column).replaceFirst("(?s) AS .*", "");
      width +=
          scans.stream()
              .map(scan -> schemas.getOrDefault(scan.table, new Schema()).widths.get(name))
              .filter(Objects::nonNull)
              .findFirst()
              .orElse(column.endsWith("L") ? LONG_WIDTH : UNKNOWN_WIDTH);
    }
    return width;
  }
}
