package io.freshstats.stats;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.Tables;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnPolicyTest {
  private static final String S = StatsParameters.SPARK_PREFIX;
  private static final String FLAG = StatsParameters.ACCURACY_FLAG;
  private static final long NOW = 1_700_000_000_000L;
  private static final Measurement FILES = new Measurement(0xf11e5, 1, 50, 1, RowCount.exact(5));
  private static final Map<String, String> TEXT =
      Map.of(
          "line.distinctCount", "3", "line.nullCount", "0", "line.avgLen", "9", "line.maxLen", "9");
  private static final Analysis ANALYSIS =
      Analysis.of(7, FILES.filesDigest(), NOW, 5, ColumnSummary.parse(TEXT));

  private static StatsTarget partition(Map<String, String> parameters, long analyzedAt) {
    return Tables.stored(Client.partitionedTable("t", "/t"))
        .partition(
            1,
            "p=1",
            new Descriptor("/t/p=1", "", ""),
            StatsParameters.of(parameters),
            ColumnRows.of(0, analyzedAt));
  }

  private static Map<String, String> recorded() {
    StatsTarget fresh = partition(Map.of(), 0);
    return new HashMap<>(
        ColumnPolicy.record(fresh, StatsPolicy.decide(fresh, FILES).apply(NOW), ANALYSIS, 1)
            .asMap());
  }

  private static Optional<Integer> rowsAfter(StatsTarget target, Measurement files) {
    return StatsPolicy.decide(target, files).apply(NOW).columnRecord().map(ColumnRecord::rows);
  }

  @Test
  void ourRowsStayOnlyBesideTheirFilesAndNoOtherEngines() {
    assertThat(rowsAfter(partition(recorded(), ColumnRows.OUR_TIME), FILES)).hasValue(1);
    assertThat(
            rowsAfter(
                partition(recorded(), ColumnRows.OUR_TIME),
                new Measurement(2, 1, 50, 1, RowCount.exact(5))))
        .hasValue(0);
    assertThat(rowsAfter(partition(recorded(), NOW / 1000), FILES)).hasValue(0);
    assertThat(rowsAfter(partition(recorded(), 0), FILES))
        .as("someone has deleted them")
        .hasValue(0);
  }

  @Test
  void theFlagsThatComeWithAMoveOfOurRowsGoAndHivesOwnStay() {
    Map<String, String> flagged = recorded();
    flagged.put(FLAG, "{\"BASIC_STATS\":\"true\"}");
    assertThat(ColumnPolicy.afterRename(partition(flagged, ColumnRows.OUR_TIME)).asMap())
        .containsEntry(FLAG, flagged.get(FLAG));

    flagged.put(FLAG, "{\"BASIC_STATS\":\"true\",\"COLUMN_STATS\":{\"line\":\"true\"}}");
    assertThat(
            StatsPolicy.decide(partition(flagged, ColumnRows.OUR_TIME), FILES).apply(NOW).asMap())
        .doesNotContainKey(FLAG);
    assertThat(StatsPolicy.decide(partition(flagged, NOW / 1000), FILES).apply(NOW).asMap())
        .containsEntry(FLAG, flagged.get(FLAG));
  }

  @Test
  void anotherEnginesRowsAreReplacedOnlyWhenItHasLeftThemBehind() {
    long yesterday = NOW / 1000 - 86_400;
    assertThat(ColumnPolicy.rows(partition(Map.of(), NOW / 1000), ANALYSIS)).isEmpty();
    assertThat(
            ColumnPolicy.rows(
                partition(Map.of(FLAG, "{\"COLUMN_STATS\":{\"line\":\"true\"}}"), yesterday),
                ANALYSIS))
        .isEmpty();
    assertThat(ColumnPolicy.rows(partition(Map.of(), yesterday), ANALYSIS)).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"double", "int", "date", "boolean", "decimal(9,2)", "array<string>"})
  void aSummaryOfTextIsNoRowOfAnotherType(String type) {
    assertThat(HiveColumn.of("line", type, ANALYSIS.columns().get("line"), 5)).isEmpty();
  }

  @Test
  void aLargeDeliveryComesWholeAndADamagedOneNotAtAll() {
    Map<String, Analysis> analyses = new HashMap<>();
    new Random(1)
        .longs(1000)
        .forEach(id -> analyses.put("p=é" + id, Analysis.of(id, -id, NOW, 5, ANALYSIS.columns())));
    Map<String, String> parts = new HashMap<>(Delivery.add(StatsParameters.NONE, analyses));

    assertThat(parts.values()).hasSizeGreaterThan(2).allMatch(part -> part.length() <= 4000);
    assertThat(Delivery.waitingIn(StatsParameters.of(parts))).isEqualTo(analyses);
    parts.remove(StatsParameters.DELIVERY_PREFIX + 1);
    assertThat(Delivery.waitingIn(StatsParameters.of(parts))).isEmpty();
  }

  @Test
  void removalLeavesWhatAnalyzeHadDescribedBeforeTheJob() {
    Map<String, String> analyzed = new HashMap<>(Map.of(S + "totalSize", "50", S + "numRows", "5"));
    TEXT.forEach((field, value) -> analyzed.put(S + "colStats." + field, value));
    StoredTable table =
        Tables.stored(Client.textTable("t", "/t")).withStatistics(StatsParameters.of(analyzed));

    for (boolean sameData : List.of(true, false)) {
      Map<String, String> published = new HashMap<>(analyzed);
      published.put(S + "colStats.other.histogram.part.0", "bins");
      published.putAll(PublicationMark.toParameters(table, 1, sameData));

      assertThat(StatsPolicy.uninstall(Tables.table(published)).asMap())
          .isEqualTo(sameData ? analyzed : Map.of());
    }
  }
}
