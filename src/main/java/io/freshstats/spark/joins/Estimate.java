package io.freshstats.spark.joins;

import static java.util.Comparator.comparingDouble;

import com.google.common.primitives.Doubles;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.stats.BroadcastGuard;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.LeftExistence;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.types.StructType;
import scala.math.BigInt;

/**
 * What a plan is likely to produce. An estimate can be wrong by any factor, so it only decides
 * which side of a join is worth trying.
 *
 * <p>It takes the cost-based optimizer's count of rows where that is lower than ours. Ours assumes
 * that a filter keeps every row, and that each row of a join's larger input finds one match.
 */
final class Estimate {
  final double rows;

  /** Whether the plan has an operator that may drop most rows, such as a filter. */
  final boolean mayShrink;

  /** The stored bytes for each byte that Spark assumes of the columns' types. */
  private final double density;

  /** The bytes that Spark assumes of one row. */
  private final double rowWidth;

  private Estimate(double rows, double density, double rowWidth, boolean mayShrink) {
    this.rows = rows;

    this.density = density;
    this.rowWidth = rowWidth;
    this.mayShrink = mayShrink;
  }

  /**
   * Estimates a leaf.
   *
   * @param bytes the stored bytes of the leaf's rows, with all of the {@code stored} columns
   */
  static Estimate ofLeaf(LogicalPlan leaf, double bytes, OptionalLong counted, StructType stored) {
    double rows =
        counted.isPresent()
            ? (double) counted.getAsLong()
            : sparksRows(leaf).orElse(bytes / rowWidth(stored));
    return new Estimate(
        rows, density(bytes, rows, rowWidth(stored)), rowWidth(leaf.schema()), false);
  }

  /**
   * Estimates an operator.
   *
   * @param earlier the operator's estimate from before the last adaptive stage. A finished stage
   *     has no column statistics, so Spark can no longer estimate the joins above it.
   */
  static Estimate ofOperator(
      LogicalPlan plan, List<Estimate> inputs, Bound bound, Optional<Estimate> earlier) {
    Estimate largest = Collections.max(inputs, comparingDouble(input -> input.rows));
    double rows = inputs.stream().mapToDouble(input -> input.rows).sum();
    if (plan instanceof Join) {
      if (LeftExistence.unapply(((Join) plan).joinType()).isDefined()) {
        largest = inputs.get(0);
      }
      rows = largest.rows;
    }
    return new Estimate(
        Doubles.min(
            rows,
            bound.rows,
            sparksRows(plan).orElse(rows),
            earlier.map(each -> each.rows).orElse(rows)),
        largest.density,
        rowWidth(plan.schema()),
        mayDropRows(plan) || inputs.stream().anyMatch(input -> input.mayShrink));
  }

  /** Spark adds a filter against nulls for every join key, and that one rarely drops much. */
  private static boolean mayDropRows(LogicalPlan plan) {
    if (plan instanceof Filter) {
      return !Plans.conjuncts(((Filter) plan).condition()).allMatch(IsNotNull.class::isInstance);
    }
    return plan instanceof Aggregate || plan instanceof Sample;
  }

  /** Corrects this estimate by the rows that a stage has counted, and by its shuffle's bytes. */
  Estimate measured(double countedRows, OptionalLong shuffledBytes) {
    double measuredDensity =
        shuffledBytes.isPresent()
            ? density((double) shuffledBytes.getAsLong(), countedRows, rowWidth)
            : density;
    return new Estimate(countedRows, measuredDensity, rowWidth, mayShrink);
  }

  /** The bytes that the rows take in files, which is what the broadcast threshold is meant for. */
  double bytes() {
    return rows * rowWidth * density;
  }

  /** The bytes of a join's hash table, if each value is as long as Spark assumes of its type. */
  double memory() {
    return rows * (rowWidth + BroadcastGuard.HASH_ENTRY_BYTES);
  }

  private static double density(double bytes, double rows, double rowWidth) {
    return rows == 0 ? 1 : bytes / rows / rowWidth;
  }

  private static double rowWidth(StructType columns) {
    return BroadcastGuard.WORD + columns.defaultSize();
  }

  static Optional<Double> sparksRows(LogicalPlan plan) {
    return Scala.optional(plan.stats().rowCount()).map(Estimate::capped);
  }

  static double sparksBytes(LogicalPlan plan) {
    return capped(plan.stats().sizeInBytes());
  }

  /**
   * Spark multiplies the sizes of a join's inputs, so its figures can pass the range of a double.
   */
  private static double capped(BigInt figure) {
    return Math.min(figure.doubleValue(), (double) Long.MAX_VALUE);
  }
}
