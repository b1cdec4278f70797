package io.freshstats.spark.shim;

import static java.util.Collections.emptyMap;

import com.google.auto.value.AutoValue;
import com.google.auto.value.extension.memoized.Memoized;
import io.freshstats.columns.store.Manifest;
import io.freshstats.stats.Digest;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsTarget;
import java.util.Map;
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

  public Path path() {
    return new Path(target().storage().location());
  }

  /**
   * False for a partition that was not fetched from the catalog, and so lacks what a scan needs.
   */
  public boolean isScannable() {
    return inCatalog().isPresent() || !table().stored().isPartitioned();
  }

  /** The partition's own SerDe properties. An unpartitioned table has only the table's. */
  Map<String, String> serdeProperties() {
    return inCatalog()
        .map(partition -> Scala.javaMap(partition.storage().properties()))
        .orElse(emptyMap());
  }

  /**
   * The partition's directory as the store knows it. A directory within the table's own is given
   * relative to that, so it stays the same when a rename moves the table.
   */
  @Memoized
  String location() {
    String path = path().toUri().getPath();
    String root = table().directory();
    boolean isWithin = path.equals(root) || path.startsWith(root + "/");
    return isWithin ? "." + path.substring(root.length()) : path;
  }

  /** The id by which the store finds the entries of this directory, whichever files they are of. */
  @Memoized
  public long locationId() {
    return Digest.of(location(), table().note().tableId());
  }

  @Memoized
  long readingDigest() {
    String ownStorage = table().reader().describePartition(target().storage(), serdeProperties());
    return Digest.of(ownStorage, table().rowConditions().id());
  }

  /** Returns the id of the entry for those files of this directory that have the given digest. */
  public long entryIdOf(long filesDigest) {
    return Digest.of("entry", locationId(), readingDigest(), filesDigest);
  }

  public ListedPartition listed(Measurement files) {
    return listed(files, 0);
  }

  ListedPartition listed(Measurement files, long newestFile) {
    return ListedPartition.of(this, files, newestFile, entryIdOf(files.filesDigest()));
  }

  /** Pairs this partition with the files that the manifest has for it, without a new listing. */
  public ListedPartition asIn(Manifest.Item item) {
    return ListedPartition.of(this, item.files(), item.newestFile(), item.entryId());
  }
}
