package io.freshstats.spark.optimizer;

import static java.util.stream.Collectors.toSet;

import io.freshstats.spark.joins.Width;
import io.freshstats.spark.shim.Column;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.Measurement;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.catalog.CatalogColumnStat;
import org.apache.spark.sql.types.StructField;

/** Collects upper bounds on the widths of the variable-width columns that a scan reads. */
final class ScanWidths {
  /** Statistics count a string's characters, and UTF-8 has up to this many bytes for each. */
  private static final int BYTES_PER_CHARACTER = 4;

  /** The decoded size that footers give is at least the true one divided by this. */
  private static final int FOOTER_SHORTFALL = 4;

  private final SparkTable table;

  /** The columns that have no bound yet, by their position in the table's schema. */
  private final Map<Integer, StructField> lacking = new HashMap<>();

  private final Map<Integer, Width> found = new HashMap<>();

  ScanWidths(SparkTable table, ColumnUsage usage) {
    this.table = table;
    Set<String> read = usage.read.stream().map(table::key).collect(toSet());
    StructField[] fields = table.catalogTable().schema().fields();
    for (int i = 0; i < fields.length; i++) {
      if (read.contains(table.key(fields[i].name())) && !Width.isFixed(fields[i].dataType())) {
        lacking.put(i, fields[i]);
      }
    }
  }

  boolean isComplete() {
    return lacking.isEmpty();
  }

  Map<Integer, Width> byPosition() {
    return found;
  }

  /** Takes the lengths from column statistics that describe all of the scan's rows. */
  void add(Map<String, CatalogColumnStat> statistics, long rows) {
    add(
        field ->
            Optional.ofNullable(statistics.get(field.name()))
                .filter(column -> column.maxLen().isDefined() && column.avgLen().isDefined())
                .map(
                    column ->
                        ofLengths(
                            (Long) column.maxLen().get(),
                            (double) rows * (Long) column.avgLen().get())));
  }

  /** Takes what is lacking from the partitions' values, their sketches, and then their footers. */
  void completeFromFiles(
      PlanningContext planning, PartitionSet partitions, Supplier<ScanEvidence> evidence) {
    add(
        field ->
            Optional.ofNullable(table.columns().get(table.key(field.name())))
                .filter(Column::isPartitioning)
                .map(column -> partitions.sketch(column, partition -> 1).greatestLength())
                .map(longest -> ofLengths(longest, Double.POSITIVE_INFINITY)));
    if (!isComplete() && !evidence.get().exactColumns().isEmpty()) {
      add(evidence.get().exactColumns(), evidence.get().rows().getAsLong());
    }
    if (!isComplete()) {
      Optional<Width> ofAnyColumn =
          planning
              .shared
              .files
              .contents(planning, table, partitions, /* decode= */ true)
              .flatMap(ScanWidths::ofFooters);
      // A column's default value is read wherever a file lacks the column, so no footer shows it.
      add(field -> ofAnyColumn.filter(unused -> !field.metadata().contains("EXISTS_DEFAULT")));
    }
  }

  private static Width ofLengths(long longest, double total) {
    return Width.of((double) BYTES_PER_CHARACTER * longest, BYTES_PER_CHARACTER * total);
  }

  private static Optional<Width> ofFooters(Map<Long, Measurement> partitions) {
    double largestColumn = 0;
    for (Measurement partition : partitions.values()) {
      DecodedSize decoded = partition.decodedSize().get();
      if (decoded.isAssumed()) {
        return Optional.empty();
      }
      largestColumn +=
          (double) (decoded.largestColumn() > 0 ? decoded.largestColumn() : decoded.total());
    }
    return Optional.of(Width.of(Double.POSITIVE_INFINITY, FOOTER_SHORTFALL * largestColumn));
  }

  private void add(Function<StructField, Optional<Width>> source) {
    lacking.forEach(
        (position, field) -> source.apply(field).ifPresent(width -> found.put(position, width)));
    lacking.keySet().removeAll(found.keySet());
  }
}
