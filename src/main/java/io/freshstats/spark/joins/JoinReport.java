package io.freshstats.spark.joins;

import static java.util.stream.Collectors.joining;

import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.SkippingFileIndex;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.Warnings;
import io.freshstats.stats.BroadcastGuard;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NamedRelation;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;

/** Says for each side of each join of a query whether it is broadcast, and why. */
public final class JoinReport {

  private static final String THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";

  private static final StructType COLUMNS =
      StructType.fromDDL(
          "`join` INT, operator STRING, side STRING, tables STRING, broadcast BOOLEAN,"
              + " `rows` BIGINT, bytes BIGINT, memory BIGINT, threshold BIGINT, source STRING,"
              + " advice STRING, skipped INT");

  private final SparkSession session;
  private final SparkSettings settings;
  private final List<Row> rows = new ArrayList<>();

  /** Why FreshStats could not do all of its work on this query, such as a timeout. */
  private final Set<String> failures = new ConcurrentSkipListSet<>();

  private JoinReport(SparkSession session) {
    this.session = session;
    this.settings = new SparkSettings(session);
  }

  /** Plans a query without running it, and returns two rows for each join, the innermost first. */
  public static Dataset<Row> of(SparkSession session, LogicalPlan query) {
    JoinReport report = new JoinReport(session);
    report.visit(Warnings.recordingInto(report.failures, () -> Plans.optimize(session, query)));
    return SparkShim.frame(session, report.rows, COLUMNS);
  }

  private void visit(LogicalPlan node) {
    Plans.children(node).forEach(this::visit);
    Plans.expressions(node).forEach(this::visitSubqueries);
    if (node instanceof Join) {
      Join join = (Join) node;
      SparkPlan operator = Plans.operator(session, join, Void.class);
      JoinChoice choice =
          new JoinChoice(join, Plans.operator(session, join, JoinStrategy.class), settings);
      int number = rows.size() / 2 + 1;
      rows.add(describe(number, join, operator, choice, choice.left));
      rows.add(describe(number, join, operator, choice, choice.right));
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

  private Row describe(
      int number, Join join, SparkPlan operator, JoinChoice choice, JoinSide side) {
    List<LogicalPlan> leaves = SparkShim.leaves(side.plan);
    Bound bound = side.size.bound;
    boolean isCounted = Double.isFinite(bound.rows) || Estimate.sparksRows(side.plan).isPresent();
    return RowFactory.create(
        number,
        operator.nodeName() + " " + join.joinType().sql(),
        side.isLeft ? "left" : "right",
        leaves.stream().map(JoinReport::nameOf).distinct().collect(joining(", ")),
        side.isBroadcastBy(operator),
        isCounted ? (Long) (long) side.size.estimate.rows : null,
        bytesOf(side),
        Double.isFinite(side.maxMemory()) ? (Long) (long) side.maxMemory() : null,
        settings.broadcastThreshold(),
        leaves.stream().map(JoinReport::sourceOf).distinct().collect(joining("; ")),
        describeFailures() + advice(join, operator, choice, side),
        leaves.stream().mapToInt(JoinReport::skippedPartitions).sum());
  }

  private String describeFailures() {
    return failures.isEmpty()
        ? ""
        : "Planned without some of FreshStats' figures: " + String.join("; ", failures) + ". ";
  }

  private static long bytesOf(JoinSide side) {
    double sparks = Estimate.sparksBytes(side.plan);
    return (long) (side.isForeign() ? sparks : Math.min(sparks, side.size.estimate.bytes()));
  }

  private static int skippedPartitions(LogicalPlan leaf) {
    return SkippingFileIndex.of(leaf).map(SkippingFileIndex::skippedCount).orElse(0);
  }

  private static String nameOf(LogicalPlan leaf) {
    return SparkShim.tableOf(leaf)
        .map(table -> table.database() + "." + table.identifier().table())
        .orElse(leaf instanceof NamedRelation ? ((NamedRelation) leaf).name() : leaf.nodeName());
  }

  private static String sourceOf(LogicalPlan leaf) {
    String columns = leaf.stats().attributeStats().isEmpty() ? "" : " and column statistics";
    return nameOf(leaf)
        + ": "
        + ScanSize.of(leaf).map(size -> size.source() + columns).orElse("Spark's own estimate");
  }

  private String advice(Join join, SparkPlan operator, JoinChoice choice, JoinSide side) {
    if (choice.otherThan(side).isBroadcastBy(operator)) {
      return "The other side is broadcast.";
    }
    if (side.isBroadcastBy(operator)) {
      return whyBroadcast(join, side);
    }
    if (settings.broadcastThreshold() < 0) {
      return "Broadcasts are switched off. Set " + THRESHOLD + ".";
    }
    if (!side.mayBeBroadcast()) {
      return "Spark never broadcasts this side of such a join.";
    }
    if (JoinChoice.hasUsersHint(join)) {
      return "A hint asks for another join.";
    }
    if (settings.enabled() && choice.action == JoinChoice.Action.RUN_FIRST) {
      if (choice.chosen.get().isLeft != side.isLeft) {
        return "It waits until the other side has run, which may then be broadcast.";
      }
      return whyNotAtOnce(side) + " It runs first, and is broadcast if it turns out to fit.";
    }
    if (SparkShim.leaves(side.plan).stream().anyMatch(JoinReport::isUnsized)) {
      return "A table has no size. Run deploy/freshstats explain on it.";
    }
    if (side.isSmall() && side.fits()) {
      return "It fits, but the other side is smaller, or Spark cannot hash the keys.";
    }
    return whyNotAtOnce(side) + " Select fewer columns or rows, or raise " + THRESHOLD + ".";
  }

  private String whyBroadcast(Join join, JoinSide side) {
    if (side.isSmall() && side.fits()) {
      return "It fits.";
    }
    if (JoinChoice.hasUsersHint(join)) {
      return "A hint has it broadcast, although it may not fit.";
    }
    return side.isSmall()
        ? "Spark broadcasts it on its own estimate."
        : "It does not fit, but Spark has no other way to run this join. Add an equality to its"
            + " condition.";
  }

  private String whyNotAtOnce(JoinSide side) {
    if (!side.isSmall()) {
      return "Its estimate is above the threshold.";
    }
    return Double.isFinite(side.maxMemory())
        ? "It may take over " + settings.guard().ratio() + " times the threshold in memory."
        : "Its size in memory has no upper bound.";
  }

  private static boolean isUnsized(LogicalPlan leaf) {
    return leaf.stats().sizeInBytes().doubleValue() >= (double) BroadcastGuard.UNKNOWN_SIZE;
  }
}
