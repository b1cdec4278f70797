package io.freshstats.spark.joins;

import static java.util.Collections.singletonList;

import io.freshstats.spark.shim.Operators;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.Warnings;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.SortExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.exchange.ENSURE_REQUIREMENTS$;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.apache.spark.sql.execution.joins.ShuffledJoin;
import org.jspecify.annotations.Nullable;
import scala.Function1;
import scala.runtime.BoxedUnit;

/**
 * A shuffle of a join's side that must not start before the other side has run.
 *
 * <p>Adaptive execution starts every shuffle whose input is ready, but it does not take this node
 * for a shuffle. When the other side has finished, the join is planned again. The node then gives
 * way to a broadcast of that side, or to a real shuffle.
 *
 * <p>If Spark keeps the old plan, the node becomes a real shuffle just before its stage starts. So
 * whatever happens, the join is right, and nothing is broadcast unmeasured.
 */
public final class HeldShuffleExec extends SparkPlan {
  /** Marks a join of which one side runs first. The value says whether that is the left side. */
  private static final TreeNodeTag<Boolean> LEFT_RUNS_FIRST = new TreeNodeTag<>("freshstats.first");

  private final Partitioning partitioning;
  private final SparkPlan child;

  /** Public because Spark copies a node by calling its constructor. */
  public HeldShuffleExec(Partitioning partitioning, SparkPlan child) {
    this.partitioning = partitioning;
    this.child = child;
  }

  static void injectInto(SparkSessionExtensions extensions, Warnings warnings) {
    extensions.injectQueryStagePrepRule(
        session -> Plans.rule(plan -> warnings.attempt(() -> hold(plan), plan)));
    extensions.injectQueryStageOptimizerRule(session -> Plans.rule(HeldShuffleExec::release));
  }

  /** Asks for the shuffle of one side to be held, once Spark has added the join's shuffles. */
  static void holdOtherSide(SparkPlan join, boolean leftRunsFirst) {
    join.setTagValue(LEFT_RUNS_FIRST, leftRunsFirst);
  }

  private static SparkPlan hold(SparkPlan node) {
    SparkPlan plan = node.mapChildren(HeldShuffleExec::hold);
    Optional<Boolean> leftRunsFirst = Scala.optional(plan.getTagValue(LEFT_RUNS_FIRST));
    if (!(plan instanceof ShuffledJoin) || !leftRunsFirst.isPresent()) {
      return plan;
    }
    // Only the end of a stage makes Spark plan again.
    SparkPlan first = Operators.children(plan).get(leftRunsFirst.get() ? 0 : 1);
    return hasStageToFinish(first)
        ? Operators.withSide(plan, !leftRunsFirst.get(), HeldShuffleExec::holdShuffle)
        : plan;
  }

  private static boolean hasStageToFinish(SparkPlan plan) {
    if (plan instanceof QueryStageExec) {
      return !((QueryStageExec) plan).isMaterialized();
    }
    return plan instanceof ShuffleExchangeExec
        || Operators.children(plan).stream().anyMatch(HeldShuffleExec::hasStageToFinish);
  }

  private static SparkPlan holdShuffle(SparkPlan side) {
    if (side instanceof SortExec) {
      return side.mapChildren(HeldShuffleExec::holdShuffle);
    }
    if (side instanceof ShuffleExchangeExec) {
      ShuffleExchangeExec shuffle = (ShuffleExchangeExec) side;
      if (shuffle.shuffleOrigin().equals(ENSURE_REQUIREMENTS$.MODULE$)) {
        return new HeldShuffleExec(shuffle.outputPartitioning(), shuffle.child());
      }
    }
    return side;
  }

  private static SparkPlan release(SparkPlan node) {
    SparkPlan plan = node.mapChildren(HeldShuffleExec::release);
    return plan instanceof HeldShuffleExec ? ((HeldShuffleExec) plan).asShuffle() : plan;
  }

  private SparkPlan asShuffle() {
    return Operators.shuffle(partitioning, child);
  }

  /**
   * Also visits the shuffle that this node stands for. Adaptive execution counts a plan's shuffles
   * in this way, and refuses a new plan that has more of them than the old one.
   */
  @Override
  public void foreach(Function1<SparkPlan, BoxedUnit> visitor) {
    visitor.apply(this);
    asShuffle().foreach(visitor);
  }

  @Override
  public Partitioning outputPartitioning() {
    return partitioning;
  }

  @Override
  public RDD<InternalRow> doExecute() {
    return asShuffle().execute();
  }

  @Override
  public scala.collection.immutable.Seq<Attribute> output() {
    return Scala.immutableSeq(SparkShim.output(child));
  }

  @Override
  public scala.collection.immutable.Seq<SparkPlan> children() {
    return Scala.immutableSeq(singletonList(child));
  }

  /** Called under Scala 2.12. */
  @Override
  public SparkPlan withNewChildrenInternal(scala.collection.IndexedSeq<SparkPlan> children) {
    return new HeldShuffleExec(partitioning, Scala.list(children).get(0));
  }

  /** Called under Scala 2.13, by a signature that has this erased return type. */
  public TreeNode<?> withNewChildrenInternal(
      scala.collection.immutable.IndexedSeq<SparkPlan> children) {
    return new HeldShuffleExec(partitioning, Scala.list(children).get(0));
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int position) {
    return position == 0 ? partitioning : child;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof HeldShuffleExec;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof HeldShuffleExec
        && partitioning.equals(((HeldShuffleExec) other).partitioning)
        && child.equals(((HeldShuffleExec) other).child);
  }

  @Override
  public int hashCode() {
    return Objects.hash(partitioning, child);
  }
}
