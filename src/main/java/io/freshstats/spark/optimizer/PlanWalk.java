package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyList;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import io.freshstats.spark.shim.Scala;
import io.freshstats.stats.TableName;
import java.io.IOException;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.AttributeSet$;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.jspecify.annotations.Nullable;

/** Walks a plan, notes how each scan's columns are used, and replaces scans by estimated copies. */
final class PlanWalk {
  private final IdentityHashMap<LogicalPlan, TableScan> scans;
  private final BiFunction<TableScan, ColumnUsage, Optional<ScanEstimate>> estimates;

  private PlanWalk(
      IdentityHashMap<LogicalPlan, TableScan> scans,
      BiFunction<TableScan, ColumnUsage, Optional<ScanEstimate>> estimates) {
    this.scans = scans;
    this.estimates = estimates;
  }

  /**
   * Returns the plan with statistics on its scans. A first walk collects the scans, which are then
   * estimated in parallel, one task for each table. A second walk puts the estimates in.
   */
  static LogicalPlan rewrite(
      PlanningContext planning, LogicalPlan plan, IdentityHashMap<LogicalPlan, TableScan> scans)
      throws IOException {
    Map<Integer, ScanEstimate> inOrder = new ConcurrentSkipListMap<>();
    ListMultimap<TableName, Runnable> byTable = ArrayListMultimap.create();
    new PlanWalk(
            scans,
            (scan, usage) -> {
              int position = byTable.size();
              byTable.put(
                  scan.table.name(),
                  () -> inOrder.put(position, new ScanEstimate(planning, scan, usage)));
              return Optional.empty();
            })
        .visit(plan);
    // A table's later scans find in the caches what its first has fetched.
    planning.runAll(
        Maps.transformValues(byTable.asMap(), those -> () -> those.forEach(Runnable::run)));
    Iterator<ScanEstimate> next = inOrder.values().iterator();
    return new PlanWalk(scans, (scan, usage) -> Optional.of(next.next())).visit(plan);
  }

  private LogicalPlan visit(LogicalPlan plan) {
    return visit(plan, null, AttributeSet$.MODULE$.empty());
  }

  /**
   * Rewrites a subtree.
   *
   * @param read the columns that the nodes above use; null if they may use all
   * @param joined the columns in the conditions of the joins above
   */
  private LogicalPlan visit(LogicalPlan node, @Nullable AttributeSet read, AttributeSet joined) {
    if (node instanceof Project) {
      return visitChildren(node, node.references(), joined);
    }
    if (node instanceof Filter) {
      Filter filter = (Filter) node;
      AttributeSet alsoRead = read == null ? null : read.$plus$plus(node.references());
      Optional<TableScan> scan = scanAt(filter.child());
      return scan.isPresent()
          ? filtered(filter, scan.get(), alsoRead, joined)
          : visitChildren(node, alsoRead, joined);
    }
    Optional<TableScan> scan = scanAt(node);
    if (scan.isPresent()) {
      ColumnUsage usage = new ColumnUsage(scan.get(), read, joined, emptyList());
      return estimates.apply(scan.get(), usage).map(ScanEstimate::leaf).orElse(node);
    }
    return visitChildren(
        node, null, node instanceof Join ? joined.$plus$plus(node.references()) : joined);
  }

  private LogicalPlan visitChildren(
      LogicalPlan node, @Nullable AttributeSet read, AttributeSet joined) {
    return node.mapChildren(child -> visit(child, read, joined));
  }

  private Optional<TableScan> scanAt(LogicalPlan node) {
    return Optional.ofNullable(scans.get(node));
  }

  private LogicalPlan filtered(
      Filter filter, TableScan scan, @Nullable AttributeSet read, AttributeSet joined) {
    List<Expression> conditions = conjuncts(filter.condition()).collect(toList());
    Optional<ScanEstimate> estimate =
        estimates.apply(scan, new ColumnUsage(scan, read, joined, conditions));
    if (!estimate.isPresent()) {
      return filter;
    }
    LogicalPlan leaf = estimate.get().leaf();
    Expression condition = filter.condition();
    if (scan.isPruned()
        && estimate
            .get()
            .statistics
            .filter(statistics -> statistics.rowCount().isDefined())
            .isPresent()) {
      condition = withoutPruned(condition, leaf, scan);
    }
    Filter result = new Filter(condition, leaf);
    result.copyTagsFrom(filter);
    // Estimate the filter now; Spark caches the result. If its estimator fails on our statistics,
    // it then fails inside our rule, which falls back to the original plan.
    result.stats();
    return result;
  }

  private static Stream<Expression> conjuncts(Expression condition) {
    return condition instanceof And
        ? Stream.of(((And) condition).left(), ((And) condition).right())
            .flatMap(PlanWalk::conjuncts)
        : Stream.of(condition);
  }

  /**
   * Hides the conditions that pruned the partitions from Spark's estimator. Every remaining row
   * passes them, but Spark would apply their selectivity a second time. Each such condition that
   * would lower the estimate becomes {@code condition <=> true}, which means the same in a filter
   * and which Spark does not estimate.
   */
  private static Expression withoutPruned(Expression condition, LogicalPlan leaf, TableScan scan) {
    if (condition instanceof And) {
      And both = (And) condition;
      return new And(
          withoutPruned(both.left(), leaf, scan), withoutPruned(both.right(), leaf, scan));
    }
    List<Attribute> columns = Scala.list(condition.references());
    boolean chosePartitions =
        !columns.isEmpty()
            && columns.stream().allMatch(scan::isPartitioning)
            && condition.deterministic()
            && !SubqueryExpression.hasSubquery(condition);
    return chosePartitions
            && !new Filter(condition, leaf).stats().rowCount().equals(leaf.stats().rowCount())
        ? new EqualNullSafe(condition, Literal.TrueLiteral())
        : condition;
  }
}
