package io.freshstats.files;

import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.RowCount;
import java.util.Optional;

/** What reading one or more files found in them. */
final class FileCounts {
  static final FileCounts NOTHING = new FileCounts(RowCount.exact(0), DecodedSize.ZERO);
  static final FileCounts UNREAD = new FileCounts(RowCount.PENDING);

  final RowCount rows;

  /** Empty if it was not asked for, or the files could not be read this time. */
  final Optional<DecodedSize> decodedSize;

  FileCounts(RowCount rows) {
    this(rows, Optional.empty());
  }

  FileCounts(RowCount rows, DecodedSize decodedSize) {
    this(rows, Optional.of(decodedSize));
  }

  private FileCounts(RowCount rows, Optional<DecodedSize> decodedSize) {
    this.rows = rows;
    this.decodedSize = decodedSize;
  }

  FileCounts plus(FileCounts other) {
    return new FileCounts(
        add(rows, other.rows), decodedSize.flatMap(ours -> other.decodedSize.map(ours::plus)));
  }

  /** Adds two exact counts. Otherwise returns the one that is less likely to become exact. */
  private static RowCount add(RowCount left, RowCount right) {
    if (left.value().isPresent() && right.value().isPresent()) {
      return RowCount.exact(left.value().getAsLong() + right.value().getAsLong());
    }
    return left.state().compareTo(right.state()) >= 0 ? left : right;
  }
}
