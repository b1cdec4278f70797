package io.freshstats.spark.optimizer;

import io.freshstats.spark.shim.Operators;
import io.freshstats.spark.shim.Plans;
import io.freshstats.spark.shim.SkippingFileIndex;
import io.freshstats.spark.shim.Warnings;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;

/** Makes the plan say how many partitions a scan skips, among the scan's partition filters. */
final class SkippingRemark extends Plans.Strategy {
  private final SparkSession session;
  private final Warnings warnings;

  SkippingRemark(SparkSession session, Warnings warnings) {
    this.session = session;
    this.warnings = warnings;
  }

  @Override
  protected Optional<SparkPlan> plan(LogicalPlan node) {
    return warnings.attempt(
        () ->
            Plans.scannedLeaf(node)
                .flatMap(SkippingFileIndex::of)
                .filter(index -> index.skippedCount() > 0)
                .map(
                    index ->
                        withRemark(Plans.operator(session, node, SkippingRemark.class), index)),
        Optional.empty());
  }

  private static SparkPlan withRemark(SparkPlan operator, SkippingFileIndex index) {
    return operator instanceof FileSourceScanExec
        ? scan((FileSourceScanExec) operator, index)
        : operator.mapChildren(child -> withRemark(child, index));
  }

  /** Copies a scan so that it reads from the index, with the remark that suits the index. */
  static SparkPlan scan(FileSourceScanExec scan, SkippingFileIndex index) {
    List<Expression> filters = Operators.partitionFilters(scan);
    if (index.skippedCount() > 0) {
      // Spark puts no alias there, so one that is there is an earlier remark.
      filters.removeIf(Alias.class::isInstance);
      filters.add(0, Operators.remark(index.describe()));
    }
    return Operators.reading(scan, index, filters);
  }
}
