package io.freshstats.testing;

import java.util.List;
import java.util.stream.Stream;

/** The versions and products that a test runs on. */
public final class Matrix {
  private Matrix() {}

  /**
   * A plain build runs only the first of the usual ones, and the profile {@code all} runs all of
   * them. The others, which other tests meet too, join with {@code -Dfreshstats.test.matrix=true}.
   */
  public static <T> Stream<T> of(List<T> usual, List<T> others) {
    if (Boolean.getBoolean("freshstats.test.matrix")) {
      return Stream.concat(usual.stream(), others.stream());
    }
    return usual.stream().limit(Boolean.getBoolean("freshstats.test.all") ? usual.size() : 1);
  }

  /** Every version of Hive, with 3.1 first. */
  public static Stream<HiveVersion> hiveVersions() {
    return of(
        Stream.concat(Stream.of(HiveVersion.V3_1), Stream.of(HiveVersion.values()))
            .distinct()
            .toList(),
        List.of());
  }
}
