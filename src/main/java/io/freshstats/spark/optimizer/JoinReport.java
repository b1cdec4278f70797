package io.freshstats.spark.optimizer;

import static java.util.stream.Collectors.joining;

import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.stats.BroadcastGuard;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.optimizer.BuildLeft$;
import org.apache.spark.sql.catalyst.optimizer.BuildSide;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.FullOuter$;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Function1;
import scala.Tuple3;

/** Says for each side of each join of a query whether it is broadcast, and why. */
public final class JoinReport {
  private static final String FUNCTION = "freshstats_joins";
  private static final String THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";

  private static final StructType COLUMNS =
      StructType.fromDDL(
          "`join` INT, operator STRING, side STRING, tables STRING, broadcast BOOLEAN,"
              + " `rows` BIGINT, bytes BIGINT, memory BIGINT, threshold BIGINT, source STRING,"
              + " advice STRING");

  private final SparkSession session;
  private final SparkSettings settings;
  private final List<Row> rows = new ArrayList<>();

  private JoinReport(SparkSession session) {
    this.session = session;
    this.settings = new SparkSettings(session);
  }

  /**
   * Registers the table function. Raw types avoid naming {@code Seq}, whose class differs between
   * Scala 2.12 and 2.13.
   */
  @SuppressWarnings({"unchecked", "rawtypes"})
  public static void injectInto(SparkSessionExtensions extensions) {
    Function1<scala.collection.Iterable<Expression>, LogicalPlan> builder =
        arguments -> ofQuery(Scala.list(arguments)).queryExecution().analyzed();
    extensions.injectTableFunction(
        new Tuple3(
            new FunctionIdentifier(FUNCTION),
            new ExpressionInfo(JoinReport.class.getName(), FUNCTION),
            builder));
  }

  private static Dataset<Row> ofQuery(List<Expression> arguments) {
    Object text =
        arguments.size() == 1 && arguments.get(0).foldable() ? arguments.get(0).eval(null) : null;
    if (!(text instanceof UTF8String)) {
      throw new IllegalArgumentException(FUNCTION + " takes one argument: the text of a query");
    }
    SparkSession session = SparkSession.active();
    try {
      return of(session, Plans.optimize(session, text.toString()));
    } catch (ParseException e) {
      throw new IllegalArgumentException(
          FUNCTION + " cannot parse its query: " + e.getMessage(), e);
    }
  }

  /** Two rows for each join of an optimized plan, the innermost first. */
  public static Dataset<Row> of(SparkSession session, LogicalPlan plan) {
    JoinReport report = new JoinReport(session);
    report.visit(plan);
    return SparkShim.frame(session, report.rows, COLUMNS);
  }

  private void visit(LogicalPlan node) {
    Plans.children(node).forEach(this::visit);
    Plans.expressions(node).forEach(this::visitSubqueries);
    if (node instanceof Join) {
      Join join = (Join) node;
      SparkPlan operator = Plans.operator(session, join, any -> true).get();
      int number = rows.size() / 2 + 1;
      rows.add(describe(number, join, operator, true));
      rows.add(describe(number, join, operator, false));
    }
  }

  /**
   * Reports the joins in scalar subqueries. Other subqueries have either become joins already, or
   * are copies of a join's side for dynamic pruning.
   */
  private void visitSubqueries(Expression expression) {
    if (expression instanceof ScalarSubquery) {
      visit(((ScalarSubquery) expression).plan());
    }
    Plans.operands(expression).forEach(this::visitSubqueries);
  }

  private Row describe(int number, Join join, SparkPlan operator, boolean left) {
    LogicalPlan side = left ? join.left() : join.right();
    SideEstimate estimate = SideEstimate.of(side, settings.guard());
    List<LogicalPlan> leaves = SparkShim.leaves(side);
    Optional<Boolean> broadcast =
        broadcastSide(operator).map(buildSide -> buildSide.equals(BuildLeft$.MODULE$) == left);
    return RowFactory.create(
        number,
        operator.nodeName() + " " + join.joinType().sql(),
        left ? "left" : "right",
        leaves.stream().map(JoinReport::nameOf).distinct().collect(joining(", ")),
        broadcast.orElse(false),
        estimate.isCounted ? (Long) (long) estimate.rows : null,
        (long) estimate.bytes(),
        estimate.isInformed ? (Long) (long) estimate.memory() : null,
        settings.broadcastThreshold(),
        leaves.stream().map(JoinReport::sourceOf).distinct().collect(joining("; ")),
        advice(join, left, estimate, broadcast));
  }

  private static Optional<BuildSide> broadcastSide(SparkPlan operator) {
    return operator instanceof BroadcastHashJoinExec
        ? Optional.of(((BroadcastHashJoinExec) operator).buildSide())
        : operator instanceof BroadcastNestedLoopJoinExec
            ? Optional.of(((BroadcastNestedLoopJoinExec) operator).buildSide())
            : Optional.empty();
  }

  private static String nameOf(LogicalPlan leaf) {
    return SparkShim.tableOf(leaf)
        .map(table -> table.database() + "." + table.identifier().table())
        .orElse(leaf.nodeName());
  }

  private static String sourceOf(LogicalPlan leaf) {
    String columns = leaf.stats().attributeStats().isEmpty() ? "" : " and column statistics";
    return nameOf(leaf)
        + ": "
        + SparkShim.tableOf(leaf)
            .flatMap(ScanSize::of)
            .map(size -> size.source() + columns)
            .orElse("Spark's own estimate");
  }

  private String advice(Join join, boolean left, SideEstimate side, Optional<Boolean> broadcast) {
    BroadcastGuard guard = settings.guard();
    long threshold = settings.broadcastThreshold();
    long planned = side.plannedSize(guard);
    boolean hinted =
        Stream.of(join.hint().leftHint(), join.hint().rightHint())
            .anyMatch(hint -> hint.isDefined() && hint.get().strategy().isDefined());
    if (broadcast.isPresent()) {
      return !broadcast.get()
          ? "The other side is broadcast."
          : planned <= threshold
              ? "It fits."
              : hinted
                  ? "A hint has it broadcast, although it does not fit."
                  : "It does not fit, but Spark has no other way to run this join. Add an equality"
                      + " to its condition.";
    }
    if (threshold < 0) {
      return "Broadcasts are switched off. Set " + THRESHOLD + ".";
    }
    if (!mayBeBroadcast(join.joinType(), left)) {
      return "Spark never broadcasts this side of such a join.";
    }
    if (planned <= threshold) {
      return hinted
          ? "It fits, but a hint asks for another join."
          : "It fits, but Spark cannot hash its keys.";
    }
    if (SparkShim.leaves(left ? join.left() : join.right()).stream()
        .anyMatch(JoinReport::isUnsized)) {
      return "A table has no size. Run deploy/freshstats explain on it.";
    }
    String remedy = "Select fewer columns or rows, or raise " + THRESHOLD + " to " + planned + ".";
    if (side.bytes() <= (double) threshold) {
      return "It may take over " + guard.ratio() + " times the threshold in memory. " + remedy;
    }
    return side.isEstimated()
        ? "It is above the threshold. " + remedy
        : "It is above the threshold, if its filters keep every row and its joins every pair."
            + " Analyze its tables and set spark.sql.cbo.enabled, or leave it to adaptive"
            + " execution.";
  }

  private static boolean isUnsized(LogicalPlan leaf) {
    return leaf.stats().sizeInBytes().doubleValue() >= (double) BroadcastGuard.UNKNOWN_SIZE;
  }

  private static boolean mayBeBroadcast(JoinType type, boolean left) {
    return type instanceof InnerLike
        || (!type.equals(FullOuter$.MODULE$) && type.equals(RightOuter$.MODULE$) == left);
  }
}
