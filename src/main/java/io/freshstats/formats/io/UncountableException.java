package io.freshstats.formats.io;

import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An exact count cannot be had, and trying again will not help. The message is logged, so it says
 * why in our own words and never quotes a file's content.
 */
public final class UncountableException extends IOException {
  private final transient @Nullable DecodedSize decodedSize;

  public UncountableException(String reason) {
    this(reason, null);
  }

  public UncountableException(String reason, @Nullable DecodedSize decodedSize) {
    super(reason);
    this.decodedSize = decodedSize;
  }

  /** Present if {@link Format#summarize} gave up on text because it inflates past the limit. */
  public Optional<DecodedSize> decodedSize() {
    return Optional.ofNullable(decodedSize);
  }
}
