package io.freshstats.spark.shim;

import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsTarget;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.jspecify.annotations.Nullable;

/** A partition, or a whole unpartitioned table: what one entry of the store describes. */
public final class ScanPartition {
  private final SparkTable table;
  private final StatsTarget target;
  private final Supplier<InternalRow> values;
  private final @Nullable CatalogTablePartition catalogPartition;

  ScanPartition(
      SparkTable table,
      StatsTarget target,
      Supplier<InternalRow> values,
      @Nullable CatalogTablePartition catalogPartition) {
    this.table = table;
    this.target = target;
    this.values = values;
    this.catalogPartition = catalogPartition;
  }

  public StatsTarget target() {
    return target;
  }

  public Optional<CatalogTablePartition> catalogPartition() {
    return Optional.ofNullable(catalogPartition);
  }

  public Path path() {
    return new Path(target.storage().location());
  }

  /** The values of the partition columns. */
  InternalRow values() {
    return values.get();
  }

  public ListedPartition listed(Measurement files) {
    return ListedPartition.of(table, this, files);
  }
}
