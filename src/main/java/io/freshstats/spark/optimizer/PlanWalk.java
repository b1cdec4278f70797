package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyList;
import static java.util.stream.Collectors.toList;

import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkShim;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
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
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.jspecify.annotations.Nullable;

/** Walks a plan, notes how each scan is filtered and used, and puts rewritten scans in. */
final class PlanWalk {
  /** Is asked about each scan in the plan's order. */
  interface Visitor {
    /** Returns what replaces the scan; empty to keep it. */
    Optional<ScanRewrite> visit(TableScan scan, List<Expression> conditions, ColumnUsage usage);
  }

  private final IdentityHashMap<LogicalPlan, TableScan> scans;
  private final Visitor visitor;

  PlanWalk(IdentityHashMap<LogicalPlan, TableScan> scans, Visitor visitor) {
    this.scans = scans;
    this.visitor = visitor;
  }

  LogicalPlan visit(LogicalPlan plan) {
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
      return visitChildren(node, node.references(), withSources(joined, node));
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
      return visitor.visit(scan.get(), emptyList(), usage).map(ScanRewrite::leaf).orElse(node);
    }
    return visitChildren(
        node,
        null,
        node instanceof Join ? joined.$plus$plus(node.references()) : withSources(joined, node));
  }

  /** Adds the columns that a node renames to one of the joined ones, by an alias or in a union. */
  private static AttributeSet withSources(AttributeSet joined, LogicalPlan node) {
    if (joined.isEmpty()) {
      return joined;
    }
    AttributeSet all = joined;
    List<Attribute> output = SparkShim.output(node);
    List<Expression> expressions = Plans.expressions(node);
    for (int i = 0; i < output.size(); i++) {
      if (!joined.contains(output.get(i))) {
        continue;
      }
      Optional<Expression> source = Plans.definition(expressions, output.get(i));
      if (source.filter(Attribute.class::isInstance).isPresent()) {
        all = all.$plus$plus(source.get().references());
      }
      if (node instanceof Union) {
        for (LogicalPlan input : Plans.children(node)) {
          all = all.$plus$plus(SparkShim.output(input).get(i).references());
        }
      }
    }
    return all;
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
    List<Expression> conditions = Plans.conjuncts(filter.condition()).collect(toList());
    Optional<ScanRewrite> rewrite =
        visitor.visit(scan, conditions, new ColumnUsage(scan, read, joined, conditions));
    if (!rewrite.isPresent()) {
      return filter;
    }
    boolean hasRowsOfPartitions = rewrite.get().hasRowsOfPartitions();
    LogicalPlan leaf = rewrite.get().leaf();
    Expression condition = filter.condition();
    if (hasRowsOfPartitions) {
      condition = withoutPruned(condition, leaf, scan);
    }
    Filter result = new Filter(condition, leaf);
    result.copyTagsFrom(filter);
    // Estimate the filter now; Spark caches the result. If its estimator fails on our statistics,
    // it then fails inside our rule, which falls back to the original plan.
    result.stats();
    return result;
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
