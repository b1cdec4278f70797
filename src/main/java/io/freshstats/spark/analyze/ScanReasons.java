package io.freshstats.spark.analyze;

import static java.util.Collections.emptyList;

import io.freshstats.columns.ReadConditions;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Manifest;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.SparkTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Records which partitions one analysis scans, and says in words why each of them needs it. */
final class ScanReasons {
  /** The most columns that one reason names. */
  private static final int MAX_NAMED = 5;

  private final boolean isFull;
  private final Map<String, String> byPartition = new TreeMap<>();
  private final Set<Long> damagedEntries = new HashSet<>();
  private Manifest manifest = Manifest.EMPTY;

  ScanReasons(boolean isFull) {
    this.isFull = isFull;
  }

  /** Sets the last complete analysis, which later reasons compare with. */
  void compareWith(Manifest last) {
    this.manifest = last;
  }

  /**
   * Notes entries that were found damaged. They are removed, and a later round scans their files.
   */
  void noteDamaged(Set<Long> entryIds) {
    damagedEntries.addAll(entryIds);
  }

  /** Returns why a partition lacks some of the wanted columns. Call this before its first scan. */
  String explain(
      PartitionFiles files, SparkTable table, TableSketches sketches, List<Column> wanted) {
    ListedPartition partition = files.listed;
    if (isFull) {
      return "a full analysis was asked for";
    }
    if (damagedEntries.contains(partition.entryId())
        || sketches.damagedEntries().contains(partition.entryId())) {
      return "a stored sketch was damaged or gone";
    }
    Map.Entry<Integer, EntryHeader> longest = files.storedPrefixes(sketches).lastEntry();
    if (longest != null) {
      List<String> reasons = new ArrayList<>();
      if (longest.getKey() < files.count()) {
        reasons.add("it has new files");
      }
      wanted.stream()
          .filter(column -> !longest.getValue().columns().contains(column.id()))
          .limit(MAX_NAMED)
          .forEach(column -> reasons.add(explain(column)));
      return String.join("; ", reasons);
    }
    if (!sketches.hasEntriesAt(partition.partition().locationId())) {
      return manifest.partitions().containsKey(partition.name())
          ? "it has another directory, or was empty"
          : "it has not been analyzed before";
    }
    List<String> changed = table.rowConditions().differencesFrom(manifest.rowConditions());
    if (!changed.isEmpty() && !manifest.equals(Manifest.EMPTY)) {
      return "the table has another " + String.join(", ", changed);
    }
    Manifest.Item before = manifest.partitions().get(partition.name());
    return before != null && before.files().filesDigest() == partition.files().filesDigest()
        ? "its SerDe reads it in another way"
        : "its files have been replaced";
  }

  private String explain(Column column) {
    ReadConditions before = manifest.columns().get(column.name());
    List<String> changed =
        before == null ? emptyList() : column.conditions().differencesFrom(before);
    return "the column "
        + column.name()
        + (changed.isEmpty() ? " is new" : " has another " + String.join(", ", changed));
  }

  /** Records that a partition is scanned. It keeps the first reason that it is given. */
  void record(ListedPartition partition, String reason) {
    byPartition.putIfAbsent(partition.name(), reason);
  }

  /** The reason for each scanned partition, by its name. */
  Map<String, String> byPartition() {
    return Collections.unmodifiableMap(byPartition);
  }
}
