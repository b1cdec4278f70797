package io.freshstats.stats;

import static java.util.Objects.requireNonNull;

import com.google.auto.value.AutoValue;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The value of {@code freshstats.columns}: which analysis a table's or partition's column
 * statistics in the metastore are from. Format 1 is {@code
 * 1:FILES:COUNT:COLUMNS:NAMES:ANALYSIS:ROWS} in hexadecimal.
 */
@AutoValue
public abstract class ColumnRecord {
  private static final Pattern FORMAT_1 =
      Pattern.compile(
          "1:D:N:D:D:D:N".replace("D", "([0-9a-f]{1,16})").replace("N", "([0-9a-f]{1,7})"));

  /**
   * Takes the place of a record whose rows we have deleted. It describes no files. A client may
   * have read those rows before, and this record is why its own delete of them still succeeds.
   */
  static final ColumnRecord WITHDRAWN = new AutoValue_ColumnRecord(0, 0, 1, 0, 0, 0);

  static ColumnRecord of(StatsTarget target, Analysis analysis, int rows) {
    StoredTable table = requireNonNull(target.table());
    int count = table.columns().size();
    return new AutoValue_ColumnRecord(
        analysis.filesDigest(),
        count,
        table.columnsDigest(count),
        namesOf(target),
        analysis.id(),
        rows);
  }

  static Optional<ColumnRecord> parse(@Nullable String text) {
    Matcher fields = FORMAT_1.matcher(text == null ? "" : text);
    IntToLongFunction field = number -> Long.parseUnsignedLong(fields.group(number), 16);
    return fields.matches()
        ? Optional.of(
            new AutoValue_ColumnRecord(
                field.applyAsLong(1),
                (int) field.applyAsLong(2),
                field.applyAsLong(3),
                field.applyAsLong(4),
                field.applyAsLong(5),
                (int) field.applyAsLong(6)))
        : Optional.empty();
  }

  /**
   * The record of a target, if it is of these files, and no column has changed but by being added.
   */
  public static Optional<ColumnRecord> current(StatsTarget target, long filesDigest) {
    return target
        .statistics()
        .columnRecord()
        .filter(
            it ->
                it.files() == filesDigest
                    && requireNonNull(target.table()).columnsDigest(it.columnCount())
                        == it.columns());
  }

  private static long namesOf(StatsTarget target) {
    return Digest.of(requireNonNull(target.table()).name() + "/" + target.partitionName());
  }

  abstract long files();

  abstract int columnCount();

  abstract long columns();

  /**
   * A digest of the names of the table and the partition, as the rows repeat them up to Hive 4.0.
   */
  public abstract long names();

  /** See {@link Analysis#id}. */
  public abstract long analysis();

  /** How many rows we wrote: none where another engine keeps them up, or Hive lacks the columns. */
  public abstract int rows();

  ColumnRecord withoutRows() {
    return new AutoValue_ColumnRecord(files(), columnCount(), columns(), names(), analysis(), 0);
  }

  ColumnRecord namedAs(StatsTarget target) {
    return new AutoValue_ColumnRecord(
        files(), columnCount(), columns(), namesOf(target), analysis(), rows());
  }

  @Override
  public final String toString() {
    return String.format(
        "1:%x:%x:%x:%x:%x:%x", files(), columnCount(), columns(), names(), analysis(), rows());
  }
}
