package io.freshstats.spark.shim;

import static io.freshstats.spark.shim.Scala.callForList;
import static java.util.Collections.emptyList;
import static java.util.Collections.singletonMap;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.internal.SessionState;
import scala.Option;
import scala.math.BigInt;

/** The part of {@link SparkShim} that takes plans apart and hands them to Spark's planner. */
public final class Plans {
  /** A planner strategy that Spark can call under both Scala 2.12 and 2.13. */
  public abstract static class Strategy extends SparkStrategy {
    /** Empty to leave the node to the next strategy. */
    protected abstract Optional<SparkPlan> plan(LogicalPlan node);

    @Override
    @SuppressWarnings("unchecked")
    public scala.collection.immutable.Seq<SparkPlan> apply(LogicalPlan node) {
      return (scala.collection.immutable.Seq<SparkPlan>)
          Scala.seq(plan(node).map(Collections::singletonList).orElse(emptyList()));
    }
  }

  private Plans() {}

  public static List<LogicalPlan> children(LogicalPlan plan) {
    return callForList(plan, "children");
  }

  public static List<Expression> expressions(LogicalPlan plan) {
    return callForList(plan, "expressions");
  }

  public static List<Expression> operands(Expression expression) {
    return callForList(expression, "children");
  }

  /** The number of rows that the node produces from each input row. */
  public static int projections(Expand expand) {
    return callForList(expand, "projections").size();
  }

  /** Parses and optimizes a query, without running a command or a job. */
  public static LogicalPlan optimize(SparkSession session, String query) throws ParseException {
    SessionState state = session.sessionState();
    return state
        .executePlan(state.sqlParser().parsePlan(query), CommandExecutionMode.SKIP())
        .optimizedPlan();
  }

  /** Runs the session's checks and optimizer rules on a plan, without using cached data for it. */
  public static LogicalPlan optimizeWithoutCache(SparkSession session, LogicalPlan plan) {
    SessionState state = session.sessionState();
    LogicalPlan checked = state.executePlan(plan, CommandExecutionMode.SKIP()).analyzed();
    return state.optimizer().execute(checked);
  }

  /** Asks the session's strategies that pass the filter, in order, and returns the first plan. */
  public static Optional<SparkPlan> operator(
      SparkSession session, LogicalPlan node, Predicate<Object> strategies) {
    return callForList(session.sessionState().planner(), "strategies").stream()
        .filter(strategies)
        .map(strategy -> Scala.<SparkPlan>callForList(strategy, "apply", node))
        .filter(found -> !found.isEmpty())
        .map(found -> found.get(0))
        .findFirst();
  }

  /** Wraps a plan in a filter that keeps every row, and that reports this size to the planner. */
  public static LogicalPlan withSize(LogicalPlan plan, long bytes) {
    return withStatistics(plan, plan.stats(), "sizeInBytes", BigInt.apply(bytes));
  }

  /**
   * Wraps a plan to report the bytes and rows of {@code size}, and the columns of {@code columns}.
   */
  public static LogicalPlan withStatistics(LogicalPlan plan, Statistics size, Statistics columns) {
    return withStatistics(plan, size, "attributeStats", columns.attributeStats());
  }

  private static LogicalPlan withStatistics(
      LogicalPlan plan, Statistics statistics, String field, Object value) {
    LogicalPlan wrapped = new Filter(Literal.TrueLiteral(), plan);
    wrapped.statsCache_$eq(
        Option.apply(Reflection.copy(Statistics.class, statistics, singletonMap(field, value))));
    return wrapped;
  }
}
