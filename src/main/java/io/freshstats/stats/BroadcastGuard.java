package io.freshstats.stats;

import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Keeps Spark from broadcasting a partitioned table that is small on disk and huge in memory, which
 * Spark would never do without our statistics. The guard raises the <em>planned size</em>, the size
 * that Spark plans on, until a table that fits a broadcast threshold T takes at most about {@code
 * ratio} times T in memory.
 *
 * <p>Spark plans {@code explode} at the size of its input, although it repeats a row for each
 * element of an array or map. So the guard counts each such element as a row.
 */
public final class BroadcastGuard {
  /** The size that Spark assumes for a table without statistics. */
  public static final long UNKNOWN_SIZE = Long.MAX_VALUE;

  /** Any driver can hold this many bytes, so a smaller estimate never raises a planned size. */
  public static final long HARMLESS_BYTES = 16L << 20;

  /** Bytes in a word. Spark's rows have one word for each field, and one for the null bits. */
  public static final int WORD = 8;

  /**
   * The bytes that a join's hash table adds to each row. For a narrow projection, that is more than
   * the row itself.
   */
  public static final int HASH_ENTRY_BYTES = 32;

  /** Caps a planned size: far above any threshold, but within the 18 digits that we parse. */
  private static final double MAX_PLANNED_BYTES = 9e17;

  private final long smallTableBytes;
  private final int ratio;

  public BroadcastGuard(long smallTableBytes, int ratio) {
    this.smallTableBytes = smallTableBytes;
    this.ratio = ratio;
  }

  /** A table below this size could be broadcast. */
  public long smallTableBytes() {
    return smallTableBytes;
  }

  public boolean isSmall(long bytesOnDisk) {
    return bytesOnDisk < smallTableBytes;
  }

  /** How many times the threshold a broadcast may take in memory. */
  public int ratio() {
    return ratio;
  }

  /**
   * Returns the size on disk or the size in memory divided by the ratio, whichever is larger. Data
   * that takes little memory always keeps its size on disk.
   */
  private double plannedSize(double onDisk, double inMemory) {
    return inMemory > HARMLESS_BYTES ? Math.max(onDisk, inMemory / ratio) : onDisk;
  }

  /** The most bytes that a broadcast may take in memory under this broadcast threshold. */
  public double memoryLimit(long threshold) {
    return Math.max(HARMLESS_BYTES, (double) threshold * ratio);
  }

  /** Whether the table is small, and some of its partitions have no decoded size yet. */
  public boolean awaitsDecodedSizes(TableTotals partitions) {
    return isSmall(partitions.size()) && partitions.undecoded() > 0;
  }

  /**
   * Returns a partitioned table's total, including its planned size. Empty if any partition has not
   * been measured.
   */
  public Optional<Measurement> total(StoredTable table, TableTotals partitions) {
    boolean skewed = partitions.isSkewed(table.hasSkewedCounts());
    return partitions
        .total()
        .map(total -> total.withPlannedSize(plannedSize(table, partitions)).withSkew(skewed));
  }

  /**
   * Raises the planned size of a partition that is far larger in memory than on disk. The raised
   * size is stored as {@code rawDataSize}, on which Spark plans a pruned scan through a SerDe.
   *
   * <p>Array and map elements count as rows only if a stock metastore would hold no size for the
   * partition. That way they prevent no broadcast that Spark would make without FreshStats.
   */
  public Measurement guardPartition(StatsTarget partition, Measurement measured) {
    DecodedSize decoded = measured.decodedSize().orElse(DecodedSize.ZERO);
    if (partition.isReadAsFiles() || decoded.isAssumed()) {
      return measured;
    }
    double planned =
        decoded.total() / ratio > measured.size()
            ? (double) decoded.total()
            : (double) measured.size();
    if (partition.hasCollections() && SizeOrigin.hasNoSizeOnStock(partition)) {
      double exploded =
          decoded.total() * elementsPerRow(decoded, measured.rows().value().orElse(0));
      planned = plannedSize(planned, exploded);
    }
    return measured.withPlannedSize((long) Math.min(planned, MAX_PLANNED_BYTES));
  }

  /** The factor by which {@code explode} can multiply the rows; at least 1. */
  private static double elementsPerRow(DecodedSize decoded, long rows) {
    return rows == 0 ? 1 : Math.max(1, (double) decoded.elementsAtMost() / rows);
  }

  /** The estimated size of all of the table's rows in Spark's memory, if enough is known. */
  public OptionalLong sizeInMemory(StoredTable table, TableTotals partitions) {
    return partitions.unmeasured() > 0 || partitions.undecoded() > 0
        ? OptionalLong.empty()
        : OptionalLong.of((long) new Estimate(table.layout(), partitions, 1).allColumns());
  }

  /**
   * Returns a partitioned table's planned size: its bytes on disk, or its worst projection divided
   * by the ratio if that is more. A small table has {@link #UNKNOWN_SIZE} until all of its
   * partitions have a decoded size.
   */
  private long plannedSize(StoredTable table, TableTotals partitions) {
    if (awaitsDecodedSizes(partitions)) {
      return UNKNOWN_SIZE;
    }
    double copies =
        table.layout().hasCollections
            ? elementsPerRow(partitions.decodedSize(), partitions.countedRows())
            : 1;
    Estimate estimate = new Estimate(table.layout(), partitions, copies);
    // The hash table is left out for ordinary tables, so that they keep their exact size.
    boolean unusual = estimate.allColumns() / ratio > partitions.size();
    double worst = estimate.worstProjection(unusual ? HASH_ENTRY_BYTES : 0);
    return Math.max(partitions.size(), (long) Math.min(worst / ratio, MAX_PLANNED_BYTES));
  }

  /** Estimates the memory that a table's rows take in Spark. Unknown rows and bytes count as 0. */
  private static final class Estimate {
    private final RowLayout layout;
    private final double rows;
    private final double decodedBytes;
    private final double largestColumn;

    /** Counts each row {@code copies} times, to allow for {@code explode}. */
    Estimate(RowLayout layout, TableTotals partitions, double copies) {
      int variableColumns = layout.variableWidths.length;
      // The decoded size of a text file includes the digits of its numbers. If every column has a
      // fixed width, the words of the counted rows already cover those values.
      boolean allFixed = variableColumns == 0 && layout.widths.length > 0;
      DecodedSize decoded = partitions.decodedSize();
      this.layout = layout;
      this.rows = copies * partitions.countedRows();
      this.decodedBytes = allFixed && partitions.uncounted() == 0 ? 0 : copies * decoded.total();
      this.largestColumn =
          Math.max(copies * decoded.largestColumn(), decodedBytes / Math.max(1, variableColumns));
    }

    double allColumns() {
      return bytes(layout.widths.length, decodedBytes);
    }

    /**
     * Returns the table size at which Spark underestimates no projection. Spark scales a table's
     * size by the assumed widths of the selected columns, whatever those columns really hold.
     *
     * <p>The first loop tries the narrowest columns. The second tries the narrowest variable-width
     * columns, as if they held the most data.
     */
    double worstProjection(int extraPerRow) {
      double extra = rows * extraPerRow;
      double worst = scaledUp(allColumns() + extra, 1);
      double wholeWidth = WORD + (double) Arrays.stream(layout.widths).sum();
      double width = WORD;
      for (int columns = 1; columns <= layout.widths.length; columns++) {
        width += layout.widths[columns - 1];
        worst = Math.max(worst, scaledUp(bytes(columns, 0) + extra, wholeWidth / width));
      }
      width = WORD;
      for (int columns = 1; columns <= layout.variableWidths.length; columns++) {
        width += layout.variableWidths[columns - 1];
        double held = bytes(columns, Math.min(decodedBytes, columns * largestColumn));
        worst = Math.max(worst, scaledUp(held + extra, wholeWidth / width));
      }
      return worst;
    }

    private double bytes(int columns, double theirDecodedBytes) {
      return rows * WORD * (1 + columns) + theirDecodedBytes;
    }

    /** Scales a projection's bytes up to the whole table; 0 if the projection is harmless. */
    private static double scaledUp(double bytes, double factor) {
      return bytes > HARMLESS_BYTES ? bytes * factor : 0;
    }
  }
}
