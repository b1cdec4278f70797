package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.NUM_FILES;
import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.stats.Supplement.Field;
import java.util.Optional;

/** The changes that need no look at the files. Each touches only what has our fingerprint. */
public final class Amendments {
  private Amendments() {}

  /**
   * Fills the place of the size that Spark strips from a table with each write. Without one, Spark
   * would plan on Hive's outdated statistics until the next refresh has ended. A large table gets
   * its old size back, and a small one's is {@linkplain #suppress suppressed}.
   */
  public static StatsParameters restore(StatsTarget table, BroadcastGuard guard) {
    StatsParameters stored = table.statistics();
    if (!stored.lostSparkSize()) {
      return stored;
    }
    return isSmall(stored, guard)
        ? suppress(table, guard)
        : stored.with(SPARK_TOTAL_SIZE, stored.plannedSize().orElse(0));
  }

  /**
   * Hides the size of a small table that has been written to, since it may be far too small by now.
   * The key stays, with the value that Spark assumes without it: a session that cached the table
   * with no statistics would not tell the metastore of its next write.
   */
  public static StatsParameters suppress(StatsTarget table, BroadcastGuard guard) {
    StatsParameters stored = table.statistics();
    Optional<Fingerprint> fingerprint = stored.fingerprint();
    if (!fingerprint.isPresent() || !isSmall(stored, guard) || stored.analysisDigest() != 0) {
      return stored;
    }
    return stored
        .with(SPARK_TOTAL_SIZE, BroadcastGuard.UNKNOWN_SIZE)
        .withRecord(table.kind(), fingerprint.get(), stored.supplement().with(Field.UNVERIFIED));
  }

  /** Whether a small table has been written to, so that only a later listing may give it a size. */
  public static boolean awaitsListing(StatsParameters table, BroadcastGuard guard) {
    return isSmall(table, guard)
        && (table.lostSparkSize() || table.supplement().has(Field.UNVERIFIED));
  }

  private static boolean isSmall(StatsParameters stored, BroadcastGuard guard) {
    return stored.fingerprint().filter(it -> guard.isSmall(it.measurement().size())).isPresent();
  }

  /** Removes every size of ours and Spark's that may have become too small, and records that. */
  public static StatsParameters withdraw(StatsTarget subject) {
    StatsParameters stored = subject.statistics();
    if (!stored.isFingerprinted() || stored.isInvalidated()) {
      return stored;
    }
    return retract(subject).withoutSparkKeys().withdrawn(subject.kind());
  }

  /** Removes what we wrote and nobody will keep fresh. What others wrote stays. */
  public static StatsParameters retract(StatsTarget subject) {
    StatsParameters stored = subject.statistics();
    StatsParameters result = stored.withoutRecord();
    Optional<Measurement> ours = stored.fingerprint().map(Fingerprint::measurement);
    if (!ours.isPresent()) {
      return result;
    }
    Measurement written = ours.get();
    if (stored.hasOurRawDataSize()) {
      result = result.without(RAW_DATA_SIZE);
    }
    boolean countIsOurs = new StoredCount(stored, written).isOurs();
    if (!stored.isFlaggedAccurate() && (countIsOurs || !stored.number(NUM_ROWS).isPresent())) {
      result = result.without(NUM_ROWS);
      // The metastore refreshes a table's size by itself, so the statistics may differ in part.
      if (stored.is(TOTAL_SIZE, written.size()) && stored.is(NUM_FILES, written.files())) {
        result = result.without(TOTAL_SIZE, NUM_FILES);
      }
    } else if (subject.isPartitionedTable() && stored.is(TOTAL_SIZE, written.size())) {
      // Spark would plan on it, and no engine keeps it up for a whole partitioned table.
      result = result.without(TOTAL_SIZE, NUM_FILES);
    }
    boolean sparkSizeIsOurs =
        subject.kind() != StatsTarget.Kind.PARTITION
            && stored.analysisDigest() == 0
            && (stored.is(SPARK_TOTAL_SIZE, written.size())
                || stored.is(SPARK_TOTAL_SIZE, BroadcastGuard.UNKNOWN_SIZE)
                || stored.number(SPARK_TOTAL_SIZE).equals(stored.plannedSize()));
    return sparkSizeIsOurs ? result.withoutSparkKeys() : result;
  }
}
