package io.freshstats.spark.optimizer;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.summingDouble;
import static java.util.stream.Collectors.toList;

import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.stats.BroadcastGuard;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.LeftExistence;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import scala.math.BigInt;

/**
 * The size of one side of a join, both on disk and in memory. The row count is the cost-based
 * optimizer's, if it has one. Otherwise a filter is assumed to keep every row, and a join to
 * produce every pair.
 */
final class SideEstimate {
  /** A broadcast must fit in memory even if the estimate of its rows is this many times too low. */
  private static final double MARGIN = 4;

  final double rows;

  /** Whether any scan below has our {@link ScanSize}. If not, we know no more than Spark does. */
  final boolean isInformed;

  /**
   * Whether {@link #rows} rests on real row counts. If not, it is just bytes divided by row width.
   */
  final boolean isCounted;

  private final LogicalPlan plan;

  /**
   * A cautious row count: the optimizer's estimates times {@link #MARGIN}, within {@link #bound}.
   */
  private final double mostRows;

  private final Map<ExprId, Width> widths;

  private SideEstimate(
      LogicalPlan plan,
      double rows,
      double mostRows,
      Map<ExprId, Width> widths,
      boolean informed,
      boolean counted) {
    this.plan = plan;
    this.rows = rows;
    this.mostRows = mostRows;
    this.widths = widths;
    this.isInformed = informed;
    this.isCounted = counted;
  }

  static SideEstimate of(LogicalPlan plan, BroadcastGuard guard) {
    List<SideEstimate> children =
        Plans.children(plan).stream().map(child -> of(child, guard)).collect(toList());
    if (!children.isEmpty()) {
      return ofOperator(plan, children);
    }
    Optional<CatalogTable> table = SparkShim.tableOf(plan);
    return table
        .flatMap(ScanSize::of)
        .map(size -> ofScan(plan, table.get(), size, guard))
        .orElseGet(() -> asSparkHasIt(plan));
  }

  private static Optional<Double> rowCount(LogicalPlan plan) {
    return Scala.optional(plan.stats().rowCount()).map(BigInt::doubleValue);
  }

  private static SideEstimate asSparkHasIt(LogicalPlan leaf) {
    double bytes = leaf.stats().sizeInBytes().doubleValue();
    double rowWidth = Width.assumedRow(leaf.schema());
    double rows = rowCount(leaf).orElse(bytes / rowWidth);
    double density = rows == 0 ? 1 : bytes / rows / rowWidth;
    Map<ExprId, Width> widths = new HashMap<>();
    for (Attribute column : SparkShim.output(leaf)) {
      DataType type = column.dataType();
      widths.put(
          column.exprId(),
          Width.known(density, Width.isFixed(type) ? 0 : type.defaultSize() * density));
    }
    return new SideEstimate(leaf, rows, rows, widths, false, rowCount(leaf).isPresent());
  }

  private static SideEstimate ofScan(
      LogicalPlan leaf, CatalogTable table, ScanSize size, BroadcastGuard guard) {
    double rowWidth = Width.assumedRow(table.schema());
    boolean counted = size.rows().isPresent() || rowCount(leaf).isPresent();
    double rows =
        size.rows().isPresent()
            ? (double) size.rows().getAsLong()
            : rowCount(leaf).orElse((double) size.bytes() / rowWidth);
    double perRow = rows == 0 ? 0 : 1 / rows;
    double density = (double) size.bytes() * perRow / rowWidth;
    Width unknown = Width.unknown(density, guard.ratio() * size.guardFactor());
    Width variable =
        size.decoded()
            .map(
                decoded -> {
                  double all = (double) decoded.total() * perRow;
                  double largest = (double) decoded.largestColumn() * perRow;
                  return Width.measured(density, largest > 0 ? largest : all, Width.known(0, all));
                })
            .orElse(unknown);
    List<String> keys = Arrays.asList(table.partitionSchema().fieldNames());
    Map<ExprId, Width> widths = new HashMap<>();
    for (Attribute column : SparkShim.output(leaf)) {
      Optional<Object> length =
          Scala.optional(leaf.stats().attributeStats().get(column))
              .flatMap(stats -> Scala.optional(stats.avgLen()));
      Width width = variable;
      if (!counted) {
        width = unknown;
      } else if (Width.isFixed(column.dataType())) {
        width = Width.known(density, 0);
      } else if (length.isPresent()) {
        width = Width.known(density, ((Long) length.get()).doubleValue());
      } else if (keys.contains(column.name())) {
        width = Width.known(density, column.dataType().defaultSize());
      }
      widths.put(column.exprId(), width);
    }
    return new SideEstimate(leaf, rows, rows, widths, true, counted);
  }

  private static SideEstimate ofOperator(LogicalPlan plan, List<SideEstimate> children) {
    double estimated = rowCount(plan).orElse(Double.MAX_VALUE);
    double rows = Math.min(estimated, bound(plan, children, child -> child.rows));
    double mostRows = Math.min(estimated * MARGIN, bound(plan, children, child -> child.mostRows));
    Map<ExprId, Width> below = new HashMap<>();
    children.forEach(child -> below.putAll(child.widths));
    Map<ExprId, Width> widths = new HashMap<>();
    List<Attribute> output = SparkShim.output(plan);
    for (int i = 0; i < output.size(); i++) {
      int position = i;
      Attribute column = output.get(i);
      Width width =
          plan instanceof Union
              ? children.stream()
                  .map(child -> child.columns().get(position))
                  .reduce(Width::or)
                  .get()
              : below.get(column.exprId());
      widths.put(
          column.exprId(),
          width != null
              ? width
              : computed(plan, column, below, children.get(0).rows / Math.max(1, rows)));
    }
    return new SideEstimate(
        plan,
        rows,
        mostRows,
        widths,
        children.stream().anyMatch(child -> child.isInformed),
        children.stream().allMatch(child -> child.isCounted));
  }

  /**
   * The most rows that an operator can produce from its children's, not counting {@code explode}.
   */
  private static double bound(
      LogicalPlan plan, List<SideEstimate> children, ToDoubleFunction<SideEstimate> rowsOf) {
    double first = rowsOf.applyAsDouble(children.get(0));
    if (plan instanceof Join) {
      Join join = (Join) plan;
      return LeftExistence.unapply(join.joinType()).isDefined()
          ? first
          : Math.max(1, first) * Math.max(1, rowsOf.applyAsDouble(children.get(1)));
    }
    if (plan instanceof Expand) {
      return first * Plans.projections((Expand) plan);
    }
    if (plan instanceof GlobalLimit && plan.maxRows().isDefined()) {
      return Math.min(first, ((Long) plan.maxRows().get()).doubleValue());
    }
    return children.stream().mapToDouble(rowsOf).sum();
  }

  /** Estimates the width of a column that the operator computes, from the columns that it uses. */
  private static Width computed(
      LogicalPlan plan, Attribute column, Map<ExprId, Width> below, double rowsInGroup) {
    Optional<Expression> definition =
        Plans.expressions(plan).stream()
            .filter(
                expression ->
                    expression instanceof Alias
                        && ((Alias) expression).exprId().equals(column.exprId()))
            .map(alias -> ((Alias) alias).child())
            .findFirst();
    List<Width> sources =
        Scala.list(definition.map(Expression::references).orElseGet(plan::references)).stream()
            .map(reference -> below.get(reference.exprId()))
            .filter(Objects::nonNull)
            .collect(toList());
    if (definition.filter(Attribute.class::isInstance).isPresent() && sources.size() == 1) {
      return sources.get(0);
    }
    DataType type = column.dataType();
    double copies = 1;
    if (plan instanceof Aggregate && !(type instanceof AtomicType)) {
      copies = Math.max(1, rowsInGroup);
    } else if (Width.isFixed(type) && !(plan instanceof Generate)) {
      // A fixed-width result needs only its word. A generator's result is the exception: its extra
      // rows are not counted, so it must keep the content of its source.
      copies = 0;
    }
    return Width.derived(
        type, sources, density(sources.isEmpty() ? below.values() : sources), copies);
  }

  private static double density(Collection<Width> widths) {
    return widths.stream().mapToDouble(width -> width.density).max().orElse(1);
  }

  private List<Width> columns() {
    return SparkShim.output(plan).stream()
        .map(column -> requireNonNull(widths.get(column.exprId())))
        .collect(toList());
  }

  /** Whether the cost-based optimizer has estimated this side's rows. */
  boolean isEstimated() {
    return rowCount(plan).isPresent();
  }

  /**
   * The bytes on disk of this side's rows and columns. If Spark knows the rows and every column's
   * width, its own estimate is used where that is smaller.
   */
  double bytes() {
    // Each column is capped at the size of its values. Otherwise a join would multiply the file
    // footers that make up most of a tiny table.
    return isEstimated() && columns().stream().allMatch(width -> width.isKnownToSpark)
        ? Math.min(rows * rowOnDisk(true), plan.stats().sizeInBytes().doubleValue())
        : rows * rowOnDisk(false);
  }

  private double rowOnDisk(boolean atMostItsValues) {
    double density = density(widths.values());
    double bytes = BroadcastGuard.WORD * (atMostItsValues ? Math.min(1, density) : density);
    for (Attribute column : SparkShim.output(plan)) {
      Width width = requireNonNull(widths.get(column.exprId()));
      double share = width.density * column.dataType().defaultSize();
      bytes += atMostItsValues ? Math.min(share, BroadcastGuard.WORD + width.content) : share;
    }
    return bytes;
  }

  /** The memory that this side may take as a hash table, even if its rows were underestimated. */
  double memory() {
    return mostRows * rowInMemory();
  }

  /** The memory that this side takes as a hash table if its row estimate is right. */
  double likelyMemory() {
    return rows * rowInMemory();
  }

  /** Whether the extension can tell better than Spark which of the two takes less memory. */
  boolean comparesWith(SideEstimate other) {
    return isCounted && other.isCounted && (isInformed || other.isInformed);
  }

  private double rowInMemory() {
    List<Width> columns = columns();
    Map<Optional<Width>, Double> contents =
        columns.stream()
            .collect(groupingBy(width -> width.partOf, summingDouble(width -> width.content)));
    double row = BroadcastGuard.HASH_ENTRY_BYTES + BroadcastGuard.WORD * (1.0 + columns.size());
    for (Map.Entry<Optional<Width>, Double> group : contents.entrySet()) {
      row +=
          Math.min(
              group.getValue(),
              group.getKey().map(whole -> whole.content).orElse(Double.MAX_VALUE));
    }
    double expansion = columns.stream().mapToDouble(width -> width.expansion).max().orElse(0);
    return Math.max(row, expansion * rowOnDisk(false));
  }

  /**
   * The size to compare with the broadcast threshold. That is Spark's own size if we know no
   * better, or if adaptive execution has measured it.
   */
  long plannedSize(BroadcastGuard guard) {
    return (long)
        (isInformed && !plan.stats().isRuntime()
            ? guard.plannedSize(bytes(), memory())
            : plan.stats().sizeInBytes().doubleValue());
  }
}
