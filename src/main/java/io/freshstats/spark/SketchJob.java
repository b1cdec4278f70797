package io.freshstats.spark;

import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;
import static java.util.Collections.singletonMap;
import static java.util.stream.Collectors.toList;

import io.freshstats.columns.Entry;
import io.freshstats.spark.bridge.Column;
import io.freshstats.spark.bridge.Scala;
import io.freshstats.spark.bridge.ScanPartition;
import io.freshstats.spark.bridge.SparkTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.SQLExecutionRDD;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.PartitionPath;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.Tuple2;
import scala.runtime.AbstractFunction0;

/**
 * One pass over chosen partitions on the executors, with the table's own reader.
 *
 * <p>A filter on partition values would be long and inexact, since two spellings can be one value.
 * Instead the relation is rebuilt to hold just these partitions, with one partition column that
 * numbers them. It is planned without the optimizer, so that no cached copy can stand in for it.
 */
final class SketchJob {
  private static final String NUMBER = "freshstats_partition_number";
  private static final String EXECUTION = "org.apache.spark.sql.execution.";

  private final SparkSession session;
  private final List<Column> columns;
  private final LogicalPlan relation;
  private final boolean partitioned;
  private final StructType numberSchema = new StructType().add(NUMBER, DataTypes.IntegerType);

  SketchJob(SparkSession spark, SparkTable table, Set<Integer> positions) {
    // A copy has the user's settings, and none of the listings that the original has cached.
    session = Scala.call(spark, "cloneSession");
    SQLConf conf = session.sessionState().conf();
    conf.setConfString("spark.sql.files.ignoreCorruptFiles", "false");
    conf.setConfString("spark.sql.files.ignoreMissingFiles", "false");
    // By default Spark starts one task for each directory that it lists.
    conf.setConfString(
        "spark.sql.sources.parallelPartitionDiscovery.parallelism",
        Integer.toString(session.sparkContext().defaultParallelism()));
    partitioned = table.stored().isPartitioned();
    columns =
        table.columns().values().stream()
            .filter(column -> !column.isPartitioning() && positions.contains(column.position()))
            .collect(toList());
    String name = SparkTable.identifier(table.name()).quotedString();
    LogicalPlan analyzed = session.table(name).queryExecution().analyzed();
    relation = Scala.<LogicalPlan>callForList(analyzed, "collectLeaves").get(0);
  }

  /** An entry for each part, in their order. */
  List<Entry> run(List<ScanPartition> parts) {
    List<Tuple2<Integer, byte[]>> results =
        Scala.call(
            session,
            "withActive",
            new AbstractFunction0<Object>() {
              @Override
              public Object apply() {
                return execute(plan(parts), parts.size());
              }
            });
    Entry withoutRows = new RowSketcher(columns, partitioned).entryWithoutRows();
    List<Entry> entries = new ArrayList<>(Collections.nCopies(parts.size(), withoutRows));
    results.forEach(result -> entries.set(result._1(), Entry.fromBytes(result._2())));
    return entries;
  }

  private List<Tuple2<Integer, byte[]>> execute(LogicalPlan plan, int parts) {
    SparkPlan physical =
        Scala.call(
            Scala.object(EXECUTION + "QueryExecution"), "prepareExecutedPlan", session, plan);
    return new SQLExecutionRDD(physical.execute(), session.sessionState().conf())
        .toJavaRDD()
        .mapPartitionsToPair(new RowSketcher(columns, partitioned))
        .reduceByKey(
            RowSketcher::merge, Math.min(parts, session.sparkContext().defaultParallelism()))
        .collect();
  }

  private LogicalPlan plan(List<ScanPartition> parts) {
    List<Attribute> output = Scala.callForList(relation, "output");
    List<Attribute> wanted = new ArrayList<>();
    for (Column column : columns) {
      wanted.add(
          output.stream()
              .filter(attribute -> attribute.name().equalsIgnoreCase(column.name()))
              .findFirst()
              .orElseThrow(() -> new IllegalStateException("its columns changed; run it again")));
    }
    LogicalPlan source = relation;
    if (partitioned) {
      Attribute number =
          Scala.call(
              Scala.object("org.apache.spark.sql.catalyst.types.DataTypeUtils"),
              "toAttribute",
              numberSchema.fields()[0]);
      wanted.add(number);
      source =
          relation instanceof HiveTableRelation
              ? numbered((HiveTableRelation) relation, parts, number)
              : numbered((LogicalRelation) relation, parts, number);
    }
    return Scala.create(Project.class, Scala.seq(wanted), source);
  }

  private LogicalPlan numbered(
      HiveTableRelation table, List<ScanPartition> parts, Attribute number) {
    List<CatalogTablePartition> partitions = new ArrayList<>();
    for (ScanPartition part : parts) {
      Object spec = Scala.map(singletonMap(NUMBER, Integer.toString(partitions.size())));
      partitions.add(Scala.copy(part.partition().get(), "spec", spec));
    }
    CatalogTable metadata =
        Scala.copy(
            table.tableMeta(),
            "schema",
            table.tableMeta().dataSchema().add(numberSchema.fields()[0]),
            "partitionColumnNames",
            Scala.seq(singletonList(NUMBER)));
    return Scala.copy(
        table,
        "tableMeta",
        metadata,
        "partitionCols",
        Scala.seq(singletonList(number)),
        "prunedPartitions",
        Scala.some(Scala.seq(partitions)));
  }

  private LogicalPlan numbered(LogicalRelation table, List<ScanPartition> parts, Attribute number) {
    HadoopFsRelation files = (HadoopFsRelation) table.relation();
    List<String> partitionColumns = Arrays.asList(files.partitionSchema().fieldNames());
    List<Attribute> output = Scala.callForList(table, "output");
    output.removeIf(attribute -> partitionColumns.contains(attribute.name()));
    output.add(number);
    HadoopFsRelation chosen =
        Scala.copy(
            files,
            "location",
            index(parts),
            "partitionSchema",
            numberSchema,
            "bucketSpec",
            Scala.none());
    return Scala.copy(
        table, "relation", chosen, "output", Scala.seq(output), "catalogTable", Scala.none());
  }

  private InMemoryFileIndex index(List<ScanPartition> parts) {
    Configuration hadoop = session.sessionState().newHadoopConf();
    List<Path> paths = new ArrayList<>();
    List<PartitionPath> numbered = new ArrayList<>();
    for (ScanPartition part : parts) {
      try {
        Path path = part.path().getFileSystem(hadoop).makeQualified(part.path());
        numbered.add(new PartitionPath(new GenericInternalRow(new Object[] {paths.size()}), path));
        paths.add(path);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return Scala.create(
        InMemoryFileIndex.class,
        session,
        Scala.seq(paths),
        Scala.map(emptyMap()),
        Scala.some(numberSchema),
        Scala.object(EXECUTION + "datasources.NoopCache"),
        Scala.some(
            Scala.create(
                org.apache.spark.sql.execution.datasources.PartitionSpec.class,
                numberSchema,
                Scala.seq(numbered))),
        Scala.none());
  }
}
