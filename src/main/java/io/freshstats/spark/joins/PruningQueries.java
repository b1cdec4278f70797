package io.freshstats.spark.joins;

import com.google.common.collect.ImmutableList;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.PlanLater;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;

/**
 * Keeps dynamic partition pruning at work. By default Spark prunes only if it can reuse the
 * broadcast of the join's other side. A side that we do not broadcast at once has none to reuse, so
 * its keys are then fetched by a query of their own.
 */
final class PruningQueries {
  /** The nodes that give the same rows each time, unlike a limit or a window with ties. */
  private static final ImmutableList<Class<?>> REPEATABLE_NODES =
      ImmutableList.of(
          Project.class,
          Filter.class,
          Join.class,
          Union.class,
          Generate.class,
          Aggregate.class,
          RepartitionOperation.class,
          BaseEvalPython.class,
          HiveTableRelation.class,
          InMemoryRelation.class,
          LocalRelation.class,
          Range.class);

  /** The aggregate functions whose result does not depend on the order of the rows. */
  private static final ImmutableList<Class<?>> REPEATABLE_FUNCTIONS =
      ImmutableList.of(Min.class, Max.class, Count.class);

  private PruningQueries() {}

  /** Plans a scan with its filters; empty if none of them needs a query of its own. */
  static Optional<SparkPlan> plan(LogicalPlan scan, SparkSettings settings) {
    LogicalPlan changed = withOwnQueries(scan, settings);
    return changed.fastEquals(scan) ? Optional.empty() : Optional.of(new PlanLater(changed));
  }

  private static LogicalPlan withOwnQueries(LogicalPlan node, SparkSettings settings) {
    return node.mapChildren(child -> withOwnQueries(child, settings))
        .mapExpressions(condition -> withOwnQueries(condition, settings));
  }

  private static Expression withOwnQueries(Expression condition, SparkSettings settings) {
    if (condition instanceof And) {
      return condition.mapChildren(part -> withOwnQueries(part, settings));
    }
    if (condition instanceof DynamicPruningSubquery
        && needsOwnQuery((DynamicPruningSubquery) condition, settings)) {
      return Plans.withOwnQuery((DynamicPruningSubquery) condition);
    }
    return condition;
  }

  private static boolean needsOwnQuery(DynamicPruningSubquery filter, SparkSettings settings) {
    LogicalPlan side = filter.buildQuery();
    if (!filter.onlyInBroadcast()
        || Estimate.sparksBytes(side) > (double) settings.broadcastThreshold()) {
      return false;
    }
    PlanSize size = PlanSize.of(side);
    AttributeSet keys =
        Plans.buildKeys(filter).stream()
            .map(Expression::references)
            .reduce(AttributeSet::$plus$plus)
            .get();
    boolean isBroadcastAtOnce =
        size.origin == PlanSize.Origin.FOREIGN || JoinSide.fits(size.bound.memory(keys), settings);
    return !isBroadcastAtOnce && isRepeatable(side);
  }

  /**
   * Whether a second run gives the same rows. If not, pruning could drop rows that the join needs.
   */
  private static boolean isRepeatable(LogicalPlan node) {
    return (isOneOf(REPEATABLE_NODES, node) || SparkShim.filesOf(node).isPresent())
        && Plans.expressions(node).stream().allMatch(PruningQueries::isRepeatable)
        && Plans.children(node).stream().allMatch(PruningQueries::isRepeatable);
  }

  private static boolean isRepeatable(Expression expression) {
    return expression.deterministic()
        && (!(expression instanceof AggregateFunction) || isOneOf(REPEATABLE_FUNCTIONS, expression))
        && Plans.operands(expression).stream().allMatch(PruningQueries::isRepeatable);
  }

  private static boolean isOneOf(List<Class<?>> types, Object node) {
    return types.stream().anyMatch(type -> type.isInstance(node));
  }
}
