package io.freshstats.stats;

import io.freshstats.stats.Supplement.Field;
import java.util.Optional;

/** The running total over a table's partitions, from which one can also be taken out again. */
public final class TableTotals {
  /** One partition's part in a total. It is compact because a table can have very many. */
  public static final class Part {
    /** The part of a partition that has not been measured. */
    public static final Part UNMEASURED =
        new Part("", new Measurement(0, 0, 0, 0, RowCount.PENDING), false, false);

    private final long digest;
    private final long size;
    private final long files;
    private final long rows;
    private final long decoded;
    private final long largestColumn;
    private final long elements;
    private final boolean lacksCountForGood;
    private final boolean unopened;
    private boolean isBeingTried;

    private Part(
        String partitionName, Measurement measured, boolean lacksCountForGood, boolean unopened) {
      // A partition without files leaves the table's files as they were.
      this.digest = measured.files() == 0 ? 0 : Digest.of(partitionName, measured.filesDigest());
      this.size = measured.size();
      this.files = measured.files();
      this.rows = measured.rows().value().orElse(UNKNOWN);
      this.decoded = measured.decodedSize().map(DecodedSize::total).orElse(UNKNOWN);
      this.largestColumn = measured.decodedSize().map(DecodedSize::largestColumn).orElse(0L);
      this.elements = measured.decodedSize().map(DecodedSize::elementsAtMost).orElse(0L);
      this.lacksCountForGood = lacksCountForGood;
      this.unopened = unopened;
    }

    public static Part of(String partitionName, Measurement measured) {
      return new Part(partitionName, measured, measured.rows().isRuledOut(), false);
    }

    /** The part of a partition as we last recorded it. */
    public static Part ofRecord(String partitionName, StatsParameters stored) {
      Supplement supplement = stored.supplement();
      Measurement recorded = stored.recorded().orElse(null);
      if (recorded == null) {
        return UNMEASURED;
      }
      Part part =
          new Part(
              partitionName, recorded, supplement.has(Field.UNCOUNTED), supplement.isUnopened());
      part.isBeingTried = supplement.dueSince().isPresent();
      return part;
    }

    @SuppressWarnings("ReferenceEquality") // An empty partition without a count has equal fields.
    public boolean isMeasured() {
      return this != UNMEASURED;
    }

    /**
     * Whether the partition lacks a count or a decoded size, and nobody has tried to read its
     * files.
     */
    public boolean awaitsReading() {
      return (lacksDecodedSize() || unopened) && !isBeingTried;
    }

    private boolean lacksDecodedSize() {
      return decoded == UNKNOWN;
    }
  }

  private static final long UNKNOWN = -1;

  // The two limits lie apart, because each time that one is crossed every partition is rewritten.
  private static final double SKEW_BEGINS = 2;
  private static final double SKEW_ENDS = 1.5;

  private long digest;
  private long size;
  private long files;
  private long rows;

  // A damaged file can claim any size, and a double does not overflow.
  private double decoded;
  private double largestColumn;
  private double elements;
  private int partitions;
  private int unmeasured;
  private int uncounted;
  private int undecoded;
  private int neverCounted;
  private int leftUnopened;
  private long neverCountedSize;

  public void add(Part part) {
    apply(part, 1);
  }

  public void subtract(Part part) {
    apply(part, -1);
  }

  private void apply(Part part, int sign) {
    digest += sign * part.digest;
    size += sign * part.size;
    files += sign * part.files;
    rows += part.rows == UNKNOWN ? 0 : sign * part.rows;
    decoded += part.lacksDecodedSize() ? 0 : (double) sign * part.decoded;
    largestColumn += (double) sign * part.largestColumn;
    elements += (double) sign * part.elements;
    partitions += sign;
    unmeasured += part.isMeasured() ? 0 : sign;
    uncounted += part.rows == UNKNOWN ? sign : 0;
    undecoded += part.lacksDecodedSize() ? sign : 0;
    leftUnopened += part.unopened ? sign : 0;
    neverCounted += part.lacksCountForGood ? sign : 0;
    neverCountedSize += part.lacksCountForGood ? sign * part.size : 0;
  }

  public int partitions() {
    return partitions;
  }

  public int unmeasured() {
    return unmeasured;
  }

  /** The partitions that have files and no decoded size. */
  public int undecoded() {
    return undecoded;
  }

  /** Whether some partition has no row count yet, and one is still expected. */
  public boolean awaitsCounts() {
    return uncounted > neverCounted;
  }

  public long size() {
    return size;
  }

  int uncounted() {
    return uncounted;
  }

  long countedRows() {
    return rows;
  }

  DecodedSize decodedSize() {
    return DecodedSize.of((long) decoded, (long) largestColumn).withElements((long) elements);
  }

  /**
   * Whether the partitions that can have a count are much smaller than the average. Trino takes
   * their average count for that of all partitions, and so would plan the table far too small.
   */
  boolean isSkewed(boolean wasSkewed) {
    int countable = partitions - neverCounted;
    return countable > 0
        && (double) size / partitions
            > (wasSkewed ? SKEW_ENDS : SKEW_BEGINS) * (size - neverCountedSize) / countable;
  }

  /** The total, if every partition has a size. It has rows if every partition has those. */
  public Optional<Measurement> total() {
    if (unmeasured > 0) {
      return Optional.empty();
    }
    // The table has no row count if any partition lacks one.
    RowCount count =
        uncounted == 0
            ? RowCount.exact(rows)
            : RowCount.declined(uncounted + " of " + partitions + " partitions have no count");
    Measurement total = new Measurement(digest, 0, size, files, count);
    return Optional.of(leftUnopened > 0 ? total.leftUnopened() : total);
  }
}
