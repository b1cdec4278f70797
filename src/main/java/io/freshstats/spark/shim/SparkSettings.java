package io.freshstats.spark.shim;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Sets;
import io.freshstats.columns.store.StoreAddress;
import io.freshstats.settings.QualifiedPatterns;
import io.freshstats.settings.SettingException;
import io.freshstats.settings.Units;
import io.freshstats.stats.BroadcastGuard;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/** The {@code spark.freshstats.*} settings of a session, which may change between its queries. */
public final class SparkSettings {
  public static final String ADAPTIVE_EXCLUDED_RULES = "spark.sql.adaptive.optimizer.excludedRules";

  /**
   * Adaptive execution takes the cost-based optimizer's estimate of rows for a hard maximum. These
   * rules then drop a LIMIT or DISTINCT that the estimate makes look needless, and if the estimate
   * was low, the result is wrong.
   */
  public static final ImmutableList<String> UNSAFE_ADAPTIVE_RULES =
      ImmutableList.of(
          "org.apache.spark.sql.catalyst.optimizer.EliminateLimits",
          "org.apache.spark.sql.catalyst.optimizer.OptimizeOneRowPlan");

  private static final String PREFIX = "spark.freshstats.";
  private static final String FLAG = "true or false";

  private final SparkSession session;
  private final SQLConf conf;

  public SparkSettings(SparkSession session) {
    this.session = session;
    this.conf = session.sessionState().conf();
  }

  /** Rejects any Spark but 3.5 and 4, because the internals that we use may differ there. */
  public static void checkVersion(String version) {
    if (!isKnownVersion(version)) {
      throw new IllegalStateException("FreshStats knows Spark 3.5 and 4, and this is " + version);
    }
  }

  public static boolean isKnownVersion(String version) {
    return version.startsWith("3.5.") || version.startsWith("4.");
  }

  public boolean enabled() {
    return flag("enabled", true);
  }

  /**
   * Whether the extension guards against the {@link #UNSAFE_ADAPTIVE_RULES}. Only the settings that
   * the application started with count, so that no session can bring back a wrong result.
   */
  public boolean guardsAdaptiveExecution() {
    String key = PREFIX + "adaptive.guard";
    return parse(key, session.sparkContext().conf().get(key, ""), "true", FLAG, Units::flag);
  }

  /** Whether a scan leaves out the partitions whose sketches prove that no row can match. */
  public boolean skipsPartitions() {
    return flag("skip.partitions", false) && enabled();
  }

  public boolean analyzesOnWrite() {
    return flag("analyze.on.write", false) && enabled();
  }

  /** The patterns of the tables that are analyzed on write, unless they are excluded. */
  public QualifiedPatterns includedOnWrite() {
    return patterns("analyze.on.write.include", "*.*");
  }

  public QualifiedPatterns excludedOnWrite() {
    return patterns("analyze.on.write.exclude", "");
  }

  /** Whether {@code ANALYZE TABLE ... FOR COLUMNS} runs the job. */
  public boolean analyzesForSql() {
    return flag("analyze.sql", false) && enabled();
  }

  /** The bytes that the analysis of a write may scan beyond those that were written. */
  public long onWriteBudget() {
    return read("analyze.on.write.budget", "256MB", Units.SIZE, Units::bytes);
  }

  /** How long the extension uses what it has read of a table and its files. */
  public Duration refreshInterval() {
    return read("refresh.interval", "10s", Units.DURATION, Units::duration);
  }

  /** Spark's broadcast threshold in bytes; negative if broadcasts are switched off. */
  public long broadcastThreshold() {
    return conf.autoBroadcastJoinThreshold();
  }

  /** The threshold for a side that has already run, if the session has set one of its own. */
  public Optional<Long> adaptiveBroadcastThreshold() {
    return Scala.optional(conf.getConf(SQLConf.ADAPTIVE_AUTO_BROADCASTJOIN_THRESHOLD()))
        .map(Long.class::cast);
  }

  public boolean isAdaptive() {
    return conf.adaptiveExecutionEnabled();
  }

  /** The number of partitions that Spark gives a shuffle at first. */
  public int shufflePartitions() {
    return conf.numShufflePartitions();
  }

  public double fileCompressionFactor() {
    return conf.fileCompressionFactor();
  }

  /**
   * A guard with the session's ratio: how many times the threshold a broadcast may take in memory.
   */
  public BroadcastGuard guard() {
    return new BroadcastGuard(Long.MAX_VALUE, positive("guard.ratio", 20));
  }

  /** How long the extension may wait for the metastore, the store and the files. */
  public Duration timeout() {
    return read("timeout", "5s", Units.DURATION, Units::duration);
  }

  /** The most sketches (partitions times columns) that one Spark job returns to the driver. */
  public int batchSketches() {
    return positive("batch.sketches", 4000);
  }

  /** The session's store, with the login that {@link StoreLogin} allows for it. */
  public StoreAddress store() {
    return StoreLogin.of(session.sparkContext()).addressFor(session);
  }

  /** Whether Spark's planner looks at row counts and column statistics at all. */
  public boolean plansOnRows() {
    return conf.cboEnabled() || conf.planStatsEnabled();
  }

  /** Whether adaptive execution gets to see estimates of rows. */
  public boolean adaptsOnRows() {
    return plansOnRows() && conf.adaptiveExecutionEnabled();
  }

  /** The names in a comma-separated setting. */
  public Set<String> rules(String key) {
    return Sets.newLinkedHashSet(
        Splitter.on(',').trimResults().omitEmptyStrings().split(conf.getConfString(key, "")));
  }

  /** How many bins a histogram has, if Spark's own setting or the caller wants any; else 0. */
  public int histogramBins(boolean asked) {
    return asked || conf.histogramEnabled() ? conf.histogramNumBins() : 0;
  }

  private int positive(String name, int fallback) {
    return read(
        name,
        String.valueOf(fallback),
        "a whole number from 1",
        text ->
            Optional.of(text)
                .filter(digits -> digits.matches("[1-9]\\d{0,8}"))
                .map(Integer::valueOf));
  }

  private QualifiedPatterns patterns(String name, String fallback) {
    return read(
        name,
        fallback,
        "patterns such as sales.dim_*, with commas between them",
        QualifiedPatterns::parse);
  }

  private boolean flag(String name, boolean fallback) {
    return read(name, String.valueOf(fallback), FLAG, Units::flag);
  }

  private <T> T read(
      String name, String fallback, String allowed, Function<String, Optional<T>> parser) {
    return parse(PREFIX + name, conf.getConfString(PREFIX + name, ""), fallback, allowed, parser);
  }

  private static <T> T parse(
      String key,
      String text,
      String fallback,
      String allowed,
      Function<String, Optional<T>> parser) {
    String value = text.trim();
    return parser
        .apply(value.isEmpty() ? fallback : value)
        .orElseThrow(() -> new SettingException(key, value, allowed));
  }
}
