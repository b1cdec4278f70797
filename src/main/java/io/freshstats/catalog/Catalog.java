package io.freshstats.catalog;

import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.stats.DatabaseSwitch;
import io.freshstats.stats.PartitionOutline;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The metastore's tables and partitions, and the one safe way to change their statistics. Any
 * method may throw {@link ConflictException}, after which trying again soon will do.
 */
public interface Catalog {
  /** The most partitions that one call reads or writes. */
  int PAGE_SIZE = SqlTransaction.MAX_LIST_SIZE;

  /** Takes the fingerprint and its supplement, if any, of each partition of a table. */
  interface FingerprintVisitor {
    void visit(long partitionId, String partitionName, StatsParameters record);
  }

  /** The next tables in the order of their ids, up to a page of them. */
  List<TableOutline> tablesAfter(long tableId) throws SQLException;

  Optional<StoredTable> table(TableName name) throws SQLException;

  /** The ids of a table's partitions, in ascending order. */
  long[] partitionIds(StoredTable table) throws SQLException;

  /** The outlines of up to so many of a table's partitions, the most recently added first. */
  List<PartitionOutline> partitionOutlines(StoredTable table, int limit) throws SQLException;

  /** Those of a page of partitions that still exist. */
  List<StatsTarget> partitionsWithIds(StoredTable table, long[] ids) throws SQLException;

  /** Those of a page of partitions that exist. */
  List<StatsTarget> partitionsNamed(StoredTable table, List<String> names) throws SQLException;

  void forEachFingerprint(StoredTable table, FingerprintVisitor visitor) throws SQLException;

  /**
   * Makes all of the updates or none. They are for one table, or for a page of its partitions.
   *
   * @throws ConflictException if anyone else is using a target's rows, or its location or
   *     statistics are no longer those that it was read with
   */
  void write(TableName table, List<StatsUpdate> updates) throws SQLException;

  /** The switch of each database that has one. A key is a {@link TableName#qualifiedDatabase}. */
  Map<String, DatabaseSwitch> databaseSwitches() throws SQLException;

  /** The value through which metastores agree on who sweeps, or empty text if there is none. */
  String sweepLease() throws SQLException;

  /**
   * Replaces that value. Empty text removes it.
   *
   * @throws ConflictException if it is not the expected one, or someone else is writing it
   */
  void replaceSweepLease(String expected, String value) throws SQLException;
}
