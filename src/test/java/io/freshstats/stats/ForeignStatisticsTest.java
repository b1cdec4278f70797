package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.ACCURACY_FLAG;
import static io.freshstats.stats.StatsParameters.NUM_FILES;
import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;
import static io.freshstats.testing.Tables.partition;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What the policy makes of statistics that Hive, Trino or Impala wrote, over a run of refreshes.
 */
class ForeignStatisticsTest {
  private static final String FLAGGED =
      "{\"BASIC_STATS\":\"true\",\"COLUMN_STATS\":{\"a\":\"true\"}}";
  private static final RowCount NONE = RowCount.declined("unknown SerDe");

  private final Map<String, String> parameters = new HashMap<>();
  private long now = 1_800_000_000_000L;

  private static Measurement files(long size, RowCount rows) {
    return new Measurement(size, 1, size, 1, rows);
  }

  private void engineWrites(long size, long rows) {
    parameters.putAll(Map.of(TOTAL_SIZE, "" + size, NUM_FILES, "1", NUM_ROWS, "" + rows));
  }

  private void refresh(Measurement measured) {
    StatsParameters result = StatsPolicy.decide(partition(parameters, 0), measured).apply(now);
    parameters.clear();
    parameters.putAll(result.asMap());
  }

  private void refreshPastTheGrace(Measurement measured) {
    refresh(measured);
    now += StatsDecision.GRACE_MILLIS;
    refresh(measured);
  }

  @Test
  void aCountThatFitsItsFilesSurvivesEverySettingAndOurRemoval() {
    engineWrites(6, 3);
    for (RowCount ours : List.of(RowCount.PENDING, RowCount.exact(3), RowCount.DISABLED, NONE)) {
      refreshPastTheGrace(files(6, ours));
      assertThat(parameters).as("ours: %s", ours).containsEntry(NUM_ROWS, "3");
      assertThat(StatsPolicy.remove(partition(parameters, 0)).asMap())
          .isEqualTo(Map.of(TOTAL_SIZE, "6", NUM_FILES, "1", NUM_ROWS, "3"));
      assertThat(StatsPolicy.invalidate(partition(parameters, 0)).number(NUM_ROWS)).hasValue(3);
    }
  }

  @Test
  void aCountSurvivesARefreshBetweenAnInsertsFilesAndItsStatistics() {
    engineWrites(6, 3);
    refresh(files(6, NONE));

    refresh(files(10, NONE));
    assertThat(parameters).containsEntry(NUM_ROWS, "3").containsEntry(TOTAL_SIZE, "6");
    engineWrites(10, 5);
    refreshPastTheGrace(files(10, NONE));

    assertThat(parameters).containsEntry(NUM_ROWS, "5");
  }

  @Test
  void aCountGoesWhenOnlyTheSizeFollowsTheFiles() {
    engineWrites(6, 3);
    refresh(files(6, NONE));

    engineWrites(10, 3);
    refreshPastTheGrace(files(10, NONE));

    assertThat(parameters).doesNotContainKey(NUM_ROWS).containsEntry(TOTAL_SIZE, "10");
  }

  @Test
  void rawDataSizeFollowsTheRowsFromWhatItsWriterSaw() {
    engineWrites(2000, 200_000);
    parameters.put(RAW_DATA_SIZE, "118000000");
    refresh(files(2000, RowCount.exact(200_000)));

    refreshPastTheGrace(files(2400, RowCount.PENDING));
    assertThat(parameters).as("by bytes, for now").containsEntry(RAW_DATA_SIZE, "141600000");
    refresh(files(2400, RowCount.exact(200_001)));
    assertThat(parameters).containsEntry(RAW_DATA_SIZE, "118000590");

    engineWrites(4000, 400_000);
    parameters.put(RAW_DATA_SIZE, "200000000");
    refresh(files(4000, RowCount.exact(400_000)));
    assertThat(parameters).as("the writer's own").containsEntry(RAW_DATA_SIZE, "200000000");

    refresh(files(400_000, RowCount.exact(400_000)));
    assertThat(parameters).as("far larger values").containsEntry(RAW_DATA_SIZE, "10000000000");
  }

  @Test
  void aFlagOnAnOutdatedCountOfOursGoesBeforeTheNewCountIsIn() {
    refresh(files(6, RowCount.exact(3)));

    engineWrites(40_000_000, 3);
    parameters.put(ACCURACY_FLAG, FLAGGED);
    refresh(files(40_000_000, RowCount.PENDING).lastWrittenByHive(true));

    assertThat(parameters).doesNotContainKeys(ACCURACY_FLAG, NUM_ROWS);
  }

  @Test
  void aCountOfOursThatWasFlaggedEarlierGetsNoGraceEither() {
    refresh(files(6, RowCount.exact(3)));
    parameters.put(ACCURACY_FLAG, FLAGGED);
    refresh(files(6, RowCount.exact(3)));
    assertThat(parameters).containsKey(ACCURACY_FLAG);

    refresh(files(10, RowCount.exact(5)).lastWrittenByHive(true));

    assertThat(parameters).doesNotContainKey(ACCURACY_FLAG).containsEntry(NUM_ROWS, "5");
  }

  @Test
  void theSuspicionOfAFlaggedCountOutlastsAWriteOfSizesAlone() {
    engineWrites(6, 3);
    parameters.put(ACCURACY_FLAG, FLAGGED);
    refresh(files(6, RowCount.exact(3)));

    engineWrites(100, 3);
    refresh(files(100, RowCount.PENDING));

    assertThat(
            StatsPolicy.decide(partition(parameters, 0), files(100, RowCount.PENDING))
                .storedCount())
        .isEmpty();
  }

  @Test
  void aFlaggedCountOfMinusOneIsReplacedAndTheColumnsKeepTheirFlags() {
    engineWrites(6, -1);
    parameters.put(ACCURACY_FLAG, FLAGGED);

    refreshPastTheGrace(files(6, RowCount.exact(3)));

    assertThat(parameters)
        .containsEntry(NUM_ROWS, "3")
        .containsEntry(ACCURACY_FLAG, "{\"COLUMN_STATS\":{\"a\":\"true\"}}");
  }

  @Test
  void hivesOwnInsertHasLongToBringItsCount() {
    Measurement inserted = files(6, RowCount.exact(3)).lastWrittenByHive(true);
    engineWrites(6, 0);
    parameters.put(ACCURACY_FLAG, FLAGGED);

    refreshPastTheGrace(inserted);
    assertThat(parameters).containsEntry(ACCURACY_FLAG, FLAGGED).containsEntry(NUM_ROWS, "0");

    now += StatsDecision.HIVE_GRACE_MILLIS;
    refresh(inserted);
    assertThat(parameters).doesNotContainKey(ACCURACY_FLAG).containsEntry(NUM_ROWS, "3");
  }

  @ParameterizedTest
  @CsvSource({
    "100, false, false",
    "400, false, true",
    "250, false, false",
    "250, true, true",
    "150, true, false"
  })
  void countsAreSkewedWhileTheUncountedPartitionsAreFarLarger(long size, boolean was, boolean is) {
    TableTotals sum = new TableTotals();
    sum.add(TableTotals.Part.of("p=1", files(100, RowCount.exact(10))));
    sum.add(TableTotals.Part.of("p=2", files(size, NONE)));

    assertThat(sum.isSkewed(was)).isEqualTo(is);
  }
}
