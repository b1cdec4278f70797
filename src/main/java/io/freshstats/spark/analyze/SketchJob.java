package io.freshstats.spark.analyze;

import static org.apache.spark.sql.types.DataTypes.IntegerType;
import static org.apache.spark.sql.types.DataTypes.createStructField;

import com.google.common.collect.Lists;
import io.freshstats.columns.Entry;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.NumberedRelations;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.ScanInput;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SQLExecutionRDD;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.internal.SQLConf;

/**
 * Sketches chosen files of one table on the executors, with the table's own reader. The scans are
 * planned without the optimizer, so that no cached copy can replace the files.
 */
final class SketchJob {
  private static final String NUMBER = "freshstats_input_number";

  private final SparkSession session;
  private final SparkTable table;

  /** What {@code SELECT *} on the table resolves to. */
  private final LogicalPlan query;

  /** Spark may list the table's files here, so create the job after the listing that it serves. */
  SketchJob(SparkSession spark, SparkTable table) {
    // A cloned session has the user's settings, but none of the original's cached listings.
    this.session = SparkShim.cloneSession(spark);
    this.table = table;
    SQLConf conf = session.sessionState().conf();
    conf.setConfString("spark.sql.files.ignoreCorruptFiles", "false");
    conf.setConfString("spark.sql.files.ignoreMissingFiles", "false");
    // Statistics describe a char column as it is stored, and padding would look like a mask.
    conf.setConfString("spark.sql.readSideCharPadding", "false");
    // Our own optimizer rule would only ask the metastore about the table again.
    conf.setConfString("spark.freshstats.enabled", "false");
    // By default Spark starts one task for each directory that it lists.
    conf.setConfString(
        "spark.sql.sources.parallelPartitionDiscovery.parallelism",
        Integer.toString(session.sparkContext().defaultParallelism()));
    // The session's default catalog may be another than the metastore's.
    String name = "spark_catalog." + SparkTable.identifier(table.name()).quotedString();
    this.query = session.table(name).queryExecution().analyzed();
  }

  /**
   * Checks that the session's user may select these columns as they are stored. Statistics show
   * values, such as the greatest, to everyone who may describe the table.
   *
   * <p>An authorizer such as Kyuubi's works through rules of the analyzer and the optimizer. So
   * this method optimizes the query, which throws if it is denied, and then looks for filters and
   * masks.
   */
  void checkAuthorized(List<Column> columns) {
    LogicalPlan select = SparkShim.project(attributesOf(columns, query), query);
    LogicalPlan optimized = session.withActive(() -> Plans.optimizeWithoutCache(session, select));
    boolean selectsPlainColumns =
        optimized instanceof Project
            && Plans.expressions(optimized).stream().allMatch(Attribute.class::isInstance);
    LogicalPlan source = selectsPlainColumns ? ((Project) optimized).child() : optimized;
    if (!Plans.children(source).isEmpty()) {
      throw new IllegalStateException(
          "this session sees it through a row filter or a mask; analyze it as a user who sees all"
              + " of it");
    }
  }

  /** Scans some columns of the inputs, and returns an entry for each input, in the same order. */
  List<Entry> run(List<ScanInput> inputs, List<Column> columns) {
    return session.withActive(() -> scan(inputs, columns));
  }

  private List<Entry> scan(List<ScanInput> inputs, List<Column> columns) {
    LogicalPlan relation = SparkShim.leaves(query).get(0);
    List<Attribute> wanted = attributesOf(columns, relation);
    Attribute number = DataTypeUtils.toAttribute(createStructField(NUMBER, IntegerType, true));
    if (table.stored().isPartitioned() || !inputs.get(0).isWholePartition()) {
      wanted.add(number);
      relation = NumberedRelations.of(relation, inputs, number, session);
    }
    SparkPlan plan = SparkShim.physicalPlan(session, SparkShim.project(wanted, relation));
    // Where Spark's own reader gives batches, their values need not be copied into rows. A native
    // engine's batches may not be readable from Java.
    SparkPlan reader = Scala.<SparkPlan>callForList(plan, "collectLeaves").get(0);
    boolean isColumnar = reader instanceof FileSourceScanExec && reader.supportsColumnar();
    List<ExprId> output =
        Lists.transform(SparkShim.output(isColumnar ? reader : plan), Attribute::exprId);
    int[] fields =
        wanted.stream()
            .limit(columns.size())
            .mapToInt(column -> output.indexOf(column.exprId()))
            .toArray();
    RowSketcher sketcher = new RowSketcher(columns, fields, output.indexOf(number.exprId()));
    // Spark's wrapper gives the executors the session's settings, and never looks at an element.
    @SuppressWarnings("unchecked")
    RDD<InternalRow> read =
        (RDD<InternalRow>) (isColumnar ? (RDD<?>) reader.executeColumnar() : plan.execute());
    RDD<?> withSettings = new SQLExecutionRDD(read, session.sessionState().conf());
    @SuppressWarnings("unchecked")
    JavaPairRDD<Integer, byte[]> ofTasks =
        ((RDD<Object>) withSettings).toJavaRDD().mapPartitionsToPair(sketcher);
    return collect(ofTasks, sketcher, inputs.size(), columns.size());
  }

  /** Runs the job, and merges what its tasks have found of each input. */
  private List<Entry> collect(
      JavaPairRDD<Integer, byte[]> ofTasks, RowSketcher sketcher, int inputs, int columns) {
    // Each task returns sketches for each input that it has read. The driver merges them itself if
    // it can hold them all, which saves a shuffle.
    long mostSketches = (long) ofTasks.getNumPartitions() * inputs * columns;
    JavaPairRDD<Integer, byte[]> results = ofTasks;
    if (mostSketches > new SparkSettings(session).batchSketches()) {
      int reducers = Math.min(inputs, session.sparkContext().defaultParallelism());
      results = ofTasks.reduceByKey(RowSketcher::merge, reducers);
    }
    Map<Integer, byte[]> byInput = new HashMap<>();
    results
        .collect()
        .forEach(result -> byInput.merge(result._1(), result._2(), RowSketcher::merge));
    List<Entry> entries = new ArrayList<>();
    for (int i = 0; i < inputs; i++) {
      byte[] entry = byInput.get(i);
      entries.add(entry == null ? sketcher.entryWithoutRows() : Entry.fromBytes(entry));
    }
    return entries;
  }

  /**
   * Finds the columns in a plan's output. The plan was resolved a moment after the table was
   * loaded, so this fails if the columns have changed in between.
   */
  private List<Attribute> attributesOf(List<Column> columns, LogicalPlan plan) {
    Map<String, Attribute> byName = new HashMap<>();
    SparkShim.output(plan).forEach(attribute -> byName.put(table.key(attribute.name()), attribute));
    List<Attribute> attributes = new ArrayList<>();
    for (Column column : columns) {
      Attribute attribute = byName.get(table.key(column.name()));
      if (attribute == null) {
        throw new IllegalStateException("its columns changed; run it again");
      }
      attributes.add(attribute);
    }
    return attributes;
  }

  /**
   * Whether the table that Spark resolved for the scans has the definition that the sketches' ids
   * were computed from. It has not if an alter came between the two.
   */
  boolean readsTheSameTable() {
    return SparkShim.tableOf(SparkShim.leaves(query).get(0))
        .filter(resolved -> new SparkTable(session, resolved).isReadLike(table))
        .isPresent();
  }
}
