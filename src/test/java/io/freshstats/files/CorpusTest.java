package io.freshstats.files;

import static io.freshstats.testing.Tables.settings;
import static io.freshstats.testing.Tables.stored;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.freshstats.stats.Measurement;
import io.freshstats.testing.Client;
import io.freshstats.testing.Needs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;

/**
 * Each row of the corpus's two tables, from a Thrift table to its count, as the listener does it.
 */
@Tag("corpus")
class CorpusTest {
  private static final String HIVE = "org.apache.hadoop.hive.";
  private static final Map<String, List<String>> HIVE_FORMATS =
      Map.of(
          "parquet",
              List.of(
                  "ql.io.parquet.MapredParquetInputFormat", "ql.io.parquet.serde.ParquetHiveSerDe"),
          "orc", List.of("ql.io.orc.OrcInputFormat", "ql.io.orc.OrcSerde"),
          "avro", List.of("ql.io.avro.AvroContainerInputFormat", "serde2.avro.AvroSerDe"));

  @TestFactory
  Stream<DynamicTest> binaryFiles() throws IOException {
    return rows("expected.tsv").map(row -> dynamicTest(row[0], () -> checkBinary(row)));
  }

  @TestFactory
  Stream<DynamicTest> textTables() throws IOException {
    return rows("text-cases.tsv")
        .map(row -> dynamicTest(String.join(" ", row[0], row[1], row[2]), () -> checkText(row)));
  }

  private static void checkBinary(String[] row) {
    String format = row[0].substring(0, row[0].indexOf('/'));
    Table hive = Client.textTable("t", Needs.corpus().resolve(row[0]));
    Table spark = hive.deepCopy();
    hive.getSd().setInputFormat(HIVE + HIVE_FORMATS.get(format).get(0));
    hive.getSd().getSerdeInfo().setSerializationLib(HIVE + HIVE_FORMATS.get(format).get(1));
    spark.putToParameters("spark.sql.sources.provider", format);
    for (Table table : List.of(hive, spark)) {
      Measurement measured = measure(table, new Configuration());
      assertThat(measured.size()).isEqualTo(Long.parseLong(row[1]));
      assertRows(measured, row[2]);
    }
  }

  private static void checkText(String[] row) {
    Table table = Client.textTable("t", Needs.corpus().resolve(row[0]));
    if (row[1].startsWith("spark-")) {
      table.putToParameters("spark.sql.sources.provider", row[1].substring("spark-".length()));
    } else if (row[1].equals("hive-opencsv")) {
      table.getSd().getSerdeInfo().setSerializationLib(HIVE + "serde2.OpenCSVSerde");
    }
    Configuration configuration = new Configuration();
    for (String property : row[2].equals("-") ? new String[0] : row[2].split(";", -1)) {
      String[] parts = property.split("[:=]", 3);
      switch (parts[0]) {
        case "tbl" -> table.putToParameters(parts[1], parts[2]);
        case "conf" -> configuration.set(parts[1], parts[2]);
        default -> table.getSd().getSerdeInfo().putToParameters(parts[1], parts[2]);
      }
    }
    assertRows(measure(table, configuration), row[3]);
  }

  private static void assertRows(Measurement measured, String expected) {
    assertThat(measured.rows().toString())
        .matches(expected.equals("unknown") ? "unknown: .+" : expected);
  }

  private static Measurement measure(Table table, Configuration configuration) {
    try (Measurer measurer = new Measurer(settings(), configuration)) {
      List<MeasureResult> findings =
          measurer
              .measure(
                  "t", List.of(stored(table).target()), CountMode.ALL_COUNTS, TableListing.NONE)
              .join();
      return findings
          .get(0)
          .measurement()
          .orElseThrow(() -> new AssertionError(findings.get(0).problem()));
    }
  }

  private static Stream<String[]> rows(String name) throws IOException {
    Path file = Needs.corpus().resolve(name);
    return Files.readAllLines(file).stream().skip(1).map(line -> line.split("\t", -1));
  }
}
