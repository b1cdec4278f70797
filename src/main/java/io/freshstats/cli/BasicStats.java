package io.freshstats.cli;

import static io.freshstats.stats.StatsParameters.NUM_FILES;
import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsParameters;
import io.freshstats.support.Json;
import java.util.OptionalLong;

/** A size, a number of files and a number of rows, each of which may be unknown. */
final class BasicStats {
  static final BasicStats UNKNOWN =
      new BasicStats(OptionalLong.empty(), OptionalLong.empty(), OptionalLong.empty());

  static final BasicStats ZERO =
      new BasicStats(OptionalLong.of(0), OptionalLong.of(0), OptionalLong.of(0));

  final OptionalLong size;
  final OptionalLong files;
  final OptionalLong rows;

  private BasicStats(OptionalLong size, OptionalLong files, OptionalLong rows) {
    this.size = size;
    this.files = files;
    this.rows = rows;
  }

  static BasicStats of(Measurement measured) {
    return new BasicStats(
        OptionalLong.of(measured.size()),
        OptionalLong.of(measured.files()),
        measured.rows().value());
  }

  /** Takes the values from Hive's parameters, and ignores Spark's. */
  static BasicStats of(StatsParameters stored) {
    return new BasicStats(
        stored.number(TOTAL_SIZE), stored.number(NUM_FILES), stored.number(NUM_ROWS));
  }

  /** Adds the figures. A sum is unknown if either of its parts is. */
  BasicStats plus(BasicStats other) {
    return new BasicStats(add(size, other.size), add(files, other.files), add(rows, other.rows));
  }

  private static OptionalLong add(OptionalLong first, OptionalLong second) {
    return first.isPresent() && second.isPresent()
        ? OptionalLong.of(first.getAsLong() + second.getAsLong())
        : OptionalLong.empty();
  }

  Json toJson() {
    return new Json().put(TOTAL_SIZE, size).put(NUM_FILES, files).put(NUM_ROWS, rows);
  }
}
