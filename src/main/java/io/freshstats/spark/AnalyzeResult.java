package io.freshstats.spark;

import io.freshstats.spark.analyze.TableResult;
import java.util.Map;

/** How the analysis of one table ended. */
public final class AnalyzeResult {
  /** What became of the table's statistics. */
  public enum Status {
    /** The statistics were written to the catalog. */
    PUBLISHED,
    /** The catalog already held the same statistics. */
    UNCHANGED,
    /** Nothing was scanned or written, as asked. */
    DRY_RUN,
    /** A pattern matched a table that gets no statistics, such as a view. */
    SKIPPED,
    /** The old statistics remain. Partitions whose scan finished need not be scanned again. */
    FAILED
  }

  private final TableResult result;

  AnalyzeResult(TableResult result) {
    this.result = result;
  }

  public String table() {
    return result.table();
  }

  public Status status() {
    return Status.valueOf(result.status().name());
  }

  /** The number of partitions. An unpartitioned table counts as one. */
  public int partitions() {
    return result.partitions();
  }

  /** The number of partitions that were scanned, or in a dry run would be. */
  public int scannedPartitions() {
    return result.scannedPartitions();
  }

  /**
   * Says why each of the scanned partitions needed a scan, by the partition's name. The one
   * partition of an unpartitioned table has an empty name.
   */
  public Map<String, String> scanReasons() {
    return result.scanReasons();
  }

  /** The columns that got no statistics, each with the reason. */
  public Map<String, String> skippedColumns() {
    return result.skippedColumns();
  }

  /** Why the table failed or was skipped; otherwise empty. */
  public String message() {
    return result.message();
  }

  /** One line for the table, one for each reason to scan, and one for each skipped column. */
  @Override
  public String toString() {
    return result.toString();
  }
}
