package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.stats.Supplement.Field;
import java.util.Optional;

/**
 * A {@code rawDataSize}, with the row count and the bytes on disk at the time it was written.
 *
 * <p>Hive sizes its map joins by this value, so a change of the files scales it and does not remove
 * it. Scaling always starts from the original value, so that errors do not add up.
 */
final class RawDataSize {
  /**
   * The scale factor is at least this fraction of the factor by which the bytes on disk grew. The
   * row count alone would miss an overwrite with larger values.
   */
  private static final double MIN_SHARE_OF_GROWTH = 0.5;

  private static final double MAX_BYTES = 9e17;

  final long value;
  final boolean ours;
  private final long original;
  private final long originalRows;
  private final long originalSize;

  private RawDataSize(long value, boolean ours, long original, long rows, long size) {
    this.value = value;
    this.ours = ours;
    this.original = original;
    this.originalRows = rows;
    this.originalSize = size;
  }

  /** The value that the broadcast guard gives a partition: its planned size. */
  static RawDataSize ofGuard(Measurement measured) {
    long bytes = measured.plannedSize();
    return new RawDataSize(bytes, true, bytes, measured.rows().value().orElse(0), measured.size());
  }

  /**
   * Reads the stored value, with its origin if our supplement has recorded that. Empty for a 0 or
   * -1 by which an engine means "unknown".
   */
  static Optional<RawDataSize> ofStored(
      StatsParameters stored, StoredCount count, long measuredSize) {
    long value = stored.number(RAW_DATA_SIZE).orElse(-1);
    Supplement recorded = stored.supplement();
    Optional<long[]> known = recorded.numbers(Field.RAW).filter(raw -> raw[0] == value);
    if (known.isPresent()) {
      long[] raw = known.get();
      return Optional.of(
          new RawDataSize(value, recorded.has(Field.OWN_RAW), raw[1], raw[2], raw[3]));
    }
    if (value <= 0) {
      return Optional.empty();
    }
    long size = stored.number(TOTAL_SIZE).orElse(0);
    if (count.isUndisturbed() || (count.outlivedItsFiles() && !recorded.has(Field.RAW))) {
      // The metastore updates totalSize by itself, so only our fingerprint still has the size that
      // this rawDataSize belongs to.
      size = stored.fingerprint().map(fingerprint -> fingerprint.measurement().size()).orElse(size);
    }
    return Optional.of(
        new RawDataSize(value, false, value, count.rows.orElse(0), size > 0 ? size : measuredSize));
  }

  /** Scales the original value by the growth in rows, or by that in bytes if a count is missing. */
  RawDataSize scaledTo(Measurement measured) {
    double growth = originalSize == 0 ? 1 : (double) measured.size() / originalSize;
    if (originalRows > 0 && measured.rows().value().isPresent()) {
      double byRows = (double) measured.rows().value().getAsLong() / originalRows;
      growth = Math.max(byRows, MIN_SHARE_OF_GROWTH * growth);
    }
    long scaled = measured.size() == 0 ? 0 : Math.round(Math.min(MAX_BYTES, original * growth));
    return new RawDataSize(scaled, ours, original, originalRows, originalSize);
  }

  Supplement recordIn(Supplement supplement) {
    return supplement
        .with(Field.RAW, value, original, originalRows, originalSize)
        .withIf(ours, Field.OWN_RAW);
  }
}
