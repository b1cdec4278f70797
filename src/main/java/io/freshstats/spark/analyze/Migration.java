package io.freshstats.spark.analyze;

import com.google.common.collect.Iterables;
import io.freshstats.columns.store.Format1;
import io.freshstats.columns.store.NewSketches;
import io.freshstats.columns.store.Store;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.spark.shim.Format1Ids;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SparkTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Copies a table's entries from the store's format 1, so that no file is scanned again for them.
 *
 * <p>An id of format 1 can only be computed from the table and its files, so each table is migrated
 * by its own first analysis. Nothing is removed from format 1 until the table's statistics are
 * complete. A run that is killed before that loses nothing, and the next one copies the rest.
 */
final class Migration {
  /** The most sketches that one transaction writes. */
  private static final int SKETCHES_PER_WRITE = 1000;

  private final Format1 format1;
  private final SparkTable table;

  private Migration(Format1 format1, SparkTable table) {
    this.format1 = format1;
    this.table = table;
  }

  /** Empty if the store has nothing of this table in format 1. */
  static Optional<Migration> of(Store store, SparkTable table) {
    return store
        .format1()
        .filter(format1 -> format1.has(table.name()))
        .map(format1 -> new Migration(format1, table));
  }

  /**
   * Copies the old entry of each partition that has one, and no new one yet. Returns false if the
   * budget ran out first; a sketch costs as much as a footer.
   */
  boolean copyInto(TableSketches sketches, PartitionSet listing, ScanBudget budget) {
    Set<Long> stored = format1.entryIds(table.name());
    Format1Ids oldIds = new Format1Ids(table);
    Map<Integer, Long> columnIds = new HashMap<>();
    table.dataColumns().forEach(column -> columnIds.put(column.position(), column.id()));
    int batchSize = Math.max(1, SKETCHES_PER_WRITE / Math.max(1, columnIds.size()));
    // Partitions that share a directory share an entry, which must be written only once.
    Map<Long, ListedPartition> lacking = new LinkedHashMap<>();
    for (ListedPartition partition : listing.filled()) {
      if (!sketches.header(partition.entryId()).isPresent()
          && !Collections.disjoint(stored, oldIds.of(partition))) {
        lacking.put(partition.entryId(), partition);
      }
    }
    int copied = 0;
    for (List<ListedPartition> batch : Iterables.partition(lacking.values(), batchSize)) {
      // The first batch is always copied, so that even the smallest budget makes progress.
      if (!budget.takeFooters(batch.size() * columnIds.size()) && copied > 0) {
        return false;
      }
      List<NewSketches> copies = new ArrayList<>();
      for (ListedPartition partition : batch) {
        long locationId = partition.partition().locationId();
        oldIds.of(partition).stream()
            .filter(stored::contains)
            .findFirst()
            .flatMap(oldId -> format1.read(oldId, columnIds))
            .ifPresent(entry -> copies.add(NewSketches.of(partition.entryId(), locationId, entry)));
      }
      sketches.add(copies);
      copied += batch.size();
    }
    return true;
  }

  /** Removes what format 1 has of the table. */
  void finish() {
    format1.forget(table.name());
  }
}
