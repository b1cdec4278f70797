package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyList;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Lists;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Sets;
import io.freshstats.spark.joins.JoinStrategy;
import io.freshstats.spark.shim.HiveCatalog;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.TableWrite;
import io.freshstats.stats.TableName;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.execution.datasources.FileIndex;

/**
 * Gives each table scan in a plan our statistics, and leaves out the partitions that its filter
 * cannot match. A table whose work fails keeps Spark's own scan.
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

  /** Registers all rules that change how a query is planned. */
  public static void injectInto(SparkSessionExtensions extensions) {
    PlanningContext.Shared shared = PlanningContext.Shared.OF_JVM;
    extensions.injectPreCBORule(session -> new StatisticsRule(session, shared));
    // On another Spark the application must still start. The rule above warns at its first query.
    if (SparkSettings.isKnownVersion(org.apache.spark.package$.MODULE$.SPARK_VERSION())) {
      extensions.injectPostHocResolutionRule(session -> new RefreshRule(session, shared));
      JoinStrategy.injectInto(extensions, shared.warnings);
      extensions.injectPlannerStrategy(session -> new SkippingRemark(session, shared.warnings));
      RuntimeSkipping.injectInto(extensions, shared);
      AdaptiveGuard.injectInto(extensions);
    }
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return shared.warnings.attempt(() -> rewrite(plan), plan);
  }

  private LogicalPlan rewrite(LogicalPlan plan) throws IOException {
    SparkSettings.checkVersion(session.version());
    SparkSettings settings = new SparkSettings(session);
    if (TableWrite.isWrite(plan) && settings.analyzesOnWrite()) {
      // The write will list partitions from within our wrapper of it.
      HiveCatalog.of(session).ifPresent(HiveCatalog::authenticate);
    }
    if (!settings.enabled()) {
      return plan;
    }
    boolean estimates = usesStatistics(plan);
    // A correlated subquery may yet get partition filters, which would spare most of a listing.
    boolean skips =
        settings.skipsPartitions() && !(plan instanceof Subquery && ((Subquery) plan).correlated());
    if (!estimates && !skips) {
      return plan;
    }
    IdentityHashMap<LogicalPlan, TableScan> scans = new IdentityHashMap<>();
    Set<LogicalPlan> seen = Sets.newIdentityHashSet();
    addScans(plan, seen, scans);
    // A scan that is already pruned belongs to a subquery, which has been optimized before.
    scans.values().removeIf(TableScan::isPruned);
    if (scans.isEmpty()) {
      return plan;
    }
    LogicalPlan pruned = prune(plan, settings);
    addScans(pruned, seen, scans);

    List<ScanRewrite> rewrites = new ArrayList<>();
    IdentityHashMap<FileIndex, FileIndex> listings = new IdentityHashMap<>();
    boolean hasStages = settings.isAdaptive() && plan.containsPattern(TreePattern.JOIN());
    new PlanWalk(
            scans,
            (scan, conditions, usage) -> {
              Optional<PartitionSkipper> skipper = Optional.empty();
              // Every join key gets a filter against nulls. That alone can wait for the scan's
              // stage, so that the listing does not delay the stages before it.
              boolean canWait =
                  hasStages && conditions.stream().allMatch(IsNotNull.class::isInstance);
              if (skips && !canWait && PartitionSkipper.canHelp(scan, conditions)) {
                FileIndex listed =
                    listings.computeIfAbsent(
                        scan.index.get(), index -> PartitionSkipper.list(index, emptyList()));
                skipper = Optional.of(new PartitionSkipper(scan, listed, conditions));
              }
              rewrites.add(
                  new ScanRewrite(
                      scan, skipper, estimates ? Optional.of(usage) : Optional.empty()));
              return Optional.empty();
            })
        .visit(pruned);
    runAll(new PlanningContext(session, settings, shared), rewrites);
    Iterator<ScanRewrite> next = rewrites.iterator();
    return new PlanWalk(scans, (scan, conditions, usage) -> Optional.of(next.next())).visit(pruned);
  }

  /** Runs one task for each table, so that its later scans find what its first has cached. */
  private void runAll(PlanningContext planning, List<ScanRewrite> rewrites) {
    List<ScanRewrite> withWork = rewrites.stream().filter(ScanRewrite::hasWork).collect(toList());
    shared.tables.update(planning, Lists.transform(withWork, rewrite -> rewrite.scan));
    Map<TableName, Supplier<Boolean>> tasks = new LinkedHashMap<>();
    Multimaps.index(withWork, rewrite -> rewrite.scan.table.name())
        .asMap()
        .forEach(
            (name, ofTable) ->
                tasks.put(
                    name,
                    () -> {
                      ofTable.forEach(rewrite -> rewrite.run(planning));
                      return true;
                    }));
    planning.callAll(tasks);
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
