package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.NUM_FILES;
import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.SPARK_NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.stats.Supplement.Field;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What the statistics of a table or partition should be, in every situation. Pure. Where the files
 * have not been measured, it touches only what has our fingerprint.
 */
public final class StatsPolicy {
  /**
   * An empty table directory is recorded as size 0 once it has stayed empty for this long. Until
   * then it may be the mount point of a file system that is down.
   */
  private static final long BARE_PATIENCE_MILLIS = 30_000;

  private final BroadcastGuard guard;

  public StatsPolicy(BroadcastGuard guard) {
    this.guard = guard;
  }

  /** Compares a target's stored statistics with a measurement of its files. */
  public static StatsDecision decide(StatsTarget target, Measurement measured) {
    return new StatsDecision(target, measured);
  }

  /**
   * The size that Spark planned a table on before a refresh, not counting a moment without one.
   * Empty where it listed the files itself.
   */
  public static OptionalLong lastPlannedSize(StatsTarget table) {
    StatsParameters stored = table.statistics();
    OptionalLong ours = stored.plannedSize();
    if (ours.isPresent()) {
      return ours.getAsLong() == BroadcastGuard.UNKNOWN_SIZE ? OptionalLong.empty() : ours;
    }
    long size = stored.number(SPARK_TOTAL_SIZE).orElse(stored.number(TOTAL_SIZE).orElse(0));
    if (size > 0) {
      return OptionalLong.of(size);
    }
    return table.kind() == StatsTarget.Kind.TABLE_THAT_SPARK_LISTS
        ? OptionalLong.empty()
        : OptionalLong.of(BroadcastGuard.UNKNOWN_SIZE);
  }

  /** Whether a partition's statistics would mislead a reader. What is absent is no fault. */
  public static boolean misdescribes(StatsParameters stored, Measurement measured) {
    return isWrongSize(stored.number(TOTAL_SIZE), measured) || hasWrongCount(stored, measured);
  }

  public static boolean isWrongSize(OptionalLong size, Measurement measured) {
    return size.isPresent() && size.getAsLong() != measured.size();
  }

  /** A stored count of 0 is no fault by itself: writers leave it behind, and readers ignore it. */
  public static boolean hasWrongCount(StatsParameters stored, Measurement measured) {
    long rows = stored.plannedRows();
    return rows > 0 && rows != measured.rows().value().orElse(rows);
  }

  /**
   * Whether a measurement may be stored. A location that is missing measures as empty, but its
   * files may only be out of sight because a mount is down.
   *
   * @param cause why the location was listed
   * @param failingForMillis for how long the attempts to list it have failed; 0 at the first
   *     attempt
   */
  public static boolean trusts(
      StatsTarget target,
      Measurement measured,
      Presence presence,
      Cause cause,
      long failingForMillis) {
    StatsParameters stored = target.statistics();
    boolean partition = target.kind() == StatsTarget.Kind.PARTITION;
    boolean followsEvent = cause.isEvent() && failingForMillis == 0;
    Optional<Measurement> before = stored.fingerprint().map(Fingerprint::measurement);
    if (presence == Presence.PRESENT
        || (!followsEvent && before.filter(measured::hasSameFilesAndFormat).isPresent())) {
      return true;
    }
    if (presence == Presence.BARE) {
      boolean neverHadData = !partition && !before.isPresent() && !stored.claimsData();
      return followsEvent || neverHadData || failingForMillis >= BARE_PATIENCE_MILLIS;
    }
    return presence == Presence.DELETED && (partition || cause.isEvent());
  }

  /**
   * Fills the place of the size that Spark strips from a table with each write, until the next
   * refresh has ended. Without one, Spark would plan on Hive's outdated statistics.
   *
   * <p>A large table gets its old size back. A small one's may be far too small by now, and is
   * suppressed. The key then has the value that Spark assumes without it, because a session that
   * cached the table with no statistics would not tell the metastore of its next write.
   *
   * @param writtenAt is stored, so that no listing from before that write ends the suppression
   */
  public StatsParameters fillSparkSize(StatsTarget table, long writtenAt) {
    StatsParameters stored = table.statistics();
    Optional<Fingerprint> fingerprint = stored.fingerprint();
    if (!fingerprint.isPresent() || stored.analysisDigest() != 0) {
      return stored;
    }
    if (!isSmall(stored)) {
      return stored.lostSparkSize()
          ? stored.with(SPARK_TOTAL_SIZE, stored.plannedSize().orElse(0))
          : stored;
    }
    return stored
        .with(SPARK_TOTAL_SIZE, BroadcastGuard.UNKNOWN_SIZE)
        .withRecord(
            table.kind(), fingerprint.get(), stored.supplement().with(Field.SUPPRESSED, writtenAt));
  }

  /**
   * Tells whether a table's total may be stored only after all of its partitions have been listed.
   * That is so after a write to a small table, after a withdrawal, and after an ANALYZE that may
   * have seen other files than we have.
   *
   * <p>Returns 0 if no full listing is needed, and otherwise a number that identifies the need. A
   * full listing meets the need only if the table had the same number when that listing began. So a
   * listing cannot answer for a write that came after its start, on any metastore.
   */
  public long needForFullListing(StatsParameters table) {
    boolean written =
        isSmall(table) && (table.lostSparkSize() || table.supplement().has(Field.SUPPRESSED));
    boolean analyzed = table.hasUnseenAnalysis() && !PublicationMark.isCurrent(table);
    if (!written && !analyzed && !table.isInvalidated()) {
      return 0;
    }
    long writtenAt = table.supplement().number(Field.SUPPRESSED).orElse(0);
    return Digest.of(String.valueOf(table.fingerprintText()), writtenAt, table.analysisDigest())
        | 1;
  }

  private boolean isSmall(StatsParameters stored) {
    return stored.fingerprint().filter(it -> guard.isSmall(it.measurement().size())).isPresent();
  }

  /** Whether a table could be broadcast, as far as its statistics show. */
  public boolean mayBeSmall(StatsParameters table) {
    return table.fingerprint().isPresent()
        ? isSmall(table)
        : guard.isSmall(table.number(TOTAL_SIZE).orElse(0));
  }

  /**
   * Returns the statistics without a size on which Spark would broadcast the table. Spark's row
   * count goes too, because its cost-based optimizer would work a size out from that.
   */
  public static StatsParameters hideSparkSize(StatsParameters table) {
    boolean sized = table.hasSparkKeys() || table.number(TOTAL_SIZE).orElse(0) > 0;
    return table.fingerprint().isPresent() && sized
        ? table.with(SPARK_TOTAL_SIZE, BroadcastGuard.UNKNOWN_SIZE).without(SPARK_NUM_ROWS)
        : table;
  }

  /**
   * Undoes {@link #hideSparkSize} in a copy that its reader writes back.
   *
   * @param sawHidden whether the client has just had such a copy. Its ANALYZE then takes the table
   *     for changed, and drops statistics that it would have kept.
   */
  public static StatsParameters restoreSparkSize(
      StatsParameters sent, StatsParameters stored, boolean sawHidden) {
    if (sent.isFingerprinted() && sent.hasUnknownSparkSize()) {
      return sent.withoutSparkKeys().plusSparkKeysOf(stored);
    }
    OptionalLong size = sent.number(SPARK_TOTAL_SIZE);
    OptionalLong rows = sent.number(SPARK_NUM_ROWS);
    boolean sameData =
        size.isPresent()
            && size.equals(stored.number(SPARK_TOTAL_SIZE))
            && (!rows.isPresent() || rows.equals(stored.number(SPARK_NUM_ROWS)));
    return sawHidden && sameData ? sent.plusSparkKeysOf(stored) : sent;
  }

  /**
   * Removes every size of ours and Spark's that may have become too small, and records that. The
   * job's note stays, because the table is still meant to have column statistics.
   */
  public static StatsParameters invalidate(StatsTarget target) {
    StatsParameters stored = target.statistics();
    if (!stored.isFingerprinted() || stored.isInvalidated()) {
      return stored;
    }
    return remove(target, /* keepsStockSizes= */ false)
        .withoutSparkKeys()
        .invalidated(target.kind());
  }

  /**
   * Removes what we wrote and nobody will keep fresh. What others wrote stays, and so does a size
   * that a stock metastore would hold too.
   */
  public static StatsParameters remove(StatsTarget target) {
    StatsParameters result = remove(target, /* keepsStockSizes= */ true);
    // The note stays on a table that only the job serves, as its statistics do.
    return target.statistics().isFingerprinted() ? result.withoutAnalysisNote() : result;
  }

  private static StatsParameters remove(StatsTarget target, boolean keepsStockSizes) {
    StatsParameters stored = ColumnPolicy.remove(target, target.statistics()).withoutDelivery();
    // The job can serve a table that the listener is told to leave alone.
    if (stored.isFingerprinted()) {
      stored = PublicationMark.unpublish(stored);
    }
    StatsParameters result = stored.withoutRecord();
    Optional<Measurement> ours = stored.fingerprint().map(Fingerprint::measurement);
    if (!ours.isPresent()) {
      return result;
    }
    long size = ours.get().size();
    if (stored.hasOurRawDataSize()) {
      result = result.without(RAW_DATA_SIZE);
    }
    boolean keptUpByEngine =
        stored.isFlaggedAccurate()
            || (stored.number(NUM_ROWS).isPresent() && !stored.hasOurCount());
    if (!keptUpByEngine) {
      result = result.without(NUM_ROWS);
    }
    // No engine keeps the size of a whole partitioned table up, and Spark would plan on it.
    if (stored.is(TOTAL_SIZE, size)
        && (!keptUpByEngine || target.isPartitionedTable())
        && (!keepsStockSizes || SizeOrigin.hasNoSizeOnStock(target))) {
      result = result.without(TOTAL_SIZE, NUM_FILES);
    }
    boolean sparkSizeIsOurs =
        stored.analysisDigest() == 0
            && (stored.is(SPARK_TOTAL_SIZE, size)
                || stored.hasUnknownSparkSize()
                || stored.number(SPARK_TOTAL_SIZE).equals(stored.plannedSize()));
    if (sparkSizeIsOurs) {
      result = result.withoutSparkKeys();
    }
    // A write that is still unmeasured would have removed ANALYZE's size on stock too.
    if (SizeOrigin.wasAnalyzed(stored)
        && !result.hasSparkKeys()
        && !stored.supplement().has(Field.SUPPRESSED)) {
      result = result.with(SPARK_TOTAL_SIZE, size);
    }
    return result;
  }

  /**
   * Notes that a size is no longer ours alone. A stock metastore measures a partition or an
   * unpartitioned table when a client alters it, so from then on it would hold a size too.
   */
  public static StatsParameters releaseOwnSize(StatsParameters sent) {
    return sent.supplement().has(Field.OWN_SIZE)
        ? sent.withSupplement(sent.supplement().without(Field.OWN_SIZE))
        : sent;
  }

  /**
   * A table's statistics for a user who may not alter it. Spark ends each write with an alter if it
   * sees any size, so it must see one only where it would on a stock metastore.
   */
  public static StatsParameters withoutOurSize(StatsTarget table) {
    StatsParameters stock = uninstall(table);
    // Spark loses nothing without the size of a table that it lists by itself.
    boolean needsHiveSize =
        table.kind() != StatsTarget.Kind.TABLE_THAT_SPARK_LISTS
            && stock.number(TOTAL_SIZE).orElse(0) > 0;
    if (needsHiveSize || stock.hasSparkKeys() || stock.number(RAW_DATA_SIZE).orElse(0) > 0) {
      return table.statistics();
    }
    StatsParameters unsized = table.statistics().withoutSparkKeys();
    return unsized.number(TOTAL_SIZE).orElse(0) > 0 ? unsized.without(TOTAL_SIZE) : unsized;
  }

  /**
   * Removes what {@link #remove} does, and also what the job has published on a table that the
   * listener never covered.
   */
  public static StatsParameters uninstall(StatsTarget target) {
    return PublicationMark.unpublish(remove(target)).withoutAnalysisNote();
  }
}
