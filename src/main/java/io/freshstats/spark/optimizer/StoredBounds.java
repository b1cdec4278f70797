package io.freshstats.spark.optimizer;

import com.google.auto.value.AutoValue;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.freshstats.columns.ExactCounts;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.TableSketches;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the sketch store has of one partition for skipping: its proof, and some columns' counts. */
@AutoValue
abstract class StoredBounds {
  abstract long proof();

  /** The ids of the columns that have been asked for. */
  abstract ImmutableSet<Long> asked();

  /** The counts and bounds of those columns that the partition's entry has, by their ids. */
  abstract ImmutableMap<Long, ExactCounts> columns();

  /** Returns an answer for each entry. One that is absent, damaged or unproven has no columns. */
  static Map<Long, StoredBounds> read(
      TableSketches sketches, List<Long> entryIds, Set<Long> columnIds) {
    ImmutableSet<Long> asked = ImmutableSet.copyOf(columnIds);
    StoredBounds nothing =
        new AutoValue_StoredBounds(EntryHeader.NO_PROOF, asked, ImmutableMap.of());
    Map<Long, StoredBounds> found = new HashMap<>();
    ListMultimap<Set<Long>, Long> entriesByColumns = ArrayListMultimap.create();
    sketches.loadHeaders(entryIds);
    for (long entryId : entryIds) {
      found.put(entryId, nothing);
      sketches
          .header(entryId)
          .filter(header -> header.proof() != EntryHeader.NO_PROOF)
          .ifPresent(
              header -> entriesByColumns.put(Sets.intersection(asked, header.columns()), entryId));
    }
    for (Set<Long> columns : entriesByColumns.keySet()) {
      sketches.read(
          entriesByColumns.get(columns),
          columns,
          Detail.COUNTS,
          (entryId, entry) ->
              found.put(
                  entryId,
                  new AutoValue_StoredBounds(
                      sketches.header(entryId).get().proof(),
                      asked,
                      ImmutableMap.copyOf(
                          Maps.transformValues(entry.columns(), ExactCounts::of)))));
    }
    return found;
  }
}
