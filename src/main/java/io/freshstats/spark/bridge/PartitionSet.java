package io.freshstats.spark.bridge;

import static java.util.stream.Collectors.toList;

import io.freshstats.columns.Collector;
import io.freshstats.columns.ColumnSketch;
import io.freshstats.columns.store.Rollup;
import io.freshstats.files.MeasureResult;
import io.freshstats.stats.Digest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** Some or all parts of a table with their files: what a query reads or an analysis covers. */
public final class PartitionSet {
  private final List<ListedPartition> filled;
  private final int parts;
  private final long size;
  private final long digest;

  public PartitionSet(List<ListedPartition> all) {
    this.filled = all.stream().filter(part -> part.files().size() > 0).collect(toList());
    this.parts = all.size();
    this.size = filled.stream().mapToLong(part -> part.files().size()).sum();
    this.digest =
        filled.stream()
            .mapToLong(part -> Digest.of(part.part().target().partitionName(), part.entryId()))
            .sum();
  }

  /** Pairs parts with what a look at them found, which must be a measurement for each. */
  public static List<ListedPartition> listed(
      List<ScanPartition> parts, List<MeasureResult> findings) {
    List<ListedPartition> listed = new ArrayList<>();
    for (int i = 0; i < parts.size(); i++) {
      MeasureResult finding = findings.get(i);
      if (!finding.measurement().isPresent()) {
        String location = finding.target().storage().location();
        throw new IllegalStateException(location + " cannot be measured: " + finding.problem());
      }
      listed.add(parts.get(i).listed(finding.measurement().get()));
    }
    return listed;
  }

  /** The parts that hold any bytes. The others have no rows, and no entry. */
  public List<ListedPartition> filled() {
    return filled;
  }

  public List<Long> entryIds() {
    return filled.stream().map(ListedPartition::entryId).collect(toList());
  }

  public int parts() {
    return parts;
  }

  public long size() {
    return size;
  }

  /** Equal for two slices that hold the same data. */
  public long digest() {
    return digest;
  }

  /** The tree over its entries; none if it has no data. */
  public Optional<Rollup> rollup() {
    return filled.isEmpty()
        ? Optional.empty()
        : Optional.of(Rollup.over(filled.stream().map(ListedPartition::leaf).collect(toList())));
  }

  /** The sketch of a partition column, which needs no scan: only the rows of each part. */
  public ColumnSketch sketch(Column partitionColumn, ToLongFunction<ListedPartition> rowsOf) {
    Collector collector = partitionColumn.newCollector();
    for (ListedPartition part : filled) {
      long rows = rowsOf.applyAsLong(part);
      if (rows > 0) {
        partitionColumn.collect(part.part().values(), partitionColumn.position(), rows, collector);
      }
    }
    return new ColumnSketch().add(collector.pack());
  }
}
