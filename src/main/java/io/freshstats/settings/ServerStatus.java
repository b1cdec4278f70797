package io.freshstats.settings;

import static java.util.stream.Collectors.toMap;

import io.freshstats.stats.Digest;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Properties;

/**
 * What the listener tells the commands, as one value of the metastore's configuration. Any client
 * can read that, so a table appears in it only as digests of its names.
 */
public final class ServerStatus {
  /** The names are what goes over the wire. */
  public enum Figure {
    /** Rises by one each time that the status is published. */
    SEQUENCE,
    /** On the clock of {@link Listed#PENDING}. */
    TIME,
    QUEUED_TABLES,
    QUEUED_PARTITIONS,
    LAG_MILLIS,
    SWEEP_RUNNING,
    SWEEP_TABLES_DONE,
    SWEEP_TABLES_FOUND,
    /** Absent until a sweep has ended. */
    SECONDS_SINCE_SWEEP,
    GUARDED_TABLES,
    /** The databases whose property {@code freshstats.enabled} is true, false, or neither. */
    DATABASES_ON,
    DATABASES_OFF,
    DATABASES_INVALID,
    /** The tables of switched databases that wait for their refresh. */
    SWITCHING_TABLES,
    /** The greatest value of {@link Listed#COLUMNS_BEHIND}. */
    COLUMNS_BEHIND_SECONDS,
    /** 1 once the pre-event listener is at work, whether it was listed or attached. */
    PRE_LISTENER
  }

  /** The lists of tables. Each table has a reason, but a pending one the time of its event. */
  public enum Listed {
    FAILING(100),
    UNSIZED(100),
    SKIPPED(100),
    /** The seconds for which each table has lacked its column statistics, the longest first. */
    COLUMNS_BEHIND(100),
    /** Some user has just read the table without its size, because that user may not alter it. */
    WITHHELD(1000),
    PENDING(1000),
    /** The name of the {@code SizeState} of each table that has work and is not fresh. */
    SIZE_STATE(1000);

    public final int limit;

    Listed(int limit) {
      this.limit = limit;
    }
  }

  public static final String KEY = SettingsReader.PREFIX + "internal.status";

  private static final String SETTING = "setting.";
  private static final String HOOK_FAILURE = "hookFailure";

  private final Properties values = new Properties();

  private ServerStatus() {}

  public ServerStatus(String version, String state, Map<String, String> settings) {
    values.setProperty("version", version);
    values.setProperty("state", state);
    settings.forEach((key, value) -> values.setProperty(SETTING + key, value));
  }

  /** Empty for a metastore that runs no listener, or an older one. */
  public static Optional<ServerStatus> parse(String text) {
    ServerStatus status = new ServerStatus();
    try {
      status.values.load(new StringReader(text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return status.values.containsKey("version") ? Optional.of(status) : Optional.empty();
  }

  public void set(Figure figure, long value) {
    values.setProperty(figure.name(), Long.toString(value));
  }

  public void set(Listed list, Map<TableName, ?> tables) {
    int count = 0;
    for (Map.Entry<TableName, ?> table : tables.entrySet()) {
      if (count++ < list.limit) {
        values.setProperty(key(list, table.getKey()), table.getValue().toString());
      }
    }
    values.setProperty(list.name(), Integer.toString(count));
  }

  public void setHookFailure(String failure) {
    values.setProperty(HOOK_FAILURE, failure);
  }

  /** Which of its hooks the listener could not attach to the metastore, and why. */
  public Optional<String> hookFailure() {
    return Optional.ofNullable(values.getProperty(HOOK_FAILURE));
  }

  private static String prefix(Listed list, TableName table) {
    return list + "." + Long.toHexString(Digest.of(table.catalog() + "." + table.database())) + ".";
  }

  private static String key(Listed list, TableName table) {
    return prefix(list, table) + Long.toHexString(Digest.of(table.toString()));
  }

  public String version() {
    return values.getProperty("version", "");
  }

  /** As the MBean has it. */
  public String state() {
    return values.getProperty("state", "");
  }

  /** Those of ours that are set, and the warehouse's directory. */
  public Map<String, String> settings() {
    return values.stringPropertyNames().stream()
        .filter(key -> key.startsWith(SETTING))
        .collect(toMap(key -> key.substring(SETTING.length()), values::getProperty));
  }

  public OptionalLong get(Figure figure) {
    String value = values.getProperty(figure.name());
    return value == null ? OptionalLong.empty() : OptionalLong.of(Long.parseLong(value));
  }

  /** Those beyond the list's limit too. */
  public int count(Listed list) {
    return Integer.parseInt(values.getProperty(list.name(), "0"));
  }

  public Optional<String> find(Listed list, TableName table) {
    return Optional.ofNullable(values.getProperty(key(list, table)));
  }

  /**
   * The state of a table that we cover: as the listener's queue has it, or else as it is stored.
   */
  public SizeState sizeState(StoredTable table) {
    return find(Listed.SIZE_STATE, table.name())
        .map(SizeState::valueOf)
        .orElse(SizeState.ofStored(table.target().statistics()));
  }

  /** Whether the list has any table of that one's database. */
  public boolean hasDatabaseOf(Listed list, TableName table) {
    String prefix = prefix(list, table);
    return values.stringPropertyNames().stream().anyMatch(key -> key.startsWith(prefix));
  }

  @Override
  public String toString() {
    StringWriter text = new StringWriter();
    try {
      values.store(text, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }
}
