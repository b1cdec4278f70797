package io.freshstats.stats;

import com.google.auto.value.AutoValue;
import java.util.Optional;
import java.util.function.IntToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the column statistics job leaves on each table that it has analyzed. Unlike the statistics
 * themselves, the note stays through writes and renames. It serves two purposes:
 *
 * <ul>
 *   <li>It holds the id under which the sketch store keeps the table, so that a renamed table finds
 *       its sketches.
 *   <li>It shows the listener that the table is meant to have column statistics, so that their loss
 *       can be reported.
 * </ul>
 *
 * <p>Format 1 is {@code 1:ID:CREATED:NAME:LOCATION:UNSCANNED} in hexadecimal.
 */
@AutoValue
public abstract class AnalysisNote {
  private static final Pattern FORMAT_1 =
      Pattern.compile("1:D:D:D:D:([0-9a-f]{1,7})".replace("D", "([0-9a-f]{1,16})"));

  /** The table's id in the sketch store. */
  public abstract long tableId();

  /** The table's creation time. A copy of the note on another table is told apart by it. */
  abstract long createTime();

  /** A digest of the name that the table had when the note was written. */
  abstract long nameDigest();

  /** A digest of the directory that the table had when the note was written. */
  abstract long directoryDigest();

  /** How many partitions the last analysis left for later, because of its budget. */
  public abstract int unscannedPartitions();

  /**
   * Returns the note that a table should have now, with no partition left unscanned.
   *
   * <p>The table keeps the id in its stored note while it has the same directory, and also when a
   * rename has moved that directory. Otherwise it gets a new id, because another directory holds
   * other files. The new id of an external table does not depend on its creation time. So a table
   * that is dropped and created again over the same files finds its sketches too.
   *
   * @param directory the path of the table's directory, without scheme and host
   * @param isManaged whether the metastore moves the directory with a rename, and deletes it with a
   *     drop
   */
  public static AnalysisNote of(
      StoredTable table, String directory, long createTime, boolean isManaged) {
    long nameDigest = Digest.of(table.name().toString());
    long directoryDigest = Digest.of(directory);
    long tableId = Digest.of("table", nameDigest, directoryDigest, isManaged ? createTime : 0);
    AnalysisNote stored = table.target().statistics().analysisNote().orElse(null);
    if (stored != null && stored.createTime() == createTime) {
      boolean movedByRename = isManaged && stored.nameDigest() != nameDigest;
      if (stored.directoryDigest() == directoryDigest || movedByRename) {
        tableId = stored.tableId();
      }
    }
    return new AutoValue_AnalysisNote(tableId, createTime, nameDigest, directoryDigest, 0);
  }

  static Optional<AnalysisNote> parse(@Nullable String text) {
    Matcher fields = FORMAT_1.matcher(text == null ? "" : text);
    if (!fields.matches()) {
      return Optional.empty();
    }
    IntToLongFunction field = number -> Long.parseUnsignedLong(fields.group(number), 16);
    return Optional.of(
        new AutoValue_AnalysisNote(
            field.applyAsLong(1),
            field.applyAsLong(2),
            field.applyAsLong(3),
            field.applyAsLong(4),
            (int) field.applyAsLong(5)));
  }

  public AnalysisNote withUnscannedPartitions(int count) {
    return new AutoValue_AnalysisNote(
        tableId(), createTime(), nameDigest(), directoryDigest(), count);
  }

  /** Whether the table had this name when the note was written. */
  public boolean isOf(TableName name) {
    return nameDigest() == Digest.of(name.toString());
  }

  @Override
  public final String toString() {
    return String.format(
        "1:%x:%x:%x:%x:%x",
        tableId(), createTime(), nameDigest(), directoryDigest(), unscannedPartitions());
  }
}
