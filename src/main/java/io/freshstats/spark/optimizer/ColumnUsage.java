package io.freshstats.spark.optimizer;

import io.freshstats.spark.shim.SparkShim;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.jspecify.annotations.Nullable;

/** How a plan uses the columns of one scan, by their names as the plan spells them. */
final class ColumnUsage {
  final Set<String> read = new HashSet<>();
  final Set<String> joined = new HashSet<>();

  /**
   * The columns in a filter that Spark estimates from bounds or nulls, not from distinct values.
   */
  final Set<String> compared = new HashSet<>();

  /** If {@code reads} is null, every column counts as read. */
  ColumnUsage(
      TableScan scan, @Nullable AttributeSet reads, AttributeSet joins, List<Expression> filters) {
    for (Attribute attribute : SparkShim.output(scan.leaf)) {
      String name = attribute.name();
      if (reads == null || reads.contains(attribute)) {
        read.add(name);
      }
      if (joins.contains(attribute)) {
        joined.add(name);
      }
      if (filters.stream()
          .anyMatch(filter -> !isMembership(filter) && filter.references().contains(attribute))) {
        compared.add(name);
      }
    }
  }

  /** True for an equality with a literal, an IN, and IS NOT NULL. */
  private static boolean isMembership(Expression condition) {
    if (condition instanceof EqualTo) {
      EqualTo equality = (EqualTo) condition;
      return equality.left() instanceof Literal || equality.right() instanceof Literal;
    }
    return condition instanceof In || condition instanceof InSet || condition instanceof IsNotNull;
  }
}
