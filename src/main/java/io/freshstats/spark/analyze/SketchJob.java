package io.freshstats.spark.analyze;

import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.apache.spark.sql.types.DataTypes.createStructField;

import io.freshstats.columns.Entry;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ScanPartition;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.HiveTableRelation;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.SQLExecutionRDD;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.internal.SQLConf;

/**
 * One pass over chosen partitions on the executors, with the table's own reader.
 *
 * <p>A filter on partition values would be long, and inexact because two partitions can spell one
 * value differently. Instead the relation is rebuilt to hold just these partitions, with one
 * partition column that numbers them. It is planned without the optimizer, so that no cached copy
 * can replace it.
 */
final class SketchJob {
  private static final String NUMBER = "freshstats_partition_number";

  private final SparkSession session;
  private final SparkTable table;
  private final List<Column> columns;
  private final LogicalPlan relation;
  private final boolean partitioned;

  SketchJob(SparkSession spark, SparkTable table, Set<Integer> positions) {
    // A cloned session has the user's settings, but none of the original's cached listings.
    session = SparkShim.cloneSession(spark);
    SQLConf conf = session.sessionState().conf();
    conf.setConfString("spark.sql.files.ignoreCorruptFiles", "false");
    conf.setConfString("spark.sql.files.ignoreMissingFiles", "false");
    // By default Spark starts one task for each directory that it lists.
    conf.setConfString(
        "spark.sql.sources.parallelPartitionDiscovery.parallelism",
        Integer.toString(session.sparkContext().defaultParallelism()));
    this.table = table;
    partitioned = table.stored().isPartitioned();
    columns = table.dataColumns(positions);
    String name = SparkTable.identifier(table.name()).quotedString();
    LogicalPlan analyzed = session.table(name).queryExecution().analyzed();
    relation = SparkShim.leaves(analyzed).get(0);
  }

  /** Scans the partitions, and returns an entry for each, in the same order. */
  List<Entry> run(List<ScanPartition> partitions) {
    return session.withActive(() -> execute(plan(partitions), partitions.size()));
  }

  private List<Entry> execute(LogicalPlan plan, int count) {
    RowSketcher sketcher = new RowSketcher(columns, partitioned);
    List<Entry> entries = new ArrayList<>(Collections.nCopies(count, sketcher.entryWithoutRows()));
    new SQLExecutionRDD(
            SparkShim.physicalPlan(session, plan).execute(), session.sessionState().conf())
        .toJavaRDD()
        .mapPartitionsToPair(sketcher)
        .reduceByKey(
            RowSketcher::merge, Math.min(count, session.sparkContext().defaultParallelism()))
        .collect()
        .forEach(result -> entries.set(result._1(), Entry.fromBytes(result._2())));
    return entries;
  }

  private LogicalPlan plan(List<ScanPartition> partitions) {
    List<Attribute> output = SparkShim.output(relation);
    List<Attribute> wanted = new ArrayList<>();
    for (Column column : columns) {
      wanted.add(
          output.stream()
              .filter(attribute -> table.key(attribute.name()).equals(table.key(column.name())))
              .findFirst()
              .orElseThrow(() -> new IllegalStateException("its columns changed; run it again")));
    }
    LogicalPlan source = relation;
    if (partitioned) {
      Attribute number = DataTypeUtils.toAttribute(createStructField(NUMBER, IntegerType, true));
      wanted.add(number);
      source =
          relation instanceof HiveTableRelation
              ? SparkShim.numbered((HiveTableRelation) relation, partitions, number)
              : SparkShim.numbered((LogicalRelation) relation, partitions, number, session);
    }
    return SparkShim.project(wanted, source);
  }
}
