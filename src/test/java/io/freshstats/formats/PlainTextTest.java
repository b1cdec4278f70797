package io.freshstats.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.stats.Storage;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlainTextTest {
  @ParameterizedTest
  @CsvSource({
    "000000_0, true",
    "part.gz.csv, true",
    "part.csv.gz, false",
    "part.BZ2, false",
    "part.lzo_deflate, false",
    "part.Zstd, false"
  })
  void theSuffixDecidesWhateverTheSerde(String name, boolean plain) {
    Storage text = Storage.hive("/table", Tables.TEXT, "com.example.SerDe", Map.of());
    Storage binary = Storage.hive("/table", Tables.SEQUENCE_FILE, Tables.LAZY_SERDE, Map.of());
    assertThat(Formats.isPlainText(text, name)).isEqualTo(plain);
    assertThat(Formats.isPlainText(binary, name)).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "CSV, true",
    "text, true",
    "xml, true",
    "org.apache.spark.sql.json, true",
    "com.databricks.spark.xml, true",
    "parquet, false",
    "com.example.source, false"
  })
  void sparksTextSourcesAreKnownByEveryName(String provider, boolean plain) {
    Storage storage = Storage.spark("/table", provider, Map.of());
    assertThat(Formats.isPlainText(storage, "part-0")).isEqualTo(plain);
  }
}
