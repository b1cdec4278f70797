package io.freshstats.spark.shim;

import com.google.auto.value.AutoValue;
import io.freshstats.columns.EntryId;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.Storage;

/** A partition with the files that it had when it was listed. */
@AutoValue
public abstract class ListedPartition {
  public abstract ScanPartition partition();

  public abstract Measurement files();

  abstract String location();

  /** The id of the entry that describes exactly these files, read in this way. */
  public abstract long entryId();

  static ListedPartition of(SparkTable table, ScanPartition partition, Measurement files) {
    String location = partition.path().toUri().getPath();
    Storage storage = partition.target().storage();
    long entryId = EntryId.of(table.stored(), table.layoutDigest(), storage, location, files);
    return new AutoValue_ListedPartition(partition, files, location, entryId);
  }
}
