package io.freshstats.spark.shim;

import static io.freshstats.spark.shim.Binding.constructor;
import static io.freshstats.spark.shim.Binding.copy;
import static io.freshstats.spark.shim.Binding.getter;
import static io.freshstats.spark.shim.Binding.method;
import static io.freshstats.spark.shim.Scala.list;
import static io.freshstats.spark.shim.Scala.seq;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;

import com.google.common.collect.Lists;
import io.freshstats.stats.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogStatistics;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogWithListener;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.optimizer.Optimizer;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.QueryExecution$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.NoopCache$;
import org.apache.spark.sql.execution.datasources.PartitionPath;
import org.apache.spark.sql.execution.datasources.PartitionSpec;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.Iterable;

/**
 * What differs between the Sparks, behind typed methods. Scala 2.13 changed the class behind {@code
 * Seq}, and Spark 4 that of the session and the fields of some case classes, so a method that has
 * one of them in its signature cannot be linked by one jar.
 */
public final class SparkShim {
  private static final Binding<SparkSession> CLONE_SESSION =
      method(() -> sessionClass().getMethod("cloneSession"));
  private static final Binding<SparkPlan> PREPARE_PLAN =
      method(
          () ->
              QueryExecution$.class.getMethod(
                  "prepareExecutedPlan", sessionClass(), LogicalPlan.class));
  private static final Binding<Iterable<Rule<LogicalPlan>>> EARLY_SCAN_RULES =
      getter(Optimizer.class, "earlyScanPushDownRules");

  private static final Binding<Iterable<String>> DATABASES =
      getter(SessionCatalog.class, "listDatabases");
  private static final Binding<Iterable<String>> TABLES =
      method(() -> ExternalCatalog.class.getMethod("listTables", String.class));
  private static final Binding<Iterable<CatalogTablePartition>> PARTITIONS =
      partitionLister("listPartitions");
  private static final Binding<Iterable<String>> PARTITION_NAMES =
      partitionLister("listPartitionNames");

  private static final Binding<Iterable<LogicalPlan>> LEAVES =
      getter(LogicalPlan.class, "collectLeaves");
  private static final Binding<Iterable<Attribute>> OUTPUT = getter(LogicalPlan.class, "output");
  private static final Binding<Iterable<Path>> ROOT_PATHS =
      getter(InMemoryFileIndex.class, "rootPaths");
  private static final Binding<Iterable<FileStatus>> FILES =
      getter(InMemoryFileIndex.class, "allFiles");
  private static final Binding<Iterable<PartitionPath>> PARTITION_PATHS =
      getter(PartitionSpec.class, "partitions");

  private static final Binding<Project> PROJECT = constructor(Project.class);
  private static final Binding<PartitionSpec> PARTITION_SPEC = constructor(PartitionSpec.class);
  private static final Binding<InMemoryFileIndex> FILE_INDEX = constructor(InMemoryFileIndex.class);

  private static final Binding<CatalogTable> TABLE_WITH_STATISTICS =
      copy(CatalogTable.class, "stats");
  private static final Binding<CatalogTable> TABLE_WITH_SCHEMA =
      copy(CatalogTable.class, "schema", "partitionColumnNames");
  private static final Binding<CatalogTablePartition> PARTITION_WITH_SPEC =
      copy(CatalogTablePartition.class, "spec");
  private static final Binding<HiveTableRelation> HIVE_WITH_TABLE =
      copy(HiveTableRelation.class, "tableMeta");
  private static final Binding<HiveTableRelation> HIVE_WITH_PARTITIONS =
      copy(HiveTableRelation.class, "tableMeta", "partitionCols", "prunedPartitions");
  private static final Binding<LogicalRelation> RELATION_WITH_TABLE =
      copy(LogicalRelation.class, "catalogTable");
  private static final Binding<LogicalRelation> RELATION_WITH_FILES =
      copy(LogicalRelation.class, "relation", "output", "catalogTable");
  private static final Binding<HadoopFsRelation> FILES_WITH_INDEX =
      copy(HadoopFsRelation.class, "location", "partitionSchema", "bucketSpec");

  private SparkShim() {}

  private static Class<?> sessionClass() {
    try {
      return Class.forName("org.apache.spark.sql.classic.SparkSession");
    } catch (ClassNotFoundException beforeSpark4) {
      return SparkSession.class;
    }
  }

  private static <T> Binding<T> partitionLister(String name) {
    return method(() -> SessionCatalog.class.getMethod(name, TableIdentifier.class, Option.class));
  }

  public static SparkSession cloneSession(SparkSession session) {
    return CLONE_SESSION.call(session);
  }

  /** Plans without the optimizer. */
  public static SparkPlan physicalPlan(SparkSession session, LogicalPlan plan) {
    return PREPARE_PLAN.call(QueryExecution$.MODULE$, session, plan);
  }

  public static List<Rule<LogicalPlan>> earlyScanRules(SparkSession session) {
    return list(EARLY_SCAN_RULES.call(session.sessionState().optimizer()));
  }

  public static List<String> databases(SessionCatalog catalog) {
    return list(DATABASES.call(catalog));
  }

  public static List<String> tables(SessionCatalog catalog, String database) {
    return list(TABLES.call(catalog.externalCatalog(), database));
  }

  static List<CatalogTablePartition> partitions(SessionCatalog catalog, TableIdentifier table) {
    return list(PARTITIONS.call(catalog, table, Option.empty()));
  }

  public static List<String> partitionNames(SessionCatalog catalog, TableIdentifier table) {
    return list(PARTITION_NAMES.call(catalog, table, Option.empty()));
  }

  /** A table with the properties that Spark hides; empty unless the catalog is a Hive metastore. */
  static Optional<CatalogTable> rawTable(SessionCatalog catalog, TableName name) {
    ExternalCatalog external =
        ((ExternalCatalogWithListener) catalog.externalCatalog()).unwrapped();
    // Bound on the catalog's own class, which a Spark without Hive support does not have.
    Class<?> type = external.getClass();
    if (!type.getName().equals("org.apache.spark.sql.hive.HiveExternalCatalog")) {
      return Optional.empty();
    }
    Binding<CatalogTable> raw =
        method(() -> type.getMethod("getRawTable", String.class, String.class));
    return Optional.of(raw.call(external, name.database(), name.table()));
  }

  public static List<LogicalPlan> leaves(LogicalPlan plan) {
    return list(LEAVES.call(plan));
  }

  public static List<Attribute> output(LogicalPlan plan) {
    return list(OUTPUT.call(plan));
  }

  @SuppressWarnings("unchecked") // To say its type would be to name Seq.
  public static Optional<List<CatalogTablePartition>> prunedPartitions(HiveTableRelation table) {
    Option<?> pruned = table.prunedPartitions();
    return Scala.optional(pruned).map(it -> list((Iterable<CatalogTablePartition>) it));
  }

  public static List<Path> rootPaths(InMemoryFileIndex index) {
    return list(ROOT_PATHS.call(index));
  }

  public static List<FileStatus> files(InMemoryFileIndex index) {
    return list(FILES.call(index));
  }

  public static List<PartitionPath> partitionPaths(InMemoryFileIndex index) {
    return list(PARTITION_PATHS.call(index.partitionSpec()));
  }

  public static LogicalPlan project(List<Attribute> columns, LogicalPlan child) {
    return PROJECT.call(seq(columns), child);
  }

  /** Lists these partitions now, past Spark's cache. */
  public static InMemoryFileIndex fileIndex(
      SparkSession session, StructType schema, List<PartitionPath> partitions) {
    return FILE_INDEX.call(
        session,
        seq(Lists.transform(partitions, PartitionPath::path)),
        Scala.map(emptyMap()),
        Option.apply(schema),
        NoopCache$.MODULE$,
        Option.apply(PARTITION_SPEC.call(schema, seq(partitions))),
        Option.empty());
  }

  /** A copy of either kind of relation, which reads the given table. */
  public static LogicalPlan withStatistics(
      LogicalPlan relation, CatalogTable table, CatalogStatistics statistics) {
    CatalogTable metadata = TABLE_WITH_STATISTICS.call(table, Option.apply(statistics));
    return relation instanceof HiveTableRelation
        ? HIVE_WITH_TABLE.call(relation, metadata)
        : RELATION_WITH_TABLE.call(relation, Option.apply(metadata));
  }

  public static CatalogTablePartition withSpec(
      CatalogTablePartition partition, Map<String, String> spec) {
    return PARTITION_WITH_SPEC.call(partition, Scala.map(spec));
  }

  /** A copy that reads only these partitions, and has the key as its one partition column. */
  public static LogicalPlan withPartitions(
      HiveTableRelation table, Attribute key, List<CatalogTablePartition> partitions) {
    StructType schema = table.tableMeta().dataSchema().add(key.name(), key.dataType());
    CatalogTable metadata =
        TABLE_WITH_SCHEMA.call(table.tableMeta(), schema, seq(singletonList(key.name())));
    return HIVE_WITH_PARTITIONS.call(
        table, metadata, seq(singletonList(key)), Option.apply(seq(partitions)));
  }

  /** A copy that reads only the files of the index, and has neither buckets nor a catalog table. */
  public static LogicalPlan withFiles(
      LogicalRelation table, InMemoryFileIndex index, List<Attribute> output) {
    HadoopFsRelation files =
        FILES_WITH_INDEX.call(table.relation(), index, index.partitionSchema(), Option.empty());
    return RELATION_WITH_FILES.call(table, files, seq(output), Option.empty());
  }
}
