package io.freshstats.eventlog;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The figures that Spark's operators report, as far as the report uses them. */
public enum Metric {
  ROWS("number of output rows"),
  FILE_BYTES("size of files read"),
  /** The bytes that a scan would have read without dynamic partition pruning. */
  UNPRUNED_FILE_BYTES("static size of files read"),
  MEMORY_BYTES("data size"),
  SHUFFLED_BYTES("shuffle bytes written"),
  SHUFFLED_ROWS("shuffle records written"),
  SHUFFLE_WRITE_NANOS("shuffle write time"),
  FETCH_WAIT_MILLIS("fetch wait time"),
  SORT_MILLIS("sort time");

  private static final ImmutableMap<String, Metric> BY_NAME =
      Maps.uniqueIndex(Arrays.asList(values()), metric -> metric.sparksName);

  private final String sparksName;

  Metric(String sparksName) {
    this.sparksName = sparksName;
  }

  static @Nullable Metric named(@Nullable String sparksName) {
    return BY_NAME.get(sparksName);
  }
}
