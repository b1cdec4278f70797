package io.freshstats.spark.shim;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Collections.singletonList;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableList;
import java.util.List;
import org.apache.hadoop.fs.Path;

/** What one entry is computed from: all files of a partition, or some of them. */
@AutoValue
public abstract class ScanInput {
  abstract ScanPartition partition();

  /** The files to read, which lie directly in the partition's directory; none to read them all. */
  abstract ImmutableList<Path> files();

  public static ScanInput allOf(ScanPartition partition) {
    return new AutoValue_ScanInput(partition, ImmutableList.of());
  }

  public static ScanInput someOf(ScanPartition partition, List<Path> files) {
    checkArgument(!files.isEmpty(), "no file of %s is chosen", partition.path());
    return new AutoValue_ScanInput(partition, ImmutableList.copyOf(files));
  }

  public boolean isWholePartition() {
    return files().isEmpty();
  }

  /** The paths to give to Spark: the chosen files, or else the directory. */
  List<Path> paths() {
    return isWholePartition() ? singletonList(partition().path()) : files();
  }
}
