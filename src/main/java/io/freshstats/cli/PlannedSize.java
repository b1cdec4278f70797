package io.freshstats.cli;

import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;

import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;

/** The size that Spark's planner assumes, and where it takes that from. */
final class PlannedSize {
  private static final String DEFAULT = "spark.sql.defaultSizeInBytes";
  private static final String LISTING = "its own listing";

  /** Where Spark gets the size: a parameter, a Spark setting, or its own listing of the files. */
  final String source;

  /** Empty if Spark lists the files, and those could not be measured. */
  final OptionalLong bytes;

  private PlannedSize(String source, OptionalLong bytes) {
    this.source = source;
    this.bytes = bytes;
  }

  private static PlannedSize ofTable(StoredTable table, OptionalLong onDisk) {
    StatsTarget target = table.target();
    OptionalLong sparks = target.statistics().number(SPARK_TOTAL_SIZE);
    if (sparks.isPresent()) {
      return new PlannedSize(SPARK_TOTAL_SIZE, sparks);
    }
    return firstPositive(target, TOTAL_SIZE, RAW_DATA_SIZE)
        .orElse(
            target.kind() == StatsTarget.Kind.TABLE_THAT_SPARK_LISTS
                ? new PlannedSize(LISTING, onDisk)
                : new PlannedSize(DEFAULT, OptionalLong.of(Long.MAX_VALUE)));
  }

  /**
   * The size that Spark assumes for a scan of the whole table, or for a scan that is pruned to the
   * target if that is a partition.
   */
  static PlannedSize of(StoredTable table, StatsTarget target, OptionalLong onDisk) {
    if (target.kind() != StatsTarget.Kind.PARTITION) {
      return ofTable(table, onDisk);
    }
    if (table.isReadAsFiles()) {
      return new PlannedSize(LISTING, onDisk);
    }
    PlannedSize whole = ofTable(table, OptionalLong.empty());
    return firstPositive(target, RAW_DATA_SIZE, TOTAL_SIZE)
        .orElse(
            whole.isDefault()
                ? whole
                : new PlannedSize("the table's " + whole.source, whole.bytes));
  }

  private static Optional<PlannedSize> firstPositive(StatsTarget target, String... keys) {
    return Arrays.stream(keys)
        .map(key -> new PlannedSize(key, target.statistics().number(key)))
        .filter(size -> size.bytes.orElse(0) > 0)
        .findFirst();
  }

  /** Whether Spark has no size to use, and so assumes {@code Long.MAX_VALUE}. */
  boolean isDefault() {
    return bytes.orElse(0) == Long.MAX_VALUE;
  }

  String describe() {
    return Quantities.size(bytes) + ", from " + source;
  }
}
