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

  /** Hive 3.1, the oldest and the newest version, and with the whole matrix those between. */
  public static Stream<HiveVersion> hiveVersions() {
    return of(
        List.of(HiveVersion.V3_1, HiveVersion.V2_3, HiveVersion.V4_2),
        List.of(HiveVersion.V4_0, HiveVersion.V4_1));
  }
}
