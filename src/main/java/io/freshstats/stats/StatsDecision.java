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
 * Decides the statistics of a partition or table, from what is stored and what was measured. It
 * does no I/O, and a second decision on its own result changes nothing.
 *
 * <p>Statistics are <em>flagged</em> if Hive has marked them as accurate. Flagged statistics and
 * other engines' counts are <em>disputed</em> while the files contradict them. Disputed statistics
 * stay for a <em>grace</em> period, in which their engine can correct them.
 */
public final class StatsDecision {
  /** How long disputed statistics are left alone, since their engine may be finishing a write. */
  public static final long GRACE_MILLIS = 4000;

  /**
   * The grace period after a write by Hive. Hive updates statistics in a later stage of its query,
   * which may have to wait for the cluster.
   */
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

  /**
   * Returns the count that the catalog holds for exactly these files, which saves opening them.
   * That is a credible flagged count, or else the one in our fingerprint.
   */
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
   * True on GCS if the bytes and the number of files are unchanged. GCS gives a file a new time
   * when it moves to another storage class, so the data may be the same. That is reason enough to
   * keep estimates, but never to keep our count.
   */
  public boolean mayOnlyHaveChangedTier() {
    return target.storage().location().startsWith("gs:")
        && previous
            .filter(
                before -> before.size() == measured.size() && before.files() == measured.files())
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

  /** The milliseconds of grace that disputed statistics have left; 0 if nothing is disputed. */
  public long graceLeft(long now) {
    long elapsed = Math.abs(now - stored.disputedSince().orElse(now));
    return disputes() ? Math.max(0, grace() - elapsed) : 0;
  }

  /**
   * The whole grace period in milliseconds, which depends on who wrote the statistics and files.
   */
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
   * Whether to keep a known count out of {@code numRows}, because it would mislead Trino. That
   * happens in two cases: the count is below what the column statistics imply, or Trino would take
   * it as typical of far larger partitions that have no count. Another engine's correct count is
   * never kept out.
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
      raw = updatedRawDataSize(raw);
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
        raw.map(rawSize -> rawSize.recordIn(supplement)).orElse(supplement));
  }

  /**
   * Whether the stored count is ours and above 0. Hive gives a new table the same 0 as we do, so
   * the writer of a 0 cannot be told.
   */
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

  /**
   * Returns the {@code rawDataSize} to store. A partition with a decoded size gets the broadcast
   * guard's value, if any, unless another engine has stored one. Otherwise the stored value is
   * scaled to the measured files.
   */
  private Optional<RawDataSize> updatedRawDataSize(Optional<RawDataSize> raw) {
    boolean replaceable = raw.map(rawSize -> rawSize.ours).orElse(true);
    if (replaceable
        && target.kind() == StatsTarget.Kind.PARTITION
        && measured.decodedSize().isPresent()) {
      return measured.plannedSize() > measured.size()
          ? Optional.of(RawDataSize.ofGuard(measured))
          : Optional.empty();
    }
    return raw.map(rawSize -> rawSize.scaledTo(measured));
  }

  /**
   * Sets {@code totalSize}, {@code numFiles}, {@code numRows} and {@code rawDataSize} from the
   * measurement, and removes the accuracy flags that no longer apply.
   */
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
      // Flagged statistics get here only if disputed. They still hold if they merely lack a count.
      return count.sizeFitsFiles() && !count.rows.isPresent() && !filesChanged();
    }
    if (count.isUndisturbed()) {
      return true;
    }
    return previous.isPresent()
        ? count.isForeignAndCurrent() && !count.isLeftBehind()
        : count.sizeFitsFiles() && !wrongCount;
  }

  /** Sets Spark's size where one is needed, and removes results of ANALYZE that are outdated. */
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
      // An empty table gets no size: Spark would cache the zero, and keep it after another
      // session's first write. The zero that Spark's TRUNCATE writes is removed too, since Spark
      // writes that only because the table had statistics from us.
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

  /**
   * Whether Spark's stored statistics are still valid. Statistics that we see for the first time
   * must match the measured size, or be published for these files. Those that we have seen before
   * stay valid while the files are unchanged.
   */
  private boolean sparkKeysDescribeTheseFiles() {
    if (!previous.isPresent() || stored.hasUnseenAnalysis()) {
      return stored.is(SPARK_TOTAL_SIZE, measured.size())
          || PublicationMark.isOf(stored, measured.filesDigest());
    }
    return count.filesAreUnchanged() || mayOnlyHaveChangedTier();
  }

  /**
   * Whether a flagged count must be checked against the files. It must if it stayed the same while
   * the files changed, if it is already disputed, or if it is 0 beside files with data. Writers
   * that carry the flag forward without counting leave such counts behind.
   */
  private boolean flagIsSuspect() {
    return count.outlivedItsFiles()
        || stored.disputedSince().isPresent()
        || (stored.is(NUM_ROWS, 0) && measured.size() > 0);
  }
}
