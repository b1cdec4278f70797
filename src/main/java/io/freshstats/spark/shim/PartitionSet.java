package io.freshstats.spark.shim;

import static java.util.stream.Collectors.toList;

import io.freshstats.columns.Collector;
import io.freshstats.columns.ColumnSketch;
import io.freshstats.columns.store.EntryHeader;
import io.freshstats.columns.store.Rollup;
import io.freshstats.columns.store.TableSketches;
import io.freshstats.files.MeasureResult;
import io.freshstats.stats.Digest;
import io.freshstats.stats.TableTotals;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/** Some or all partitions of a table with their files: what a query reads or an analysis covers. */
public final class PartitionSet {
  private final List<ListedPartition> filled;
  private final List<ListedPartition> all;

  public PartitionSet(List<ListedPartition> all) {
    this.filled = all.stream().filter(partition -> partition.files().size() > 0).collect(toList());
    this.all = all;
  }

  /** Pairs partitions with the results of their listing, each of which must be a measurement. */
  public static List<ListedPartition> listed(
      List<ScanPartition> partitions, List<MeasureResult> results) {
    List<ListedPartition> listed = new ArrayList<>();
    for (int i = 0; i < partitions.size(); i++) {
      MeasureResult result = results.get(i);
      if (!result.measurement().isPresent()) {
        String location = result.target().storage().location();
        throw new IllegalStateException(location + " cannot be measured: " + result.problem());
      }
      listed.add(partitions.get(i).listed(result.measurement().get(), result.newestFile()));
    }
    return listed;
  }

  /** The partitions that hold any bytes. The others have no rows, and no entry. */
  public List<ListedPartition> filled() {
    return filled;
  }

  public PartitionSet filter(Predicate<ListedPartition> test) {
    return new PartitionSet(filled.stream().filter(test).collect(toList()));
  }

  public List<Long> entryIds() {
    return filled.stream().map(ListedPartition::entryId).collect(toList());
  }

  public int count() {
    return all.size();
  }

  public List<ListedPartition> all() {
    return all;
  }

  /** The files digest that the listener would record for a table with exactly these partitions. */
  public long filesDigest() {
    if (all.size() == 1 && all.get(0).name().isEmpty()) {
      return all.get(0).files().filesDigest();
    }
    TableTotals sum = new TableTotals();
    all.forEach(partition -> sum.add(TableTotals.Part.of(partition.name(), partition.files())));
    return sum.total().get().filesDigest();
  }

  public long size() {
    return filled.stream().mapToLong(partition -> partition.files().size()).sum();
  }

  /** A digest that is equal for two sets with the same partitions, files and read options. */
  public long digest() {
    return filled.stream()
        .mapToLong(partition -> Digest.of(partition.name(), partition.entryId()))
        .sum();
  }

  /**
   * The tree over the partitions' entries; empty if no partition has data. A partition whose header
   * is not loaded counts as having no rows.
   */
  public Optional<Rollup> rollup(TableSketches sketches) {
    List<Rollup> leaves = new ArrayList<>();
    for (ListedPartition each : filled) {
      long rows = sketches.header(each.entryId()).map(EntryHeader::rows).orElse(0L);
      leaves.add(Rollup.leaf(each.entryId(), rows, each.partition().location()));
    }
    return leaves.isEmpty() ? Optional.empty() : Optional.of(Rollup.over(leaves));
  }

  /**
   * Builds a partition column's sketch without a scan, from each partition's value and row count.
   */
  public ColumnSketch sketch(Column column, ToLongFunction<ListedPartition> rowsOf) {
    Collector collector = column.newCollector();
    for (ListedPartition each : filled) {
      long rows = rowsOf.applyAsLong(each);
      if (rows > 0) {
        column.collect(each.partition().values().get(), column.position(), rows, collector);
      }
    }
    return new ColumnSketch().add(collector.pack());
  }
}
