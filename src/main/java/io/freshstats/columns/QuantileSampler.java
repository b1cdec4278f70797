package io.freshstats.columns;

import java.util.SplittableRandom;
import org.apache.datasketches.kll.KllDoublesSketch;

/**
 * Builds a KLL sketch from a sample of the values, because that sketch's updates would otherwise
 * take most of a scan's time.
 *
 * <p>The first {@link #SAMPLES_PER_PHASE} values are all taken. The next phase takes one of every 2
 * values, the next one of every 4, and so on. A sample counts for all the values that it was picked
 * from. So a million values take about 32,000 updates, and the ranks gain a standard error of at
 * most 0.5%.
 */
final class QuantileSampler {
  private static final int SAMPLES_PER_PHASE = 4096;

  private final KllDoublesSketch finished = newSketch();

  /** A fixed place in each stride would distort values that repeat in a cycle. */
  private final SplittableRandom random = new SplittableRandom(1);

  /** The samples of the current phase, each counted once so far. */
  private KllDoublesSketch phase = newSketch();

  /** The number of values that one sample of the current phase stands for; a power of 2. */
  private long stride = 1;

  private long valuesToSkip;
  private long placeInStride;

  private static KllDoublesSketch newSketch() {
    return KllDoublesSketch.newHeapInstance(ColumnSketch.QUANTILE_ACCURACY);
  }

  void add(double value) {
    if (valuesToSkip-- == 0) {
      takeSample(value);
    }
  }

  /** Adds a value that many rows hold, without sampling. */
  void add(double value, long rows) {
    finished.update(value, rows);
  }

  private void takeSample(double value) {
    phase.update(value);
    long restOfStride = stride - 1 - placeInStride;
    if (phase.getN() == SAMPLES_PER_PHASE) {
      endPhase();
      stride *= 2;
    }
    placeInStride = random.nextLong(stride);
    valuesToSkip = restOfStride + placeInStride;
  }

  /**
   * Gives the phase's samples their weight. A merge with a copy of itself doubles a sketch's
   * weights.
   */
  private void endPhase() {
    for (long weight = 1; weight < stride; weight *= 2) {
      KllDoublesSketch copy = newSketch();
      copy.merge(phase);
      phase.merge(copy);
    }
    finished.merge(phase);
    phase = newSketch();
  }

  KllDoublesSketch finish() {
    endPhase();
    return finished;
  }
}
