package io.freshstats.settings;

import static java.util.Collections.emptyMap;

import com.google.common.collect.Lists;
import io.freshstats.stats.BroadcastGuard;
import io.freshstats.stats.Eligibility;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.conf.Configuration;

/** Every setting with its default and range. docs/settings.md says what each one does. */
public final class Settings extends SettingsReader {
  private static final String NAME = "[\\p{L}\\p{N}_$*?-]+";

  private final boolean enabled = flag("enabled", "true");
  private final boolean enabledByDefault = flag("enabled.by.default", "true");
  private final boolean dryRun = flag("dry.run", "false");
  private final boolean countRows = flag("rows", "true");
  private final boolean protectAlters = flag("protect.alters", "true");
  private final boolean askAuthorizers = flag("ask.authorizers", "true");
  private final boolean unusualOptions = flag("unusual.options", "false");
  private final Duration writeBackWait = duration("write.back.wait", "5m", "0", "1h");
  private final Duration waitLimit = duration("wait", "1s", "0", "1m");
  private final Duration checkInterval = duration("check.interval", "3s", "0", "30d");
  private final int checkRate = integer("check.rate", "1000", 1, 1_000_000);
  private final int objectStoreCheckRate = integer("check.object.store.rate", "5", 1, 1_000_000);
  private final int checkReaders = integer("check.readers", "50", 1, 100_000);
  private final Duration withdrawAfter = duration("withdraw.after", "5m", "1s", "30d");
  private final Duration sweepPeriod = duration("sweep.period", "6h", "1s", "30d");
  private final int sweepRate = integer("sweep.rate", "500", 1, 1_000_000);
  private final int objectStoreSweepRate = integer("sweep.object.store.rate", "20", 1, 1_000_000);
  private final long countBudget = bytes("count.budget", "1GB");
  private final List<String> objectStores =
      list(
          "object.stores",
          "s3,s3a,s3n,gs,abfs,abfss,wasb,wasbs,oss,cosn,obs",
          "[A-Za-z][A-Za-z0-9+.-]*",
          "URI schemes such as s3a");
  private final Duration openAge = duration("open.age", "7d", "0", "36500d");
  private final int openFiles = integer("open.files", "100000", 0, 999_999_999);
  private final long openBytes = bytes("open.bytes", "20GB");
  private final BroadcastGuard guard =
      new BroadcastGuard(
          bytes("small.table.size", "1GB"), integer("guard.ratio", "20", 1, 1_000_000));
  private final long broadcastThreshold = bytes("broadcast.threshold", "10MB");
  private final int cachedFiles = integer("cache.files", "100000", 0, 100_000_000);
  private final int queuedTables = integer("queue.tables", "10000", 1, 10_000_000);
  private final int queuedPartitions = integer("queue.partitions", "100000", 1, 10_000_000);
  private final int connections = integer("connections", "2", 1, 64);
  private final int listThreads = integer("threads.list", "32", 1, 1024);
  private final int readThreads = integer("threads.read", "32", 1, 1024);
  private final int scanThreads = integer("threads.scan", "4", 1, 1024);
  private final Duration fileTimeout = duration("file.timeout", "30s", "100ms", "1h");
  private final List<String> schemes =
      list("schemes", "", "[A-Za-z][A-Za-z0-9+.-]*", "URI schemes such as hdfs");
  private final List<String> paths =
      list("paths", "", "[A-Za-z][A-Za-z0-9+.-]*:/.*", "URIs such as s3a://lake/sales");
  private final NamePatterns includedDatabases = databases("databases.include", "*");
  private final NamePatterns excludedDatabases = databases("databases.exclude", "");
  private final NamePatterns includedTables = tables("tables.include", "*");
  private final NamePatterns excludedTables = tables("tables.exclude", "");

  /** Settings of earlier releases that are no longer read. */
  private final List<String> retiredKeys = retired("empty.period", "empty.window");

  private final List<String> unknownKeys;

  /**
   * Reads the settings.
   *
   * @throws SettingException for the first that is not valid
   */
  public Settings(Configuration configuration) {
    this(valuesIn(configuration));
  }

  /** Reads the settings from their keys and values, without needing Hadoop's classes. */
  public Settings(Map<String, String> values) {
    super(values);
    unknownKeys = findUnknownKeys();
  }

  private static Map<String, String> valuesIn(Configuration configuration) {
    Map<String, String> values = new TreeMap<>();
    for (Map.Entry<String, String> entry : configuration) {
      if (entry.getKey().startsWith(PREFIX)) {
        // Unlike the entry, this call expands variables.
        values.put(entry.getKey(), configuration.get(entry.getKey(), ""));
      }
    }
    return values;
  }

  public static Settings byDefault() {
    return new Settings(emptyMap());
  }

  private NamePatterns databases(String name, String fallback) {
    return NamePatterns.of(list(name, fallback, NAME, "names with * and ?, such as tmp_*"));
  }

  /** Patterns for {@code database.table}. One without a dot names tables of any database. */
  private NamePatterns tables(String name, String fallback) {
    String item = "(" + NAME + "\\.)?" + NAME;
    List<String> globs = list(name, fallback, item, "names with * and ?, such as sales.tmp_*");
    return NamePatterns.of(Lists.transform(globs, glob -> glob.contains(".") ? glob : "*." + glob));
  }

  public Eligibility eligibility() {
    return new Eligibility(this::includes, enabledByDefault);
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

  /** Keys that are set, and that only an earlier release read. */
  public List<String> retiredKeys() {
    return retiredKeys;
  }

  /** The keys of all settings. */
  public Set<String> keys() {
    return defaults().keySet();
  }

  public boolean enabled() {
    return enabled;
  }

  /** Whether a database without the property {@code freshstats.enabled} gets statistics. */
  public boolean enabledByDefault() {
    return enabledByDefault;
  }

  /** Only for the metrics. */
  public long broadcastThreshold() {
    return broadcastThreshold;
  }

  public boolean dryRun() {
    return dryRun;
  }

  public boolean countRows() {
    return countRows;
  }

  /** Whether a write-back is kept from undoing another client's alter. */
  public boolean protectAlters() {
    return protectAlters;
  }

  /** How long Spark's write-back waits for an alter of the same table that is in progress. */
  public Duration writeBackWait() {
    return writeBackWait;
  }

  /** Whether a reader gets our size only if the metastore's authorizers would let it alter. */
  public boolean askAuthorizers() {
    return askAuthorizers;
  }

  /** Whether files are measured by any delimiter, quote or glob, and not only by customary ones. */
  public boolean allowsUnusualOptions() {
    return unusualOptions;
  }

  /** How long a create or alter of a table may wait for its statistics. */
  public Duration waitLimit() {
    return waitLimit;
  }

  /** For how long after a listing a small table is served to readers without another. */
  public Duration checkInterval() {
    return checkInterval;
  }

  /** Requests a second that checks on read may send to one file system that is no object store. */
  public int checkRate() {
    return checkRate;
  }

  /** Requests a second that checks on read may send to one object store. */
  public int objectStoreCheckRate() {
    return objectStoreCheckRate;
  }

  /** Requests a second that sweeps may send to one object store, on average over the sweeps. */
  public int objectStoreSweepRate() {
    return objectStoreSweepRate;
  }

  /** How many readers may wait for checks at one time. */
  public int checkReaders() {
    return checkReaders;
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

  /** The largest partition that is counted if that takes a full read. */
  public long countBudget() {
    return countBudget;
  }

  public boolean isOnObjectStore(String location) {
    int colon = location.indexOf(':');
    return colon > 0
        && objectStores.stream().anyMatch(location.substring(0, colon)::equalsIgnoreCase);
  }

  /** The age from which routine work leaves a large table's file on an object store unopened. */
  public Duration openAge() {
    return openAge;
  }

  /** The files on object stores that routine work may open in a sweep period. */
  public int openFiles() {
    return openFiles;
  }

  /** The bytes that routine work may read from object stores in a sweep period. */
  public long openBytes() {
    return openBytes;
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
