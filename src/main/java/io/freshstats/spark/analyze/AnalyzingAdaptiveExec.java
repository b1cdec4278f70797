package io.freshstats.spark.analyze;

import io.freshstats.spark.standin.AdaptiveSparkPlanExec;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveExecutionContext;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;

/**
 * Spark 4's plan node for a write under adaptive execution, followed by the analysis of its table.
 *
 * <p>Spark 4 runs such a write on another thread, and fails the statement if its own thread is
 * interrupted while it waits. An analysis on that other thread would make it wait after the commit.
 * So the analysis runs here, on the statement's own thread.
 */
public final class AnalyzingAdaptiveExec extends AdaptiveSparkPlanExec {
  /** Spark copies a node through this constructor. */
  public AnalyzingAdaptiveExec(
      SparkPlan write,
      AdaptiveExecutionContext context,
      scala.collection.immutable.Seq<?> preprocessingRules,
      boolean isSubquery,
      boolean supportsColumnar) {
    super(write, context, preprocessingRules, isSubquery, supportsColumnar);
  }

  @Override
  public InternalRow[] executeCollect() {
    return SessionAnalysis.execute(
        ((DataWritingCommandExec) inputPlan()).cmd(), super::executeCollect);
  }

  @Override
  public String nodeName() {
    return "AdaptiveSparkPlan";
  }
}
