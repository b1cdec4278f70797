package io.freshstats.formats.core;

import com.google.auto.value.AutoValue;
import io.freshstats.stats.DecodedSize;
import java.util.Optional;

/** The row count of one file, and its estimated decoded size. */
@AutoValue
public abstract class FileSummary {
  public static FileSummary empty() {
    return of(0, Optional.of(DecodedSize.ZERO));
  }

  public static FileSummary of(long rows, Optional<DecodedSize> decodedSize) {
    return new AutoValue_FileSummary(rows, decodedSize);
  }

  public abstract long rows();

  /** Empty if the size cannot be estimated, for example because the codec is not supported. */
  public abstract Optional<DecodedSize> decodedSize();
}
