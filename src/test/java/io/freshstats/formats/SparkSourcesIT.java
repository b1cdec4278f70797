package io.freshstats.formats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.core.Format;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Spark's csv, json and text sources against real Spark, on seeded files, many to a query. */
@Tag("slow")
class SparkSourcesIT {
  private static final long SEED = Long.getLong("freshstats.test.seed", 1);
  private static final int FILES = Integer.getInteger("freshstats.test.files", 120);

  private static final List<String> CSV_PIECES =
      List.of(
          "\n",
          "\n",
          "\r\n",
          "\r",
          ",",
          ";",
          "\t",
          "|",
          " ",
          "\"",
          "\"",
          "\"\"",
          "'",
          "\\",
          "#",
          "a",
          "é",
          "\0",
          "\uFEFF",
          "\u00A0",
          "1,\"x\ny\"");
  private static final List<String> JSON_PIECES =
      List.of(
          "\n",
          "\n",
          "\n",
          "\r\n",
          "\r",
          "|",
          " ",
          "\t",
          "{}",
          "{\"a\":1}",
          "[]",
          "[{},{\"a\":[{}]}]",
          "[{},{}",
          "[{},null]",
          "[{},1]",
          "[[{}]]",
          "[{},\"\"]",
          "[{},{},]",
          "[{'a':NaN},{}]",
          "[{a:1},{}]",
          "[{\"a\":01},{}]",
          "[{\"é\":\"\\q\"},{}]",
          "[{\"a\":\"\t\"},{}]",
          "[\n{},\n{}\n]",
          "{",
          "]",
          ",",
          "null",
          "1",
          "\"",
          "x",
          "/**/",
          "//",
          "\0",
          "\uFEFF");

  @TempDir static Path root;
  private static Spark spark;

  @BeforeAll
  static void startSpark() throws IOException {
    spark = Spark.start(root.resolve("spark"), Map.of("spark.sql.files.maxPartitionBytes", "1g"));
  }

  @AfterAll
  static void stopSpark() {
    spark.close();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "header=false",
        "HEADER=true comment=#",
        "comment=é mode=DROPMALFORMED",
        "comment=\t mode=FAILFAST",
        "columnPruning=false",
        "lineSep=| header=true",
        "lineSep=\r\n",
        "encoding=windows-1252 comment=é",
        "encoding=UTF-16 header=true",
        "encoding=UTF-16LE lineSep=\n",
        "multiLine=true",
        "multiLine=true header=true comment=# escape=\"",
        "multiLine=true sep=\\t quote=' ignoreLeadingWhiteSpace=true",
        "multiLine=true delimiter=;| ignoreTrailingWhiteSpace=true charToEscapeQuoteEscaping=#",
        "multiLine=true lineSep=| quote=",
        "multiLine=true lineSep=\r\n unescapedQuoteHandling=STOP_AT_CLOSING_QUOTE",
        "multiLine=true unescapedQuoteHandling=BACK_TO_DELIMITER",
        "multiLine=true unescapedQuoteHandling=RAISE_ERROR maxCharsPerColumn=9 maxColumns=3",
        "multiLine=true encoding=UTF-16"
      })
  void csv(String options) throws IOException {
    assertAgreement("csv", options, randomFiles(CSV_PIECES, 24, options));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mode=PERMISSIVE",
        "mode=dropMalformed",
        "mode=FAILFAST",
        "lineSep=| allowComments=true allowUnquotedFieldNames=true allowSingleQuotes=false",
        "allowNumericLeadingZeros=true allowNonNumericNumbers=false allowUnquotedControlChars=true",
        "allowBackslashEscapingAnyCharacter=true",
        "encoding=UTF-8",
        "encoding=UTF-16BE lineSep=\n",
        "multiLine=true",
        "multiLine=true mode=DROPMALFORMED allowComments=true",
        "multiLine=true encoding=UTF-16"
      })
  void json(String options) throws IOException {
    assertAgreement("json", options, randomFiles(JSON_PIECES, 8, options));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "wholetext=false",
        "wholeText=true",
        "lineSep=\"\"",
        "lineSep=| encoding=UTF-16LE"
      })
  void text(String options) throws IOException {
    assertAgreement("text", options, randomFiles(CSV_PIECES, 24, options));
  }

  /** Each combination of the ways in which spreadsheets and editors save the same table. */
  @ParameterizedTest
  @ValueSource(strings = {"header=true", "header=true multiLine=true escape=\""})
  void csvAsPeopleSaveIt(String options) throws IOException {
    String table = "id,name\n1,\"Zoë \"\"Z\"\"\"\n2,\"two\nlines\"\n3,6\" nail";
    List<byte[]> files = new ArrayList<>();
    for (String top : List.of("", "\uFEFF", "\uFEFFsep=,\n", "Sales,\n\n")) {
      for (String bottom : List.of("", "\n,\n,\n", "\n\n \n\32")) {
        for (String ending : List.of("\n", "\r\n", "\r")) {
          for (String separator : List.of(",", ";")) {
            for (String encoding : List.of("UTF-8", "windows-1252", "UTF-16LE")) {
              String text = (top + table + bottom).replace("\n", ending).replace(",", separator);
              files.add(text.getBytes(Charset.forName(encoding)));
            }
          }
        }
      }
    }
    assertAgreement("csv", options, files);
  }

  private static List<byte[]> randomFiles(List<String> pieces, int mostPieces, String options) {
    Random random = new Random(SEED + options.hashCode());
    Charset charset =
        Charset.forName(Tables.parse(options.split(" ")).getOrDefault("encoding", "UTF-8"));
    List<byte[]> files = new ArrayList<>();
    while (files.size() < FILES) {
      String text =
          random
              .ints(random.nextInt(mostPieces), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());
      // Some files are not in the encoding that their table states.
      files.add(text.getBytes(random.nextInt(10) == 0 ? ISO_8859_1 : charset));
    }
    return files;
  }

  /** Only the files that we count are given to Spark, so its query must succeed as well. */
  private static void assertAgreement(String provider, String options, List<byte[]> files)
      throws IOException {
    Format format = Tables.spark(provider, options.split(" "));
    Path directory = Files.createTempDirectory(root, provider);
    Map<String, Long> ours = new TreeMap<>();
    Map<String, byte[]> contents = new HashMap<>();
    for (int i = 0; i < files.size(); i++) {
      String name = i % 10 == 0 ? i + ".gz" : i + ".txt";
      byte[] file = i % 10 == 0 ? Writers.compress(".gz", files.get(i)) : files.get(i);
      OptionalLong rows = Refusals.countOrUnknown(format, new MemorySource(name, file));
      if (rows.isPresent()) {
        Files.write(directory.resolve(name), file);
        ours.put(name, rows.getAsLong());
        contents.put(name, files.get(i));
      }
    }
    boolean failsOnBadRecords = options.matches(".*(FAILFAST|RAISE_ERROR|BACK_TO_DELIMITER).*");
    assertThat(ours).hasSizeGreaterThan(failsOnBadRecords ? 10 : files.size() * 8 / 10);

    Map<String, Long> theirs = countInSpark(provider, options, directory);
    ours.forEach(
        (name, rows) ->
            assertThat(rows)
                .as("%s with %s on %s", provider, options, Arrays.toString(contents.get(name)))
                .isEqualTo(theirs.getOrDefault(name, 0L)));
  }

  /** Grouping by file reads no column, so the sources do as they do for a bare count(*). */
  private static Map<String, Long> countInSpark(String provider, String options, Path directory) {
    StringBuilder clause = new StringBuilder("path " + literal(directory.toString()));
    Tables.parse(options.split(" "))
        .forEach((name, value) -> clause.append(", " + name + " " + literal(value)));
    String columns = provider.equals("text") ? "value string" : "a string, b int";
    spark.sql(
        "CREATE OR REPLACE TEMPORARY VIEW files (%s) USING %s OPTIONS (%s)"
            .formatted(columns, provider, clause));
    return spark
        .sql("SELECT name, count(*) FROM (SELECT input_file_name() name FROM files) GROUP BY 1")
        .stream()
        .collect(
            Collectors.toMap(
                row -> row.get(0).replaceAll(".*/", ""), row -> Long.parseLong(row.get(1))));
  }

  private static String literal(String value) {
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }
}
