package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import com.google.common.primitives.Longs;
import java.util.OptionalLong;

/**
 * An estimate of the bytes that strings, binaries and nested values take once they are decoded.
 * Values of fixed width are left out, because rows and schema give those.
 */
@AutoValue
public abstract class DecodedSize {
  public static final DecodedSize ZERO = of(0, 0).withElements(0);

  /** Far above any table, and low enough that adding two sizes cannot overflow. */
  private static final long MAX_BYTES = 999_999_999_999_999_999L;

  /**
   * The assumed ratio of decoded size to size on disk, for unread files. Few data sets exceed it.
   */
  private static final int ASSUMED_EXPANSION = 200;

  private static final int SMALLEST_ELEMENT_BYTES = 4;

  public static DecodedSize of(long total, long largestColumn) {
    return of(total, largestColumn, false, OptionalLong.empty());
  }

  static DecodedSize of(long total, long largestColumn, boolean assumed, OptionalLong elements) {
    long bytes = Longs.constrainToRange(total, 0, MAX_BYTES);
    return new AutoValue_DecodedSize(
        bytes, Longs.constrainToRange(largestColumn, 0, bytes), assumed, elements);
  }

  /** A cautious guess for files that do not reveal their decoded size, or may not be opened. */
  public static DecodedSize assumedFor(long bytesOnDisk) {
    return of((long) ((double) bytesOnDisk * ASSUMED_EXPANSION), 0, true, OptionalLong.empty());
  }

  public abstract long total();

  /** The bytes of the largest top-level column, which even a narrow projection may read. */
  public abstract long largestColumn();

  /** Whether any part of this size is a guess, and was not read from the files. */
  public abstract boolean isAssumed();

  /**
   * The number of elements, over all rows, in the array or map column that has the most. Spark's
   * {@code explode} makes a row of each. Empty if the files did not reveal the number.
   */
  public abstract OptionalLong elements();

  /** Returns {@link #elements} if known, and otherwise as many as the decoded bytes could hold. */
  long elementsAtMost() {
    return elements().orElse(total() / SMALLEST_ELEMENT_BYTES);
  }

  public DecodedSize withElements(long count) {
    return of(
        total(),
        largestColumn(),
        isAssumed(),
        OptionalLong.of(Longs.constrainToRange(count, 0, MAX_BYTES)));
  }

  DecodedSize withoutElements() {
    return of(total(), largestColumn(), isAssumed(), OptionalLong.empty());
  }

  /**
   * Adds two sizes. Their largest columns are taken to be the same column, which can only
   * overestimate. The sum has a number of elements only if both sizes have one.
   */
  public DecodedSize plus(DecodedSize other) {
    DecodedSize sum =
        of(
            total() + other.total(),
            largestColumn() + other.largestColumn(),
            isAssumed() || other.isAssumed(),
            OptionalLong.empty());
    if (elements().isPresent() && other.elements().isPresent()) {
      return sum.withElements(elementsAtMost() + other.elementsAtMost());
    }
    return sum;
  }
}
