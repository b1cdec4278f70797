package io.freshstats.spark.analyze;

import static java.util.Collections.emptySet;
import static java.util.Collections.singletonList;

import com.google.common.collect.Sets;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds and removes the entries of a table that no analysis or query will ask for again. */
final class UnusedEntries {
  private final TableSketches sketches;

  /** The location of each entry that may be removed, by the entry's id. */
  private final Map<Long, Long> candidates;

  /**
   * Notes the entries that are stored now. Call this before the table is listed: an entry that
   * another run stores later may be of newer files than the listing has, and must stay.
   */
  UnusedEntries(TableSketches sketches) {
    this.sketches = sketches;
    this.candidates = sketches.entryLocations();
  }

  /**
   * Removes the entries that the listing does not need. An older entry of a partition stays while
   * it has one of the table's columns that the partition's present entry lacks, because the scan of
   * that column can start from it.
   */
  void remove(PartitionSet listing, Set<Long> columns) {
    Map<Long, Long> unused = new HashMap<>(candidates);
    listing.rollup(sketches).ifPresent(tree -> tree.ids().forEach(unused::remove));
    Set<Long> locations = new HashSet<>(unused.values());
    Map<Long, Set<Long>> lackingByLocation = new HashMap<>();
    for (ListedPartition partition : listing.filled()) {
      if (locations.contains(partition.partition().locationId())) {
        Set<Long> present = sketches.columnsOfAll(singletonList(partition.entryId()), columns);
        lackingByLocation.put(
            partition.partition().locationId(), Sets.difference(columns, present));
      }
    }
    sketches.loadHeaders(unused.keySet());
    List<Long> toRemove = new ArrayList<>();
    unused.forEach(
        (entryId, location) -> {
          Set<Long> lacking = lackingByLocation.getOrDefault(location, emptySet());
          if (sketches.columnsOfAll(singletonList(entryId), lacking).isEmpty()) {
            toRemove.add(entryId);
          }
        });
    sketches.remove(toRemove);
  }
}
