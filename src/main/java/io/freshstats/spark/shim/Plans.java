package io.freshstats.spark.shim;

import static io.freshstats.spark.shim.Scala.callForList;
import static java.util.Collections.emptyList;
import static java.util.Collections.singletonMap;
import static java.util.stream.Collectors.toList;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoStatement;
import org.apache.spark.sql.catalyst.plans.logical.LeafNode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.UnaryNode;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.plans.logical.V2CreateTableAsSelectPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.SparkStrategy;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.internal.SessionState;

/** The part of {@link SparkShim} that takes plans apart and hands them to Spark's planner. */
public final class Plans {
  /** A planner strategy that Spark can call under both Scala 2.12 and 2.13. */
  public abstract static class Strategy extends SparkStrategy {
    /** Empty to leave the node to the next strategy. */
    protected abstract Optional<SparkPlan> plan(LogicalPlan node);

    @Override
    public scala.collection.immutable.Seq<SparkPlan> apply(LogicalPlan node) {
      return Scala.immutableSeq(plan(node).map(Collections::singletonList).orElse(emptyList()));
    }
  }

  private Plans() {}

  /** Makes a rule of a function. */
  public static <T extends TreeNode<T>> Rule<T> rule(UnaryOperator<T> change) {
    return new Rule<T>() {
      @Override
      public T apply(T plan) {
        return change.apply(plan);
      }
    };
  }

  public static List<LogicalPlan> children(LogicalPlan plan) {
    return callForList(plan, "children");
  }

  public static List<Expression> expressions(QueryPlan<?> plan) {
    return callForList(plan, "expressions");
  }

  public static List<Expression> operands(Expression expression) {
    return callForList(expression, "children");
  }

  /** The rules that an adaptive plan was created with, in the type that Spark 4 takes them in. */
  public static scala.collection.immutable.Seq<?> preprocessingRules(AdaptiveSparkPlanExec plan) {
    return (scala.collection.immutable.Seq<?>) Reflection.call(plan, "preprocessingRules");
  }

  /** The rows that the node makes of each input row, each as its expressions. */
  public static List<List<Expression>> projections(Expand expand) {
    return Scala.<scala.collection.Iterable<Expression>>callForList(expand, "projections").stream()
        .map(Scala::list)
        .collect(toList());
  }

  /** The values that an IN compares with. */
  public static List<Expression> candidates(In in) {
    return callForList(in, "list");
  }

  /** The conditions of which a condition is the conjunction; else just itself. */
  public static Stream<Expression> conjuncts(Expression condition) {
    return condition instanceof And
        ? operands(condition).stream().flatMap(Plans::conjuncts)
        : Stream.of(condition);
  }

  /** Finds the expression by which a node defines one of its columns, if the node does that. */
  public static Optional<Expression> definition(List<Expression> ofNode, Attribute column) {
    for (Expression expression : ofNode) {
      if (expression instanceof Alias && ((Alias) expression).exprId().equals(column.exprId())) {
        return Optional.of(((Alias) expression).child());
      }
    }
    return Optional.empty();
  }

  /** The leaf below a chain of projections and filters; empty if another node comes first. */
  public static Optional<LogicalPlan> scannedLeaf(LogicalPlan node) {
    if (node instanceof Project || node instanceof Filter) {
      return scannedLeaf(((UnaryNode) node).child());
    }
    return node instanceof LeafNode ? Optional.of(node) : Optional.empty();
  }

  /** The keys of the join's other side, whose values a dynamic partition filter keeps. */
  public static List<Expression> buildKeys(DynamicPruningSubquery filter) {
    return callForList(filter, "buildKeys");
  }

  /** Copies a dynamic partition filter, so that it runs a query of its own if it must. */
  public static Expression withOwnQuery(DynamicPruningSubquery filter) {
    return Reflection.copy(
        DynamicPruningSubquery.class, filter, singletonMap("onlyInBroadcast", false));
  }

  /**
   * Parses a query, an INSERT or a CREATE TABLE AS SELECT.
   *
   * @throws IllegalArgumentException for any other statement, because Spark runs some of those as
   *     soon as it analyzes them
   */
  public static LogicalPlan parseQueryOrWrite(SparkSession session, String text)
      throws ParseException {
    SessionState state = session.sessionState();
    LogicalPlan parsed = state.sqlParser().parsePlan(text);
    if (!isWriteOfQuery(parsed)) {
      try {
        state.sqlParser().parseQuery(text);
      } catch (ParseException otherStatement) {
        throw new IllegalArgumentException(
            "only a query, an INSERT or a CREATE TABLE AS SELECT can be planned without running"
                + " it, and this is a statement of the kind "
                + parsed.nodeName());
      }
    }
    return parsed;
  }

  /** Analyzes and optimizes a plan, and runs no command in it. */
  public static LogicalPlan optimize(SparkSession session, LogicalPlan plan) {
    return session.sessionState().executePlan(plan, CommandExecutionMode.SKIP()).optimizedPlan();
  }

  private static boolean isWriteOfQuery(LogicalPlan parsed) {
    if (parsed instanceof UnresolvedWith || parsed instanceof Union) {
      return children(parsed).stream().allMatch(Plans::isWriteOfQuery);
    }
    return parsed instanceof InsertIntoStatement || parsed instanceof V2CreateTableAsSelectPlan;
  }

  /** Runs the session's checks and optimizer rules on a plan, without using cached data for it. */
  public static LogicalPlan optimizeWithoutCache(SparkSession session, LogicalPlan plan) {
    SessionState state = session.sessionState();
    LogicalPlan checked = state.executePlan(plan, CommandExecutionMode.SKIP()).analyzed();
    return state.optimizer().execute(checked);
  }

  /**
   * Asks the session's strategies in order, and returns the first plan. Those of the given class
   * are left out, so that a strategy can ask what the others would do.
   */
  public static SparkPlan operator(SparkSession session, LogicalPlan node, Class<?> leftOut) {
    for (Object strategy : callForList(session.sessionState().planner(), "strategies")) {
      if (!leftOut.isInstance(strategy)) {
        List<SparkPlan> found = callForList(strategy, "apply", node);
        if (!found.isEmpty()) {
          return found.get(0);
        }
      }
    }
    throw new IllegalStateException("Spark has no plan for a node of the kind " + node.nodeName());
  }
}
