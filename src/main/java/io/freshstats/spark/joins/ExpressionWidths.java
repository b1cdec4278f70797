package io.freshstats.spark.joins;

import com.google.common.collect.ImmutableList;
import io.freshstats.spark.shim.Plans;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.GetMapValue;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.String2TrimExpression;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Bounds the width of an expression's values. A function that we do not know has no bound. */
final class ExpressionWidths {
  /** The functions whose result is no longer than their operands together. */
  private static final ImmutableList<Class<?>> WITHIN_OPERANDS =
      ImmutableList.of(
          Substring.class,
          String2TrimExpression.class,
          Concat.class,
          Coalesce.class,
          If.class,
          CaseWhen.class,
          GetStructField.class,
          GetArrayItem.class,
          GetMapValue.class,
          Min.class,
          Max.class,
          First.class,
          Last.class);

  /** The text of a number, a date or a time has at most this many bytes. */
  private static final int LONGEST_PRINTED_VALUE = 64;

  /** A change of case can turn one character into three. */
  private static final int CASE_EXPANSION = 3;

  private ExpressionWidths() {}

  static Width of(Expression expression, Function<Attribute, Width> ofColumn) {
    if (Width.isFixed(expression.dataType())) {
      return Width.ofType(expression.dataType());
    }
    if (expression instanceof Attribute) {
      return ofColumn.apply((Attribute) expression);
    }
    if (expression instanceof Literal) {
      return ofConstant(((Literal) expression).value());
    }
    if (expression instanceof Alias) {
      return of(((Alias) expression).child(), ofColumn);
    }
    if (expression instanceof AggregateExpression) {
      return of(((AggregateExpression) expression).aggregateFunction(), ofColumn);
    }
    return ofFunction(expression, () -> ofOperands(expression, ofColumn));
  }

  private static Width ofOperands(Expression function, Function<Attribute, Width> ofColumn) {
    return Plans.operands(function).stream()
        .map(operand -> of(operand, ofColumn))
        .reduce(Width.ZERO, Width::plus);
  }

  private static Width ofConstant(@Nullable Object value) {
    if (value instanceof UTF8String) {
      return Width.eachAtMost(((UTF8String) value).numBytes());
    }
    return value == null ? Width.ZERO : Width.UNBOUNDED;
  }

  /** Looks at the operands only of a function that we know. Those of a window have no type. */
  private static Width ofFunction(Expression function, Supplier<Width> operands) {
    if (WITHIN_OPERANDS.stream().anyMatch(type -> type.isInstance(function))) {
      return operands.get();
    }
    if (function instanceof Upper || function instanceof Lower) {
      Width text = operands.get();
      return Width.of(CASE_EXPANSION * text.longest(), CASE_EXPANSION * text.total());
    }
    if (function instanceof Cast && Width.isFixed(((Cast) function).child().dataType())) {
      return Width.eachAtMost(LONGEST_PRINTED_VALUE);
    }
    // Spark pads each value of a char column to the column's length as it reads it.
    if (function instanceof StaticInvoke
        && ((StaticInvoke) function).functionName().equals("readSidePadding")) {
      Number length = (Number) Plans.operands(function).get(1).eval(null);
      return operands.get().plus(Width.eachAtMost(length.doubleValue()));
    }
    return Width.UNBOUNDED;
  }
}
