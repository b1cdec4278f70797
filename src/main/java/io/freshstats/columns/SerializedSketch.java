package io.freshstats.columns;

import com.google.auto.value.AutoValue;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/**
 * One column's sketch as bytes. It has three parts, so that a reader can fetch only those that it
 * needs. A part that was not fetched is empty. The parts are large, so their arrays are shared and
 * not copied.
 */
@AutoValue
public abstract class SerializedSketch {
  /** How much of a sketch to fetch. Each level includes the ones before it. */
  public enum Detail {
    COUNTS,
    DISTINCT_VALUES,
    QUANTILES
  }

  /** The exact counts, lengths and bounds, in some 50 bytes. */
  @SuppressWarnings("mutable")
  public abstract byte[] counts();

  /** The HyperLogLog sketch of the distinct values. */
  @SuppressWarnings("mutable")
  public abstract byte[] distinctValues();

  /** The KLL sketch, which only histograms need. Strings and binaries have none. */
  @SuppressWarnings("mutable")
  public abstract byte[] quantiles();

  public static SerializedSketch of(byte[] counts, byte[] distinctValues, byte[] quantiles) {
    return new AutoValue_SerializedSketch(counts, distinctValues, quantiles);
  }

  /**
   * Converts a sketch of the store's format 1, whose summary holds the first two parts. That format
   * has no checksums. So the result is empty if the bytes do not parse, or describe another number
   * of rows than their entry has.
   */
  public static Optional<SerializedSketch> ofFormat1(byte[] summary, byte[] quantiles, long rows) {
    try {
      ByteBuffer buffer = ByteBuffer.wrap(summary);
      ExactCounts.unpack(buffer);
      SerializedSketch sketch =
          of(
              Arrays.copyOf(summary, buffer.position()),
              Arrays.copyOfRange(summary, buffer.position(), summary.length),
              quantiles);
      ColumnSketch parsed = new ColumnSketch().add(sketch);
      return parsed.nulls() + parsed.values() == rows ? Optional.of(sketch) : Optional.empty();
    } catch (RuntimeException damaged) {
      return Optional.empty();
    }
  }
}
