package io.freshstats.spark.analyze;

import static java.util.Collections.emptyList;

import com.google.common.collect.Lists;
import io.freshstats.spark.shim.ListedPartition;
import io.freshstats.spark.shim.PartitionSet;
import io.freshstats.spark.shim.SparkSettings;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.BroadcastGuard;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.StructField;

/**
 * Finds tables whose row count would make Spark broadcast far more than it plans to.
 *
 * <p>Given a row count, Spark ignores a table's size and multiplies the rows by the widths of the
 * columns. For a column without statistics it assumes a few bytes: 8 for an array of longs, however
 * many it holds. Such a column cannot be given a length, because Spark's planner then fails on a
 * comparison with it. So a table in which those columns are much wider gets no row count, and Spark
 * goes on planning it by its size.
 */
final class HiddenWidths {
  /** A table whose unknown columns take fewer bytes than this is harmless at any estimate. */
  private static final long HARMLESS_BYTES = 1 << 20;

  private final SparkTable table;
  private final TableLister lister;
  private final SparkSettings settings;

  HiddenWidths(SparkTable table, TableLister lister, SparkSettings settings) {
    this.table = table;
    this.lister = lister;
    this.settings = settings;
  }

  /**
   * Returns the columns of variable width that have no statistics, if they make the row count
   * unsafe; otherwise none.
   *
   * @param lengths the average length of each column that has statistics, by its name
   */
  List<String> unsafeColumns(
      PartitionSet listing, ToLongFunction<ListedPartition> rowsOf, Map<String, Long> lengths) {
    List<StructField> unknown = new ArrayList<>();
    long knownWidth = 0;
    for (StructField field : table.catalogTable().dataSchema().fields()) {
      if (!UnsafeRow.isMutable(field.dataType())) {
        Long length = lengths.get(field.name());
        if (length == null) {
          unknown.add(field);
        } else {
          knownWidth += length;
        }
      }
    }
    List<ListedPartition> withRows = listing.filter(each -> rowsOf.applyAsLong(each) > 0).filled();
    if (unknown.isEmpty() || withRows.isEmpty()) {
      return emptyList();
    }
    double rows = (double) withRows.stream().mapToLong(rowsOf).sum();
    double width = decodedWidth(withRows, rowsOf) - (double) knownWidth;
    double assumedWidth =
        BroadcastGuard.WORD
            + unknown.stream().mapToInt(field -> field.dataType().defaultSize()).min().getAsInt();
    double threshold = (double) settings.broadcastThreshold();
    boolean wouldWronglyFit = rows * assumedWidth <= threshold && rows * width > threshold;
    boolean breaksGuard = width > settings.guard().ratio() * assumedWidth;
    return rows * width > HARMLESS_BYTES && (wouldWronglyFit || breaksGuard)
        ? Lists.transform(unknown, StructField::name)
        : emptyList();
  }

  /**
   * Estimates the decoded bytes of a row's values of variable width. It samples the largest
   * partition and the one with the most bytes for each row, and returns the greater result.
   */
  private double decodedWidth(
      List<ListedPartition> partitions, ToLongFunction<ListedPartition> rowsOf) {
    ToDoubleFunction<ListedPartition> bytesPerRow =
        each -> (double) each.files().size() / (double) rowsOf.applyAsLong(each);
    return Stream.of(
            Collections.max(partitions, Comparator.comparingLong(each -> each.files().size())),
            Collections.max(partitions, Comparator.comparingDouble(bytesPerRow)))
        .distinct()
        .mapToDouble(
            sample ->
                bytesPerRow.applyAsDouble(sample)
                    * lister.expansionOf(table, sample, settings.timeout()))
        .max()
        .getAsDouble();
  }
}
