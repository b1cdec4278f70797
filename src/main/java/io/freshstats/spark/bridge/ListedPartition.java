package io.freshstats.spark.bridge;

import io.freshstats.columns.store.Rollup;
import io.freshstats.stats.Measurement;

/** A part with the files that it had when it was listed. */
public final class ListedPartition {
  private final ScanPartition part;
  private final Measurement files;
  private final String location;
  private final long entryId;

  ListedPartition(ScanPartition part, Measurement files, String location, long entryId) {
    this.part = part;
    this.files = files;
    this.location = location;
    this.entryId = entryId;
  }

  public ScanPartition part() {
    return part;
  }

  public Measurement files() {
    return files;
  }

  /** The id of the entry that describes exactly these files, read in this way. */
  public long entryId() {
    return entryId;
  }

  Rollup leaf() {
    return Rollup.leaf(entryId, location);
  }
}
