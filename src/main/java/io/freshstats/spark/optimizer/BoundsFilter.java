package io.freshstats.spark.optimizer;

import static java.util.Collections.emptySet;
import static java.util.Collections.singletonList;

import com.google.common.collect.Lists;
import io.freshstats.columns.ExactCounts;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkTable;
import java.math.BigDecimal;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.BinaryExpression;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.UnaryExpression;
import org.apache.spark.sql.catalyst.expressions.Year;
import org.apache.spark.sql.catalyst.util.TypeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.TimestampType;

/**
 * Tells from a partition's bounds and null counts whether any of its rows may meet a condition.
 * Whatever this class does not understand may be met.
 *
 * <p>A condition is true, false or null for a row. So each part is asked either whether it may be
 * true or whether it may be false, and NOT exchanges the two questions.
 */
final class BoundsFilter {
  /** Asks about one partition, whose counts are given by the ids of their columns. */
  private interface Question {
    boolean isPossibleIn(Map<Long, ExactCounts> partition);
  }

  /** Asks about the values of an operand that are not null, given the least and the greatest. */
  private interface RangeQuestion {
    boolean isPossibleIn(Object least, Object greatest);
  }

  private static final Question ALWAYS = partition -> true;

  private final SparkTable table;
  private final Set<Long> columnIds = new HashSet<>();
  private final Question question;

  /** The conditions must use the table's columns as they are stored, and must all be true. */
  BoundsFilter(SparkTable table, List<Expression> conditions) {
    this.table = table;
    Question all = ALWAYS;
    for (Expression condition : conditions) {
      all = both(all, ask(condition, true));
    }
    this.question = all;
  }

  /** The ids of the columns that the filter needs. If there are none, no partition can fail it. */
  Set<Long> columnIds() {
    return question.equals(ALWAYS) ? emptySet() : columnIds;
  }

  boolean mayMatch(Map<Long, ExactCounts> partition) {
    return question.isPossibleIn(partition);
  }

  private Question ask(Expression condition, boolean outcome) {
    if (condition instanceof Not) {
      return ask(((Not) condition).child(), !outcome);
    }
    if (condition instanceof And || condition instanceof Or) {
      Question left = ask(((BinaryExpression) condition).left(), outcome);
      Question right = ask(((BinaryExpression) condition).right(), outcome);
      return (condition instanceof And) == outcome ? both(left, right) : either(left, right);
    }
    if (condition instanceof IsNull || condition instanceof IsNotNull) {
      boolean isNull = (condition instanceof IsNull) == outcome;
      return askCounts(
          ((UnaryExpression) condition).child(),
          isNull ? ExactCounts::hasNulls : ExactCounts::hasValues);
    }
    if (condition instanceof BinaryComparison) {
      return askComparison((BinaryComparison) condition, outcome);
    }
    if (condition instanceof InSet) {
      InSet in = (InSet) condition;
      return askMembership(in.child(), Scala.list(in.hset()), outcome);
    }
    if (condition instanceof In
        && Plans.candidates((In) condition).stream().allMatch(Literal.class::isInstance)) {
      In in = (In) condition;
      return askMembership(
          in.value(), Lists.transform(Plans.candidates(in), each -> each.eval(null)), outcome);
    }
    if (condition instanceof Attribute) {
      return askMembership(condition, singletonList(outcome), true);
    }
    return ALWAYS;
  }

  private static Question both(Question first, Question second) {
    if (first.equals(ALWAYS) || second.equals(ALWAYS)) {
      return first.equals(ALWAYS) ? second : first;
    }
    return partition -> first.isPossibleIn(partition) && second.isPossibleIn(partition);
  }

  private static Question either(Question first, Question second) {
    if (first.equals(ALWAYS) || second.equals(ALWAYS)) {
      return ALWAYS;
    }
    return partition -> first.isPossibleIn(partition) || second.isPossibleIn(partition);
  }

  private Question askComparison(BinaryComparison comparison, boolean outcome) {
    boolean isReversed = comparison.left() instanceof Literal;
    Expression operand = isReversed ? comparison.right() : comparison.left();
    Expression other = isReversed ? comparison.left() : comparison.right();
    if (!(other instanceof Literal) || ((Literal) other).value() == null) {
      return ALWAYS;
    }
    Object constant = ((Literal) other).value();
    boolean ifLess = comparison instanceof LessThan || comparison instanceof LessThanOrEqual;
    boolean ifGreater =
        comparison instanceof GreaterThan || comparison instanceof GreaterThanOrEqual;
    boolean ifEqual = !(comparison instanceof LessThan || comparison instanceof GreaterThan);
    boolean below = (isReversed ? ifGreater : ifLess) == outcome;
    boolean above = (isReversed ? ifLess : ifGreater) == outcome;
    boolean equal = ifEqual == outcome;
    Question ofValues =
        askRange(
            operand,
            order ->
                (least, greatest) ->
                    (below && order.compare(least, constant) < 0)
                        || (above && order.compare(greatest, constant) > 0)
                        || (equal
                            && order.compare(least, constant) <= 0
                            && order.compare(greatest, constant) >= 0));
    // For a null, the null-safe equality is false, and every other comparison is null.
    return comparison instanceof EqualNullSafe && !outcome
        ? either(ofValues, askCounts(operand, ExactCounts::hasNulls))
        : ofValues;
  }

  private Question askMembership(Expression operand, List<Object> constants, boolean outcome) {
    if (!outcome) {
      return ALWAYS;
    }
    return askRange(
        operand,
        order -> {
          NavigableSet<Object> sorted = new TreeSet<>(order);
          constants.stream().filter(Objects::nonNull).forEach(sorted::add);
          return (least, greatest) -> {
            Object next = sorted.ceiling(least);
            return next != null && order.compare(next, greatest) <= 0;
          };
        });
  }

  /** Asks about an operand's values. The question is made for Spark's order of their type. */
  private Question askRange(
      Expression operand, Function<Comparator<Object>, RangeQuestion> inOrder) {
    Optional<Column> column = columnOf(operand, table);
    if (!column.isPresent() || !column.get().hasBounds()) {
      return askCounts(operand, ExactCounts::hasValues);
    }
    RangeQuestion ofRange = inOrder.apply(TypeUtils.getInterpretedOrdering(operand.dataType()));
    Expression ofValue = withInputRow(operand);
    Function<BigDecimal, Object> evaluate =
        bound -> ofValue.eval(new GenericInternalRow(new Object[] {column.get().toSpark(bound)}));
    return askCounts(
        operand,
        counts ->
            counts
                .bounds()
                .map(
                    range ->
                        ofRange.isPossibleIn(
                            evaluate.apply(range.lowerEndpoint()),
                            evaluate.apply(range.upperEndpoint())))
                .orElse(counts.hasValues()));
  }

  private static Expression withInputRow(Expression operand) {
    return operand instanceof Attribute
        ? new BoundReference(0, operand.dataType(), false)
        : operand.mapChildren(BoundsFilter::withInputRow);
  }

  private Question askCounts(Expression operand, Predicate<ExactCounts> test) {
    Optional<Column> column = columnOf(operand, table);
    if (!column.isPresent()) {
      return ALWAYS;
    }
    long id = column.get().id();
    columnIds.add(id);
    return partition -> {
      ExactCounts counts = partition.get(id);
      return counts == null || test.test(counts);
    };
  }

  /**
   * Finds the data column of an operand that keeps the column's order and its nulls: the column
   * itself, a widening cast of it, or the year of a date.
   */
  static Optional<Column> columnOf(Expression operand, SparkTable table) {
    // Spark gives a field of _metadata its bare name, which a column of the table may have too.
    if (operand instanceof Attribute
        && !((Attribute) operand).metadata().contains("__metadata_col")) {
      return Optional.ofNullable(table.columns().get(table.key(((Attribute) operand).name())))
          .filter(
              column -> !column.isPartitioning() && column.sparkType().equals(operand.dataType()));
    }
    boolean keepsOrder =
        operand instanceof Year || (operand instanceof Cast && isWidening((Cast) operand));
    return keepsOrder ? columnOf(((UnaryExpression) operand).child(), table) : Optional.empty();
  }

  private static boolean isWidening(Cast cast) {
    DataType from = cast.child().dataType();
    DataType to = cast.dataType();
    if (from instanceof NumericType && to instanceof NumericType) {
      return to instanceof DoubleType || Cast.canUpCast(from, to);
    }
    return from instanceof DateType && to instanceof TimestampType;
  }
}
