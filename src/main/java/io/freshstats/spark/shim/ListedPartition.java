package io.freshstats.spark.shim;

import com.google.auto.value.AutoValue;
import io.freshstats.stats.Measurement;

/** A partition with the files that it had when it was listed. */
@AutoValue
public abstract class ListedPartition {
  public abstract ScanPartition partition();

  public abstract Measurement files();

  /** The newest file's modification time in milliseconds since 1970; 0 if unknown. */
  public abstract long newestFile();

  public String name() {
    return partition().target().partitionName();
  }

  /** The id of the entry that describes exactly these files, read in this way. */
  public abstract long entryId();

  static ListedPartition of(ScanPartition partition, Measurement files, long newestFile, long id) {
    return new AutoValue_ListedPartition(partition, files, newestFile, id);
  }
}
