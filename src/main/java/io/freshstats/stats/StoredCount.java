package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.NUM_FILES;
import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.stats.Supplement.Field;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The {@code numRows} in the catalog: who wrote it, and whether it describes the measured files.
 */
final class StoredCount {
  final OptionalLong rows;

  private final StatsParameters stored;
  private final Supplement recorded;
  private final Optional<Measurement> previous;
  private final Measurement measured;

  StoredCount(StatsParameters stored, Measurement measured) {
    this.rows = stored.number(NUM_ROWS);
    this.stored = stored;
    this.recorded = stored.supplement();
    this.previous = stored.fingerprint().map(Fingerprint::measurement);
    this.measured = measured;
  }

  boolean filesAreUnchanged() {
    return previous.filter(before -> before.filesDigest() == measured.filesDigest()).isPresent();
  }

  boolean filesChanged() {
    return previous.isPresent() && !filesAreUnchanged();
  }

  /** True if the files match our fingerprint, and no dispute about the statistics is open. */
  boolean isUndisturbed() {
    return filesAreUnchanged() && !stored.disputedSince().isPresent();
  }

  boolean sizeFitsFiles() {
    return stored.is(TOTAL_SIZE, measured.size()) && stored.is(NUM_FILES, measured.files());
  }

  /** True if the stored count is the one that we last recorded, although the files have changed. */
  boolean outlivedItsFiles() {
    OptionalLong before =
        recorded.has(Field.FOREIGN)
            ? recorded.number(Field.FOREIGN)
            : previous.map(last -> last.rows().value()).orElse(OptionalLong.empty());
    return rows.isPresent() && rows.equals(before) && !isUndisturbed();
  }

  /**
   * True if a writer changed the files without counting, which leaves the old count in place.
   *
   * <p>A writer that counts changes {@code rawDataSize} too, unless it wrote the same data again.
   * So another engine's count is kept through a rewrite with the same bytes and number of files.
   */
  boolean isLeftBehind() {
    boolean rewritten =
        filesChanged()
            && measured.rows().state() != RowCount.State.PENDING
            && !stored.hasOurCount()
            && !stored.disputedSince().isPresent()
            && previous
                .filter(
                    before ->
                        before.size() == measured.size() && before.files() == measured.files())
                .isPresent();
    return outlivedItsFiles() && stored.rawDataSizeIsUnchanged() && !rewritten;
  }

  /** True if another engine wrote the stored count, and nothing that we know contradicts it. */
  boolean isForeignAndCurrent() {
    if (!rows.isPresent() || stored.hasOurCount()) {
      return false;
    }
    if (measured.rows().value().isPresent()) {
      return rows.equals(measured.rows().value());
    }
    if (rows.getAsLong() == 0 || measured.size() == 0) {
      return rows.getAsLong() == 0 && measured.size() == 0;
    }
    // We have no count to compare, so go by totalSize. A missing size, or the 0 from the table's
    // creation, does not contradict the count.
    long size = stored.number(TOTAL_SIZE).orElse(0);
    return isUndisturbed() || ((size == 0 || size == measured.size()) && !isLeftBehind());
  }
}
