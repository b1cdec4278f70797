package io.freshstats.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.settings.Settings;
import io.freshstats.testing.Client;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Tables;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.api.Table;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** No figure may tell a table's creator whether a guess at a file's content or name was right. */
class UnusualOptionsTest {
  @TempDir Path data;

  @BeforeEach
  void writeASecret() {
    Directories.write(data.resolve("payroll.csv"), "salary=90000,x\nsecret,\"y\n z\"\nlast,z\n");
  }

  private MeasureResult measure(String format, String options, String... settings) {
    Table table = Client.partitionedTable("t", "file:" + data);
    for (String option : options.split(" ", -1)) {
      String[] nameAndValue = option.split("=", 2);
      table
          .getSd()
          .getSerdeInfo()
          .putToParameters(nameAndValue[0], nameAndValue[1].translateEscapes());
    }
    if (!format.equals("hive")) {
      table.putToParameters("spark.sql.sources.provider", format);
      table.getPartitionKeys().clear();
    }
    List<String> all = new ArrayList<>(List.of("schemes", "file"));
    all.addAll(List.of(settings));
    Settings chosen = Tables.settings(all.toArray(String[]::new));
    try (Measurer measurer = new Measurer(chosen, new Configuration())) {
      return measurer
          .measureAndWait(
              "t",
              List.of(Tables.stored(table).target()),
              CountMode.ALL_COUNTS,
              TableListing.NONE,
              ReadOptions.ofSmallTable(chosen.guard()))
          .get(0);
    }
  }

  private static String figuresOf(MeasureResult result) {
    return result
        .measurement()
        .map(
            found ->
                List.of(found.size(), found.files(), found.rows(), found.decodedSize()).toString())
        .orElse(result.problem());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          hive | textinputformat.record.delimiter=salary=9 | textinputformat.record.delimiter=salary=8
          text | lineSep=salary=9 | LINESEP=salary=8
          json | lineSep==9 | lineSep==8
          csv | lineSep==9 | lineSep==8
          csv | comment=s | comment=q
          csv | multiLine=true quote=s | multiLine=true quote=q
          csv | multiLine=true sep=secret | multiLine=true sep=t,
          csv | multiLine=true maxCharsPerColumn=3 | multiLine=true maxCharsPerColumn=30
          csv | pathGlobFilter=pay* | pathGlobFilter=pax*
          """)
  void aRightGuessAndAWrongOneGiveTheSameFiguresUnlessTheOperatorAllowsThem(
      String format, String right, String wrong) {
    assertThat(figuresOf(measure(format, right))).isEqualTo(figuresOf(measure(format, wrong)));
    assertThat(figuresOf(measure(format, right, "unusual.options", "true")))
        .isNotEqualTo(figuresOf(measure(format, wrong, "unusual.options", "true")));
  }

  @ParameterizedTest
  @CsvSource({
    "hive, field.delim=s, field.delim=q",
    "csv, sep=salary=9, sep=salary=8",
    "hive, field.delim=: collection.delim=0x, field.delim=: collection.delim=q"
  })
  void anUnusualFieldSeparatorLeavesTheCountAndChangesNoEstimate(
      String format, String right, String wrong) {
    assertThat(measure(format, right).measurement().orElseThrow().rows().value()).hasValue(4);
    assertThat(figuresOf(measure(format, right))).isEqualTo(figuresOf(measure(format, wrong)));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          hive | field.delim=, | 4
          text | lineSep=\\n | 4
          csv | comment=# encoding=ISO-8859-1 pathGlobFilter=*.csv | 4
          csv | multiLine=true escape=\\42 maxCharsPerColumn=-1 | 3
          """)
  void customaryValuesAreCounted(String format, String options, long rows) {
    assertThat(measure(format, options).measurement().orElseThrow().rows().value()).hasValue(rows);
  }
}
