package io.freshstats.stats;

import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Keeps Spark from broadcasting a partitioned table that is small on disk and huge in memory, which
 * it would never have done without our statistics. It raises the size that Spark plans on until
 * whatever fits a threshold T takes at most about {@code ratio} times T in memory.
 *
 * <p>Spark plans {@code explode} at the size of its input, although it repeats a row for each
 * element of an array or map. So the guard counts each such element as a row.
 */
public final class BroadcastGuard {
  /** What Spark assumes of a table without statistics. */
  public static final long UNKNOWN_SIZE = Long.MAX_VALUE;

  /** Any driver holds this much, so an estimate below it changes no size. */
  private static final long HARMLESS_BYTES = 16L << 20;

  /** Spark's rows have a word for each field, and one for the null bits. */
  public static final int WORD = 8;

  /** What a hash table spends on each row. It outweighs the rows of a narrow projection. */
  public static final int HASH_ENTRY_BYTES = 32;

  /** Far above any threshold, and short enough to be stored as a number. */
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

  /** The size to plan something on that has these bytes on disk, and those in memory. */
  public double plannedSize(double onDisk, double inMemory) {
    return inMemory > HARMLESS_BYTES ? Math.max(onDisk, inMemory / ratio) : onDisk;
  }

  /** Whether the table is small, and some of its partitions have no decoded size yet. */
  public boolean awaitsDecodedSizes(TableTotals partitions) {
    return isSmall(partitions.size()) && partitions.undecoded() > 0;
  }

  /** A partitioned table's total with the size to plan on, if every partition is measured. */
  public Optional<Measurement> total(StoredTable table, TableTotals partitions) {
    boolean skewed = partitions.isSkewed(table.hasSkewedCounts());
    return partitions
        .total()
        .map(total -> total.withPlannedSize(plannedSize(table, partitions)).withSkew(skewed));
  }

  /**
   * Spark plans a pruned scan through a SerDe on each partition's {@code rawDataSize}, if it has
   * one. So a partition that inflates unusually is given its inflated size. Its arrays count only
   * if the partition has no size on a stock metastore, so that no broadcast of stock's is lost.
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

  /** By how many times {@code explode} can multiply the rows. */
  private static double elementsPerRow(DecodedSize decoded, long rows) {
    return rows == 0 ? 1 : Math.max(1, (double) decoded.elementsAtMost() / rows);
  }

  /** The estimated size of all of the table's rows in Spark's memory, if enough is known. */
  public OptionalLong sizeInMemory(StoredTable table, TableTotals partitions) {
    return partitions.unmeasured() > 0 || partitions.undecoded() > 0
        ? OptionalLong.empty()
        : OptionalLong.of((long) new Estimate(table.layout(), partitions, 1).allColumns());
  }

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

  /** A table's rows in memory. Rows and bytes that are unknown count as none. */
  private static final class Estimate {
    private final RowLayout layout;
    private final double rows;
    private final double content;
    private final double largestColumn;

    /** Takes each row so many times. */
    Estimate(RowLayout layout, TableTotals partitions, double copies) {
      int variableColumns = layout.variableWidths.length;
      // The digits of a text file's numbers become words, which its rows account for.
      boolean allFixed = variableColumns == 0 && layout.widths.length > 0;
      DecodedSize decoded = partitions.decodedSize();
      this.layout = layout;
      this.rows = copies * partitions.countedRows();
      this.content = allFixed && partitions.uncounted() == 0 ? 0 : copies * decoded.total();
      this.largestColumn =
          Math.max(copies * decoded.largestColumn(), content / Math.max(1, variableColumns));
    }

    double allColumns() {
      return bytes(layout.widths.length, content);
    }

    /**
     * Spark scales a table's size by the share that a projection has of the assumed widths, however
     * much its columns really hold. This is the size at which no projection is underestimated.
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
        double held = bytes(columns, Math.min(content, columns * largestColumn));
        worst = Math.max(worst, scaledUp(held + extra, wholeWidth / width));
      }
      return worst;
    }

    private double bytes(int columns, double theirContent) {
      return rows * WORD * (1 + columns) + theirContent;
    }

    private static double scaledUp(double bytes, double factor) {
      return bytes > HARMLESS_BYTES ? bytes * factor : 0;
    }
  }
}
