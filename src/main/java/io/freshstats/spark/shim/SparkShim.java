package io.freshstats.spark.shim;

import static io.freshstats.spark.shim.Reflection.call;
import static io.freshstats.spark.shim.Reflection.construct;
import static io.freshstats.spark.shim.Reflection.copy;
import static io.freshstats.spark.shim.Scala.callForList;
import static io.freshstats.spark.shim.Scala.list;
import static io.freshstats.spark.shim.Scala.seq;
import static io.freshstats.spark.shim.SparkTable.identifier;
import static java.util.Collections.emptyList;
import static java.util.Collections.singletonMap;

import com.google.common.collect.ImmutableMap;
import io.freshstats.stats.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.QueryPlan;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.QueryExecution$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.AnalyzeColumnCommand;
import org.apache.spark.sql.execution.datasources.CatalogFileIndex;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.PartitionPath;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.Iterable;

/**
 * Typed methods for the calls that differ between Spark versions. Scala 2.13 changed the class
 * behind {@code Seq}. Spark 4 changed the session's class and the fields of some case classes. One
 * jar cannot link to both forms of such a method, so these calls use reflection.
 */
public final class SparkShim {
  private SparkShim() {}

  public static SparkSession cloneSession(SparkSession session) {
    return (SparkSession) call(session, "cloneSession");
  }

  @SuppressWarnings("unchecked") // Its overloads name Seq.
  public static Dataset<Row> frame(SparkSession session, List<Row> rows, StructType columns) {
    return (Dataset<Row>) call(session, "createDataFrame", rows, columns);
  }

  /** Plans without the optimizer. */
  public static SparkPlan physicalPlan(SparkSession session, LogicalPlan plan) {
    return (SparkPlan) call(QueryExecution$.MODULE$, "prepareExecutedPlan", session, plan);
  }

  public static List<Rule<LogicalPlan>> earlyScanRules(SparkSession session) {
    return callForList(session.sessionState().optimizer(), "earlyScanPushDownRules");
  }

  public static SessionCatalog catalog(SparkSession session) {
    return session.sessionState().catalog();
  }

  public static List<String> databases(SessionCatalog catalog) {
    return callForList(catalog, "listDatabases");
  }

  public static List<String> tables(SessionCatalog catalog, String database) {
    return callForList(catalog.externalCatalog(), "listTables", database);
  }

  /**
   * Fetches the partitions that have these values, or all of them if no value is given. It goes
   * past the session's catalog, which would first ask the metastore three times about the table.
   */
  static List<CatalogTablePartition> partitions(
      SparkSession session, TableName name, Map<String, String> values) {
    return callForList(
        catalog(session).externalCatalog(),
        "listPartitions",
        name.database(),
        name.table(),
        Option.apply(values.isEmpty() ? null : Scala.map(values)));
  }

  public static List<String> partitionNames(SparkSession session, TableName name) {
    return callForList(catalog(session), "listPartitionNames", identifier(name), Option.empty());
  }

  /** The columns that the statement names; empty for {@code FOR ALL COLUMNS}. */
  @SuppressWarnings("unchecked") // To say its type would be to name Seq.
  public static List<String> columnNames(AnalyzeColumnCommand command) {
    Option<?> names = command.columnNames();
    return Scala.optional(names).map(given -> list((Iterable<String>) given)).orElse(emptyList());
  }

  public static List<LogicalPlan> leaves(LogicalPlan plan) {
    return callForList(plan, "collectLeaves");
  }

  public static List<Attribute> output(QueryPlan<?> plan) {
    return callForList(plan, "output");
  }

  @SuppressWarnings("unchecked") // To say its type would be to name Seq.
  public static Optional<List<CatalogTablePartition>> prunedPartitions(HiveTableRelation table) {
    Option<?> pruned = table.prunedPartitions();
    return Scala.optional(pruned)
        .map(partitions -> list((Iterable<CatalogTablePartition>) partitions));
  }

  public static List<Path> rootPaths(InMemoryFileIndex index) {
    return callForList(index, "rootPaths");
  }

  public static List<FileStatus> files(InMemoryFileIndex index) {
    return callForList(index, "allFiles");
  }

  /** Lists the partitions that pass the filters, as a scan would. */
  public static InMemoryFileIndex listPartitions(CatalogFileIndex index, List<Expression> filters) {
    return (InMemoryFileIndex) call(index, "filterPartitions", seq(filters));
  }

  public static HadoopFsRelation withIndex(HadoopFsRelation files, FileIndex index) {
    return copy(HadoopFsRelation.class, files, singletonMap("location", index));
  }

  /** Copies a relation so that it gives the same columns from other files. */
  public static LogicalPlan withFiles(
      LogicalRelation relation, HadoopFsRelation files, CatalogTable table) {
    LogicalPlan changed =
        copy(
            LogicalRelation.class,
            relation,
            ImmutableMap.of("relation", files, "catalogTable", Option.apply(table)));
    changed.copyTagsFrom(relation);
    return changed;
  }

  public static List<PartitionPath> partitionPaths(InMemoryFileIndex index) {
    return callForList(index.partitionSpec(), "partitions");
  }

  public static LogicalPlan project(List<Attribute> columns, LogicalPlan child) {
    return construct(Project.class, seq(columns), child);
  }

  /** The files that a leaf reads, if it reads them without a SerDe. */
  public static Optional<HadoopFsRelation> filesOf(LogicalPlan leaf) {
    return leaf instanceof LogicalRelation
            && ((LogicalRelation) leaf).relation() instanceof HadoopFsRelation
        ? Optional.of((HadoopFsRelation) ((LogicalRelation) leaf).relation())
        : Optional.empty();
  }

  /** The table that either kind of relation reads. */
  public static Optional<CatalogTable> tableOf(LogicalPlan leaf) {
    return leaf instanceof HiveTableRelation
        ? Optional.of(((HiveTableRelation) leaf).tableMeta())
        : leaf instanceof LogicalRelation
            ? Scala.optional(((LogicalRelation) leaf).catalogTable())
            : Optional.empty();
  }

  /** Copies a Hive or file relation, with these statistics and added {@code ignoredProperties}. */
  public static LogicalPlan withStatistics(
      LogicalPlan relation,
      CatalogTable table,
      Optional<CatalogStatistics> statistics,
      Map<String, String> properties) {
    Map<String, String> ignored = Scala.javaMap(table.ignoredProperties());
    ignored.putAll(properties);
    CatalogTable metadata =
        copy(
            CatalogTable.class,
            table,
            ImmutableMap.of(
                "stats", statistics.map(Option::apply).orElse(table.stats()),
                "ignoredProperties", Scala.map(ignored)));
    LogicalPlan changed =
        relation instanceof HiveTableRelation
            ? copy(HiveTableRelation.class, relation, singletonMap("tableMeta", metadata))
            : copy(
                LogicalRelation.class,
                relation,
                singletonMap("catalogTable", Option.apply(metadata)));
    changed.copyTagsFrom(relation);
    return changed;
  }
}
