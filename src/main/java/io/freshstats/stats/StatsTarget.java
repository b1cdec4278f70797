package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import org.jspecify.annotations.Nullable;

/** A partition or a table as the catalog holds it: the thing that statistics are about. */
@AutoValue
public abstract class StatsTarget {
  /** The kind of target, which decides the parameters that it gets. */
  public enum Kind {
    PARTITION,
    TABLE,
    /** An unpartitioned table whose size Spark takes from the files if it has no statistics. */
    TABLE_THAT_SPARK_LISTS
  }

  /** Returns a target for a directory that belongs to no table in the catalog. */
  public static StatsTarget of(Storage storage) {
    return of(
        null,
        Kind.TABLE,
        0,
        "",
        storage.location(),
        storage,
        StatsParameters.NONE,
        ColumnRows.NONE);
  }

  static StatsTarget of(
      @Nullable StoredTable table,
      Kind kind,
      long id,
      String partitionName,
      String descriptorLocation,
      Storage storage,
      StatsParameters statistics,
      ColumnRows columnRows) {
    return new AutoValue_StatsTarget(
        table, kind, id, partitionName, descriptorLocation, storage, statistics, columnRows);
  }

  abstract @Nullable StoredTable table();

  public abstract Kind kind();

  public boolean isPartitionedTable() {
    return kind() != Kind.PARTITION && table() != null && table().isPartitioned();
  }

  /** See {@link StoredTable#isReadAsFiles}. */
  boolean isReadAsFiles() {
    return table() != null && table().isReadAsFiles();
  }

  /**
   * Whether this is a partition whose count would mislead Trino; see {@link TableTotals#isSkewed}.
   */
  boolean isInSkewedTable() {
    return kind() == Kind.PARTITION && table() != null && table().hasSkewedCounts();
  }

  /** Whether its table has an array or a map, whose elements Spark can turn into rows. */
  public boolean hasCollections() {
    return table() != null && table().layout().hasCollections;
  }

  /** The directory of its table, which a partition need not lie in. */
  public String tableLocation() {
    return table() == null ? storage().location() : table().location();
  }

  /** The key of its row in the metastore's database. */
  public abstract long id();

  /** The key of its table's row, which for a table is {@link #id}. */
  public long tableId() {
    return table() == null ? id() : table().id();
  }

  /** The partition's name, such as {@code dt=2024-01-01/h=3}; empty for a table. */
  public abstract String partitionName();

  /** The location in its storage descriptor, which for a Spark table can be a placeholder. */
  public abstract String descriptorLocation();

  public abstract Storage storage();

  public abstract StatsParameters statistics();

  public abstract ColumnRows columnRows();

  public StatsTarget withStatistics(StatsParameters other) {
    return of(
        table(),
        kind(),
        id(),
        partitionName(),
        descriptorLocation(),
        storage(),
        other,
        columnRows());
  }

  /** Names this table or partition for a log line or a message. */
  public String describe(TableName table) {
    return kind() == Kind.PARTITION ? table + " partition " + partitionName() : table.toString();
  }
}
