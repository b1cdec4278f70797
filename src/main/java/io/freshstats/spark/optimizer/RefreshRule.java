package io.freshstats.spark.optimizer;

import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.TableName;
import java.io.IOException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/**
 * Lets a new query see what other writers have done to its tables.
 *
 * <p>Spark keeps a file table's metadata and listing until the session itself writes to the table.
 * If the table has changed, this rule has Spark resolve it again, and gives the new files to the
 * query that is being analyzed. The old listing is never changed. So a DataFrame that was made
 * earlier, such as the static side of a stream, reads what it would read without us.
 */
final class RefreshRule extends Rule<LogicalPlan> {
  /** Marks a reference to a table that this rule has seen, and so every later copy of it. */
  private static final TreeNodeTag<Boolean> SEEN = new TreeNodeTag<>("freshstats.seen");

  private final SparkSession session;
  private final PlanningContext.Shared shared;

  RefreshRule(SparkSession session, PlanningContext.Shared shared) {
    this.session = session;
    this.shared = shared;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    return shared.warnings.attempt(() -> refresh(plan), plan);
  }

  private LogicalPlan refresh(LogicalPlan plan) throws IOException {
    IdentityHashMap<LogicalPlan, TableScan> references = new IdentityHashMap<>();
    findNewReferences(plan, references);
    SparkSettings settings = new SparkSettings(session);
    if (references.isEmpty() || !settings.enabled() || PlanningContext.isOnWorker()) {
      return plan;
    }
    PlanningContext planning = new PlanningContext(session, settings, shared);
    Map<TableName, Supplier<LogicalPlan>> tasks = new HashMap<>();
    for (TableName name : shared.tables.outdated(planning, references.values())) {
      tasks.put(name, () -> resolveAgain(name));
    }
    Map<TableName, LogicalPlan> resolved = planning.callAll(tasks);
    return resolved.isEmpty() ? plan : withNewFiles(plan, references, resolved);
  }

  /** Finds the places where this very analysis has resolved the name of a file table. */
  private void findNewReferences(LogicalPlan node, IdentityHashMap<LogicalPlan, TableScan> found) {
    if (node.analyzed() || node.getTagValue(SEEN).isDefined()) {
      return;
    }
    if (node instanceof SubqueryAlias) {
      SubqueryAlias alias = (SubqueryAlias) node;
      Optional<TableScan> scan =
          Plans.scannedLeaf(alias.child())
              .flatMap(leaf -> TableScan.of(session, leaf))
              .filter(each -> each.index.isPresent() && isNameOf(alias, each.table.name()));
      if (scan.isPresent()) {
        alias.setTagValue(SEEN, true);
        found.put(alias, scan.get());
        return;
      }
    }
    Plans.children(node).forEach(child -> findNewReferences(child, found));
  }

  private static boolean isNameOf(SubqueryAlias alias, TableName name) {
    return alias.alias().equalsIgnoreCase(name.table());
  }

  private LogicalPlan resolveAgain(TableName name) {
    TableIdentifier identifier = SparkTable.identifier(name);
    SparkShim.catalog(session).refreshTable(identifier);
    LogicalPlan query =
        session.table("spark_catalog." + identifier.quotedString()).queryExecution().analyzed();
    LogicalPlan leaf = SparkShim.leaves(query).get(0);
    SparkShim.filesOf(leaf).ifPresent(files -> shared.tables.markChecked(name, files.location()));
    return leaf;
  }

  private static LogicalPlan withNewFiles(
      LogicalPlan node,
      IdentityHashMap<LogicalPlan, TableScan> references,
      Map<TableName, LogicalPlan> resolved) {
    TableScan scan = references.get(node);
    if (scan == null) {
      return node.analyzed()
          ? node
          : node.mapChildren(child -> withNewFiles(child, references, resolved));
    }
    LogicalPlan fresh = resolved.get(scan.table.name());
    return fresh != null && canReplace(fresh, scan) ? withLeaf(node, fresh) : node;
  }

  /** The query has been analyzed for the old columns, and may have given options of its own. */
  private static boolean canReplace(LogicalPlan fresh, TableScan scan) {
    HadoopFsRelation old = SparkShim.filesOf(scan.leaf).get();
    return SparkShim.filesOf(fresh).filter(files -> files.schema().equals(old.schema())).isPresent()
        && scan.table.reader().hasOptions(Scala.javaMap(old.options()));
  }

  private static LogicalPlan withLeaf(LogicalPlan node, LogicalPlan fresh) {
    if (node instanceof LogicalRelation) {
      return SparkShim.withFiles(
          (LogicalRelation) node, SparkShim.filesOf(fresh).get(), SparkShim.tableOf(fresh).get());
    }
    return node.mapChildren(child -> withLeaf(child, fresh));
  }
}
