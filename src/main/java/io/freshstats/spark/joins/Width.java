package io.freshstats.spark.joins;

import com.google.auto.value.AutoValue;
import io.freshstats.stats.BroadcastGuard;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;

/**
 * Upper bounds on the bytes that a column's values take in memory, beyond the word that each column
 * has in every row. Infinity stands for no bound.
 */
@AutoValue
public abstract class Width {
  static final Width ZERO = of(0, 0);
  static final Width UNBOUNDED = of(Double.POSITIVE_INFINITY, Double.POSITIVE_INFINITY);

  /** The most bytes of one value. */
  abstract double longest();

  /** The most bytes of all values together. */
  abstract double total();

  public static Width of(double longest, double total) {
    return new AutoValue_Width(Math.min(longest, total), total);
  }

  /** The width of any number of values, of which none is longer than this. */
  public static Width eachAtMost(double bytes) {
    return of(bytes, bytes == 0 ? 0 : Double.POSITIVE_INFINITY);
  }

  /** The width of any values of this type. */
  static Width ofType(DataType type) {
    // Of the fixed types, only a wide decimal and an interval need more than their word.
    return isFixed(type)
        ? eachAtMost(type.defaultSize() > BroadcastGuard.WORD ? type.defaultSize() : 0)
        : UNBOUNDED;
  }

  public static boolean isFixed(DataType type) {
    return UnsafeRow.isMutable(type);
  }

  /** The width of values that each hold one value of this column and one of the other. */
  Width plus(Width other) {
    return of(longest() + other.longest(), total() + other.total());
  }

  /** The width of this column's values and the other's, in one column. */
  Width union(Width other) {
    return of(Math.max(longest(), other.longest()), total() + other.total());
  }

  /** The width if each value occurs at most this many times. */
  Width repeated(double copies) {
    return of(longest(), product(total(), copies));
  }

  /** The width if there are at most this many values. */
  Width inRows(double rows) {
    return atMost(product(longest(), rows));
  }

  /** The width if all values together take at most this many bytes. */
  Width atMost(double bytes) {
    return of(longest(), Math.min(total(), bytes));
  }

  /** The most bytes of this many values, when Spark has padded each of them to whole words. */
  double paddedTotal(double rows) {
    double longestPadded = Math.ceil(longest() / BroadcastGuard.WORD) * BroadcastGuard.WORD;
    return Math.min(product(rows, longestPadded), total() + product(rows, BroadcastGuard.WORD - 1));
  }

  /** Multiplies two bounds. Zero times infinity is zero. */
  static double product(double first, double second) {
    return first == 0 || second == 0 ? 0 : first * second;
  }
}
