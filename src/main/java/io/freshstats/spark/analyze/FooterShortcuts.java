package io.freshstats.spark.analyze;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toList;

import io.freshstats.columns.Entry;
import io.freshstats.columns.SerializedSketch;
import io.freshstats.columns.SerializedSketch.Detail;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.NewSketches;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.files.DataFile;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.Footers;
import io.freshstats.spark.shim.SparkTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/**
 * Gives stored entries the columns that they lack, where the files' footers make a scan needless.
 * That is so in two cases:
 *
 * <ul>
 *   <li>No file has the column, so Spark reads its default value or null in every row.
 *   <li>An ORC column has moved, and every file names its columns. The position then makes no
 *       difference, and the sketch from the old position holds.
 * </ul>
 *
 * <p>A file can be replaced between its listing and the read of its footer. The result is then
 * stored under the id of files that no longer exist, so nothing ever asks for it.
 */
final class FooterShortcuts {
  private final SparkSession spark;
  private final SparkTable table;
  private final TableSketches sketches;
  private final List<Column> columns;

  /** The answers of {@link #formerId}, by an entry's columns. Most entries have the same ones. */
  private final Map<Set<Long>, Map<Long, OptionalLong>> formerIds = new HashMap<>();

  FooterShortcuts(
      SparkSession spark, SparkTable table, TableSketches sketches, List<Column> wanted) {
    this.spark = spark;
    this.table = table;
    this.sketches = sketches;
    this.columns = wanted.stream().filter(table.reader()::canProveAbsent).collect(toList());
  }

  /** Adds what the footers allow to the longest stored prefix of each partition. */
  void apply(List<PartitionFiles> partitions, ScanBudget budget) {
    Set<Long> ids = Column.dataIds(columns);
    Map<PartitionFiles, Integer> prefixes = new LinkedHashMap<>();
    List<List<Path>> groups = new ArrayList<>();
    for (PartitionFiles files : partitions) {
      Map.Entry<Integer, EntryHeader> longest = files.storedPrefixes(sketches).lastEntry();
      if (longest != null
          && !longest.getValue().covers(ids)
          && budget.takeFooters(longest.getKey())) {
        prefixes.put(files, longest.getKey());
        groups.add(
            files.range(0, longest.getKey()).stream()
                .filter(file -> file.length() > 0)
                .map(DataFile::path)
                .collect(toList()));
      }
    }
    if (groups.isEmpty()) {
      return;
    }
    Iterator<Optional<Set<String>>> names = Footers.columnNames(spark, table, groups).iterator();
    List<NewSketches> additions = new ArrayList<>();
    prefixes.forEach(
        (files, count) ->
            names
                .next()
                .flatMap(inFiles -> derive(files.entryId(count), inFiles))
                .ifPresent(
                    entry ->
                        additions.add(
                            files.addition(count, entry, files.isProven(count, sketches)))));
    sketches.add(additions);
  }

  /**
   * Returns the sketches that an entry can get without a scan; empty if there are none.
   *
   * @param inFiles the columns that any of the entry's files has, in lower case
   */
  private Optional<Entry> derive(long entryId, Set<String> inFiles) {
    EntryHeader header = sketches.header(entryId).get();
    Map<Long, SerializedSketch> derived = new HashMap<>();
    Map<Long, Long> moved = new HashMap<>();
    for (Column column : columns) {
      if (header.columns().contains(column.id())) {
        continue;
      }
      if (inFiles.contains(column.name().toLowerCase(Locale.ROOT))) {
        formerId(column, header, inFiles.size())
            .ifPresent(former -> moved.put(former, column.id()));
      } else {
        derived.put(column.id(), table.sketchOfAbsent(column, header.rows()));
      }
    }
    Optional<Entry> former = sketches.read(entryId, moved.keySet(), Detail.QUANTILES);
    if (!former.isPresent()) {
      return Optional.empty();
    }
    former
        .get()
        .columns()
        .forEach((id, sketch) -> derived.put(requireNonNull(moved.get(id)), sketch));
    return derived.isEmpty() ? Optional.empty() : Optional.of(Entry.of(header.rows(), derived));
  }

  /**
   * Finds the id under which an entry has this column at another position. The table's former
   * columns were either in the files or have a sketch, which limits the positions to try.
   */
  private OptionalLong formerId(Column column, EntryHeader header, int columnsInFiles) {
    return formerIds
        .computeIfAbsent(header.columns(), unused -> new HashMap<>())
        .computeIfAbsent(
            column.id(),
            unused ->
                IntStream.range(0, columnsInFiles + header.columns().size())
                    .mapToLong(column::idAt)
                    .filter(header.columns()::contains)
                    .findFirst());
  }
}
