package io.freshstats.columns;

import java.math.BigDecimal;
import java.math.RoundingMode;
import org.apache.datasketches.hll.HllSketch;
import org.apache.datasketches.hll.TgtHllType;

/**
 * Builds the sketch of one column from its values, which must all be of one type. This is the inner
 * loop of a scan. Each value comes with the number of rows that hold it; for a partition column,
 * that is all rows of the partition.
 */
public final class Collector {
  private static final int RECENT_BITS = 10;

  private final ExactCounts counts = new ExactCounts();
  private final HllSketch distinct = new HllSketch(ColumnSketch.LOG_BUCKETS, TgtHllType.HLL_8);
  private final QuantileSampler quantiles = new QuantileSampler();

  /**
   * Values that were added lately, each in a slot that its bits choose. Many columns repeat a few
   * values, and looking here costs far less than adding a value to the distinct ones again.
   */
  private final long[] recent = new long[1 << RECENT_BITS];

  private final int scale;
  private final double unit;

  private long leastLong = Long.MAX_VALUE;
  private long greatestLong = Long.MIN_VALUE;
  private double leastDouble = Double.POSITIVE_INFINITY;
  private double greatestDouble = Double.NEGATIVE_INFINITY;

  /**
   * Creates a collector for a column with this decimal scale, which is 0 for other types. {@link
   * #addLong} takes a decimal unscaled: 1.25 at scale 2 is 125.
   */
  public Collector(int scale) {
    this.scale = scale;
    this.unit = Math.pow(10, scale);
    // Every other slot starts with 0, which does not belong there. Slot 0 is where 0 belongs.
    recent[0] = 1;
  }

  public void addNull(long rows) {
    counts.nulls += rows;
  }

  public void addLong(long value, long rows) {
    leastLong = Math.min(leastLong, value);
    greatestLong = Math.max(greatestLong, value);
    addDistinct(value);
    addNumber((double) value / unit, rows);
  }

  public void addDouble(double value, long rows) {
    if (!Double.isFinite(value)) {
      counts.unbounded = true;
      counts.values += rows;
      return;
    }
    leastDouble = value < leastDouble ? value : leastDouble;
    greatestDouble = value > greatestDouble ? value : greatestDouble;
    distinct.update(value);
    addNumber(value, rows);
  }

  /** Adds a decimal that is too wide for a long. */
  public void addDecimal(BigDecimal value, long rows) {
    counts.include(value);
    distinct.update(value.setScale(scale, RoundingMode.HALF_UP).unscaledValue().toByteArray());
    addNumber(value.doubleValue(), rows);
  }

  /** Adds a string or binary by its hash and length. Such columns get no bounds or quantiles. */
  public void addHashed(long hash, int length, long rows) {
    addDistinct(hash);
    counts.values += rows;
    counts.totalLength += length * rows;
    counts.greatestLength = Math.max(counts.greatestLength, length);
  }

  private void addDistinct(long value) {
    int slot = (int) ((value * 0x9e3779b97f4a7c15L) >>> (Long.SIZE - RECENT_BITS));
    if (recent[slot] != value) {
      recent[slot] = value;
      distinct.update(value);
    }
  }

  private void addNumber(double value, long rows) {
    counts.values += rows;
    if (rows == 1) {
      quantiles.add(value);
    } else {
      quantiles.add(value, rows);
    }
  }

  public SerializedSketch pack() {
    if (leastLong <= greatestLong) {
      counts.include(BigDecimal.valueOf(leastLong, scale));
      counts.include(BigDecimal.valueOf(greatestLong, scale));
    }
    if (leastDouble <= greatestDouble) {
      counts.include(BigDecimal.valueOf(leastDouble));
      counts.include(BigDecimal.valueOf(greatestDouble));
    }
    return ColumnSketch.pack(counts, distinct.copyAs(TgtHllType.HLL_4), quantiles.finish());
  }
}
