package io.freshstats.spark.analyze;

import static java.util.Collections.singleton;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.files.DataFile;
import io.freshstats.spark.shim.ScanInput;
import io.freshstats.spark.shim.ScanPartition;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The next scan that a partition needs: some columns of the files that follow a stored {@linkplain
 * PartitionFiles prefix}. Merged with that prefix's sketches, the result describes a longer prefix.
 *
 * <p>For example, a partition of 3 analyzed files gets a fourth, and one column changes its type.
 * The first step scans that column in files 1 to 3. The second scans all columns in file 4.
 */
final class ScanStep {
  final PartitionFiles files;
  final ImmutableSet<Long> columns;

  /** The number of files in the stored prefix that the step starts from, which may be 0. */
  final int from;

  /** The number of files in the prefix that the step leads to. */
  final int to;

  private ScanStep(PartitionFiles files, Set<Long> columns, int from, int to) {
    this.files = files;
    this.columns = ImmutableSet.copyOf(columns);
    this.from = from;
    this.to = to;
  }

  /**
   * Returns the step for the columns that are furthest behind. It ends where the next columns'
   * stored prefix does, so that those can join in. Empty if the partition has all the wanted
   * sketches.
   *
   * @param together whether the columns can only be scanned all at once
   */
  static Optional<ScanStep> next(
      PartitionFiles files, TableSketches sketches, Set<Long> wanted, boolean together) {
    NavigableMap<Integer, EntryHeader> stored = files.storedPrefixes(sketches);
    NavigableMap<Integer, Set<Long>> columnsByStart = new TreeMap<>();
    if (together || wanted.isEmpty()) {
      columnsByStart.put(longestWith(stored, wanted), wanted);
    } else {
      for (long column : wanted) {
        columnsByStart
            .computeIfAbsent(longestWith(stored, singleton(column)), start -> new HashSet<>())
            .add(column);
      }
    }
    int from = columnsByStart.firstKey();
    if (from == files.count()) {
      return Optional.empty();
    }
    Integer nextStart = columnsByStart.higherKey(from);
    int to = nextStart == null ? files.count() : nextStart;
    return Optional.of(new ScanStep(files, columnsByStart.firstEntry().getValue(), from, to));
  }

  /** The number of files in the longest prefix that has these columns; 0 if none has them. */
  private static int longestWith(NavigableMap<Integer, EntryHeader> stored, Set<Long> columns) {
    for (Map.Entry<Integer, EntryHeader> prefix : stored.descendingMap().entrySet()) {
      if (prefix.getValue().covers(columns)) {
        return prefix.getKey();
      }
    }
    return 0;
  }

  /** Pays for the step, and shortens it to what the budget allows. Empty if that is nothing. */
  Optional<ScanStep> within(ScanBudget budget) {
    int count = budget.take(scannedFiles(), files.isDivisible);
    return count == 0
        ? Optional.empty()
        : Optional.of(new ScanStep(files, columns, from, from + count));
  }

  List<DataFile> scannedFiles() {
    return files.range(from, to);
  }

  ScanInput input() {
    ScanPartition partition = files.listed.partition();
    return isWholePartition()
        ? ScanInput.allOf(partition)
        : ScanInput.someOf(partition, Lists.transform(scannedFiles(), DataFile::path));
  }

  private boolean isWholePartition() {
    return from == 0 && to == files.count();
  }

  /**
   * Whether a listing from after the scan shows that Spark has read exactly the step's files. Spark
   * lists a whole partition by itself, so that must not have gained a file either.
   */
  boolean wasUndisturbed(List<DataFile> after) {
    return new HashSet<>(after).containsAll(scannedFiles())
        && (!isWholePartition() || after.size() == files.count());
  }
}
