package io.freshstats.spark.optimizer;

import com.google.common.collect.Sets;
import io.freshstats.spark.shim.HiveCatalog;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.TableWrite;
import java.io.IOException;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/**
 * Gives each table scan in a plan our statistics. On any failure, the plan is returned unchanged.
 *
 * <p>The rule runs just before Spark prunes partitions and reorders joins. That pruning would
 * overwrite our statistics. So this rule applies Spark's own pruning rules first, which leaves the
 * later pass nothing to do.
 */
public final class StatisticsRule extends Rule<LogicalPlan> {
  private static final Pattern PRUNING_RULE =
      Pattern.compile(".*\\.Prune(FileSource|HiveTable)Partitions");

  private final SparkSession session;
  private final PlanningContext.Shared shared;

  private StatisticsRule(SparkSession session, PlanningContext.Shared shared) {
    this.session = session;
    this.shared = shared;
  }

  /**
   * Registers the rule, the join strategy and the guard. Spark creates the rule anew for each
   * query, so the caches live in a shared object.
   */
  public static void injectInto(SparkSessionExtensions extensions) {
    PlanningContext.Shared shared = new PlanningContext.Shared();
    extensions.injectPreCBORule(session -> new StatisticsRule(session, shared));
    extensions.injectPlannerStrategy(session -> new JoinStrategy(session, shared.warnings));
    AdaptiveGuard.injectInto(extensions);
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    try {
      SparkSettings.checkVersion(session.version());
      SparkSettings settings = new SparkSettings(session);
      if (TableWrite.isWrite(plan) && settings.analyzesOnWrite()) {
        // The write will list partitions from within our wrapper of it.
        HiveCatalog.of(session).ifPresent(HiveCatalog::authenticate);
      }
      return settings.enabled() ? withStatistics(plan, settings) : plan;
    } catch (Exception | LinkageError | AssertionError failure) {
      shared.warnings.warn(failure);
      return plan;
    }
  }

  private LogicalPlan withStatistics(LogicalPlan plan, SparkSettings settings) throws IOException {
    IdentityHashMap<LogicalPlan, TableScan> scans = new IdentityHashMap<>();
    Set<LogicalPlan> seen = Sets.newIdentityHashSet();
    addScans(plan, seen, scans);
    // A scan that is already pruned belongs to a subquery, which has been optimized before.
    scans.values().removeIf(TableScan::isPruned);
    if (scans.isEmpty()) {
      return plan;
    }
    PlanningContext planning = new PlanningContext(session, settings, shared);
    shared.tables.check(planning, scans.values());
    if (!usesStatistics(plan)) {
      return plan;
    }
    LogicalPlan pruned = prune(plan, settings);
    addScans(pruned, seen, scans);
    return PlanWalk.rewrite(planning, pruned, scans);
  }

  private void addScans(
      LogicalPlan plan, Set<LogicalPlan> seen, IdentityHashMap<LogicalPlan, TableScan> to) {
    for (LogicalPlan leaf : SparkShim.leaves(plan)) {
      if (seen.add(leaf)) {
        TableScan.of(session, leaf).ifPresent(scan -> to.put(leaf, scan));
      }
    }
  }

  /**
   * Whether statistics can matter to this plan. They do if it has a join, or if it is or contains a
   * subquery, which may become a join. They also do for EXPLAIN COST, which only the call stack
   * reveals.
   */
  private static boolean usesStatistics(LogicalPlan plan) {
    return plan instanceof Subquery
        || plan.containsPattern(TreePattern.JOIN())
        || plan.containsPattern(TreePattern.PLAN_EXPRESSION())
        || Arrays.stream(Thread.currentThread().getStackTrace())
            .anyMatch(frame -> frame.getMethodName().equals("stringWithStats"));
  }

  private LogicalPlan prune(LogicalPlan plan, SparkSettings settings) {
    Set<String> excluded = settings.rules("spark.sql.optimizer.excludedRules");
    LogicalPlan pruned = plan;
    for (Rule<LogicalPlan> rule : SparkShim.earlyScanRules(session)) {
      if (PRUNING_RULE.matcher(rule.ruleName()).matches() && !excluded.contains(rule.ruleName())) {
        pruned = rule.apply(pruned);
      }
    }
    return pruned;
  }
}
