package io.freshstats.spark.joins;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Equivalence;
import com.google.common.collect.Lists;
import io.freshstats.spark.shim.Operators;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.Scala;
import io.freshstats.spark.shim.SparkShim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.stream.LongStream;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.trees.TreeNodeTag;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.ExchangeQueryStageExec;
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.adaptive.ShuffleQueryStageExec;
import org.apache.spark.sql.execution.columnar.CachedRDDBuilder;
import org.apache.spark.sql.execution.columnar.DefaultCachedBatchSerializer;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.joins.HashedRelation;

/**
 * The bound and the estimate of a plan's output.
 *
 * <p>Each node keeps its size, so a subtree is worked out once for all the joins above it. Adaptive
 * execution plans again after each stage, and only the nodes above that stage are worked out again.
 */
final class PlanSize {
  /** What a plan reads. A plan with several leaves has the last of their origins in this order. */
  enum Origin {
    /** Only sources that we have not measured, such as Iceberg tables. They are left to Spark. */
    FOREIGN,
    /** A table that we have measured, and that Spark could size without us. */
    SIZED_ON_STOCK,
    /** A table that may look small only because of our statistics, or a leaf that hides one. */
    SIZED_BY_US
  }

  private static final TreeNodeTag<PlanSize> KEPT = new TreeNodeTag<>("freshstats.size");

  final Bound bound;
  final Estimate estimate;
  final Origin origin;

  /** The node that this size is of. Spark copies a node's tags to the nodes that replace it. */
  private final LogicalPlan plan;

  /** For each unfinished stage or cache below the node, a test of whether it has finished since. */
  private final List<BooleanSupplier> awaited;

  private PlanSize(
      LogicalPlan plan,
      Bound bound,
      Estimate estimate,
      Origin origin,
      List<BooleanSupplier> awaited) {
    this.plan = plan;
    this.bound = bound;
    this.estimate = estimate;
    this.origin = origin;
    this.awaited = awaited;
  }

  static PlanSize of(LogicalPlan plan) {
    Optional<PlanSize> kept = Scala.optional(plan.getTagValue(KEPT));
    if (kept.isPresent() && kept.get().isCurrentFor(plan)) {
      return kept.get();
    }
    PlanSize size = compute(plan, kept.map(earlier -> earlier.estimate));
    plan.setTagValue(KEPT, size);
    return size;
  }

  private boolean isCurrentFor(LogicalPlan node) {
    return Equivalence.identity().equivalent(plan, node)
        && awaited.stream().noneMatch(BooleanSupplier::getAsBoolean);
  }

  private static PlanSize compute(LogicalPlan plan, Optional<Estimate> earlier) {
    if (plan instanceof LogicalQueryStage) {
      return ofStage((LogicalQueryStage) plan);
    }
    if (plan instanceof InMemoryRelation) {
      return ofCache((InMemoryRelation) plan);
    }
    List<PlanSize> inputs = Plans.children(plan).stream().map(PlanSize::of).collect(toList());
    if (inputs.isEmpty()) {
      return ScanSize.of(plan).map(size -> ofScan(plan, size)).orElseGet(() -> ofOtherLeaf(plan));
    }
    Bound bound = Bound.ofOperator(plan, Lists.transform(inputs, input -> input.bound));
    return new PlanSize(
        plan,
        bound,
        Estimate.ofOperator(plan, Lists.transform(inputs, input -> input.estimate), bound, earlier),
        Collections.max(Lists.transform(inputs, input -> input.origin)),
        inputs.stream().flatMap(input -> input.awaited.stream()).collect(toList()));
  }

  private static PlanSize ofScan(LogicalPlan leaf, ScanSize size) {
    CatalogTable table = SparkShim.tableOf(leaf).get();
    List<String> names = Arrays.asList(table.schema().fieldNames());
    Bound bound =
        Bound.of(
            leaf,
            size.rows().isPresent() ? (double) size.rows().getAsLong() : Double.POSITIVE_INFINITY,
            column -> size.widths().getOrDefault(names.indexOf(column.name()), Width.UNBOUNDED));
    boolean isSizedByUs =
        table.partitionSchema().length() > 0 || leaf.stats().rowCount().isDefined();
    return new PlanSize(
        leaf,
        bound,
        Estimate.ofLeaf(leaf, (double) size.bytes(), size.rows(), table.schema()),
        isSizedByUs ? Origin.SIZED_BY_US : Origin.SIZED_ON_STOCK,
        emptyList());
  }

  /**
   * A checkpoint is a {@link LogicalRDD}, which keeps the estimate of the plan that it came from.
   */
  private static PlanSize ofOtherLeaf(LogicalPlan leaf) {
    boolean knowsItsRows =
        leaf instanceof Range || leaf instanceof LocalRelation || leaf instanceof OneRowRelation;
    double rows =
        knowsItsRows && leaf.maxRows().isDefined()
            ? ((Long) leaf.maxRows().get()).doubleValue()
            : Double.POSITIVE_INFINITY;
    Origin origin = leaf instanceof LogicalRDD ? Origin.SIZED_BY_US : Origin.FOREIGN;
    return new PlanSize(leaf, Bound.ofRows(leaf, rows), asSparkHasIt(leaf), origin, emptyList());
  }

  private static Estimate asSparkHasIt(LogicalPlan leaf) {
    return Estimate.ofLeaf(leaf, Estimate.sparksBytes(leaf), OptionalLong.empty(), leaf.schema());
  }

  /** Spark's own kind of cache counts its rows and their uncompressed bytes as it is filled. */
  private static PlanSize ofCache(InMemoryRelation cache) {
    CachedRDDBuilder builder = cache.cacheBuilder();
    boolean isFilled = builder.isCachedColumnBuffersLoaded();
    Bound bound = Bound.ofRows(cache, Double.POSITIVE_INFINITY);
    if (isFilled && builder.serializer() instanceof DefaultCachedBatchSerializer) {
      cache.invalidateStatsCache();
      double bytes = Estimate.sparksBytes(cache);
      double rows = Estimate.sparksRows(cache).orElse(Double.POSITIVE_INFINITY);
      bound = Bound.of(cache, rows, column -> Width.of(bytes, bytes));
    }
    return new PlanSize(
        cache,
        bound,
        asSparkHasIt(cache),
        Origin.SIZED_BY_US,
        isFilled ? emptyList() : singletonList(builder::isCachedColumnBuffersLoaded));
  }

  /** Sizes a part of the plan that adaptive execution has started. */
  private static PlanSize ofStage(LogicalQueryStage stage) {
    List<BooleanSupplier> awaited = new ArrayList<>();
    for (SparkPlan leaf : Operators.leaves(stage.physicalPlan())) {
      if (leaf instanceof QueryStageExec && !((QueryStageExec) leaf).isMaterialized()) {
        awaited.add(((QueryStageExec) leaf)::isMaterialized);
      }
    }
    LogicalPlan source = stage;
    while (source instanceof LogicalQueryStage) {
      source = ((LogicalQueryStage) source).logicalPlan();
    }
    PlanSize planned = of(source);
    // The stage may have finished only after Spark cached its estimate for it.
    Statistics counted = stage.computeStats();
    Bound bound = planned.bound;
    Estimate estimate = planned.estimate;
    if (awaited.isEmpty() && counted.isRuntime() && counted.rowCount().isDefined()) {
      double rows = counted.rowCount().get().doubleValue();
      double bytes = counted.sizeInBytes().doubleValue();
      SparkPlan operator = stage.physicalPlan();
      if (operator instanceof ExchangeQueryStageExec) {
        boolean hasUniqueKeys =
            Operators.hashTable(operator).map(HashedRelation::keyIsUnique).orElse(false);
        bound = bound.measured(rows, bytes, hasUniqueKeys);
        estimate = estimate.measured(rows, shuffledBytes(operator));
      } else if (source instanceof Aggregate) {
        // The stage has counted partial results, which are the input of what is left to run.
        Bound partial = of(((Aggregate) source).child()).bound.measured(rows, bytes, false);
        bound = Bound.ofOperator(source, singletonList(partial));
        estimate = estimate.measured(Math.min(rows, estimate.rows), OptionalLong.empty());
      }
    }
    return new PlanSize(stage, bound, estimate, planned.origin, awaited);
  }

  /** The compressed bytes that a finished stage has written, if it is a shuffle. */
  private static OptionalLong shuffledBytes(SparkPlan stage) {
    if (!(stage instanceof ShuffleQueryStageExec)) {
      return OptionalLong.empty();
    }
    return OptionalLong.of(
        Scala.optional(((ShuffleQueryStageExec) stage).mapStats())
            .map(written -> LongStream.of(written.bytesByPartitionId()).sum())
            .orElse(0L));
  }
}
