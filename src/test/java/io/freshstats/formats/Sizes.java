package io.freshstats.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.Source;
import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.Random;

/** Assertions on decoded sizes. */
final class Sizes {
  private Sizes() {}

  static DecodedSize of(Format format, byte[] file) throws IOException {
    return of(format, new MemorySource("part", file));
  }

  static DecodedSize of(Format format, Source file) throws IOException {
    return format.summarize(file).decodedSize().orElseThrow();
  }

  /** Allows more room above than below, since only a size that is too small does harm. */
  static void assertNear(long estimate, long actual) {
    assertThat(estimate).isBetween(actual * 8 / 10, actual * 2);
  }

  /** Letters that hardly compress, and are the same for the same seed. */
  static String letters(int seed, int length) {
    StringBuilder text = new StringBuilder();
    new Random(seed).ints(length, 'a', 'z' + 1).forEach(text::appendCodePoint);
    return text.toString();
  }
}
