package io.freshstats.formats;

import io.freshstats.stats.DecodedSize;
import java.util.Optional;

/** What one pass over a file has found. */
public final class FileSummary {
  private final long rows;
  private final Optional<DecodedSize> decodedSize;

  public FileSummary(long rows, Optional<DecodedSize> decodedSize) {
    this.rows = rows;
    this.decodedSize = decodedSize;
  }

  public static FileSummary ofRows(long rows) {
    return new FileSummary(rows, Optional.empty());
  }

  public long rows() {
    return rows;
  }

  /** Empty if the file does not tell, as when its codec is not one of ours. */
  public Optional<DecodedSize> decodedSize() {
    return decodedSize;
  }
}
