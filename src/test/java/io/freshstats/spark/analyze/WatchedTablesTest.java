package io.freshstats.spark.analyze;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WatchedTablesTest {
  private static final TableName LARGE = TableName.of(null, "sales", "large");
  private static final TableName SMALL = TableName.of(null, "sales", "small");

  private final WatchedTables watched = new WatchedTables();

  /**
   * The size doubles as the digest of the files. A table of 100 bytes or more was analyzed as
   * LARGE.
   */
  private static WatchedTables.State state(int size, int publishedSize, long definition) {
    return new WatchedTables.State(
        StatsParameters.of(
            Map.of(
                StatsParameters.FINGERPRINT,
                "1:%x:0:%<d:1:1:0".formatted(size),
                StatsParameters.SPARK_PREFIX + "freshstats",
                "1:%x:0:0".formatted(publishedSize),
                StatsParameters.ANALYSIS_NOTE,
                "1:1:0:%x:0:0".formatted(Digest.of((size < 100 ? SMALL : LARGE).toString())))),
        definition);
  }

  private static TableResult result(TableResult.Status status, int scanned, String message) {
    return TableResult.of(
        "t", status, 9, scanned > 0 ? Map.of("p=1", "why") : Map.of(), Map.of(), message);
  }

  @Test
  void onlyChangedTablesAreDueAndTheSmallestFirst() {
    assertThat(watched.due(Map.of(LARGE, state(900, 900, 1), SMALL, state(0, 5, 1)))).isEmpty();
    assertThat(watched.due(Map.of(LARGE, state(901, 900, 1), SMALL, state(6, 5, 1))))
        .containsExactly(SMALL, LARGE);
    assertThat(watched.due(Map.of(LARGE, state(901, 901, 2), SMALL, state(6, 6, 1))))
        .containsExactly(LARGE);
  }

  @Test
  void aFailingTableIsTriedEverLessOftenAndReportedOnce() {
    List<Boolean> reports = new ArrayList<>();
    for (int round = 0; round < 100; round++) {
      watched
          .due(Map.of(SMALL, state(6, 5, 1)))
          .forEach(
              name ->
                  reports.add(
                      watched.finish(name, result(TableResult.Status.FAILED, 0, "denied"))));
    }
    assertThat(reports).containsExactly(true, false, false, false, false, false, false);
    assertThat(watched.due(Map.of(SMALL, state(7, 5, 1)))).containsExactly(SMALL);
  }

  @Test
  void aRenamedTableIsDueAlthoughItsStatisticsAreCurrent() {
    assertThat(watched.due(Map.of(SMALL, state(900, 900, 1)))).containsExactly(SMALL);
  }

  @Test
  void aBacklogGoesOnInEachRound() {
    for (int round = 0; round < 5; round++) {
      assertThat(watched.due(Map.of(LARGE, state(901, 0, 1)))).containsExactly(LARGE);
      watched.finish(LARGE, result(TableResult.Status.SKIPPED, 1, "beyond the budget"));
    }
  }
}
