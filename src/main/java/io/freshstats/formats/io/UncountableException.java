package io.freshstats.formats.io;

import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Thrown when a file or table has no exact row count and trying again will not help. To throw this
 * is to <i>refuse</i> the file. The message is logged, so it gives the reason and never quotes a
 * file's content.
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

  /**
   * The estimated size of text that was refused because it inflates past the limit. Empty for other
   * refusals, and if no size was asked for.
   */
  public Optional<DecodedSize> decodedSize() {
    return Optional.ofNullable(decodedSize);
  }
}
