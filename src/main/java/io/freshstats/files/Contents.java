package io.freshstats.files;

import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.RowCount;
import java.util.Optional;

/** What reading one or more files found in them. */
final class Contents {
  static final Contents NOTHING = new Contents(RowCount.exact(0), DecodedSize.ZERO);
  static final Contents UNREAD = new Contents(RowCount.PENDING);

  final RowCount rows;

  /** Empty if it was not asked for, or the files could not be read this time. */
  final Optional<DecodedSize> decodedSize;

  Contents(RowCount rows) {
    this(rows, Optional.empty());
  }

  Contents(RowCount rows, DecodedSize decodedSize) {
    this(rows, Optional.of(decodedSize));
  }

  private Contents(RowCount rows, Optional<DecodedSize> decodedSize) {
    this.rows = rows;
    this.decodedSize = decodedSize;
  }

  Contents plus(Contents other) {
    return new Contents(
        add(rows, other.rows), decodedSize.flatMap(ours -> other.decodedSize.map(ours::plus)));
  }

  /** A sum is exact only if both parts are, and otherwise as hopeless as its worse part. */
  private static RowCount add(RowCount left, RowCount right) {
    if (left.value().isPresent() && right.value().isPresent()) {
      return RowCount.exact(left.value().getAsLong() + right.value().getAsLong());
    }
    return left.state().compareTo(right.state()) >= 0 ? left : right;
  }
}
