package io.freshstats.stats;

import java.util.Collections;
import org.jspecify.annotations.Nullable;

/** A partition or a table as the catalog holds it: the thing that statistics are about. */
public final class StatsTarget {
  /** Decides which parameters it gets. */
  public enum Kind {
    PARTITION,
    TABLE,
    /** An unpartitioned table whose size Spark takes from the files if it has no statistics. */
    TABLE_THAT_SPARK_LISTS
  }

  private final @Nullable StoredTable table;
  private final Kind kind;
  private final long id;
  private final String partitionName;
  private final String descriptorLocation;
  private final Storage storage;
  private final StatsParameters statistics;
  private final long minRows;

  StatsTarget(
      @Nullable StoredTable table,
      Kind kind,
      long id,
      String partitionName,
      String descriptorLocation,
      Storage storage,
      StatsParameters statistics,
      long minRows) {
    this.table = table;
    this.kind = kind;
    this.id = id;
    this.partitionName = partitionName;
    this.descriptorLocation = descriptorLocation;
    this.storage = storage;
    this.statistics = statistics;
    this.minRows = minRows;
  }

  /** A directory that no catalog knows. */
  public static StatsTarget of(Storage storage) {
    StatsParameters none = StatsParameters.of(Collections.emptyMap());
    return new StatsTarget(null, Kind.TABLE, 0, "", storage.location(), storage, none, 0);
  }

  public Kind kind() {
    return kind;
  }

  public boolean isPartitionedTable() {
    return kind != Kind.PARTITION && table != null && table.isPartitioned();
  }

  /** See {@link StoredTable#isReadAsFiles}. */
  boolean isReadAsFiles() {
    return table != null && table.isReadAsFiles();
  }

  /** Whether it is a partition whose count would mislead; see {@link Sum#isSkewed}. */
  boolean isInSkewedTable() {
    return kind == Kind.PARTITION && table != null && table.hasSkewedCounts();
  }

  /** The directory of its table, which a partition need not lie in. */
  public String tableLocation() {
    return table == null ? storage.location() : table.location();
  }

  /** The key of its row in the metastore's database. */
  public long id() {
    return id;
  }

  /** Such as {@code dt=2024-01-01/h=3}; empty for a table. */
  public String partitionName() {
    return partitionName;
  }

  /** The location in its storage descriptor, which for a Spark table can be a placeholder. */
  public String descriptorLocation() {
    return descriptorLocation;
  }

  public Storage storage() {
    return storage;
  }

  public StatsParameters statistics() {
    return statistics;
  }

  /**
   * The greatest null, true or false count in its Hive column statistics. Trino fails a query if
   * {@code numRows} is lower.
   */
  long minRows() {
    return minRows;
  }

  public StatsTarget withStatistics(StatsParameters other) {
    return new StatsTarget(
        table, kind, id, partitionName, descriptorLocation, storage, other, minRows);
  }

  /** Names it for a person. */
  public String describe(TableName table) {
    return kind == Kind.PARTITION ? table + " partition " + partitionName : table.toString();
  }
}
