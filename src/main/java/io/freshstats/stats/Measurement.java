package io.freshstats.stats;

import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** What listing and reading the files of a partition or table found. Immutable. */
public final class Measurement {
  private final long filesDigest;
  private final int readingDigest;
  private final long size;
  private final long files;
  private RowCount rows;
  private Optional<DecodedSize> decodedSize = Optional.empty();
  private long plannedSize;
  private boolean skewed;
  private boolean unopened;
  private OptionalLong dueSince = OptionalLong.empty();
  private boolean lastWrittenByHive;

  public Measurement(long filesDigest, int readingDigest, long size, long files, RowCount rows) {
    this.filesDigest = filesDigest;
    this.readingDigest = readingDigest;
    this.size = size;
    this.files = files;
    this.rows = rows;
    this.plannedSize = size;
  }

  private Measurement copyWith(Consumer<Measurement> change) {
    Measurement copy = new Measurement(filesDigest, readingDigest, size, files, rows);
    copy.decodedSize = decodedSize;
    copy.plannedSize = plannedSize;
    copy.skewed = skewed;
    copy.unopened = unopened;
    copy.dueSince = dueSince;
    copy.lastWrittenByHive = lastWrittenByHive;
    change.accept(copy);
    return copy;
  }

  /** A digest of the files' names below the location, their lengths and their times. */
  public long filesDigest() {
    return filesDigest;
  }

  /**
   * A digest of the location and the read options. It is separate from {@link #filesDigest} because
   * a rename or a changed option needs a new count, but is no reason to discard what ANALYZE wrote.
   */
  public int readingDigest() {
    return readingDigest;
  }

  public long size() {
    return size;
  }

  public long files() {
    return files;
  }

  public RowCount rows() {
    return rows;
  }

  public Measurement withRows(RowCount newRows) {
    return copyWith(copy -> copy.rows = newRows);
  }

  /** Whether a count or a decoded size is missing because we chose not to open the files. */
  public boolean isUnopened() {
    return unopened;
  }

  /**
   * Returns a copy that is marked as unopened. A pending count becomes a declined one; a count that
   * is known without opening the files stays.
   */
  public Measurement leftUnopened() {
    Measurement marked = copyWith(copy -> copy.unopened = true);
    return rows.state() == RowCount.State.PENDING
        ? marked.withRows(RowCount.declined("its files are left unopened"))
        : marked;
  }

  /** See {@link Supplement#dueSince}. */
  OptionalLong dueSince() {
    return dueSince;
  }

  public Measurement withDueSince(OptionalLong time) {
    return copyWith(copy -> copy.dueSince = time);
  }

  /** The decoded size, or empty if unknown. It is measured only for partitions of small tables. */
  public Optional<DecodedSize> decodedSize() {
    return size == 0 ? Optional.of(DecodedSize.ZERO) : decodedSize;
  }

  public Measurement withDecodedSize(Optional<DecodedSize> decoded) {
    return copyWith(copy -> copy.decodedSize = decoded);
  }

  /** The size for Spark to plan on: the bytes on disk, unless the {@link BroadcastGuard} acted. */
  public long plannedSize() {
    return plannedSize;
  }

  Measurement withPlannedSize(long bytes) {
    return copyWith(copy -> copy.plannedSize = bytes);
  }

  /** See {@link TableTotals#isSkewed}. */
  boolean isSkewed() {
    return skewed;
  }

  Measurement withSkew(boolean isSkewed) {
    return copyWith(copy -> copy.skewed = isSkewed);
  }

  /** Whether the newest file is named as Hive's tasks name theirs. */
  boolean isLastWrittenByHive() {
    return lastWrittenByHive;
  }

  public Measurement lastWrittenByHive(boolean byHive) {
    return copyWith(copy -> copy.lastWrittenByHive = byHive);
  }

  /**
   * Whether both measurements are of the same files with the same location and read options, so
   * that one's row count is valid for the other.
   */
  public boolean hasSameFilesAndFormat(Measurement other) {
    return filesDigest == other.filesDigest && readingDigest == other.readingDigest;
  }
}
