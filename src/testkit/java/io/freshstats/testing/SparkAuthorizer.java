package io.freshstats.testing;

import io.freshstats.spark.shim.SparkShim;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * A session extension that works as Kyuubi's authorizer does, through a rule of the optimizer. It
 * denies SELECT on the table that {@link #DENIED} names, and filters the rows of {@link #FILTERED}.
 */
public final class SparkAuthorizer extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  public static final String DENIED = "test.authorizer.denied";
  public static final String FILTERED = "test.authorizer.filtered";

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectOptimizerRule(
        session ->
            new Rule<LogicalPlan>() {
              @Override
              public LogicalPlan apply(LogicalPlan plan) {
                if (reads(plan, session, DENIED)) {
                  throw new SecurityException("Permission denied: the user may not select");
                }
                return reads(plan, session, FILTERED) && !plan.toString().contains("Filter")
                    ? new Filter(new IsNotNull(SparkShim.output(plan).get(0)), plan)
                    : plan;
              }
            });
    return BoxedUnit.UNIT;
  }

  private static boolean reads(LogicalPlan plan, SparkSession session, String setting) {
    String table = session.sessionState().conf().getConfString(setting, "");
    return SparkShim.leaves(plan).stream()
        .flatMap(leaf -> SparkShim.tableOf(leaf).stream())
        .anyMatch(read -> read.identifier().table().equals(table));
  }
}
