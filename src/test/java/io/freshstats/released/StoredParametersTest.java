package io.freshstats.released;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.stats.ColumnRecord;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.PublicationMark;
import io.freshstats.stats.StatsParameters;
import io.freshstats.testing.Client;
import io.freshstats.testing.Figures;
import io.freshstats.testing.Tables;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Parameters as release 0.2.0 stored them. These values lie in users' metastores. */
class StoredParametersTest {
  private static final String FINGERPRINT = "1:ab:cd:300:2:30:0";

  /** The digest of the one column {@code line string}. */
  private static final String COLUMNS = "61b4089f0b9e4ef1";

  @Test
  void theSupplementOfAPartition() {
    StatsParameters stored =
        StatsParameters.of(
            Map.of(
                "freshstats.fingerprint",
                FINGERPRINT,
                "freshstats.supplement",
                "1:ab:cd;decoded=900,400;unopened;due=77"));

    assertThat(stored.recorded().orElseThrow().decodedSize()).contains(DecodedSize.of(900, 400));
    assertThat(stored.supplement().isUnopened()).isTrue();
    assertThat(stored.supplement().dueSince()).hasValue(77);
  }

  @Test
  void theSupplementOfATable() {
    StatsParameters stored =
        StatsParameters.of(
            Map.of(
                Figures.TABLE_FINGERPRINT,
                FINGERPRINT,
                "spark.sql.sources.freshstats.supplement",
                "1:ab:cd;planned=5000;skewed"));

    assertThat(stored.plannedSize()).hasValue(5000);
    assertThat(stored.supplement().isSkewed()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"freshstats.columns", "spark.sql.sources.freshstats.columns"})
  void theRecordOfColumnStatistics(String key) {
    String text = "1:ab:1:" + COLUMNS + ":1f:2a:1";

    ColumnRecord record = ColumnRecord.current(Tables.table(Map.of(key, text)), 0xab).orElseThrow();

    assertThat(List.of(record.names(), record.analysis(), (long) record.rows()))
        .containsExactly(0x1fL, 0x2aL, 1L);
    assertThat(record).hasToString(text);
  }

  @Test
  void theMarkOfAPublication() {
    Table table = Client.textTable("t", "/t");
    Map<String, String> mark = Map.of("spark.sql.statistics.freshstats", "1:ab:1:" + COLUMNS);
    assertThat(PublicationMark.toParameters(Tables.stored(table), 0xab, /* sameData= */ false))
        .isEqualTo(mark);

    table.getParameters().putAll(mark);

    assertThat(PublicationMark.isOf(StatsParameters.of(mark), 0xab)).isTrue();
    assertThat(PublicationMark.isOfOtherColumns(Tables.stored(table))).isFalse();
  }
}
