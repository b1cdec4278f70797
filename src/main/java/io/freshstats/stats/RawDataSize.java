package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.stats.Supplement.Field;
import java.util.Optional;

/**
 * A {@code rawDataSize} with the rows and bytes that its writer saw. Hive sizes its map joins by
 * it, so when the files change it is scaled and not removed; always from what the writer saw, so
 * that errors do not add up.
 */
final class RawDataSize {
  /** Rows say little of an overwrite with larger values, so the bytes on disk set a floor. */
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

  /** The broadcast guard's size for a partition. */
  static RawDataSize ofGuard(Measurement measured) {
    long bytes = measured.plannedSize();
    return new RawDataSize(bytes, true, bytes, measured.rows().value().orElse(0), measured.size());
  }

  /** The one in the catalog. Empty for the 0 and -1 by which engines mean that they have none. */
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
      // The metastore renews totalSize by itself, so only the fingerprint knows the older one.
      size = stored.fingerprint().map(it -> it.measurement().size()).orElse(size);
    }
    return Optional.of(
        new RawDataSize(value, false, value, count.rows.orElse(0), size > 0 ? size : measuredSize));
  }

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
