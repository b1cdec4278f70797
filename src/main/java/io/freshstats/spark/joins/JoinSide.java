package io.freshstats.spark.joins;

import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.SparkSettings;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.optimizer.BuildLeft$;
import org.apache.spark.sql.catalyst.optimizer.BuildRight$;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;

/** One side of a join, with the tests that decide whether it is broadcast. */
final class JoinSide {
  final LogicalPlan plan;
  final boolean isLeft;
  final PlanSize size;

  private final Join join;
  private final SparkSettings settings;

  JoinSide(Join join, boolean isLeft, SparkSettings settings) {
    this.join = join;
    this.isLeft = isLeft;
    this.settings = settings;
    this.plan = isLeft ? join.left() : join.right();
    this.size = PlanSize.of(plan);
  }

  /** Whether the type of the join allows a broadcast of this side. */
  boolean mayBeBroadcast() {
    JoinType type = join.joinType();
    return type instanceof InnerLike
        || (!type.equals(FullOuter$.MODULE$) && type.equals(RightOuter$.MODULE$) == isLeft);
  }

  boolean isBroadcastBy(SparkPlan operator) {
    BuildSide own = isLeft ? BuildLeft$.MODULE$ : BuildRight$.MODULE$;
    if (operator instanceof BroadcastHashJoinExec) {
      return ((BroadcastHashJoinExec) operator).buildSide().equals(own);
    }
    return operator instanceof BroadcastNestedLoopJoinExec
        && ((BroadcastNestedLoopJoinExec) operator).buildSide().equals(own);
  }

  /** Whether the side reads only sources that we have not measured. */
  boolean isForeign() {
    return size.origin == PlanSize.Origin.FOREIGN;
  }

  /** Whether adaptive execution has started a shuffle of this side's rows. */
  boolean isShuffled() {
    return plan instanceof LogicalQueryStage
        && ((LogicalQueryStage) plan).physicalPlan() instanceof ShuffleQueryStageExec;
  }

  /** Whether a shuffle of this side's rows has finished, and so has counted them. */
  boolean isMeasured() {
    return isShuffled() && plan.stats().isRuntime();
  }

  /** The most bytes that the side's hash table can take. */
  double maxMemory() {
    return size.bound.memory(join.references());
  }

  /** Whether the side's bound shows that its hash table fits in memory. */
  boolean fits() {
    return fits(maxMemory(), settings);
  }

  static boolean fits(double memory, SparkSettings settings) {
    long threshold =
        Math.max(settings.broadcastThreshold(), settings.adaptiveBroadcastThreshold().orElse(0L));
    return memory <= settings.guard().memoryLimit(threshold);
  }

  /** Whether the side is within the broadcast threshold, by Spark's figures or by ours. */
  boolean isSmall() {
    Optional<Long> adaptiveThreshold = settings.adaptiveBroadcastThreshold();
    if (plan.stats().isRuntime() && adaptiveThreshold.isPresent()) {
      return Estimate.sparksBytes(plan) <= (double) adaptiveThreshold.get();
    }
    return Math.min(Estimate.sparksBytes(plan), size.estimate.bytes())
        <= (double) settings.broadcastThreshold();
  }

  /** Whether Spark would have broadcast the side on its estimate, had we not run it first. */
  boolean wasSmallForSpark() {
    return plan instanceof LogicalQueryStage
        && Estimate.sparksBytes(((LogicalQueryStage) plan).logicalPlan())
            <= (double) settings.broadcastThreshold();
  }

  /** The bytes that the side's hash table is likely to take. */
  double likelyMemory() {
    return Math.min(size.estimate.memory(), maxMemory());
  }

  /** Whether Spark uses this side's keys to prune partitions of the other side at run time. */
  boolean prunesPartitions() {
    return isUsedForPruningIn(isLeft ? join.right() : join.left());
  }

  private boolean isUsedForPruningIn(LogicalPlan node) {
    if (!node.containsPattern(TreePattern.DYNAMIC_PRUNING_SUBQUERY())) {
      return false;
    }
    if (node instanceof Filter
        && Plans.conjuncts(((Filter) node).condition())
            .filter(DynamicPruningSubquery.class::isInstance)
            .flatMap(filter -> Plans.buildKeys((DynamicPruningSubquery) filter).stream())
            .anyMatch(key -> key.references().subsetOf(plan.outputSet()))) {
      return true;
    }
    return Plans.children(node).stream().anyMatch(this::isUsedForPruningIn);
  }
}
