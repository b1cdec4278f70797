package io.freshstats.spark.bridge;

import io.freshstats.stats.Digest;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.Storage;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.jspecify.annotations.Nullable;

/** A partition, or a whole unpartitioned table: what one entry of the store describes. */
public final class ScanPartition {
  private final SparkTable table;
  private final StatsTarget subject;
  private final Supplier<InternalRow> values;
  private final @Nullable CatalogTablePartition partition;

  ScanPartition(
      SparkTable table,
      StatsTarget subject,
      Supplier<InternalRow> values,
      @Nullable CatalogTablePartition partition) {
    this.table = table;
    this.subject = subject;
    this.values = values;
    this.partition = partition;
  }

  public StatsTarget target() {
    return subject;
  }

  public Optional<CatalogTablePartition> partition() {
    return Optional.ofNullable(partition);
  }

  public Path path() {
    return new Path(subject.storage().location());
  }

  /** The values of the partition columns. */
  InternalRow values() {
    return values.get();
  }

  public ListedPartition listed(Measurement files) {
    // Spark spells one location with or without its scheme and host, as it came by it.
    String location = path().toUri().getPath();
    Storage storage = subject.storage();
    // Only through a SerDe does Spark read each partition in that partition's own format.
    String format = table.stored().isReadAsFiles() ? "" : storage.format() + " " + storage.serde();
    long entryId =
        Digest.of(location, files.filesDigest(), table.layoutDigest(), Digest.of(format));
    return new ListedPartition(this, files, location, entryId);
  }
}
