package io.freshstats.settings;

import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.Eligibility;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;

/** Every setting with its default and range. docs/settings.md says what each one does. */
public final class Settings {
  private static final String NAME = "[\\p{L}\\p{N}_$*?-]+";

  private final boolean enabled;
  private final boolean dryRun;
  private final boolean countRows;
  private final Duration waitLimit;
  private final Duration withdrawAfter;
  private final Duration sweepPeriod;
  private final int sweepRate;
  private final Duration emptyPeriod;
  private final Duration emptyWindow;
  private final long countBudget;
  private final BroadcastGuard guard;
  private final int cachedFiles;
  private final int queuedTables;
  private final int queuedPartitions;
  private final int connections;
  private final int listThreads;
  private final int readThreads;
  private final int scanThreads;
  private final Duration fileTimeout;
  private final List<String> schemes;
  private final List<String> paths;
  private final NamePatterns includedDatabases;
  private final NamePatterns excludedDatabases;
  private final NamePatterns includedTables;
  private final NamePatterns excludedTables;
  private final Map<String, String> defaults;
  private final List<String> unknownKeys;

  /**
   * Reads the settings.
   *
   * @throws SettingException for the first that is not valid
   */
  public Settings(Configuration configuration) {
    SettingsReader read = new SettingsReader(configuration);
    enabled = read.flag("enabled", "true");
    dryRun = read.flag("dry.run", "false");
    countRows = read.flag("rows", "true");
    waitLimit = read.duration("wait", "1s", "0", "1m");
    withdrawAfter = read.duration("withdraw.after", "5m", "1s", "30d");
    sweepPeriod = read.duration("sweep.period", "6h", "1s", "30d");
    sweepRate = read.integer("sweep.rate", "500", 1, 1_000_000);
    emptyPeriod = read.duration("empty.period", "30s", "1s", "30d");
    emptyWindow = read.duration("empty.window", "2h", "0", "30d");
    countBudget = read.bytes("count.budget", "1GB");
    guard =
        new BroadcastGuard(
            read.bytes("small.table.size", "1GB"), read.integer("guard.ratio", "20", 1, 1_000_000));
    cachedFiles = read.integer("cache.files", "100000", 0, 100_000_000);
    queuedTables = read.integer("queue.tables", "10000", 1, 10_000_000);
    queuedPartitions = read.integer("queue.partitions", "100000", 1, 10_000_000);
    connections = read.integer("connections", "2", 1, 64);
    listThreads = read.integer("threads.list", "32", 1, 1024);
    readThreads = read.integer("threads.read", "32", 1, 1024);
    scanThreads = read.integer("threads.scan", "4", 1, 1024);
    fileTimeout = read.duration("file.timeout", "30s", "100ms", "1h");
    schemes = read.list("schemes", "", "[A-Za-z][A-Za-z0-9+.-]*", "URI schemes such as hdfs");
    paths = read.list("paths", "", "[A-Za-z][A-Za-z0-9+.-]*:/.*", "URIs such as s3a://lake/sales");
    includedDatabases = databases(read, "databases.include", "*");
    excludedDatabases = databases(read, "databases.exclude", "");
    includedTables = tables(read, "tables.include", "*");
    excludedTables = tables(read, "tables.exclude", "");
    defaults = read.defaults();
    unknownKeys = read.unknownKeys();
  }

  public static Settings byDefault() {
    return new Settings(new Configuration(false));
  }

  private static NamePatterns databases(SettingsReader read, String name, String fallback) {
    return NamePatterns.of(read.list(name, fallback, NAME, "names with * and ?, such as tmp_*"));
  }

  private static NamePatterns tables(SettingsReader read, String name, String fallback) {
    String item = "(" + NAME + "\\.)?" + NAME;
    return NamePatterns.ofTables(
        read.list(name, fallback, item, "names with * and ?, such as sales.tmp_*"));
  }

  public Eligibility eligibility() {
    return new Eligibility(this::includes);
  }

  public StatsPolicy policy() {
    return new StatsPolicy(guard);
  }

  private boolean includes(TableName name) {
    String qualified = name.database() + "." + name.table();
    return includedDatabases.matches(name.database())
        && !excludedDatabases.matches(name.database())
        && includedTables.matches(qualified)
        && !excludedTables.matches(qualified);
  }

  /** Keys under our prefix that mean nothing to this release. */
  public List<String> unknownKeys() {
    return unknownKeys;
  }

  /** The keys of all settings. */
  public Set<String> keys() {
    return defaults.keySet();
  }

  Map<String, String> defaults() {
    return defaults;
  }

  public boolean enabled() {
    return enabled;
  }

  public boolean dryRun() {
    return dryRun;
  }

  public boolean countRows() {
    return countRows;
  }

  /** How long a create or alter of a table may wait for its statistics. */
  public Duration waitLimit() {
    return waitLimit;
  }

  /** How long the old total is kept while a changed partition cannot be measured. */
  public Duration withdrawAfter() {
    return withdrawAfter;
  }

  public Duration sweepPeriod() {
    return sweepPeriod;
  }

  /** Locations per second that work without an event may list. */
  public int sweepRate() {
    return sweepRate;
  }

  /** The longest time between two listings of an empty table. */
  public Duration emptyPeriod() {
    return emptyPeriod;
  }

  /** How long a table that Spark lists by itself stays on the empty period once it has files. */
  public Duration emptyWindow() {
    return emptyWindow;
  }

  /** The largest partition that is counted if that takes a full read. */
  public long countBudget() {
    return countBudget;
  }

  public BroadcastGuard guard() {
    return guard;
  }

  public int cachedFiles() {
    return cachedFiles;
  }

  public int queuedTables() {
    return queuedTables;
  }

  public int queuedPartitions() {
    return queuedPartitions;
  }

  public int connections() {
    return connections;
  }

  public int listThreads() {
    return listThreads;
  }

  public int readThreads() {
    return readThreads;
  }

  public int scanThreads() {
    return scanThreads;
  }

  /** How long a file-system call may go without progress. */
  public Duration fileTimeout() {
    return fileTimeout;
  }

  /** The schemes that may be read; empty for the default ones. */
  public List<String> schemes() {
    return schemes;
  }

  /** The directories that may be read; empty for all. */
  public List<String> paths() {
    return paths;
  }
}
