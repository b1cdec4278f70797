package io.freshstats.spark;

import io.freshstats.spark.analyze.CommandRule;
import io.freshstats.spark.joins.JoinsFunction;
import io.freshstats.spark.optimizer.StatisticsRule;
import io.freshstats.spark.shim.PasswordHiding;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * Gives each scan the statistics of exactly the partitions that it reads, and broadcasts the join
 * sides that fit. Optionally, it also analyzes the tables that the session writes, and it keeps the
 * store's password out of the sessions' settings. Add this class to {@code spark.sql.extensions}.
 */
public final class FreshStatsExtension
    extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  /** Called by Spark. */
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    PasswordHiding.injectInto(extensions);
    StatisticsRule.injectInto(extensions);
    JoinsFunction.injectInto(extensions);
    CommandRule.injectInto(extensions);
    return BoxedUnit.UNIT;
  }
}
