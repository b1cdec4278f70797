package io.freshstats.spark.shim;

import com.google.auto.value.AutoValue;
import io.freshstats.columns.EntryId;
import io.freshstats.columns.store.Manifest;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsTarget;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;

/** A partition, or a whole unpartitioned table: what one entry of the store describes. */
@AutoValue
public abstract class ScanPartition {
  abstract SparkTable table();

  public abstract StatsTarget target();

  /** The values of the partition columns. */
  abstract Supplier<InternalRow> values();

  abstract Optional<CatalogTablePartition> inCatalog();

  static ScanPartition of(
      SparkTable table,
      StatsTarget target,
      Supplier<InternalRow> values,
      Optional<CatalogTablePartition> inCatalog) {
    return new AutoValue_ScanPartition(table, target, values, inCatalog);
  }

  Path path() {
    return new Path(target().storage().location());
  }

  /**
   * False for a partition that was not fetched from the catalog, and so lacks what a scan needs.
   */
  public boolean isScannable() {
    return inCatalog().isPresent() || !table().stored().isPartitioned();
  }

  public ListedPartition listed(Measurement files) {
    return listed(files, 0);
  }

  ListedPartition listed(Measurement files, long newestFile) {
    String serde =
        EntryId.serde(
            table().isReadThroughSerde,
            target().storage(),
            inCatalog().map(partition -> Scala.javaMap(partition.storage().properties())));
    String location = path().toUri().getPath();
    return ListedPartition.of(
        this,
        files,
        newestFile,
        location,
        EntryId.of(table().layoutDigest, serde, location, files));
  }

  /** Pairs this partition with the files that the manifest has for it, without a new listing. */
  public ListedPartition asIn(Manifest.Item item) {
    return ListedPartition.of(
        this, item.files(), item.newestFile(), path().toUri().getPath(), item.entryId());
  }
}
