package io.freshstats.columns;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Range;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What is known exactly of a column's values, and merges without loss. */
public final class ExactCounts {
  long nulls;
  long values;
  long totalLength;
  long greatestLength;

  /** Whether a NaN or an infinity was seen, which the bounds cannot hold. */
  boolean unbounded;

  @Nullable BigDecimal min;
  @Nullable BigDecimal max;

  public static ExactCounts of(SerializedSketch sketch) {
    return unpack(ByteBuffer.wrap(sketch.counts()));
  }

  public boolean hasNulls() {
    return nulls > 0;
  }

  /** Whether any value is not null. */
  public boolean hasValues() {
    return values > 0;
  }

  /** The least and the greatest value; empty for strings, and if a NaN or an infinity was seen. */
  public Optional<Range<BigDecimal>> bounds() {
    return min == null || max == null || unbounded
        ? Optional.empty()
        : Optional.of(Range.closed(min, max));
  }

  void include(BigDecimal value) {
    min = min == null ? value : min.min(value);
    max = max == null ? value : max.max(value);
  }

  void add(ExactCounts other) {
    nulls += other.nulls;
    values += other.values;
    totalLength += other.totalLength;
    greatestLength = Math.max(greatestLength, other.greatestLength);
    unbounded |= other.unbounded;
    if (other.min != null && other.max != null) {
      include(other.min);
      include(other.max);
    }
  }

  byte[] pack() {
    byte[] bounds = (min == null ? "" : min + " " + max).getBytes(UTF_8);
    return ByteBuffer.allocate(4 * Long.BYTES + 1 + Short.BYTES + bounds.length)
        .putLong(nulls)
        .putLong(values)
        .putLong(totalLength)
        .putLong(greatestLength)
        .put((byte) (unbounded ? 1 : 0))
        .putShort((short) bounds.length)
        .put(bounds)
        .array();
  }

  /** Reads the fields, and leaves the buffer just after them. */
  static ExactCounts unpack(ByteBuffer summary) {
    ExactCounts counts = new ExactCounts();
    counts.nulls = summary.getLong();
    counts.values = summary.getLong();
    counts.totalLength = summary.getLong();
    counts.greatestLength = summary.getLong();
    counts.unbounded = summary.get() != 0;
    byte[] bounds = new byte[summary.getShort()];
    summary.get(bounds);
    if (bounds.length > 0) {
      for (String bound : new String(bounds, UTF_8).split(" ", -1)) {
        counts.include(new BigDecimal(bound));
      }
    }
    return counts;
  }
}
