package io.freshstats.formats.core;

import com.google.auto.value.AutoValue;
import io.freshstats.stats.DecodedSize;
import java.util.Optional;

/** What one pass over a file has found. */
@AutoValue
public abstract class FileSummary {
  public static FileSummary empty() {
    return of(0, Optional.of(DecodedSize.ZERO));
  }

  public static FileSummary of(long rows, Optional<DecodedSize> decodedSize) {
    return new AutoValue_FileSummary(rows, decodedSize);
  }

  public abstract long rows();

  /** Empty if the file does not tell, as when its codec is not one of ours. */
  public abstract Optional<DecodedSize> decodedSize();
}
