package io.freshstats.spark.analyze;

import static java.util.Collections.singletonMap;
import static java.util.stream.Collectors.toList;

import io.freshstats.columns.Entry;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ScanPartition;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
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
 * numbers them. It is planned without the optimizer, so that no cached copy can replace it.
 */
final class SketchJob {
  private static final String NUMBER = "freshstats_partition_number";

  private final SparkSession session;
  private final List<Column> columns;
  private final LogicalPlan relation;
  private final boolean partitioned;
  private final StructType numberSchema = new StructType().add(NUMBER, DataTypes.IntegerType);

  SketchJob(SparkSession spark, SparkTable table, Set<Integer> positions) {
    // A copy has the user's settings, and none of the listings that the original has cached.
    session = SparkShim.cloneSession(spark);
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
    relation = SparkShim.leaves(analyzed).get(0);
  }

  /** An entry for each partition, in their order. */
  List<Entry> run(List<ScanPartition> partitions) {
    List<Tuple2<Integer, byte[]>> results =
        session.withActive(
            new AbstractFunction0<List<Tuple2<Integer, byte[]>>>() {
              @Override
              public List<Tuple2<Integer, byte[]>> apply() {
                return execute(plan(partitions), partitions.size());
              }
            });
    Entry withoutRows = new RowSketcher(columns, partitioned).entryWithoutRows();
    List<Entry> entries = new ArrayList<>(Collections.nCopies(partitions.size(), withoutRows));
    results.forEach(result -> entries.set(result._1(), Entry.fromBytes(result._2())));
    return entries;
  }

  private List<Tuple2<Integer, byte[]>> execute(LogicalPlan plan, int partitionCount) {
    SparkPlan physical = SparkShim.physicalPlan(session, plan);
    return new SQLExecutionRDD(physical.execute(), session.sessionState().conf())
        .toJavaRDD()
        .mapPartitionsToPair(new RowSketcher(columns, partitioned))
        .reduceByKey(
            RowSketcher::merge,
            Math.min(partitionCount, session.sparkContext().defaultParallelism()))
        .collect();
  }

  private LogicalPlan plan(List<ScanPartition> partitions) {
    List<Attribute> output = SparkShim.output(relation);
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
      Attribute number = DataTypeUtils.toAttribute(numberSchema.fields()[0]);
      wanted.add(number);
      source =
          relation instanceof HiveTableRelation
              ? numbered((HiveTableRelation) relation, partitions, number)
              : numbered((LogicalRelation) relation, partitions, number);
    }
    return SparkShim.project(wanted, source);
  }

  private LogicalPlan numbered(
      HiveTableRelation table, List<ScanPartition> partitions, Attribute number) {
    List<CatalogTablePartition> numbered = new ArrayList<>();
    for (ScanPartition partition : partitions) {
      Map<String, String> spec = singletonMap(NUMBER, Integer.toString(numbered.size()));
      numbered.add(SparkShim.withSpec(partition.catalogPartition().get(), spec));
    }
    return SparkShim.withPartitions(table, number, numbered);
  }

  private LogicalPlan numbered(
      LogicalRelation table, List<ScanPartition> partitions, Attribute number) {
    HadoopFsRelation files = (HadoopFsRelation) table.relation();
    List<String> partitionColumns = Arrays.asList(files.partitionSchema().fieldNames());
    List<Attribute> output = SparkShim.output(table);
    output.removeIf(attribute -> partitionColumns.contains(attribute.name()));
    output.add(number);
    return SparkShim.withFiles(table, index(partitions), output);
  }

  private InMemoryFileIndex index(List<ScanPartition> partitions) {
    Configuration hadoop = session.sessionState().newHadoopConf();

    List<PartitionPath> numbered = new ArrayList<>();
    for (ScanPartition partition : partitions) {
      try {
        Path path = partition.path().getFileSystem(hadoop).makeQualified(partition.path());
        numbered.add(
            new PartitionPath(new GenericInternalRow(new Object[] {numbered.size()}), path));

      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return SparkShim.fileIndex(session, numberSchema, numbered);
  }
}
