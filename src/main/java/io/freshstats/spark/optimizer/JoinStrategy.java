package io.freshstats.spark.optimizer;

import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.reverseOrder;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Equivalence;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.stats.BroadcastGuard;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.PlanLater;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;

/**
 * Makes Spark choose a join's operator with our size estimates of the two sides, if those change
 * what can be broadcast. Spark still weighs hints, join types and everything else. The strategy
 * runs after the joins have been ordered, and again each time adaptive execution replans.
 */
final class JoinStrategy extends Plans.Strategy {
  private final SparkSession session;
  private final Warnings warnings;

  JoinStrategy(SparkSession session, Warnings warnings) {
    this.session = session;
    this.warnings = warnings;
  }

  @Override
  protected Optional<SparkPlan> plan(LogicalPlan node) {
    try {
      SparkSettings settings = new SparkSettings(session);
      return node instanceof Join && settings.enabled()
          ? plan((Join) node, settings)
          : Optional.empty();
    } catch (RuntimeException | LinkageError | AssertionError failure) {
      warnings.warn(failure);
      return Optional.empty();
    }
  }

  private Optional<SparkPlan> plan(Join join, SparkSettings settings) {
    List<LogicalPlan> sides = Plans.children(join);
    if (sides.stream().anyMatch(JoinStrategy::isBroadcastAlready)) {
      return Optional.empty();
    }
    List<LogicalPlan> sized = withOurSizes(sides, settings);
    if (fitting(sized, settings).equals(fitting(sides, settings))) {
      return Optional.empty();
    }
    Iterator<LogicalPlan> next = sized.iterator();
    return Plans.operator(
            session,
            join.mapChildren(side -> next.next()),
            strategy -> !(strategy instanceof JoinStrategy))
        .map(operator -> withOwnSides(operator, sized));
  }

  private static boolean isBroadcastAlready(LogicalPlan side) {
    return side instanceof LogicalQueryStage
        && ((LogicalQueryStage) side).physicalPlan() instanceof BroadcastQueryStageExec;
  }

  private static List<LogicalPlan> withOurSizes(List<LogicalPlan> sides, SparkSettings settings) {
    BroadcastGuard guard = settings.guard();
    SideEstimate left = SideEstimate.of(estimable(sides.get(0)), guard);
    SideEstimate right = SideEstimate.of(estimable(sides.get(1)), guard);
    List<Long> sizes = Arrays.asList(left.plannedSize(guard), right.plannedSize(guard));
    // If both sides fit, Spark broadcasts the smaller. The real cost is the hash table, so the
    // smaller size goes to the side that takes less memory.
    if (Collections.max(sizes) <= settings.broadcastThreshold() && left.comparesWith(right)) {
      sizes.sort(left.likelyMemory() < right.likelyMemory() ? naturalOrder() : reverseOrder());
    }
    return Arrays.asList(
        Plans.withSize(sides.get(0), sizes.get(0)), Plans.withSize(sides.get(1), sizes.get(1)));
  }

  /**
   * Replaces adaptive execution's query stages by plans that we can estimate.
   *
   * <p>A finished stage knows its rows but has lost its column statistics, so a join with it would
   * count as a cross product. It gets the planned column statistics back. A finished broadcast also
   * gets its logical plan back, because its size is that of a hash table and says nothing of the
   * columns' widths.
   */
  private static LogicalPlan estimable(LogicalPlan node) {
    if (!(node instanceof LogicalQueryStage)) {
      return node.mapChildren(JoinStrategy::estimable);
    }
    LogicalPlan planned = estimable(((LogicalQueryStage) node).logicalPlan());
    return node.stats().isRuntime()
        ? Plans.withStatistics(
            isBroadcastAlready(node) ? planned : node, node.stats(), planned.stats())
        : planned;
  }

  /** The positions of the sides that may be broadcast, the one that Spark prefers first. */
  private static List<Integer> fitting(List<LogicalPlan> sides, SparkSettings settings) {
    ToDoubleFunction<Integer> size = side -> sides.get(side).stats().sizeInBytes().doubleValue();
    return Stream.of(1, 0)
        .filter(side -> size.applyAsDouble(side) <= (double) settings.broadcastThreshold())
        .sorted(comparingDouble(size))
        .collect(toList());
  }

  /**
   * Takes our size wrappers off the operator's sides. Adaptive execution finds a logical plan by
   * object identity, so it needs the original sides.
   */
  private static SparkPlan withOwnSides(SparkPlan operator, List<LogicalPlan> sized) {
    if (operator instanceof PlanLater) {
      LogicalPlan later = ((PlanLater) operator).plan();
      return sized.stream().anyMatch(side -> Equivalence.identity().equivalent(side, later))
          ? new PlanLater(Plans.children(later).get(0))
          : operator;
    }
    return operator.mapChildren(child -> withOwnSides(child, sized));
  }
}
