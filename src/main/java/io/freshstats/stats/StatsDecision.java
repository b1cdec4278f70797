package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.ACCURACY_FLAG;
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
 * What the statistics of a partition or table should be, from what is stored and what was measured.
 * Pure, and settled after one step: applied to its own result it changes nothing.
 */
public final class StatsDecision {
  /** How long an engine's contradicted statistics are left alone, since its write may be ending. */
  public static final long GRACE_MILLIS = 4000;

  /** Hive updates them in a later stage of its query, which may have to wait for its cluster. */
  public static final long HIVE_GRACE_MILLIS = 10 * 60_000;

  private final StatsTarget target;
  private final StatsParameters stored;
  private final Optional<Measurement> previous;
  private final Measurement measured;
  private final StoredCount count;

  StatsDecision(StatsTarget target, Measurement measured) {
    this.target = target;
    this.stored = target.statistics();
    this.previous = stored.fingerprint().map(Fingerprint::measurement);
    this.measured = measured;
    this.count = new StoredCount(stored, measured);
  }

  /** The count that the catalog already holds for exactly these files, so that none is opened. */
  public Optional<RowCount> storedCount() {
    if (stored.isFlaggedAccurate()
        && count.sizeFitsFiles()
        && count.rows.isPresent()
        && !flagIsSuspect()) {
      return Optional.of(RowCount.exact(count.rows.getAsLong()));
    }
    return previous
        .filter(measured::hasSameFilesAndFormat)
        .map(Measurement::rows)
        .filter(rows -> rows.state() != RowCount.State.PENDING);
  }

  /** The decoded size that the catalog already holds for exactly these files. */
  public Optional<DecodedSize> storedDecodedSize() {
    return previous
        .filter(measured::hasSameFilesAndFormat)
        .flatMap(same -> stored.supplement().decodedSize());
  }

  /** Whether the files differ from those of the fingerprint. False without a fingerprint. */
  public boolean filesChanged() {
    return count.filesChanged();
  }

  /**
   * Whether a change of the files may be no more than a move to another storage class, for which
   * GCS gives them new times. That is enough to keep estimates, but never to keep our count.
   */
  public boolean mayOnlyHaveChangedTier() {
    return target.storage().location().startsWith("gs:")
        && previous
            .filter(it -> it.size() == measured.size() && it.files() == measured.files())
            .isPresent();
  }

  /**
   * Whether the files contradict statistics that we cannot simply replace: those that Hive has
   * flagged as accurate, or another engine's count where we have none.
   */
  public boolean disputes() {
    OptionalLong rows = measured.rows().value();
    if (stored.isFlaggedAccurate()) {
      return !count.sizeFitsFiles()
          || (rows.isPresent() ? !rows.equals(count.rows) : count.isLeftBehind());
    }
    return !rows.isPresent()
        && count.rows.orElse(0) > 0
        && !stored.hasOurCount()
        && !count.isForeignAndCurrent();
  }

  /** How much longer disputed statistics are left to their engine; 0 if they are not. */
  public long graceLeft(long now) {
    long elapsed = Math.abs(now - stored.disputedSince().orElse(now));
    return disputes() ? Math.max(0, grace() - elapsed) : 0;
  }

  private long grace() {
    if (!stored.isFlaggedAccurate()) {
      return GRACE_MILLIS;
    }
    if (isOurPositiveCount()) {
      // ANALYZE NOSCAN has flagged a count of ours, from which Hive would answer queries.
      return 0;
    }
    if (measured.isLastWrittenByHive()) {
      return HIVE_GRACE_MILLIS;
    }
    // Spark's write to a new partition leaves a flagged 0 beside its files. If the files have
    // changed once more, nobody is about to correct it.
    boolean abandoned =
        stored.is(NUM_ROWS, 0) && stored.number(TOTAL_SIZE).orElse(0) > 0 && !count.sizeFitsFiles();
    return abandoned ? 0 : GRACE_MILLIS;
  }

  /**
   * Whether a count is known but would mislead Trino: it is below what the column statistics say,
   * or Trino would take it for typical of far larger partitions that have none.
   */
  public boolean suppressesCount() {
    OptionalLong rows = measured.rows().value();
    return rows.isPresent()
        && (rows.getAsLong() < target.columnRows().minRows() || target.isInSkewedTable())
        && !count.isForeignAndCurrent();
  }

  /**
   * The statistics to store.
   *
   * @param now in milliseconds since 1970
   */
  public StatsParameters apply(long now) {
    boolean inGrace = graceLeft(now) > 0;
    boolean leftToEngine = inGrace || (stored.isFlaggedAccurate() && !disputes());
    Optional<RawDataSize> raw = RawDataSize.ofStored(stored, count, measured.size());
    StatsParameters result = stored;
    if (!leftToEngine) {
      raw = updated(raw);
      result = withHiveKeys(raw);
    }
    boolean staysOurs = isOurPositiveCount() && count.rows.equals(measured.rows().value());
    boolean foreignCount =
        leftToEngine ? count.rows.isPresent() && !staysOurs : count.isForeignAndCurrent();
    result =
        ColumnPolicy.review(target, withSparkKeys(result, foreignCount), measured.filesDigest());
    Supplement supplement = SizeOrigin.record(supplement(foreignCount), target, measured, result);
    OptionalLong dispute =
        inGrace ? OptionalLong.of(stored.disputedSince().orElse(now)) : OptionalLong.empty();
    return result.withRecord(
        target.kind(),
        Fingerprint.of(measured, result.analysisDigest(), dispute),
        raw.map(it -> it.recordIn(supplement)).orElse(supplement));
  }

  /** Hive gives a new table the same 0 as we do, so a 0 is nobody's in particular. */
  private boolean isOurPositiveCount() {
    return stored.hasOurCount() && count.rows.orElse(0) > 0;
  }

  private Supplement supplement(boolean foreignCount) {
    Supplement supplement =
        Supplement.NONE
            .withIf(foreignCount, Field.FOREIGN, count.rows.orElse(0))
            .withIf(measured.isUnopened(), Field.UNOPENED)
            .withIf(measured.dueSince().isPresent(), Field.DUE, measured.dueSince().orElse(0));
    if (target.kind() != StatsTarget.Kind.PARTITION) {
      return supplement
          .withIf(measured.plannedSize() != measured.size(), Field.PLANNED, measured.plannedSize())
          .withIf(measured.isSkewed(), Field.SKEWED);
    }
    return measured
        .decodedSize()
        .filter(decoded -> measured.size() > 0)
        .map(
            decoded ->
                supplement.with(target.hasCollections() ? decoded : decoded.withoutElements()))
        .orElse(supplement)
        .withIf(measured.rows().isRuledOut() && !foreignCount, Field.UNCOUNTED);
  }

  private Optional<RawDataSize> updated(Optional<RawDataSize> raw) {
    boolean replaceable = raw.map(it -> it.ours).orElse(true);
    if (replaceable
        && target.kind() == StatsTarget.Kind.PARTITION
        && measured.decodedSize().isPresent()) {
      return measured.plannedSize() > measured.size()
          ? Optional.of(RawDataSize.ofGuard(measured))
          : Optional.empty();
    }
    return raw.map(it -> it.scaledTo(measured));
  }

  private StatsParameters withHiveKeys(Optional<RawDataSize> raw) {
    StatsParameters result =
        stored.with(TOTAL_SIZE, measured.size()).with(NUM_FILES, measured.files());
    if (describesTheseFiles()) {
      result = result.withoutBasicFlag();
    } else {
      result = result.without(RAW_DATA_SIZE, ACCURACY_FLAG);
    }
    if (raw.isPresent()) {
      result = result.with(RAW_DATA_SIZE, raw.get().value);
    } else if (stored.hasOurRawDataSize()) {
      result = result.without(RAW_DATA_SIZE);
    }

    OptionalLong rows = measured.rows().value();
    if (rows.isPresent() && !suppressesCount()) {
      return result.with(NUM_ROWS, rows.getAsLong());
    }
    return count.isForeignAndCurrent() ? result : result.without(NUM_ROWS);
  }

  /** Whether what other engines stored, such as the flags of their columns, still holds. */
  private boolean describesTheseFiles() {
    OptionalLong rows = measured.rows().value();
    boolean wrongCount = rows.isPresent() && count.rows.isPresent() && !rows.equals(count.rows);
    if (stored.isFlaggedAccurate()) {
      // Only the count may be lacking.
      return count.sizeFitsFiles() && !count.rows.isPresent() && !filesChanged();
    }
    if (count.isUndisturbed()) {
      return true;
    }
    return previous.isPresent()
        ? count.isForeignAndCurrent() && !count.isLeftBehind()
        : count.sizeFitsFiles() && !wrongCount;
  }

  private StatsParameters withSparkKeys(StatsParameters hiveKeys, boolean foreignCount) {
    StatsParameters result = sparkKeysDescribeTheseFiles() ? hiveKeys : hiveKeys.withoutSparkKeys();
    if (target.table() != null
        && target.kind() != StatsTarget.Kind.PARTITION
        && PublicationMark.isOfOtherColumns(target.table())) {
      result = PublicationMark.unpublish(result);
    }
    if (!result.number(SPARK_NUM_ROWS).isPresent()) {
      result = result.without(SPARK_NUM_ROWS);
    }
    boolean analyzed = result.analysisDigest() != 0;
    if (target.kind() == StatsTarget.Kind.PARTITION) {
      boolean sized = result.hasSparkKeys() || mustHideCountFromSpark(result, foreignCount);
      return sized ? result.with(SPARK_TOTAL_SIZE, measured.size()) : result;
    }
    if (target.isReadAsFiles() && measured.size() == 0 && (filesChanged() || !analyzed)) {
      // Spark would cache a zero, which would outlive the first write by anyone else. That holds
      // for the one that its TRUNCATE writes too, only because the table had statistics from us.
      return result.withoutSparkKeys();
    }
    boolean guarded = !analyzed || PublicationMark.isAllOurs(result);
    return result.with(SPARK_TOTAL_SIZE, guarded ? measured.plannedSize() : measured.size());
  }

  /**
   * Whether a partition needs a size under Spark's key, which makes Spark ignore its {@code
   * numRows}.
   *
   * <p>Spark sums the counts of the partitions that it reads through a SerDe, and its adaptive
   * optimizer takes that sum for a hard maximum. A count that is behind, or any count under {@code
   * explode}, can then change a result. Another engine's count stays visible, as it is on stock,
   * unless that engine has only added to a count of ours.
   */
  private boolean mustHideCountFromSpark(StatsParameters wanted, boolean foreignCount) {
    return target.storage().engine() == Storage.Engine.HIVE
        && wanted.number(NUM_ROWS).orElse(0) > 0
        && (!foreignCount || (stored.hasSparkKeys() && stored.analysisDigest() == 0));
  }

  private boolean sparkKeysDescribeTheseFiles() {
    if (!previous.isPresent() || stored.hasUnseenAnalysis()) {
      return stored.is(SPARK_TOTAL_SIZE, measured.size())
          || PublicationMark.isOf(stored, measured.filesDigest());
    }
    return count.filesAreUnchanged() || mayOnlyHaveChangedTier();
  }

  /**
   * A flagged count is checked against the files if it says that they hold nothing, or if the files
   * changed and it did not. Writers that carry a flag forward without counting leave both behind.
   */
  private boolean flagIsSuspect() {
    return count.outlivedItsFiles()
        || stored.disputedSince().isPresent()
        || (stored.is(NUM_ROWS, 0) && measured.size() > 0);
  }
}
