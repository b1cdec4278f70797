package io.freshstats.stats;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.freshstats.stats.Supplement.Field;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Those parameters of a table or partition that hold statistics. We write no others. */
public final class StatsParameters {
  public static final String TOTAL_SIZE = "totalSize";
  public static final String NUM_FILES = "numFiles";
  public static final String NUM_ROWS = "numRows";
  public static final String RAW_DATA_SIZE = "rawDataSize";
  public static final String ACCURACY_FLAG = "COLUMN_STATS_ACCURATE";
  public static final String FINGERPRINT = "freshstats.fingerprint";
  public static final String SUPPLEMENT = "freshstats.supplement";
  public static final String SPARK_PREFIX = "spark.sql.statistics.";
  public static final String SPARK_TOTAL_SIZE = SPARK_PREFIX + "totalSize";
  public static final String SPARK_NUM_ROWS = SPARK_PREFIX + "numRows";
  public static final String SPARK_COLUMNS = SPARK_PREFIX + "colStats.";
  private static final String COLUMN_RECORD = "freshstats.columns";

  /**
   * Stands before our keys on a table. Spark keeps such keys through its alters and hides them from
   * the table's properties, which are part of the key of its cached data.
   */
  private static final String HIDDEN = "spark.sql.sources.";

  public static final String DELIVERY_PREFIX = HIDDEN + "freshstats.delivery.";

  /**
   * The key of the stamp in a reader's copy of a table. It counts as a statistic, so that a refresh
   * removes a stamp that a metastore without our hooks has stored.
   */
  public static final String STAMP = HIDDEN + "freshstats.stamp";

  /** The key of the job's {@link AnalysisNote}. */
  public static final String ANALYSIS_NOTE = HIDDEN + "freshstats.analysis";

  /** What the keys start with that are not {@link #PLAIN_KEYS}. */
  public static final ImmutableList<String> PREFIXES =
      ImmutableList.of(SPARK_PREFIX, DELIVERY_PREFIX);

  public static final ImmutableSet<String> PLAIN_KEYS =
      ImmutableSet.of(
          TOTAL_SIZE,
          NUM_FILES,
          NUM_ROWS,
          RAW_DATA_SIZE,
          ACCURACY_FLAG,
          FINGERPRINT,
          SUPPLEMENT,
          COLUMN_RECORD,
          HIDDEN + FINGERPRINT,
          HIDDEN + SUPPLEMENT,
          HIDDEN + COLUMN_RECORD,
          ANALYSIS_NOTE,
          STAMP);

  private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");

  /** Hive has written the flag as a bare {@code true}, and writes it as JSON now. */
  private static final Pattern BASIC_FLAG =
      Pattern.compile("(?i)^\\s*true\\s*$|\"BASIC_STATS\"\\s*:\\s*\"?true");

  private static final Pattern COLUMN_FLAGS =
      Pattern.compile("\"COLUMN_STATS\"\\s*:\\s*\\{[^{}]*\\}");

  public static final StatsParameters NONE = of(Collections.emptyMap());

  private final NavigableMap<String, String> values;

  // Parsed on first use.
  private final Supplier<Optional<Fingerprint>> fingerprint =
      Suppliers.memoize(() -> Fingerprint.parse(fingerprintText()));
  private final Supplier<Supplement> supplement =
      Suppliers.memoize(
          () ->
              fingerprint()
                  .map(it -> Supplement.parse(ourValue(SUPPLEMENT), it.measurement()))
                  .orElse(Supplement.NONE));

  /** Copies the map. Copying a sorted map needs no comparisons, which matters in a large table. */
  private StatsParameters(NavigableMap<String, String> values) {
    this.values = new TreeMap<>(values);
  }

  /** Picks the statistics from an object's parameters. */
  public static StatsParameters of(Map<String, String> parameters) {
    StatsParameters picked = new StatsParameters(Collections.emptyNavigableMap());
    parameters.forEach(
        (key, value) -> {
          if (isKey(key)) {
            picked.values.put(key, value);
          }
        });
    return picked;
  }

  public static boolean isKey(String key) {
    return PLAIN_KEYS.contains(key) || isWrittenBySpark(key);
  }

  /** Whether a key is one of Spark's statistics, or is written by our job. */
  public static boolean isWrittenBySpark(String key) {
    return key.startsWith(SPARK_PREFIX)
        || key.startsWith(DELIVERY_PREFIX)
        || key.equals(ANALYSIS_NOTE);
  }

  public Map<String, String> asMap() {
    return Collections.unmodifiableMap(values);
  }

  /** A number, unless it is absent, negative or no number. */
  public OptionalLong number(String key) {
    String value = values.get(key);
    if (key.equals(SPARK_TOTAL_SIZE) && String.valueOf(BroadcastGuard.UNKNOWN_SIZE).equals(value)) {
      return OptionalLong.of(BroadcastGuard.UNKNOWN_SIZE);
    }
    return value != null && NUMBER.matcher(value).matches()
        ? OptionalLong.of(Long.parseLong(value))
        : OptionalLong.empty();
  }

  boolean is(String key, long expected) {
    return number(key).equals(OptionalLong.of(expected));
  }

  /**
   * Earlier releases keep a table's fingerprint under the plain key, which we remove with each
   * write. So where both are present, the plain one is the newer.
   */
  public @Nullable String fingerprintText() {
    return ourValue(FINGERPRINT);
  }

  /**
   * Whether release 0.1.0, on another metastore, has written to the table since we did. That
   * release gives Spark the bytes on disk, whatever our supplement says.
   */
  boolean wasLastWrittenByFirstRelease() {
    return values.containsKey(FINGERPRINT) && values.containsKey(HIDDEN + FINGERPRINT);
  }

  private @Nullable String ourValue(String key) {
    return values.containsKey(key) ? values.get(key) : values.get(HIDDEN + key);
  }

  public Optional<Fingerprint> fingerprint() {
    return fingerprint.get();
  }

  public Supplement supplement() {
    return supplement.get();
  }

  /** What we last measured here. */
  public Optional<Measurement> recorded() {
    return fingerprint().map(it -> it.measurement().withDecodedSize(supplement().decodedSize()));
  }

  /** Whether we have written here, be it statistics or their invalidation. */
  public boolean isFingerprinted() {
    return fingerprintText() != null;
  }

  public boolean isInvalidated() {
    return Fingerprint.INVALIDATED.equals(fingerprintText());
  }

  public OptionalLong disputedSince() {
    return fingerprint().map(Fingerprint::disputedSince).orElse(OptionalLong.empty());
  }

  /** The size that we last found for Spark to plan a table on, whatever is stored now. */
  public OptionalLong plannedSize() {
    return fingerprint()
        .map(
            it ->
                OptionalLong.of(supplement().number(Field.PLANNED).orElse(it.measurement().size())))
        .orElse(OptionalLong.empty());
  }

  /** Whether the size that we gave a table with files is gone, as after each write by Spark. */
  public boolean lostSparkSize() {
    return !hasSparkKeys() && fingerprint().filter(it -> it.measurement().size() > 0).isPresent();
  }

  /** Whether Spark's size is the one that it assumes of a table without statistics. */
  public boolean hasUnknownSparkSize() {
    return is(SPARK_TOTAL_SIZE, BroadcastGuard.UNKNOWN_SIZE);
  }

  /** Whether anyone's statistics say that it holds something. */
  public boolean claimsData() {
    return Stream.of(TOTAL_SIZE, NUM_ROWS, SPARK_TOTAL_SIZE)
        .anyMatch(key -> number(key).orElse(0) > 0);
  }

  /** The count that Spark plans on; 0 if there is none. */
  public long plannedRows() {
    return number(SPARK_NUM_ROWS).orElse(number(NUM_ROWS).orElse(0));
  }

  /** Whether the fingerprint has this count, or like it none. */
  public boolean recordsCount(OptionalLong rows) {
    return fingerprint().filter(it -> it.measurement().rows().value().equals(rows)).isPresent();
  }

  /**
   * Whether {@code numRows} is our last count, and was not there before we counted. ANALYZE NOSCAN
   * flags a count without counting, which leaves it ours.
   */
  boolean hasOurCount() {
    OptionalLong rows = number(NUM_ROWS);
    return rows.isPresent()
        && !supplement().has(Field.FOREIGN)
        && recordsCount(rows)
        && rawDataSizeIsUnchanged();
  }

  boolean rawDataSizeIsUnchanged() {
    return number(RAW_DATA_SIZE).orElse(0) == supplement().number(Field.RAW).orElse(0);
  }

  boolean hasOurRawDataSize() {
    return supplement().has(Field.OWN_RAW)
        && number(RAW_DATA_SIZE).equals(supplement().number(Field.RAW));
  }

  StatsParameters withRecord(
      StatsTarget.Kind kind, Fingerprint newFingerprint, Supplement newSupplement) {
    StatsParameters result = withoutRecord().with(key(kind, FINGERPRINT), newFingerprint);
    return newSupplement
        .format(newFingerprint.measurement())
        .map(text -> result.with(key(kind, SUPPLEMENT), text))
        .orElse(result);
  }

  /** Replaces the supplement of the fingerprint, which must be present. */
  StatsParameters withSupplement(Supplement newSupplement) {
    boolean onTable = !values.containsKey(FINGERPRINT);
    return withRecord(
        onTable ? StatsTarget.Kind.TABLE : StatsTarget.Kind.PARTITION,
        fingerprint().get(),
        newSupplement);
  }

  StatsParameters invalidated(StatsTarget.Kind kind) {
    return withoutRecord().with(key(kind, FINGERPRINT), Fingerprint.INVALIDATED);
  }

  StatsParameters withoutRecord() {
    return without(FINGERPRINT, SUPPLEMENT, HIDDEN + FINGERPRINT, HIDDEN + SUPPLEMENT, STAMP);
  }

  private static String key(StatsTarget.Kind kind, String name) {
    return kind == StatsTarget.Kind.PARTITION ? name : HIDDEN + name;
  }

  public Optional<ColumnRecord> columnRecord() {
    return ColumnRecord.parse(ourValue(COLUMN_RECORD));
  }

  StatsParameters with(StatsTarget.Kind kind, ColumnRecord record) {
    return with(key(kind, COLUMN_RECORD), record);
  }

  StatsParameters withoutColumnRecord() {
    return ourValue(COLUMN_RECORD) == null ? this : without(COLUMN_RECORD, HIDDEN + COLUMN_RECORD);
  }

  public Optional<AnalysisNote> analysisNote() {
    return AnalysisNote.parse(values.get(ANALYSIS_NOTE));
  }

  public StatsParameters withoutAnalysisNote() {
    return without(ANALYSIS_NOTE);
  }

  /** Whether a listener serves the table that is recent enough to store a {@link Delivery}. */
  public boolean takesDeliveries() {
    return values.containsKey(HIDDEN + FINGERPRINT);
  }

  public boolean hasDelivery() {
    return values.keySet().stream().anyMatch(key -> key.startsWith(DELIVERY_PREFIX));
  }

  public StatsParameters withoutDelivery() {
    return without(key -> key.startsWith(DELIVERY_PREFIX));
  }

  /** The columns that Spark's keys describe. */
  public Map<String, ColumnSummary> sparkColumns() {
    Map<String, String> fields = new HashMap<>();
    Maps.filterKeys(values, key -> key.startsWith(SPARK_COLUMNS))
        .forEach((key, value) -> fields.put(key.substring(SPARK_COLUMNS.length()), value));
    return ColumnSummary.parse(fields);
  }

  boolean hasColumnFlags() {
    return COLUMN_FLAGS.matcher(values.getOrDefault(ACCURACY_FLAG, "")).find();
  }

  StatsParameters withoutColumnFlags() {
    if (!hasColumnFlags()) {
      return this;
    }
    return isFlaggedAccurate()
        ? with(ACCURACY_FLAG, "{\"BASIC_STATS\":\"true\"}")
        : without(ACCURACY_FLAG);
  }

  /** Leaves the flags of the columns, from which alone Hive answers no query. */
  StatsParameters withoutBasicFlag() {
    if (!isFlaggedAccurate()) {
      return this;
    }
    Matcher columns = COLUMN_FLAGS.matcher(values.getOrDefault(ACCURACY_FLAG, ""));
    return columns.find()
        ? with(ACCURACY_FLAG, "{" + columns.group() + "}")
        : without(ACCURACY_FLAG);
  }

  /**
   * Whether Hive has flagged its statistics as accurate, and would answer {@code count(*)} from
   * them.
   */
  public boolean isFlaggedAccurate() {
    return BASIC_FLAG.matcher(values.getOrDefault(ACCURACY_FLAG, "")).find();
  }

  /** Whether Spark's ANALYZE has written results that the fingerprint does not know of. */
  public boolean hasUnseenAnalysis() {
    int seen = fingerprint().map(Fingerprint::analysisDigest).orElse(0);
    return analysisDigest() != 0 && analysisDigest() != seen;
  }

  /** A digest of Spark's keys other than its size, which only ANALYZE writes; 0 without any. */
  int analysisDigest() {
    long digest = 0;
    for (Map.Entry<String, String> entry : values.entrySet()) {
      if (entry.getKey().startsWith(SPARK_PREFIX) && !entry.getKey().equals(SPARK_TOTAL_SIZE)) {
        digest += Digest.of(entry.getKey(), Digest.of(entry.getValue()));
      }
    }
    return digest == 0 ? 0 : (int) digest | 1;
  }

  boolean hasSparkKeys() {
    return values.keySet().stream().anyMatch(key -> key.startsWith(SPARK_PREFIX));
  }

  StatsParameters with(String key, Object value) {
    StatsParameters copy = new StatsParameters(values);
    copy.values.put(key, value.toString());
    return copy;
  }

  StatsParameters without(String... keys) {
    return without(Arrays.asList(keys)::contains);
  }

  StatsParameters without(Predicate<String> keys) {
    if (values.keySet().stream().noneMatch(keys)) {
      return this;
    }
    StatsParameters copy = new StatsParameters(values);
    copy.values.keySet().removeIf(keys);
    return copy;
  }

  /** Spark cannot read a table that has any of its keys without the size, so they go together. */
  public StatsParameters withoutSparkKeys() {
    return without(key -> key.startsWith(SPARK_PREFIX));
  }

  /** Adds those that it lacks. */
  StatsParameters plusSparkKeysOf(StatsParameters other) {
    StatsParameters copy = new StatsParameters(values);
    Maps.filterKeys(other.values, key -> key.startsWith(SPARK_PREFIX))
        .forEach(copy.values::putIfAbsent);
    return copy;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof StatsParameters && values.equals(((StatsParameters) other).values);
  }

  @Override
  public int hashCode() {
    return values.hashCode();
  }

  @Override
  public String toString() {
    return values.toString();
  }
}
