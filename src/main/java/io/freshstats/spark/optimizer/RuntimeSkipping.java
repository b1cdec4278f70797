package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyList;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.Operators;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SkippingFileIndex;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.DynamicPruning;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.optimizer.BuildRight$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnionExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;

/**
 * Skips partitions by the keys of a join's broadcast side.
 *
 * <p>The rule runs when adaptive execution is about to start a stage. The broadcasts of the stage's
 * joins have then finished, and its scans have not begun. So the keys cost no further job.
 */
final class RuntimeSkipping {
  /** Says that a row counts only if the operand's value is among a join's keys. */
  private static final class KeyFilter {
    final Expression operand;
    final JoinKeys keys;

    KeyFilter(Expression operand, JoinKeys keys) {
      this.operand = operand;
      this.keys = keys;
    }
  }

  private final SparkSession session;
  private final SparkSettings settings;
  private final PlanningContext.Shared shared;

  private RuntimeSkipping(
      SparkSession session, SparkSettings settings, PlanningContext.Shared shared) {
    this.session = session;
    this.settings = settings;
    this.shared = shared;
  }

  static void injectInto(SparkSessionExtensions extensions, PlanningContext.Shared shared) {
    extensions.injectQueryStageOptimizerRule(
        session ->
            Plans.rule(
                stage -> shared.warnings.attempt(() -> apply(session, shared, stage), stage)));
  }

  private static SparkPlan apply(
      SparkSession session, PlanningContext.Shared shared, SparkPlan stage) {
    SparkSettings settings = new SparkSettings(session);
    return settings.skipsPartitions()
        ? new RuntimeSkipping(session, settings, shared).visit(stage, emptyList())
        : stage;
  }

  /** Carries the filters down towards the scans, as far as they mean the same there. */
  private SparkPlan visit(SparkPlan node, List<KeyFilter> filters) {
    if (node instanceof FileSourceScanExec) {
      return shared.warnings.attempt(() -> narrow((FileSourceScanExec) node, filters), node);
    }
    if (node instanceof BroadcastHashJoinExec) {
      return visitJoin((BroadcastHashJoinExec) node, filters);
    }
    if (node instanceof UnionExec) {
      return node.mapChildren(
          child ->
              visit(child, renamed(filters, node, ImmutableList.copyOf(SparkShim.output(child)))));
    }
    List<Expression> expressions = Plans.expressions(node);
    // Without some rows, a function such as rand() would give the other rows other values.
    boolean isDeterministic = expressions.stream().allMatch(Expression::deterministic);
    if (node instanceof ProjectExec && isDeterministic) {
      return node.mapChildren(child -> visit(child, renamed(filters, node, expressions)));
    }
    List<KeyFilter> passed = node instanceof FilterExec && isDeterministic ? filters : emptyList();
    return node.mapChildren(child -> visit(child, passed));
  }

  private SparkPlan visitJoin(BroadcastHashJoinExec join, List<KeyFilter> filters) {
    boolean streamsLeft = join.buildSide().equals(BuildRight$.MODULE$);
    SparkPlan streamed = streamsLeft ? join.left() : join.right();
    List<KeyFilter> passed = new ArrayList<>(filters);
    passed.removeIf(filter -> !filter.operand.references().subsetOf(streamed.outputSet()));
    // The other types of join keep a streamed row that finds no match.
    if (join.joinType() instanceof InnerLike || join.joinType().equals(LeftSemi$.MODULE$)) {
      SparkPlan broadcast = streamsLeft ? join.right() : join.left();
      List<Expression> operands = Operators.keys(join, streamsLeft);
      for (int i = 0; i < operands.size(); i++) {
        passed.add(
            new KeyFilter(
                operands.get(i), new JoinKeys(broadcast, Operators.keys(join, !streamsLeft), i)));
      }
    }
    return Operators.withSide(join, streamsLeft, side -> visit(side, passed));
  }

  /** Rewrites the filters for the input of a node, given the expression behind each column. */
  private static List<KeyFilter> renamed(
      List<KeyFilter> filters, SparkPlan node, List<Expression> sources) {
    List<ExprId> columns = Lists.transform(SparkShim.output(node), Attribute::exprId);
    return filters.stream()
        .map(filter -> new KeyFilter(substitute(filter.operand, columns, sources), filter.keys))
        .collect(toList());
  }

  private static Expression substitute(
      Expression operand, List<ExprId> columns, List<Expression> sources) {
    if (!(operand instanceof Attribute)) {
      return operand.mapChildren(child -> substitute(child, columns, sources));
    }
    Expression source = sources.get(columns.indexOf(((Attribute) operand).exprId()));
    return source instanceof Alias ? ((Alias) source).child() : source;
  }

  private SparkPlan narrow(FileSourceScanExec operator, List<KeyFilter> filters)
      throws IOException {
    Optional<TableScan> scan =
        Scala.optional(operator.logicalLink())
            .flatMap(Plans::scannedLeaf)
            .filter(leaf -> SparkShim.filesOf(leaf).filter(operator.relation()::equals).isPresent())
            .flatMap(leaf -> TableScan.of(session, leaf))
            .filter(TableScan::isSkippable);
    if (!scan.isPresent()) {
      return operator;
    }
    List<Expression> conditions = new ArrayList<>();
    for (KeyFilter filter : filters) {
      if (BoundsFilter.columnOf(filter.operand, scan.get().table)
          .filter(Column::hasBounds)
          .isPresent()) {
        filter.keys.conditionOn(filter.operand).ifPresent(conditions::add);
      }
    }
    // The optimizer leaves the filters of some scans to this rule.
    if (!(operator.relation().location() instanceof SkippingFileIndex)) {
      conditions.addAll(Operators.dataFilters(operator));
    }
    if (!PartitionSkipper.canHelp(scan.get(), conditions)) {
      return operator;
    }
    List<Expression> onPartitions = Operators.partitionFilters(operator);
    onPartitions.removeIf(
        filter ->
            filter.containsPattern(TreePattern.PLAN_EXPRESSION())
                || filter instanceof DynamicPruning);
    PartitionSkipper skipper =
        new PartitionSkipper(
            scan.get(), PartitionSkipper.list(scan.get().index.get(), onPartitions), conditions);
    PlanningContext planning = new PlanningContext(session, settings, shared);
    return planning
        .call(scan.get().table.name(), () -> skipper.skip(planning))
        .map(index -> SkippingRemark.scan(operator, index))
        .orElse(operator);
  }
}
