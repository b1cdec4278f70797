package io.freshstats.spark.joins;

import io.freshstats.spark.shim.Operators;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.Warnings;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.BROADCAST$;
import org.apache.spark.sql.catalyst.plans.logical.HintInfo;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.JoinStrategyHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.NO_BROADCAST_HASH$;
import org.apache.spark.sql.catalyst.plans.logical.SHUFFLE_REPLICATE_NL$;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.RoundRobinPartitioning;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.PlanLater;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.BroadcastQueryStageExec;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.joins.BaseJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.execution.joins.ShuffledJoin;
import scala.Option;

/**
 * Carries out each {@link JoinChoice}. It gives the join a hint, and lets Spark build the operator.
 * The strategy runs after the joins have been ordered, and again after each adaptive stage.
 */
public final class JoinStrategy extends Plans.Strategy {
  /** Marks a shuffle that is there to measure a side. */
  private static final TreeNodeTag<Boolean> MEASURES = new TreeNodeTag<>("freshstats.measures");

  private final SparkSession session;
  private final Warnings warnings;

  private JoinStrategy(SparkSession session, Warnings warnings) {
    this.session = session;
    this.warnings = warnings;
  }

  public static void injectInto(SparkSessionExtensions extensions, Warnings warnings) {
    extensions.injectPlannerStrategy(session -> new JoinStrategy(session, warnings));
    HeldShuffleExec.injectInto(extensions, warnings);
  }

  @Override
  protected Optional<SparkPlan> plan(LogicalPlan node) {
    if (node instanceof Join) {
      return ifEnabled(settings -> planJoin((Join) node, settings));
    }
    if (node instanceof LogicalQueryStage) {
      return withoutOurShuffle(((LogicalQueryStage) node).physicalPlan());
    }
    if (node.containsPattern(TreePattern.DYNAMIC_PRUNING_SUBQUERY())
        && Plans.scannedLeaf(node).isPresent()) {
      return ifEnabled(settings -> PruningQueries.plan(node, settings));
    }
    return Optional.empty();
  }

  /**
   * Takes the shuffle that {@link #runningFirst} has added off a side of which only an inner stage
   * has started. The join is being planned again, and adds that shuffle anew if it still needs it.
   */
  private static Optional<SparkPlan> withoutOurShuffle(SparkPlan side) {
    return side instanceof ShuffleExchangeExec && side.getTagValue(MEASURES).isDefined()
        ? Optional.of(((ShuffleExchangeExec) side).child())
        : Optional.empty();
  }

  private Optional<SparkPlan> ifEnabled(Function<SparkSettings, Optional<SparkPlan>> planning) {
    SparkSettings settings = new SparkSettings(session);
    return warnings.attempt(
        () -> settings.enabled() ? planning.apply(settings) : Optional.empty(), Optional.empty());
  }

  private Optional<SparkPlan> planJoin(Join join, SparkSettings settings) {
    if (isBroadcastAlready(join.left()) || isBroadcastAlready(join.right())) {
      return Optional.empty();
    }
    SparkPlan sparksOwn = Plans.operator(session, join, JoinStrategy.class);
    JoinChoice choice = new JoinChoice(join, sparksOwn, settings);
    switch (choice.action) {
      case BROADCAST:
        JoinSide side = choice.chosen.get();
        return Optional.of(
            side.isBroadcastBy(sparksOwn)
                ? sparksOwn
                : withHints(join, BROADCAST$.MODULE$, side.isLeft, !side.isLeft));
      case RUN_FIRST:
        return Optional.of(runningFirst(choice, withoutBroadcast(join, sparksOwn), settings));
      case SHUFFLE:
        return Optional.of(withoutBroadcast(join, sparksOwn));
      default:
        return Optional.of(sparksOwn);
    }
  }

  private static boolean isBroadcastAlready(LogicalPlan side) {
    return side instanceof LogicalQueryStage
        && ((LogicalQueryStage) side).physicalPlan() instanceof BroadcastQueryStageExec;
  }

  private SparkPlan withoutBroadcast(Join join, SparkPlan sparksOwn) {
    if (sparksOwn instanceof BroadcastHashJoinExec) {
      SparkPlan shuffled = withHints(join, NO_BROADCAST_HASH$.MODULE$, true, true);
      // Spark cannot shuffle every join, such as one whose keys have no order. A loop would be
      // worse.
      return shuffled instanceof ShuffledJoin ? shuffled : sparksOwn;
    }
    if (sparksOwn instanceof BroadcastNestedLoopJoinExec) {
      return withHints(join, SHUFFLE_REPLICATE_NL$.MODULE$, true, true);
    }
    return sparksOwn;
  }

  private SparkPlan withHints(Join join, JoinStrategyHint hint, boolean onLeft, boolean onRight) {
    Option<HintInfo> given = Option.apply(new HintInfo(Option.apply(hint)));
    JoinHint hints =
        new JoinHint(onLeft ? given : Option.empty(), onRight ? given : Option.empty());
    Join hinted = new Join(join.left(), join.right(), join.joinType(), join.condition(), hints);
    return Plans.operator(session, hinted, JoinStrategy.class);
  }

  /**
   * Marks the operator so that its other side waits. A candidate also gets a shuffle here, because
   * only a shuffle measures it, and Spark would add none to a side that is suitably partitioned.
   */
  private SparkPlan runningFirst(JoinChoice choice, SparkPlan operator, SparkSettings settings) {
    if (operator instanceof BroadcastHashJoinExec) {
      return operator;
    }
    JoinSide first = choice.chosen.get();
    SparkPlan result = operator;
    if (choice.isCandidate(first) && !first.isShuffled()) {
      Partitioning partitioning =
          operator instanceof ShuffledJoin
              ? Operators.hashPartitioning(
                  Operators.keys((BaseJoinExec) operator, first.isLeft),
                  settings.shufflePartitions())
              : new RoundRobinPartitioning(session.sparkContext().defaultParallelism());
      SparkPlan shuffle = Operators.shuffle(partitioning, new PlanLater(first.plan));
      shuffle.setLogicalLink(first.plan);
      shuffle.setTagValue(MEASURES, true);
      result = Operators.withSide(operator, first.isLeft, unused -> shuffle);
    }
    HeldShuffleExec.holdOtherSide(result, first.isLeft);
    return result;
  }
}
