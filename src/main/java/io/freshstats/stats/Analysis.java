package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ImmutableMap;
import java.util.Map;

/**
 * The column statistics of one partition or unpartitioned table, together with a digest of the
 * files that they were computed from.
 */
@AutoValue
public abstract class Analysis {
  public static Analysis of(
      long id, long filesDigest, long newestFile, long rows, Map<String, ColumnSummary> columns) {
    return new AutoValue_Analysis(id, filesDigest, newestFile, rows, ImmutableMap.copyOf(columns));
  }

  /** Distinguishes this analysis from other analyses of the same files. */
  public abstract long id();

  public abstract long filesDigest();

  /** The modification time of the newest analyzed file, in milliseconds since 1970. */
  abstract long newestFile();

  abstract long rows();

  /** The statistics of each column, by its name in lower case. */
  public abstract ImmutableMap<String, ColumnSummary> columns();
}
