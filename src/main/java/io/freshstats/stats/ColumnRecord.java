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
   * Replaces a record whose rows we have deleted, and matches no files. A client may have read
   * those rows earlier and then try to delete them. This marker tells us to let that delete
   * succeed.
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
   * Returns the target's record if it still describes these files and the table's columns. Columns
   * that were added at the end do not matter.
   */
  public static Optional<ColumnRecord> current(StatsTarget target, long filesDigest) {
    return target
        .statistics()
        .columnRecord()
        .filter(
            record ->
                record.files() == filesDigest
                    && requireNonNull(target.table()).columnsDigest(record.columnCount())
                        == record.columns());
  }

  private static long namesOf(StatsTarget target) {
    return Digest.of(requireNonNull(target.table()).name() + "/" + target.partitionName());
  }

  /** The digest of the analyzed files. */
  abstract long files();

  abstract int columnCount();

  /** A digest of the names and types of the table's first {@link #columnCount} columns. */
  abstract long columns();

  /**
   * A digest of the table's and the partition's names. Up to Hive 4.0 each statistics row repeats
   * those names, so a change of this digest shows that our rows need new ones.
   */
  public abstract long names();

  /** See {@link Analysis#id}. */
  public abstract long analysis();

  /**
   * How many statistics rows we wrote; 0 if another engine maintains them, or if Hive's schema
   * lacks the analyzed columns.
   */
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
