package io.freshstats.stats;

import org.jspecify.annotations.Nullable;

/**
 * An estimate of the bytes that strings, binaries and nested values take once they are decoded.
 * Values of fixed width are left out, because rows and schema give those.
 */
public final class DecodedSize {
  public static final DecodedSize ZERO = new DecodedSize(0, 0);

  /** Far above any table, and low enough that adding two sizes cannot overflow. */
  private static final long MAX_BYTES = 999_999_999_999_999_999L;

  /** What files that cannot be read are taken to expand by. Few data sets expand by more. */
  private static final int ASSUMED_EXPANSION = 200;

  private final long total;
  private final long largestColumn;
  private final boolean assumed;

  public DecodedSize(long total, long largestColumn) {
    this(total, largestColumn, false);
  }

  private DecodedSize(long total, long largestColumn, boolean assumed) {
    this.assumed = assumed;
    this.total = Math.max(0, Math.min(total, MAX_BYTES));
    this.largestColumn = Math.max(0, Math.min(largestColumn, this.total));
  }

  /** For files that do not tell, or may not be opened. */
  public static DecodedSize assumedFor(long bytesOnDisk) {
    return new DecodedSize((long) ((double) bytesOnDisk * ASSUMED_EXPANSION), 0, true);
  }

  DecodedSize assumed() {
    return new DecodedSize(total, largestColumn, true);
  }

  /** Whether any part of it was assumed, and not read from the files. */
  public boolean isAssumed() {
    return assumed;
  }

  public long total() {
    return total;
  }

  /** The part that the largest top-level column takes, which a narrow projection may still read. */
  public long largestColumn() {
    return largestColumn;
  }

  /** Takes the largest column of both to be the same one, which errs on the large side. */
  public DecodedSize plus(DecodedSize other) {
    return new DecodedSize(
        total + other.total, largestColumn + other.largestColumn, assumed || other.assumed);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DecodedSize
        && total == ((DecodedSize) other).total
        && largestColumn == ((DecodedSize) other).largestColumn
        && assumed == ((DecodedSize) other).assumed;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(31 * total + largestColumn);
  }

  @Override
  public String toString() {
    return total + " bytes, " + largestColumn + " of them in one column";
  }
}
