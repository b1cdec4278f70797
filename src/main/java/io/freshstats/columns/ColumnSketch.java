package io.freshstats.columns;

import java.math.BigDecimal;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.datasketches.hll.HllSketch;
import org.apache.datasketches.hll.TgtHllType;
import org.apache.datasketches.hll.Union;
import org.apache.datasketches.kll.KllDoublesSketch;
import org.apache.datasketches.memory.Memory;

/**
 * A mergeable summary of one column's values over any set of partitions. Counts, bounds and lengths
 * are exact. Distinct values come from a HyperLogLog sketch and quantiles from a KLL sketch, whose
 * errors do not grow by merging.
 */
public final class ColumnSketch {
  /** 16,384 buckets: a standard error of 0.8%, in at most 8 KB. */
  static final int LOG_BUCKETS = 14;

  /** A rank error of about 1%, in at most 7 KB. */
  static final int QUANTILE_ACCURACY = 256;

  private final ExactCounts counts = new ExactCounts();
  private final Union distinct = new Union(LOG_BUCKETS);
  private final KllDoublesSketch quantiles = KllDoublesSketch.newHeapInstance(QUANTILE_ACCURACY);

  public ColumnSketch add(SerializedSketch other) {
    counts.add(ExactCounts.of(other));
    if (other.distinctValues().length > 0) {
      distinct.update(HllSketch.heapify(other.distinctValues()));
    }
    if (other.quantiles().length > 0) {
      quantiles.merge(KllDoublesSketch.heapify(Memory.wrap(other.quantiles())));
    }
    return this;
  }

  public SerializedSketch pack() {
    return pack(counts, distinct.getResult(TgtHllType.HLL_4), quantiles);
  }

  static SerializedSketch pack(ExactCounts counts, HllSketch distinct, KllDoublesSketch quantiles) {
    return SerializedSketch.of(
        counts.pack(),
        distinct.toCompactByteArray(),
        quantiles.isEmpty() ? new byte[0] : quantiles.toByteArray());
  }

  public long nulls() {
    return counts.nulls;
  }

  /** The number of values that are not null. */
  public long values() {
    return counts.values;
  }

  /** The average length of the values, rounded up; 0 unless they are strings or binaries. */
  public long averageLength() {
    return counts.values == 0 ? 0 : (counts.totalLength + counts.values - 1) / counts.values;
  }

  public long greatestLength() {
    return counts.greatestLength;
  }

  /** Whether the column holds a NaN or an infinity, which lie outside its bounds. */
  public boolean isUnbounded() {
    return counts.unbounded;
  }

  public Optional<BigDecimal> min() {
    return Optional.ofNullable(counts.min);
  }

  public Optional<BigDecimal> max() {
    return Optional.ofNullable(counts.max);
  }

  public long distinctValues() {
    return Math.min(counts.values, Math.round(distinct.getEstimate()));
  }

  /**
   * Returns the {@code bins + 1} boundaries of bins that each hold equally many values; none if the
   * sketch has no quantiles.
   */
  public double[] binEnds(int bins) {
    return quantiles.isEmpty()
        ? new double[0]
        : quantiles.getQuantiles(
            IntStream.rangeClosed(0, bins).mapToDouble(end -> (double) end / bins).toArray());
  }
}
