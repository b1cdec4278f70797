package io.freshstats.spark.optimizer;

import static io.freshstats.spark.shim.SparkSettings.ADAPTIVE_EXCLUDED_RULES;
import static io.freshstats.spark.shim.SparkSettings.UNSAFE_ADAPTIVE_RULES;

import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.UnsafeRuleExclusion;
import io.freshstats.support.Failures;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.optimizer.EliminateLimits$;
import org.apache.spark.sql.catalyst.optimizer.OptimizeOneRowPlan$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps adaptive execution from taking an estimate of rows for a maximum.
 *
 * <p>A stage that is still running reports its estimated rows as the most that it can have. The
 * {@linkplain SparkSettings#UNSAFE_ADAPTIVE_RULES unsafe rules} then drop a LIMIT, DISTINCT or sort
 * that the result needs. So the guard takes those rules away from Spark, and applies them itself to
 * the plans in which no stage reports an estimate.
 *
 * <p>The guard asks no session setting whether it is needed. A plan keeps its estimates when the
 * session switches the cost-based optimizer or FreshStats off before the plan runs.
 */
final class AdaptiveGuard {
  private static final Logger LOG =
      LoggerFactory.getLogger("io.freshstats.spark.FreshStatsExtension");

  /** The versions that have the defect. Spark 4.3 has mended it. */
  private static final Pattern DEFECTIVE = Pattern.compile("(3\\.5|4\\.[012])\\..*");

  private final AtomicBoolean warned = new AtomicBoolean();

  private AdaptiveGuard() {}

  static void injectInto(SparkSessionExtensions extensions) {
    AdaptiveGuard guard = new AdaptiveGuard();
    // Spark runs this kind of rule before any adaptive plan starts, and no setting can exclude it.
    extensions.injectQueryStagePrepRule(
        session ->
            new Rule<SparkPlan>() {
              @Override
              public SparkPlan apply(SparkPlan plan) {
                guard.excludeUnsafeRules(session);
                return plan;
              }
            });
    extensions.injectRuntimeOptimizerRule(SafeUse::new);
  }

  private void excludeUnsafeRules(SparkSession session) {
    try {
      if (DEFECTIVE.matcher(session.version()).matches() && isWanted(session)) {
        UnsafeRuleExclusion.installIn(session);
      }
    } catch (RuntimeException | LinkageError failure) {
      warnOnce(
          String.format(
              "Adaptive execution is not guarded against wrong results. Set %s=%s",
              ADAPTIVE_EXCLUDED_RULES, String.join(",", UNSAFE_ADAPTIVE_RULES)),
          failure);
    }
  }

  /** Reads the guard's setting. A bad value leaves the guard on, since results depend on it. */
  private boolean isWanted(SparkSession session) {
    try {
      return new SparkSettings(session).guardsAdaptiveExecution();
    } catch (RuntimeException badValue) {
      warnOnce("The guard of adaptive execution stays on", badValue);
      return true;
    }
  }

  private void warnOnce(String consequence, Throwable cause) {
    if (!warned.getAndSet(true)) {
      LOG.warn("{}: {}", consequence, Failures.describe(cause));
    }
  }

  /** Applies the unsafe rules where they are safe, unless the session has excluded them itself. */
  private static final class SafeUse extends Rule<LogicalPlan> {
    private final SparkSession session;

    SafeUse(SparkSession session) {
      this.session = session;
    }

    @Override
    public LogicalPlan apply(LogicalPlan plan) {
      if (!UnsafeRuleExclusion.isInstalledIn(session)
          || SparkShim.leaves(plan).stream().anyMatch(SafeUse::reportsEstimate)) {
        return plan;
      }
      Set<String> excluded = new SparkSettings(session).rules(ADAPTIVE_EXCLUDED_RULES);
      LogicalPlan optimized = plan;
      for (Rule<LogicalPlan> rule :
          Arrays.<Rule<LogicalPlan>>asList(EliminateLimits$.MODULE$, OptimizeOneRowPlan$.MODULE$)) {
        if (!excluded.contains(rule.ruleName())) {
          optimized = rule.apply(optimized);
        }
      }
      return optimized;
    }

    /** Whether the leaf is a stage whose maximum of rows was not counted by running the stage. */
    private static boolean reportsEstimate(LogicalPlan leaf) {
      if (!(leaf instanceof LogicalQueryStage)) {
        return false;
      }
      boolean finished =
          Scala.<SparkPlan>callForList(((LogicalQueryStage) leaf).physicalPlan(), "collectLeaves")
              .stream()
              .allMatch(
                  input ->
                      input instanceof QueryStageExec && ((QueryStageExec) input).isMaterialized());
      if (finished) {
        // The stage may have finished only after an earlier rule made it cache its estimate.
        leaf.invalidateStatsCache();
        return false;
      }
      return leaf.maxRows().isDefined();
    }
  }
}
