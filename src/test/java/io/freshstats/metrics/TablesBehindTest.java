package io.freshstats.metrics;

import static io.freshstats.stats.StatsParameters.ANALYSIS_NOTE;
import static io.freshstats.stats.StatsParameters.SPARK_COLUMNS;
import static io.freshstats.stats.StatsParameters.SPARK_PREFIX;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.freshstats.stats.Measurement;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsPolicy;
import io.freshstats.stats.TableName;
import io.freshstats.testing.FakeClock;
import io.freshstats.testing.Tables;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class TablesBehindTest {
  private static final TableName A = TableName.of(null, "sales", "a");
  private static final TableName B = TableName.of(null, "other", "b");
  private static final Map<String, String> NOTE = Map.of(ANALYSIS_NOTE, "1:1:2:3:4:0");
  private static final StatsParameters LOST = refreshed(NOTE, 300);

  private final FakeClock clock = new FakeClock();
  private final TableStates tables = new TableStates(clock);
  private final TablesBehind behind = tables.behind;

  /** The statistics after a refresh that has found files of this size. */
  private static StatsParameters refreshed(Map<String, String> stored, long size) {
    Measurement files = new Measurement(size, 1, size, size / 100, RowCount.exact(size / 10));
    return StatsPolicy.decide(Tables.table(stored), files).apply(0);
  }

  private static StatsParameters analyzed() {
    Map<String, String> parameters = new HashMap<>(LOST.asMap());
    parameters.put(SPARK_COLUMNS + "a.max", "9");
    return refreshed(parameters, 300);
  }

  private void passHours(int hours) {
    clock.advance(TimeUnit.HOURS.toMillis(hours));
  }

  @Test
  void onlyATableWithDataAndANoteButNoColumnStatisticsIsBehind() {
    behind.note(A, refreshed(Map.of(), 300));
    behind.note(B, refreshed(NOTE, 0));
    assertThat(behind.seconds()).isEmpty();

    behind.note(A, LOST);
    assertThat(behind.seconds()).containsOnlyKeys(A);

    behind.note(A, analyzed());
    assertThat(behind.seconds()).isEmpty();
    assertThat(behind.longestSeconds()).isZero();
  }

  @Test
  void theTimeRunsOnThroughWritesWhileSweepsRenewTheEntry() {
    behind.note(B, LOST);
    behind.note(A, LOST);
    for (int sweep = 1; sweep <= 8; sweep++) {
      passHours(6);
      behind.note(A, refreshed(LOST.asMap(), 300 + sweep));
    }
    assertThat(behind.seconds()).containsOnlyKeys(A);

    behind.note(B, LOST);
    assertThat(behind.seconds()).containsExactly(entry(A, 48 * 3600L), entry(B, 0L));
    assertThat(behind.longestSeconds()).isEqualTo(48 * 3600L);
  }

  @Test
  void anAnalysisThroughAnotherMetastoreStartsTheTimeAnewAtTheNextWrite() {
    behind.note(A, LOST);
    passHours(20);
    Map<String, String> written = new HashMap<>(analyzed().asMap());
    written.keySet().removeIf(key -> key.startsWith(SPARK_PREFIX));

    behind.note(A, StatsParameters.of(written));
    passHours(1);
    behind.note(A, refreshed(written, 500));
    assertThat(behind.seconds()).containsExactly(entry(A, 3600L));
  }

  @Test
  void aDroppedDatabaseTakesItsTablesAlong() {
    behind.note(A, LOST);
    behind.note(B, LOST);
    tables.forgetAll(table -> table.database().equals("sales"));
    assertThat(behind.seconds()).containsOnlyKeys(B);
  }
}
