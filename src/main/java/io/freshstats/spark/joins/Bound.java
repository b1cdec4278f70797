package io.freshstats.spark.joins;

import static io.freshstats.stats.BroadcastGuard.HASH_ENTRY_BYTES;
import static io.freshstats.stats.BroadcastGuard.WORD;
import static java.lang.Double.POSITIVE_INFINITY;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkShim;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.LeftExistence;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.logical.WindowGroupLimit;

/**
 * The most that a plan can produce. A bound holds for any data: a filter may keep every row, and a
 * join may match every pair. Infinity stands for no bound.
 */
final class Bound {
  /** The operators that produce some or all of their input's rows, each at most once. */
  private static final ImmutableList<Class<?>> WITHOUT_NEW_ROWS =
      ImmutableList.of(
          Project.class,
          Filter.class,
          Aggregate.class,
          Sort.class,
          Window.class,
          WindowGroupLimit.class,
          GlobalLimit.class,
          LocalLimit.class,
          Offset.class,
          RepartitionOperation.class,
          RebalancePartitions.class,
          CollectMetrics.class,
          BaseEvalPython.class);

  final double rows;

  /** The bytes of all rows with their entries in a hash table, but without the keys. */
  private final double memory;

  /** Whether these are the rows of a finished broadcast in which no two have the same key. */
  private final boolean hasUniqueKeys;

  private final List<Attribute> columns;
  private final Map<ExprId, Width> widths = new HashMap<>();

  private Bound(
      List<Attribute> columns,
      double rows,
      Function<Attribute, Width> widthOf,
      double measuredMemory,
      boolean hasUniqueKeys) {
    this.columns = columns;
    this.rows = rows;
    this.hasUniqueKeys = hasUniqueKeys;
    double bytes = Width.product(rows, HASH_ENTRY_BYTES + WORD);
    for (Attribute column : columns) {
      boolean isFixed = Width.isFixed(column.dataType());
      Width width =
          (isFixed ? Width.ofType(column.dataType()) : widthOf.apply(column)).inRows(rows);
      widths.put(column.exprId(), width);
      bytes += Width.product(rows, WORD) + width.paddedTotal(rows);
    }
    this.memory = Math.min(bytes, measuredMemory);
  }

  /** Bounds a plan's output. Only the columns of variable width are asked for. */
  static Bound of(LogicalPlan plan, double rows, Function<Attribute, Width> widthOf) {
    return new Bound(SparkShim.output(plan), rows, widthOf, POSITIVE_INFINITY, false);
  }

  static Bound ofRows(LogicalPlan plan, double rows) {
    return of(plan, rows, column -> Width.UNBOUNDED);
  }

  /** Tightens this bound by the rows and bytes that running the plan has counted. */
  Bound measured(double countedRows, double bytes, boolean uniqueKeys) {
    return new Bound(
        columns,
        Math.min(rows, countedRows),
        column -> widthOf(column).atMost(bytes),
        bytes + Width.product(countedRows, HASH_ENTRY_BYTES),
        uniqueKeys);
  }

  /** The bytes of a hash table of the rows, which holds a second copy of the keys' values. */
  double memory(AttributeSet keyColumns) {
    return memory
        + columns.stream()
            .filter(keyColumns::contains)
            .mapToDouble(column -> widthOf(column).paddedTotal(rows))
            .sum();
  }

  private Width widthOf(Attribute column) {
    return widths.getOrDefault(column.exprId(), Width.UNBOUNDED);
  }

  /** Bounds an operator, given the bounds of its inputs. One that we do not know has no bound. */
  static Bound ofOperator(LogicalPlan plan, List<Bound> inputs) {
    Bound input = inputs.get(0);
    if (plan instanceof Join) {
      return ofJoin((Join) plan, input, inputs.get(1));
    }
    if (plan instanceof Union) {
      return ofAlternatives(
          plan, inputs, Lists.transform(inputs, each -> ImmutableList.copyOf(each.columns)));
    }
    if (plan instanceof Expand) {
      List<List<Expression>> projections = Plans.projections((Expand) plan);
      return ofAlternatives(plan, Collections.nCopies(projections.size(), input), projections);
    }
    if (!makesNoNewRows(plan)) {
      return ofRows(plan, POSITIVE_INFINITY);
    }
    List<Expression> expressions = Plans.expressions(plan);
    return of(
        plan,
        rowsOf(plan, input.rows),
        column ->
            ExpressionWidths.of(
                Plans.definition(expressions, column).orElse(column), input::widthOf));
  }

  private static boolean makesNoNewRows(LogicalPlan plan) {
    return plan instanceof Sample
        ? !((Sample) plan).withReplacement()
        : WITHOUT_NEW_ROWS.stream().anyMatch(type -> type.isInstance(plan));
  }

  private static double rowsOf(LogicalPlan plan, double inputRows) {
    if (plan instanceof Aggregate && Scala.callForList(plan, "groupingExpressions").isEmpty()) {
      return 1;
    }
    if (plan instanceof GlobalLimit) {
      Number limit = (Number) ((GlobalLimit) plan).limitExpr().eval(null);
      return Math.min(inputRows, limit.doubleValue());
    }
    return inputRows;
  }

  /** Bounds a plan that gives the rows of each input in turn, through that input's expressions. */
  private static Bound ofAlternatives(
      LogicalPlan plan, List<Bound> inputs, List<List<Expression>> expressions) {
    List<Attribute> output = SparkShim.output(plan);
    return of(
        plan,
        inputs.stream().mapToDouble(input -> input.rows).sum(),
        column -> {
          Width all = Width.ZERO;
          for (int i = 0; i < inputs.size(); i++) {
            Expression value = expressions.get(i).get(output.indexOf(column));
            all =
                all.union(
                    ExpressionWidths.of(value, inputs.get(i)::widthOf).inRows(inputs.get(i).rows));
          }
          return all;
        });
  }

  private static Bound ofJoin(Join join, Bound left, Bound right) {
    if (LeftExistence.unapply(join.joinType()).isDefined()) {
      return of(join, left.rows, left::widthOf);
    }
    // An outer join gives a row once even if nothing matches it.
    double copiesOfLeft = right.hasUniqueKeys ? 1 : Math.max(1, right.rows);
    double copiesOfRight = left.hasUniqueKeys ? 1 : Math.max(1, left.rows);
    double withLeft = Width.product(left.rows, copiesOfLeft);
    double withRight = Width.product(right.rows, copiesOfRight);
    double rows = withLeft + withRight;
    if (join.joinType() instanceof InnerLike) {
      rows = Math.min(withLeft, withRight);
    } else if (join.joinType().equals(LeftOuter$.MODULE$)) {
      rows = withLeft;
    } else if (join.joinType().equals(RightOuter$.MODULE$)) {
      rows = withRight;
    }
    return of(
        join,
        rows,
        column ->
            left.widths.containsKey(column.exprId())
                ? left.widthOf(column).repeated(copiesOfLeft)
                : right.widthOf(column).repeated(copiesOfRight));
  }
}
