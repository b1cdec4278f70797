package io.freshstats.columns;

import io.freshstats.stats.Digest;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.Storage;
import io.freshstats.stats.StoredTable;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Computes the id of an {@link Entry}: a digest of a partition's files and of how they are read.
 * Stored entries are looked up by id, so these computations are part of the sketch store's format.
 */
public final class EntryId {
  /** The table properties that can change what is read from the same files. */
  private static final Pattern READ_PROPERTY =
      Pattern.compile(
          "skip\\.(header|footer).*|(serialization|avro|textinputformat|input)\\..*|.*\\.delim"
              + "|(separator|quote|escape)Char|timestamp\\.formats"
              + "|(mapping|json|hive\\.(serialization|lazysimple))\\..*|ignore\\.malformed\\.json|case\\.insensitive"
              + "|parquet\\.column\\.index\\.access|orc\\.force\\.positional\\.evolution");

  private EntryId() {}

  /**
   * Returns the id of the entry for these files.
   *
   * @param serde the result of {@link #serde}
   * @param location a path without scheme and host, since Spark includes those only sometimes
   */
  public static long of(long layoutDigest, String serde, String location, Measurement files) {
    return Digest.of(location, files.filesDigest(), layoutDigest, Digest.of(serde));
  }

  /**
   * Describes a partition's own format and SerDe properties for its id. Returns empty text if no
   * SerDe is {@code used}, because Spark then reads every partition in the table's format.
   */
  public static String serde(
      boolean used, Storage storage, Optional<Map<String, String>> ofPartition) {
    return used
        ? storage.format()
            + " "
            + storage.serde()
            + ofPartition.map(properties -> " " + new TreeMap<>(properties)).orElse("")
        : "";
  }

  /** Describes one data column for {@link #layoutDigest}. Char and varchar count as string. */
  public static String column(String name, String type) {
    return (name + " " + type.replaceAll("(var)?char\\(\\d+\\)", "string"))
        .toLowerCase(Locale.ROOT);
  }

  /**
   * Digests the table's <em>layout</em>: everything but the files that its sketches depend on. That
   * is its name, creation time, format, columns and read options.
   */
  public static long layoutDigest(
      StoredTable table, List<String> columns, Map<String, String> options, long createTime) {
    StringBuilder layout =
        new StringBuilder(table.name() + " " + table.target().storage().format());
    columns.forEach(column -> layout.append('\n').append(column));
    Map<String, String> reading = new TreeMap<>(table.parameters());
    reading.keySet().removeIf(key -> !READ_PROPERTY.matcher(key).matches());
    reading.putAll(options);
    return Digest.of(layout + "\n" + reading, createTime);
  }
}
