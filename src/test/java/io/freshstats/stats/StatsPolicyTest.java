package io.freshstats.stats;

import static io.freshstats.stats.StatsParameters.ACCURACY_FLAG;
import static io.freshstats.stats.StatsParameters.NUM_FILES;
import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.RAW_DATA_SIZE;
import static io.freshstats.stats.StatsParameters.SPARK_NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_PREFIX;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;
import static io.freshstats.testing.Figures.TABLE_FINGERPRINT;
import static io.freshstats.testing.Tables.parquetTable;
import static io.freshstats.testing.Tables.partition;
import static io.freshstats.testing.Tables.table;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class StatsPolicyTest {
  private static final long NOW = 1_800_000_000_000L;
  private static final long LATER = NOW + StatsDecision.GRACE_MILLIS;
  private static final String FLAGGED =
      "{\"BASIC_STATS\":\"true\",\"COLUMN_STATS\":{\"a\":\"true\"}}";
  private static final String COLUMN = SPARK_PREFIX + "colStats.a.max";

  private static final Measurement FILES = new Measurement(1, 1, 300, 2, RowCount.exact(30));
  private static final Measurement MORE_FILES = new Measurement(2, 1, 500, 3, RowCount.exact(50));
  private static final Measurement SAME_SIZE = new Measurement(3, 1, 300, 2, RowCount.exact(31));
  private static final Measurement NO_FILES = new Measurement(0, 1, 0, 0, RowCount.exact(0));
  private static final RowCount UNKNOWN = RowCount.declined("unknown format");

  private static final Map<String, String> ANALYZED =
      Map.of(SPARK_TOTAL_SIZE, "300", SPARK_NUM_ROWS, "30", COLUMN, "9");
  private static final Map<String, String> HIVES =
      Map.of(
          ACCURACY_FLAG,
          FLAGGED,
          TOTAL_SIZE,
          "300",
          NUM_FILES,
          "2",
          NUM_ROWS,
          "30",
          RAW_DATA_SIZE,
          "7");

  private static Map<String, String> apply(StatsTarget target, Measurement measured) {
    return StatsPolicy.decide(target, measured).apply(NOW).asMap();
  }

  private static Map<String, String> plus(Map<String, String> base, Map<String, String> more) {
    Map<String, String> both = new HashMap<>(base);
    both.putAll(more);
    return both;
  }

  @Test
  void aTableGetsTheFiguresOfItsFilesAndSparksSize() {
    assertThat(apply(table(Map.of()), FILES))
        .containsAllEntriesOf(
            Map.of(TOTAL_SIZE, "300", NUM_FILES, "2", NUM_ROWS, "30", SPARK_TOTAL_SIZE, "300"))
        .hasSize(6);
  }

  @Test
  void aPartitionGetsSparksSizeOnlyToHideACountOfOurs() {
    Map<String, String> ours = apply(partition(Map.of(), 0), FILES);
    assertThat(ours).containsEntry(NUM_ROWS, "30").containsEntry(SPARK_TOTAL_SIZE, "300");
    assertThat(StatsPolicy.remove(partition(ours, 0)).asMap()).isEmpty();

    Map<String, String> trinos = Map.of(TOTAL_SIZE, "300", NUM_FILES, "2", NUM_ROWS, "30");
    assertThat(apply(partition(trinos, 0), FILES)).doesNotContainKey(SPARK_TOTAL_SIZE);

    Map<String, String> addedToOurs =
        plus(ours, Map.of(TOTAL_SIZE, "500", NUM_FILES, "3", NUM_ROWS, "50"));
    assertThat(apply(partition(addedToOurs, 0), MORE_FILES)).containsEntry(SPARK_TOTAL_SIZE, "500");
  }

  @Test
  void aSizeThatStockWouldHoldOutlivesChangesAndRemoval() {
    Map<String, String> stocks = Map.of(TOTAL_SIZE, "300", NUM_FILES, "2");
    Map<String, String> grown = apply(partition(apply(partition(stocks, 0), FILES), 0), MORE_FILES);

    assertThat(StatsPolicy.remove(partition(grown, 0)).asMap())
        .isEqualTo(Map.of(TOTAL_SIZE, "500", NUM_FILES, "3"));
  }

  @Test
  void anEmptyTableGetsZeroUnlessSparkListsIt() {
    assertThat(apply(table(Map.of()), NO_FILES)).containsEntry(SPARK_TOTAL_SIZE, "0");
    assertThat(apply(parquetTable(Map.of()), NO_FILES)).doesNotContainKey(SPARK_TOTAL_SIZE);

    Map<String, String> sparksZero = Map.of(SPARK_TOTAL_SIZE, "0", SPARK_NUM_ROWS, "0");
    Map<String, String> truncated = plus(apply(parquetTable(Map.of()), FILES), sparksZero);
    assertThat(apply(parquetTable(truncated), NO_FILES))
        .doesNotContainKeys(SPARK_TOTAL_SIZE, SPARK_NUM_ROWS);
    assertThat(apply(parquetTable(sparksZero), NO_FILES))
        .as("a user's ANALYZE")
        .containsAllEntriesOf(sparksZero);
  }

  @Test
  void analysisStaysWhileFilesAreUnchangedAndGoesWhenTheyChange() {
    Map<String, String> stored = apply(table(ANALYZED), FILES);
    assertThat(stored).containsAllEntriesOf(ANALYZED);
    assertThat(apply(table(plus(stored, Map.of(SPARK_TOTAL_SIZE, "junk"))), FILES))
        .isEqualTo(stored);

    Measurement renamed = new Measurement(1, 2, 300, 2, RowCount.PENDING);
    assertThat(apply(table(stored), renamed)).containsAllEntriesOf(ANALYZED);
    assertThat(apply(table(stored), SAME_SIZE)).doesNotContainKeys(SPARK_NUM_ROWS, COLUMN);
    assertThat(apply(partition(stored, 0), MORE_FILES))
        .containsEntry(SPARK_TOTAL_SIZE, "500")
        .doesNotContainKeys(SPARK_NUM_ROWS, COLUMN);
  }

  @Test
  void analysisNewerThanTheFingerprintStaysOnlyIfItsSizeIsTheMeasuredOne() {
    Map<String, String> stored = plus(apply(table(Map.of()), MORE_FILES), ANALYZED);
    assertThat(apply(table(stored), FILES)).containsAllEntriesOf(ANALYZED);
    assertThat(apply(table(stored), MORE_FILES))
        .doesNotContainKey(COLUMN)
        .containsEntry(SPARK_TOTAL_SIZE, "500");
    assertThat(apply(table(ANALYZED), MORE_FILES)).doesNotContainKey(COLUMN);
  }

  @Test
  void aFlagThatFitsIsKeptAndItsCountUsed() {
    StatsDecision decision = StatsPolicy.decide(table(HIVES), FILES.withRows(RowCount.PENDING));
    assertThat(decision.storedCount().orElseThrow().value()).hasValue(30);
    assertThat(apply(table(HIVES), FILES))
        .containsAllEntriesOf(HIVES)
        .containsEntry(SPARK_TOTAL_SIZE, "300");
  }

  @Test
  void aFlagThatTheFilesContradictIsDroppedAfterItsGrace() {
    Map<String, String> inGrace = apply(table(HIVES), MORE_FILES);
    assertThat(inGrace).containsAllEntriesOf(HIVES).containsEntry(SPARK_TOTAL_SIZE, "500");
    assertThat(StatsPolicy.decide(table(inGrace), MORE_FILES).apply(LATER).asMap())
        .containsEntry(NUM_ROWS, "50")
        .containsEntry(RAW_DATA_SIZE, "12")
        .doesNotContainKey(ACCURACY_FLAG);

    Map<String, String> finished =
        plus(inGrace, Map.of(TOTAL_SIZE, "500", NUM_FILES, "3", NUM_ROWS, "50"));
    assertThat(StatsPolicy.decide(table(finished), MORE_FILES).apply(LATER).asMap())
        .containsKeys(ACCURACY_FLAG, RAW_DATA_SIZE);
  }

  @Test
  void aFlaggedCountIsCheckedIfItIsZeroOrOutlivedItsFiles() {
    StatsTarget zero = table(plus(HIVES, Map.of(NUM_ROWS, "0")));
    assertThat(StatsPolicy.decide(zero, FILES).storedCount()).isEmpty();
    assertThat(StatsPolicy.decide(zero, FILES).disputes()).isTrue();

    StatsTarget overwritten = table(apply(table(HIVES), FILES));
    assertThat(StatsPolicy.decide(overwritten, SAME_SIZE).storedCount()).isEmpty();
    assertThat(StatsPolicy.decide(overwritten, SAME_SIZE).disputes()).isTrue();
  }

  @Test
  void theFlagOnSparksFalseZeroDoesNotHoldUpTheNextWrite() {
    StatsTarget zero = table(plus(HIVES, Map.of(NUM_ROWS, "0")));
    assertThat(apply(zero, FILES)).containsKey(ACCURACY_FLAG);
    assertThat(apply(zero, MORE_FILES))
        .containsEntry(TOTAL_SIZE, "500")
        .doesNotContainKey(ACCURACY_FLAG);
  }

  @Test
  void onlyASizeOrAPositiveCountThatIsStoredCanMisdescribeFiles() {
    assertThat(List.of(Map.<String, String>of(), Map.of(NUM_ROWS, "0"), HIVES))
        .noneMatch(stored -> StatsPolicy.misdescribes(StatsParameters.of(stored), FILES));
    assertThat(List.of(TOTAL_SIZE, NUM_ROWS, SPARK_NUM_ROWS))
        .allMatch(key -> StatsPolicy.misdescribes(StatsParameters.of(HIVES).with(key, 1), FILES));
  }

  @Test
  void aCountIsExactOrAbsent() {
    Map<String, String> counted = apply(table(Map.of()), FILES);
    assertThat(apply(table(counted), MORE_FILES.withRows(UNKNOWN))).doesNotContainKey(NUM_ROWS);
    assertThat(apply(table(counted), FILES.withRows(UNKNOWN))).doesNotContainKey(NUM_ROWS);
    assertThat(apply(table(Map.of(NUM_ROWS, "0")), FILES.withRows(UNKNOWN)))
        .doesNotContainKey(NUM_ROWS);
  }

  @Test
  void anotherEnginesCountOfAnUnknownFormatStaysWithItsFiles() {
    Map<String, String> stored =
        plus(apply(table(Map.of()), FILES.withRows(UNKNOWN)), Map.of(NUM_ROWS, "12"));
    assertThat(apply(table(stored), FILES.withRows(UNKNOWN))).containsEntry(NUM_ROWS, "12");
    StatsTarget outdated = table(apply(table(stored), MORE_FILES.withRows(UNKNOWN)));
    assertThat(StatsPolicy.decide(outdated, MORE_FILES.withRows(UNKNOWN)).apply(LATER).asMap())
        .doesNotContainKey(NUM_ROWS);
  }

  @Test
  void aCountBelowTheColumnStatisticsIsSuppressedButRemembered() {
    Map<String, String> stored = apply(partition(Map.of(), 31), FILES);
    assertThat(stored).doesNotContainKey(NUM_ROWS);
    assertThat(StatsPolicy.decide(partition(stored, 0), FILES).storedCount().orElseThrow().value())
        .hasValue(30);
    assertThat(apply(partition(Map.of(), 30), FILES)).containsEntry(NUM_ROWS, "30");
  }

  @Test
  void invalidationAndRemovalTouchOnlyWhatIsOurs() {
    assertThat(StatsPolicy.invalidate(table(ANALYZED)).asMap()).isEqualTo(ANALYZED);
    assertThat(StatsPolicy.remove(table(HIVES)).asMap()).isEqualTo(HIVES);

    Map<String, String> ours = apply(table(Map.of()), FILES);
    assertThat(StatsPolicy.remove(table(ours)).asMap()).isEmpty();
    assertThat(StatsPolicy.remove(table(apply(table(plus(HIVES, ANALYZED)), FILES))).asMap())
        .isEqualTo(plus(HIVES, ANALYZED));
    assertThat(StatsPolicy.invalidate(table(plus(ours, ANALYZED))).asMap())
        .isEqualTo(Map.of(TABLE_FINGERPRINT, Fingerprint.INVALIDATED));
  }

  @Test
  void aStrippedSizeIsPutBackOnlyIfTheTableIsLarge() {
    StatsParameters ours = StatsPolicy.decide(table(Map.of()), FILES).apply(NOW);
    StatsTarget stripped = table(ours.withoutSparkKeys().asMap());
    assertThat(new StatsPolicy(new BroadcastGuard(300, 20)).fillSparkSize(stripped, NOW))
        .isEqualTo(ours);

    StatsPolicy policy = new StatsPolicy(new BroadcastGuard(301, 20));
    StatsParameters suppressed = policy.fillSparkSize(stripped, NOW);
    assertThat(suppressed.number(SPARK_TOTAL_SIZE)).hasValue(Long.MAX_VALUE);
    assertThat(policy.needForFullListing(suppressed)).isNotZero();
    assertThat(StatsPolicy.remove(table(suppressed.asMap())).asMap()).isEmpty();
    assertThat(StatsPolicy.decide(table(suppressed.asMap()), FILES).apply(NOW)).isEqualTo(ours);

    StatsParameters empty =
        StatsPolicy.decide(table(Map.of()), NO_FILES).apply(NOW).withoutSparkKeys();
    assertThat(empty.lostSparkSize()).as("a zero is never put back").isFalse();
  }

  @Test
  void whateverIsStoredTheResultIsReadableUnflaggedByUsAndSettled() {
    Random random = new Random(7);
    List<String> keys =
        List.of(
            TOTAL_SIZE,
            NUM_FILES,
            NUM_ROWS,
            RAW_DATA_SIZE,
            SPARK_TOTAL_SIZE,
            SPARK_NUM_ROWS,
            COLUMN);
    List<String> values = List.of("0", "2", "30", "300", "500", "-1", "", "junk");
    List<Measurement> measurements =
        List.of(
            FILES,
            MORE_FILES,
            SAME_SIZE,
            NO_FILES,
            FILES.withRows(UNKNOWN),
            MORE_FILES.withRows(UNKNOWN),
            MORE_FILES.withRows(RowCount.PENDING));
    Map<String, String> stored = new HashMap<>();
    for (int i = 0; i < 20_000; i++) {
      for (int changes = random.nextInt(4); changes > 0; changes--) {
        stored.put(
            keys.get(random.nextInt(keys.size())), values.get(random.nextInt(values.size())));
      }
      stored.keySet().removeIf(key -> random.nextInt(12) == 0);
      if (random.nextInt(6) == 0) {
        stored.put(ACCURACY_FLAG, FLAGGED);
      }
      StatsTarget target =
          List.of(table(stored), parquetTable(stored), partition(stored, 0)).get(i % 3);
      Measurement measured = measurements.get(random.nextInt(measurements.size()));
      long now = NOW + i * 1000L;
      StatsParameters result = StatsPolicy.decide(target, measured).apply(now);

      String story = stored + " -> " + result;
      assertThat(StatsPolicy.decide(target.withStatistics(result), measured).apply(now))
          .as(story)
          .isEqualTo(result);
      assertThat(!result.hasSparkKeys() || result.is(SPARK_TOTAL_SIZE, measured.size()))
          .as(story)
          .isTrue();
      if (result.isFlaggedAccurate()) {
        assertThat(result.withoutSparkKeys().withoutRecord())
            .as(story)
            .isEqualTo(target.statistics().withoutSparkKeys().withoutRecord());
      } else if (result.disputedSince().isPresent()) {
        assertThat(measured.rows().value()).as(story).isEmpty();
      } else {
        assertThat(result.number(TOTAL_SIZE)).as(story).hasValue(measured.size());
        measured
            .rows()
            .value()
            .ifPresent(rows -> assertThat(result.number(NUM_ROWS)).as(story).hasValue(rows));
      }
      stored = new HashMap<>(result.asMap());
    }
  }

  @Test
  void aHiddenSizeGivesSparkNothingToBroadcastOnAndIsPutBackWhole() {
    StatsParameters stored =
        StatsParameters.of(
            Map.of(
                "freshstats.fingerprint",
                "1:a:b:10:1:1:0",
                "totalSize",
                "10",
                "spark.sql.statistics.totalSize",
                "10",
                "spark.sql.statistics.numRows",
                "1",
                "spark.sql.statistics.colStats.a.min",
                "3"));
    StatsParameters hidden = StatsPolicy.hideSparkSize(stored);

    assertThat(hidden.asMap())
        .containsEntry("spark.sql.statistics.totalSize", "" + Long.MAX_VALUE)
        .doesNotContainKey("spark.sql.statistics.numRows");
    assertThat(StatsPolicy.restoreSparkSize(hidden, stored, false)).isEqualTo(stored);
    assertThat(StatsPolicy.restoreSparkSize(hidden.with("numRows", 7), stored, false))
        .isEqualTo(stored.with("numRows", 7));
    assertThat(StatsPolicy.restoreSparkSize(hidden.withoutSparkKeys(), stored, false))
        .as("the end of a write")
        .isEqualTo(stored.withoutSparkKeys());
    StatsParameters noScan = stored.withoutSparkKeys().with("spark.sql.statistics.totalSize", 10);
    assertThat(StatsPolicy.restoreSparkSize(noScan, stored, true))
        .as("ANALYZE NOSCAN of a hidden size")
        .isEqualTo(stored);
    assertThat(StatsPolicy.restoreSparkSize(noScan, stored, false)).isEqualTo(noScan);
    StatsParameters grown = noScan.with("spark.sql.statistics.totalSize", 11);
    assertThat(StatsPolicy.restoreSparkSize(grown, stored, true)).isEqualTo(grown);
    assertThat(StatsPolicy.hideSparkSize(stored.withoutRecord()))
        .as("a table that is not ours")
        .isEqualTo(stored.withoutRecord());
  }

  @Test
  void theJobsNoteOutlivesAWithdrawalButNeitherAnOptOutNorAnUninstall() {
    Map<String, String> note = Map.of(StatsParameters.ANALYSIS_NOTE, "1:1:2:3:4:0");
    StatsTarget covered = table(apply(table(note), FILES));

    assertThat(StatsPolicy.invalidate(covered).asMap()).containsAllEntriesOf(note);
    assertThat(StatsPolicy.remove(covered).asMap()).isEmpty();
    assertThat(StatsPolicy.uninstall(covered).asMap()).isEmpty();
  }

  @Test
  void anUninstallTakesTheNoteFromATableThatOnlyTheJobHasServed() {
    Map<String, String> note = Map.of(StatsParameters.ANALYSIS_NOTE, "1:1:2:3:4:0");

    assertThat(StatsPolicy.remove(table(note)).asMap()).isEqualTo(note);
    assertThat(StatsPolicy.uninstall(table(note)).asMap()).isEmpty();
  }
}
