package io.freshstats.formats;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Assertions on counts that must be unknown. */
public final class Refusals {
  private Refusals() {}

  public static void assertRefused(String reason, ThrowingCallable counting) {
    assertThatThrownBy(counting)
        .isInstanceOf(UncountableException.class)
        .hasMessageContaining(reason);
  }

  static OptionalLong countOrUnknown(Format format, Source file) throws IOException {
    try {
      return OptionalLong.of(format.countRows(file));
    } catch (UncountableException e) {
      return OptionalLong.empty();
    }
  }

  /** Checks that summarizing gives the count, or the very refusal, that counting gives. */
  static void assertSummarizedAlike(Format format, Source file) throws IOException {
    String counted;
    try {
      counted = String.valueOf(format.countRows(file));
    } catch (UncountableException e) {
      counted = e.getMessage();
    }
    String summarized;
    try {
      summarized = String.valueOf(format.summarize(file).rows());
    } catch (UncountableException e) {
      summarized = e.getMessage();
    }
    if (!counted.equals(summarized)) {
      throw new AssertionError(file.name() + ": '" + counted + "', but '" + summarized + "'");
    }
  }

  /** The counts that a file gives when it is cut off at each of its bytes in turn. */
  static List<Long> countsOfTruncations(Format format, String name, byte[] file)
      throws IOException {
    List<Long> counts = new ArrayList<>();
    for (int length = 1; length < file.length; length++) {
      countOrUnknown(format, new MemorySource(name, Arrays.copyOf(file, length)))
          .ifPresent(counts::add);
    }
    return counts;
  }
}
