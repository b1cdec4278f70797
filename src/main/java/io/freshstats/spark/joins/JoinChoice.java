package io.freshstats.spark.joins;

import static java.util.Comparator.comparing;

import com.google.common.collect.ImmutableSet;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.stats.BroadcastGuard;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.execution.joins.CartesianProductExec;
import org.apache.spark.sql.execution.joins.ShuffledJoin;

/**
 * Decides how one join is run, given the operator that Spark would choose by itself.
 *
 * <p>A side is a <em>candidate</em> if Spark would broadcast it, or if our estimate is within the
 * threshold. A candidate is broadcast at once if its bound fits in memory, and otherwise it is run
 * first. A side that is no candidate is run first too if it is much smaller than the other and may
 * shrink further. Spark would shuffle that side anyway.
 */
final class JoinChoice {
  enum Action {
    /** Spark's own operator stands. */
    LEAVE,
    /** The side is broadcast. */
    BROADCAST,
    /** The side is shuffled while the other side waits, and then the join is planned again. */
    RUN_FIRST,
    /** No side is broadcast. */
    SHUFFLE
  }

  /** A side is much smaller than the other if it is at most this share of it. */
  private static final double MUCH_SMALLER = 0.5;

  /** The hints that adaptive execution adds by itself. */
  private static final ImmutableSet<String> ADAPTIVE_HINTS =
      ImmutableSet.of("no_broadcast_hash", "prefer_shuffle_hash");

  final JoinSide left;
  final JoinSide right;
  final Action action;

  /** The side that is broadcast or run first. */
  final Optional<JoinSide> chosen;

  private final SparkPlan sparksOwn;
  private final SparkSettings settings;
  private final boolean isAdaptive;

  JoinChoice(Join join, SparkPlan sparksOwn, SparkSettings settings) {
    this.left = new JoinSide(join, /* isLeft= */ true, settings);
    this.right = new JoinSide(join, /* isLeft= */ false, settings);
    this.sparksOwn = sparksOwn;
    this.settings = settings;
    this.isAdaptive = settings.isAdaptive() && !join.isStreaming();
    Optional<JoinSide> sparksSide = sides().filter(side -> side.isBroadcastBy(sparksOwn)).findAny();
    if (hasUsersHint(join)
        || !hasAlternative(join)
        || sparksSide.filter(JoinSide::isForeign).isPresent()) {
      this.chosen = Optional.empty();
      this.action = Action.LEAVE;
      return;
    }
    this.chosen = choose();
    if (chosen.isPresent()) {
      this.action =
          chosen.get().fits() && isCandidate(chosen.get()) ? Action.BROADCAST : Action.RUN_FIRST;
    } else {
      this.action =
          sparksSide.filter(this::mustNotBeBroadcast).isPresent() ? Action.SHUFFLE : Action.LEAVE;
    }
  }

  /** Whether the query asks for a kind of join. */
  static boolean hasUsersHint(Join join) {
    return Stream.of(join.hint().leftHint(), join.hint().rightHint())
        .filter(hint -> hint.isDefined() && hint.get().strategy().isDefined())
        .anyMatch(hint -> !ADAPTIVE_HINTS.contains(hint.get().strategy().get().displayName()));
  }

  /**
   * Whether Spark can run this join both with and without a broadcast. It cannot for {@code NOT
   * IN}, and for an outer join without an equality.
   */
  private boolean hasAlternative(Join join) {
    if (sparksOwn instanceof BroadcastHashJoinExec) {
      return !((BroadcastHashJoinExec) sparksOwn).isNullAwareAntiJoin();
    }
    if (sparksOwn instanceof BroadcastNestedLoopJoinExec
        || sparksOwn instanceof CartesianProductExec) {
      return join.joinType() instanceof InnerLike;
    }
    return sparksOwn instanceof ShuffledJoin;
  }

  private Stream<JoinSide> sides() {
    return Stream.of(right, left);
  }

  JoinSide otherThan(JoinSide side) {
    return side.isLeft ? right : left;
  }

  private Optional<JoinSide> choose() {
    Comparator<JoinSide> preference =
        comparing((JoinSide side) -> !side.prunesPartitions())
            .thenComparingDouble(JoinSide::likelyMemory);
    Optional<JoinSide> safe =
        sides().filter(side -> isCandidate(side) && side.fits()).min(preference);
    Optional<JoinSide> doubtful =
        sides()
            .filter(
                side -> isCandidate(side) ? !side.fits() && canBeMeasured(side) : isPromising(side))
            .min(preference);
    if (!safe.isPresent() || !doubtful.isPresent()) {
      return safe.isPresent() ? safe : doubtful;
    }
    return isWorthAStage(doubtful.get(), safe.get()) ? doubtful : safe;
  }

  /** Whether to run a doubtful side first, although the other could be broadcast at once. */
  private boolean isWorthAStage(JoinSide doubtful, JoinSide safe) {
    return isCandidate(doubtful)
        && isMuchSmaller(doubtful)
        && safe.likelyMemory() > BroadcastGuard.HARMLESS_BYTES
        && !safe.prunesPartitions();
  }

  /** Whether Spark would broadcast the side, or we would to spare the other side its shuffle. */
  boolean isCandidate(JoinSide side) {
    return side.isBroadcastBy(sparksOwn)
        || (canSpareShuffle(side) && (side.isSmall() || side.wasSmallForSpark()));
  }

  private boolean canSpareShuffle(JoinSide side) {
    return side.mayBeBroadcast() && !side.isForeign() && !otherThan(side).isShuffled();
  }

  /** Whether running the side would tell more than is known. */
  private boolean canBeMeasured(JoinSide side) {
    return isAdaptive && !side.isMeasured();
  }

  private boolean isPromising(JoinSide side) {
    return isAdaptive
        && settings.adaptiveBroadcastThreshold().orElse(settings.broadcastThreshold()) >= 0
        && sparksOwn instanceof ShuffledJoin
        && canSpareShuffle(side)
        && !side.isMeasured()
        && side.size.estimate.mayShrink
        && isMuchSmaller(side);
  }

  private boolean isMuchSmaller(JoinSide side) {
    return side.likelyMemory() <= MUCH_SMALLER * otherThan(side).likelyMemory();
  }

  /**
   * Whether Spark's side, which has no fitting bound, is refused. Without adaptive execution no
   * side can be measured. A broadcast that a stock metastore would lead to as well then stays.
   */
  private boolean mustNotBeBroadcast(JoinSide side) {
    return isAdaptive || side.size.origin == PlanSize.Origin.SIZED_BY_US;
  }
}
