package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.stats.Supplement.Field;
import java.util.OptionalLong;

/**
 * Tracks which of the stored sizes a stock metastore, one without FreshStats, would hold too. Those
 * sizes stay when our statistics are removed. Any other size is removed, because nobody would keep
 * it up to date.
 *
 * <p>The metastore and the engines give most partitions and unpartitioned tables a {@code
 * totalSize}, so that size stays unless the supplement says that it is ours alone. A partitioned
 * table's {@code totalSize} and any size under Spark's key are ours, unless the supplement says
 * otherwise.
 */
final class SizeOrigin {
  /** The suffix of the dummy location that Spark gives a table which Hive cannot read. */
  private static final String PLACEHOLDER = "-__PLACEHOLDER__";

  private SizeOrigin() {}

  /**
   * Records in a new supplement who supplied the measured size: Spark's ANALYZE, another engine, or
   * only we. Once our own write has stored that size, the parameters no longer show this.
   *
   * @param wanted the statistics that will be stored for the measurement
   */
  static Supplement record(
      Supplement supplement, StatsTarget target, Measurement measured, StatsParameters wanted) {
    if (measured.size() == 0) {
      return supplement;
    }
    StatsParameters stored = target.statistics();
    Supplement old = stored.supplement();
    boolean sameFiles =
        stored
            .recorded()
            .filter(before -> before.filesDigest() == measured.filesDigest())
            .isPresent();
    boolean newlyAnalyzed =
        stored.is(SPARK_TOTAL_SIZE, measured.size())
            && !stored.plannedSize().equals(OptionalLong.of(measured.size()))
            && !PublicationMark.isOn(stored)
            && !stored.wasLastWrittenByFirstRelease();
    Supplement result =
        supplement.withIf(
            newlyAnalyzed || (sameFiles && old.has(Field.ANALYZED_SIZE)), Field.ANALYZED_SIZE);
    if (target.isPartitionedTable()) {
      boolean newlyForeign = stored.is(TOTAL_SIZE, measured.size()) && !holdsOurLastSize(stored);
      return result.withIf(
          newlyForeign || (sameFiles && old.has(Field.FOREIGN_SIZE)), Field.FOREIGN_SIZE);
    }
    // After an invalidation, a missing size proves nothing: we removed it, whoever wrote it.
    boolean own = hasNoSizeOnStock(target) && !stored.isInvalidated();
    return result.withIf(own && wanted.is(TOTAL_SIZE, measured.size()), Field.OWN_SIZE);
  }

  /** Whether a stock metastore would hold no {@code totalSize} above 0 for a partition or table. */
  static boolean hasNoSizeOnStock(StatsTarget target) {
    StatsParameters stored = target.statistics();
    if (stored.number(TOTAL_SIZE).orElse(0) == 0) {
      return true;
    }
    if (!holdsOurLastSize(stored)) {
      return false;
    }
    if (target.isPartitionedTable()) {
      return !stored.supplement().has(Field.FOREIGN_SIZE);
    }
    return target.descriptorLocation().endsWith(PLACEHOLDER)
        || stored.supplement().has(Field.OWN_SIZE);
  }

  /** Whether Spark's ANALYZE had stored the size that our fingerprint has. */
  static boolean wasAnalyzed(StatsParameters stored) {
    return stored.supplement().has(Field.ANALYZED_SIZE);
  }

  private static boolean holdsOurLastSize(StatsParameters stored) {
    return stored.recorded().filter(ours -> stored.is(TOTAL_SIZE, ours.size())).isPresent();
  }
}
