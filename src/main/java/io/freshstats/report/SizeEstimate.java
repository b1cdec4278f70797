package io.freshstats.report;

import io.freshstats.eventlog.PlanNode;
import io.freshstats.eventlog.QueryRun;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Works out the size that Spark would give a part of a plan if every table had its true size. A log
 * holds none of Spark's estimates, so this repeats the rules that Spark applies without its
 * cost-based optimizer:
 *
 * <ul>
 *   <li>A table has the bytes of its files.
 *   <li>An operator scales its input by the width of the rows. A filter changes nothing.
 *   <li>A join multiplies the sizes of its sides, unless it cannot make more rows than it gets.
 * </ul>
 */
final class SizeEstimate {
  private static final double UNKNOWN = Double.POSITIVE_INFINITY;

  private final QueryRun run;
  private final RowWidths widths;

  /** Each join of a chain would otherwise work out the sizes of all joins below it again. */
  private final Map<PlanNode, Double> known = new HashMap<>();

  SizeEstimate(QueryRun run, RowWidths widths) {
    this.run = run;
    this.widths = widths;
  }

  /** Returns the size in bytes, which is infinite if the log does not show enough. */
  double of(PlanNode node) {
    Double size = known.get(node);
    if (size == null) {
      size = rowsOf(node) * widths.ofOutput(node);
      known.put(node, size);
    }
    return size;
  }

  /** The size divided by the width, which stays the same through filters and projections. */
  private double rowsOf(PlanNode node) {
    Optional<Scan> scan = Scan.of(node);
    if (scan.isPresent()) {
      Optional<Long> bytes = scan.get().fileBytes(run);
      int width =
          scan.get().isSizedByItsColumns()
              ? widths.ofOutput(node)
              : widths.ofTable(scan.get().table);
      return bytes.isPresent() ? (double) bytes.get() / width : UNKNOWN;
    }
    Optional<Join> join = Join.of(node);
    if (join.isPresent()) {
      return rowsOfJoin(join.get());
    }
    if (node.name().endsWith("Aggregate") && PlanText.listAfter(node.text(), "key").isEmpty()) {
      return 1;
    }
    boolean isCached =
        node.name().startsWith("InMemory") || node.name().startsWith("Scan In-memory");
    if (node.children().isEmpty() || isCached) {
      return UNKNOWN;
    }
    return node.children().stream().mapToDouble(this::rowsOf).sum();
  }

  private double rowsOfJoin(Join join) {
    if (join.returnsLeftOnly()) {
      return rowsOf(join.left);
    }
    double left = of(join.left);
    double right = of(join.right);
    boolean hasDistinctKeys = isGrouped(join.left) || isGrouped(join.right);
    double bytes = hasDistinctKeys ? left + right : Math.max(1, left) * Math.max(1, right);
    return bytes / widths.ofOutput(join.node);
  }

  private static boolean isGrouped(PlanNode node) {
    if (node.name().matches("Project|Filter") && node.children().size() == 1) {
      return isGrouped(node.children().get(0));
    }
    return node.name().endsWith("Aggregate");
  }
}
