package io.freshstats.formats;

import static io.freshstats.formats.Refusals.assertRefused;
import static io.freshstats.formats.Tables.count;
import static io.freshstats.formats.Tables.hive;
import static io.freshstats.formats.Tables.spark;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which format a table gets, and what Spark's sources refuse. SparkSourcesIT has their counts. */
class FormatsTest {
  private static final String PARQUET =
      "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat";

  /** Fingerprints hold signatures, so changing one makes every such table be counted again. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          PARQUET | parquet
          org.apache.spark.sql.parquet | parquet
          org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat | parquet
          org.apache.spark.sql.hive.orc.OrcFileFormat | orc
          org.apache.spark.sql.execution.datasources.v2.orc.OrcDataSourceV2 | orc
          com.databricks.spark.avro | avro
          Text | spark-text;delimiter=default
          com.databricks.spark.csv | spark-csv;encoding=UTF-8;delimiter=default;header=false;comment=-1
          json | spark-json;delimiter=default;encoding=detect;mode=PERMISSIVE;allowSingleQuotes,allowNonNumericNumbers
          """)
  void providers(String provider, String signature) throws IOException {
    assertThat(spark(provider, "path=/table", "serialization.format=1").signature())
        .isEqualTo(signature);
  }

  @ParameterizedTest
  @CsvSource({
    PARQUET + ", parquet, false",
    "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat, orc, false",
    "org.apache.hadoop.hive.ql.io.avro.AvroContainerInputFormat, avro, true",
    Tables.SEQUENCE_FILE + ", sequencefile, true",
    Tables.RC_FILE + ", rcfile, true",
    Tables.TEXT + ", hive-text;delimiter=default;header=0;footer=0, true"
  })
  void inputFormats(String inputFormat, String signature, boolean readsWholeFile)
      throws IOException {
    Format format = hive(inputFormat, Tables.LAZY_SERDE);
    assertThat(format.signature()).isEqualTo(signature);
    assertThat(format.readsWholeFile()).isEqualTo(readsWholeFile);
  }

  @Test
  void everyOptionThatCanChangeACountChangesTheSignature() throws IOException {
    List<String> signatures = new ArrayList<>();
    for (String option :
        List.of("path=/", "header=true", "comment=#", "lineSep=|", "charset=GBK")) {
      signatures.add(spark("csv", option).signature());
      signatures.add(spark("csv", option, "multiLine=true").signature());
    }
    for (String option :
        List.of(
            "sep=;",
            "quote='",
            "escape=\"",
            "charToEscapeQuoteEscaping=^",
            "maxColumns=2",
            "maxCharsPerColumn=2",
            "ignoreLeadingWhiteSpace=true",
            "ignoreTrailingWhiteSpace=true",
            "unescapedQuoteHandling=skip_value")) {
      signatures.add(spark("csv", option, "multiLine=true").signature());
    }
    for (String option :
        List.of(
            "path=/",
            "multiLine=true",
            "mode=failfast",
            "lineSep=|",
            "encoding=UTF-8",
            "allowComments=true",
            "allowSingleQuotes=false")) {
      signatures.add(spark("json", option).signature());
    }
    assertThat(signatures).doesNotHaveDuplicates();
  }

  @Test
  void whatIsNotModelledIsRefusedByName() {
    assertRefused("delta", () -> spark("delta"));
    assertRefused("com.example.Input", () -> hive("com.example.Input", Tables.LAZY_SERDE));
    assertRefused("com.example.SerDe", () -> hive(Tables.TEXT, "com.example.SerDe"));
    assertRefused("skip.header", () -> hive(PARQUET, "", "skip.header.line.count=1"));
    assertRefused(
        "maxlength", () -> Tables.hiveText("mapreduce.input.linerecordreader.line.maxlength=9"));
  }

  @ParameterizedTest
  @CsvSource({
    "parquet, MODIFIEDAFTER=2020-01-01T00:00:00, modifiedAfter",
    "csv, skipRows=2, skipRows",
    "csv, header=yes, true or false",
    "csv, comment=//, one character",
    "csv, encoding=klingon, known encoding",
    "csv, lineSep=abc, one or two",
    "csv, multiLine=true mode=DROPMALFORMED, schema",
    "csv, columnPruning=false mode=DROPMALFORMED, schema",
    "csv, multiLine=true maxColumns=2000000000, maxColumns",
    "csv, multiLine=true sep=\\x, escape",
    "json, encoding=UTF-16LE, cannot split",
    "json, maxNestingDepth=2, maxNestingDepth",
    "text, lineSep=, empty",
    "text, mapreduce.input.linerecordreader.line.maxlength=9, maxlength"
  })
  void optionsThatGiveNoCount(String provider, String options, String reason) {
    assertRefused(reason, () -> spark(provider, options.split(" ")));
  }

  @Test
  void aLongLineIsNoObstacleUnlessItMustBeHeld() throws IOException {
    String value = "x".repeat(2 * Limits.RECORD_LENGTH);
    assertThat(count(spark("csv"), value + "\nb")).isEqualTo(2);
    assertThat(count(spark("json"), "[{\"a\":\"" + value + "\"},{}]")).isEqualTo(2);
    assertRefused("limit", () -> count(spark("csv", "encoding=ISO-8859-1"), value));
    assertRefused("limit", () -> count(spark("csv", "multiLine=true"), "\"" + value));
    assertThat(count(spark("csv", "multiLine=true"), "x,\"a\nb\"\n".repeat(1 << 20)))
        .isEqualTo(1 << 20);
  }

  @Test
  void jsonIsLimited() throws IOException {
    Format json = spark("json", "multiLine=true");
    assertRefused("limit", () -> count(json, "{\"a\":" + "[".repeat(2000)));
    assertRefused("limit", () -> count(json, "{\"a\":" + "1".repeat(3 << 20) + "}"));
    String names =
        IntStream.range(0, 100)
            .mapToObj(i -> "{\"" + "n".repeat(40_000) + i + "\":1}")
            .collect(Collectors.joining(",", "[", "]"));
    assertRefused("field names", () -> count(json, names));
  }

  @Test
  void aFileThatFailsSparksQueryHasNoCountAndIsNotQuoted() throws IOException {
    for (Format format :
        List.of(
            spark("json", "mode=FAILFAST"),
            spark("csv", "multiLine=true", "maxColumns=1"),
            spark("csv", "multiLine=true", "maxCharsPerColumn=3"),
            spark("csv", "multiLine=true", "unescapedQuoteHandling=RAISE_ERROR"))) {
      assertThatThrownBy(() -> count(format, "secret,\"secret\"secret\",secret\n"))
          .isInstanceOf(UncountableException.class)
          .hasMessageNotContaining("secret")
          .hasNoCause();
    }
  }
}
