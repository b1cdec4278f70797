package io.freshstats.spark.standin;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveExecutionContext;

/** The members of Spark 4's class of this name that our subclass uses. */
public class AdaptiveSparkPlanExec {
  protected AdaptiveSparkPlanExec(
      SparkPlan inputPlan,
      AdaptiveExecutionContext context,
      scala.collection.immutable.Seq<?> preprocessingRules,
      boolean isSubquery,
      boolean supportsColumnar) {}

  public native SparkPlan inputPlan();

  public native String nodeName();

  public native InternalRow[] executeCollect();
}
