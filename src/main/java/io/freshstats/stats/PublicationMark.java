package io.freshstats.stats;

import static java.lang.Integer.parseInt;

import com.google.common.collect.Maps;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A parameter that marks a table's Spark statistics as published by our column statistics job, and
 * not by Spark's ANALYZE. Its key has Spark's statistics prefix, so Spark removes the mark with
 * each write and each ANALYZE.
 *
 * <p>Format 1 is {@code 1:FILES:COUNT:COLUMNS} in hexadecimal: the digest of the files, and the
 * number and a digest of the metastore's columns.
 */
public final class PublicationMark {
  private static final String KEY = StatsParameters.SPARK_PREFIX + "freshstats";

  /**
   * Prefix of the keys that name each column which a user's ANALYZE had described before our job.
   * The prefix alone is a key too, and says that ANALYZE had stored the row count.
   */
  private static final String ANALYZED = KEY + ".analyzed.";

  private static final Pattern FORMAT_1 =
      Pattern.compile("1:([0-9a-f]{1,16}):([0-9a-f]{1,7}):([0-9a-f]{1,16})");

  private PublicationMark() {}

  /**
   * Returns the mark to publish with statistics of these files. If the data is unchanged, the
   * result also records what a user's ANALYZE had described.
   *
   * @param sameData whether the table's statistics so far are of the same size and rows
   */
  public static Map<String, String> toParameters(
      StoredTable table, long filesDigest, boolean sameData) {
    StatsParameters old = table.target().statistics();
    Map<String, String> mark = new HashMap<>();
    if (sameData && isOn(old)) {
      mark.putAll(Maps.filterKeys(old.asMap(), key -> key.startsWith(ANALYZED)));
    } else if (sameData && old.number(StatsParameters.SPARK_NUM_ROWS).isPresent()) {
      mark.put(ANALYZED, "true");
      old.sparkColumns().keySet().forEach(name -> mark.put(ANALYZED + name, "true"));
    }
    int count = table.columns().size();
    mark.put(KEY, String.format("1:%x:%x:%x", filesDigest, count, table.columnsDigest(count)));
    return mark;
  }

  public static boolean isOn(StatsParameters table) {
    return table.asMap().containsKey(KEY);
  }

  /** Whether the job has published statistics of exactly these files. */
  public static boolean isOf(StatsParameters table, long filesDigest) {
    Matcher fields = fields(table);
    return fields.matches() && Long.parseUnsignedLong(fields.group(1), 16) == filesDigest;
  }

  /** Whether the job has published statistics of the files that the listener last saw. */
  public static boolean isCurrent(StatsParameters table) {
    return table
        .fingerprint()
        .filter(fingerprint -> isOf(table, fingerprint.measurement().filesDigest()))
        .isPresent();
  }

  /**
   * Whether the table's Spark statistics come from our job alone. The broadcast guard still applies
   * to those, whereas a user's ANALYZE lifts it.
   */
  static boolean isAllOurs(StatsParameters table) {
    return isOn(table) && !table.asMap().containsKey(ANALYZED);
  }

  /**
   * Whether a column has been renamed, retyped, moved or dropped since the job published. Columns
   * that were added at the end do not matter.
   */
  public static boolean isOfOtherColumns(StoredTable table) {
    Matcher fields = fields(table.target().statistics());
    return fields.matches()
        && table.columnsDigest(parseInt(fields.group(2), 16))
            != Long.parseUnsignedLong(fields.group(3), 16);
  }

  private static Matcher fields(StatsParameters table) {
    return FORMAT_1.matcher(table.asMap().getOrDefault(KEY, ""));
  }

  /** Removes what the job has published, except statistics that a user's ANALYZE had also given. */
  static StatsParameters unpublish(StatsParameters table) {
    if (!isOn(table)) {
      return table;
    }
    if (isAllOurs(table)) {
      return table.withoutSparkKeys();
    }
    return table.without(
        key ->
            key.startsWith(KEY)
                || (key.startsWith(StatsParameters.SPARK_COLUMNS)
                    && !table.asMap().containsKey(ANALYZED + columnOf(key))));
  }

  private static String columnOf(String key) {
    return key.substring(StatsParameters.SPARK_COLUMNS.length())
        .replaceFirst("\\.(histogram\\.(numParts|part\\.\\d+)|\\w+)$", "")
        .toLowerCase(Locale.ROOT);
  }
}
