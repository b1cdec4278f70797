package io.freshstats.spark.optimizer;

import io.freshstats.spark.shim.Operators;
import io.freshstats.spark.shim.Scala;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.TypeUtils;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.HashedRelation;
import org.apache.spark.sql.types.DataType;

/** The values that one key of a join has in the hash table of the join's broadcast side. */
final class JoinKeys {
  /** Of more values than this, only the least and the greatest are used. */
  private static final int MAX_LISTED = 10_000;

  private final SparkPlan broadcast;
  private final List<Expression> keys;
  private final int position;

  JoinKeys(SparkPlan broadcast, List<Expression> keys, int position) {
    this.broadcast = broadcast;
    this.keys = keys;
    this.position = position;
  }

  /** Returns the condition that the operand must meet to find a match; empty if it is unknown. */
  Optional<Expression> conditionOn(Expression operand) {
    return Operators.hashTable(broadcast).map(table -> conditionOn(operand, table));
  }

  private Expression conditionOn(Expression operand, HashedRelation table) {
    DataType type = operand.dataType();
    Comparator<Object> order = TypeUtils.getInterpretedOrdering(type);
    Expression key = Operators.keyAt(table, keys, position);
    Set<Object> values = new HashSet<>();
    Object least = null;
    Object greatest = null;
    for (scala.collection.Iterator<InternalRow> rows = table.asReadOnlyCopy().keys();
        rows.hasNext(); ) {
      Object value = key.eval(rows.next());
      if (value == null) {
        continue;
      }
      if (least == null || order.compare(value, least) < 0) {
        least = value;
      }
      if (greatest == null || order.compare(value, greatest) > 0) {
        greatest = value;
      }
      if (values.size() <= MAX_LISTED) {
        values.add(value);
      }
    }
    if (values.size() <= MAX_LISTED) {
      return new InSet(operand, Scala.set(values));
    }
    return new And(
        new GreaterThanOrEqual(operand, new Literal(least, type)),
        new LessThanOrEqual(operand, new Literal(greatest, type)));
  }
}
