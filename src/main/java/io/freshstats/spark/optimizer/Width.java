package io.freshstats.spark.optimizer;

import io.freshstats.stats.BroadcastGuard;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** What one value of a column takes, on disk and in memory. */
final class Width {
  /** The bytes on disk for each byte that Spark assumes of the type. */
  final double density;

  /** The bytes in memory beyond the column's word in the row. */
  final double content;

  /**
   * If the content is unknown, the assumed ratio of a row's memory to its bytes on disk; else 0.
   */
  final double expansion;

  /** Whether Spark's own estimate of this width is as good as ours. */
  final boolean isKnownToSpark;

  /**
   * For columns whose size is known only as a total, the width that holds that total for one row.
   * The sum of their contents is capped at it.
   */
  final Optional<Width> partOf;

  private Width(
      double density, double content, double expansion, boolean known, Optional<Width> partOf) {
    this.density = density;
    this.content = content;
    this.expansion = expansion;
    this.isKnownToSpark = known;
    this.partOf = partOf;
  }

  static Width known(double density, double content) {
    return new Width(density, content, 0, true, Optional.empty());
  }

  static Width measured(double density, double content, Width row) {
    return new Width(density, content, 0, false, Optional.of(row));
  }

  static Width unknown(double density, double expansion) {
    return new Width(density, 0, expansion, false, Optional.empty());
  }

  /** The width of a value that is computed from the sources, and holds {@code copies} of each. */
  static Width derived(DataType type, List<Width> sources, double density, double copies) {
    if (copies == 0) {
      return known(density, 0);
    }
    double content =
        sources.stream().mapToDouble(source -> source.content + BroadcastGuard.WORD).sum();
    return new Width(
        density,
        Math.max(type.defaultSize(), content * copies),
        sources.stream().mapToDouble(source -> source.expansion).max().orElse(0),
        copies == 1 && sources.stream().allMatch(source -> source.isKnownToSpark),
        Optional.empty());
  }

  /** The width of a column that holds values of either kind, as in a union. */
  Width or(Width other) {
    return new Width(
        Math.max(density, other.density),
        Math.max(content, other.content),
        Math.max(expansion, other.expansion),
        isKnownToSpark && other.isKnownToSpark,
        Optional.empty());
  }

  static boolean isFixed(DataType type) {
    return UnsafeRow.isMutable(type);
  }

  /** The bytes that Spark assumes for a row when it scales a size for a projection. */
  static int assumedRow(StructType columns) {
    return BroadcastGuard.WORD + columns.defaultSize();
  }
}
