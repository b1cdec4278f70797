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

  /** What files that cannot be read are taken to expand by. Few data sets expand by more. */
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

  /** For files that do not tell, or may not be opened. */
  public static DecodedSize assumedFor(long bytesOnDisk) {
    return of((long) ((double) bytesOnDisk * ASSUMED_EXPANSION), 0, true, OptionalLong.empty());
  }

  public abstract long total();

  /** The part that the largest top-level column takes, which a narrow projection may still read. */
  public abstract long largestColumn();

  /** Whether any part of it was assumed, and not read from the files. */
  public abstract boolean isAssumed();

  /**
   * The elements of the array or map column that has the most, over all rows. Empty if the files
   * did not tell. Spark's {@code explode} makes a row of each.
   */
  public abstract OptionalLong elements();

  /** The elements, or if the files did not tell, as many as these bytes could hold. */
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

  /** Takes the largest column of both to be the same one, which errs on the large side. */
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
