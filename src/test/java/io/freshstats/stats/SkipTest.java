package io.freshstats.stats;

import static io.freshstats.testing.Tables.stored;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import java.util.Optional;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SkipTest {
  private static final String PROVIDER = "spark.sql.sources.provider";

  @ParameterizedTest
  @CsvSource({
    "transactional, TRUE, TRANSACTIONAL",
    "transactional, false,",
    "table_type, iceberg, TABLE_FORMAT",
    "storage_handler, org.apache.paimon.hive.PaimonStorageHandler, TABLE_FORMAT",
    "storage_handler, org.apache.hadoop.hive.hbase.HBaseStorageHandler, STORAGE_HANDLER",
    "freshstats.enabled, ' False', OPTED_OUT",
    "freshstats.enabled, true,",
    "repl.last.id, 42,",
    PROVIDER + ", DELTA, TABLE_FORMAT",
    PROVIDER + ", org.apache.hudi, TABLE_FORMAT",
    PROVIDER + ", org.apache.spark.sql.jdbc, NOT_FILES",
    PROVIDER + ", kafka, NOT_FILES",
    PROVIDER + ", PARQUET,",
    PROVIDER + ", hive,",
    PROVIDER + ", org.apache.spark.sql.execution.datasources.csv.CSVFileFormat,"
  })
  void byParameter(String key, String value, Skip expected) {
    Table table = Client.textTable("t", "/t");
    table.putToParameters(key, value);
    assertThat(Eligibility.ALL_NAMES.skip(stored(table))).isEqualTo(Optional.ofNullable(expected));
  }

  @Test
  void aSparkTableLiesAtItsPathAndNeedsItsPartitionsInTheCatalog() {
    Table table = Client.partitionedTable("t", "/warehouse/t-__PLACEHOLDER__");
    table.putToParameters(PROVIDER, "csv");
    table.getSd().getSerdeInfo().putToParameters("PATH", "/real");
    assertThat(stored(table).target().storage().location()).isEqualTo("/real");
    assertThat(Eligibility.ALL_NAMES.skip(stored(table))).contains(Skip.PARTITIONS_ON_DISK);

    table.putToParameters("spark.sql.partitionProvider", "catalog");
    assertThat(Eligibility.ALL_NAMES.skip(stored(table))).isEmpty();
  }
}
