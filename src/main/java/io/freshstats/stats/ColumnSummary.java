package io.freshstats.stats;

import static java.lang.Long.parseLong;

import com.google.auto.value.AutoValue;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;

/** One column's statistics as Spark's ANALYZE states them. */
@AutoValue
public abstract class ColumnSummary {
  private static final String NULLS = ".nullCount";

  public abstract long distinct();

  abstract long nulls();

  /** The minimum as Spark prints it; empty for a column without bounds. Likewise the maximum. */
  abstract String min();

  abstract String max();

  abstract long averageLength();

  abstract long greatestLength();

  /**
   * Parses fields such as {@code id.min} into summaries, by column name in lower case. A column
   * that lacks one of its counts or lengths is left out.
   */
  public static Map<String, ColumnSummary> parse(Map<String, String> fields) {
    Map<String, ColumnSummary> columns = new TreeMap<>();
    for (String key : fields.keySet()) {
      if (key.endsWith(NULLS)) {
        String name = key.substring(0, key.length() - NULLS.length());
        parse(field -> fields.getOrDefault(name + field, ""))
            .ifPresent(summary -> columns.put(name.toLowerCase(Locale.ROOT), summary));
      }
    }
    return columns;
  }

  private static Optional<ColumnSummary> parse(UnaryOperator<String> field) {
    try {
      return Optional.of(
          new AutoValue_ColumnSummary(
              parseLong(field.apply(".distinctCount")),
              parseLong(field.apply(NULLS)),
              field.apply(".min"),
              field.apply(".max"),
              parseLong(field.apply(".avgLen")),
              parseLong(field.apply(".maxLen"))));
    } catch (NumberFormatException incomplete) {
      return Optional.empty();
    }
  }

  public ColumnSummary withDistinct(long count) {
    return new AutoValue_ColumnSummary(
        count, nulls(), min(), max(), averageLength(), greatestLength());
  }

  void write(DataOutputStream out) throws IOException {
    out.writeLong(distinct());
    out.writeLong(nulls());
    out.writeUTF(min());
    out.writeUTF(max());
    out.writeLong(averageLength());
    out.writeLong(greatestLength());
  }

  static ColumnSummary read(DataInputStream in) throws IOException {
    return new AutoValue_ColumnSummary(
        in.readLong(), in.readLong(), in.readUTF(), in.readUTF(), in.readLong(), in.readLong());
  }
}
