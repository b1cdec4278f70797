package io.freshstats.stats;

import static java.util.Collections.unmodifiableMap;

import com.google.auto.value.AutoValue;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Where the files of a table or partition lie, and how the table's own engine reads them. */
@AutoValue
public abstract class Storage {
  /** The engine whose rules decide which files belong to the table and how rows are counted. */
  public enum Engine {
    HIVE,
    SPARK
  }

  /**
   * Files in a Hive format.
   *
   * @param properties the table's serde parameters overlaid with its table parameters; not copied,
   *     because all partitions of a table share them
   */
  public static Storage hive(
      String location, String inputFormat, String serde, Map<String, String> properties) {
    return new AutoValue_Storage(
        Engine.HIVE, location, inputFormat, serde, unmodifiableMap(properties));
  }

  /** Files of a Spark data source, whose option names ignore case. */
  public static Storage spark(String location, String provider, Map<String, String> options) {
    Map<String, String> ignoringCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    ignoringCase.putAll(options);
    return new AutoValue_Storage(
        Engine.SPARK, location, provider, "", unmodifiableMap(ignoringCase));
  }

  public abstract Engine engine();

  /** The directory as a Hadoop path, or empty text if the catalog holds none. */
  public abstract String location();

  /** The class name of Hive's input format, or Spark's provider as the table spells it. */
  public abstract String format();

  /** The class name of Hive's SerDe; empty for a Spark data source. */
  public abstract String serde();

  @SuppressWarnings("AutoValueImmutableFields") // A view of a map that partitions share.
  public abstract Map<String, String> options();

  public Optional<String> option(String name) {
    return Optional.ofNullable(options().get(name));
  }
}
