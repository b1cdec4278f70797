package io.freshstats.formats;

import static io.freshstats.formats.Refusals.assertRefused;
import static io.freshstats.formats.Tables.count;
import static io.freshstats.formats.Tables.hiveText;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.core.Format;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.ql.io.NullRowsInputFormat;
import org.apache.hadoop.hive.ql.io.SkippingTextInputFormat;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HiveTextTest {
  private static final String HEADER = "skip.header.line.count=";
  private static final String FOOTER = "skip.footer.line.count=";
  private static final String DELIMITER = "textinputformat.record.delimiter";

  @Test
  void aByteOrderMarkIsNoRow() throws IOException {
    assertThat(count(hiveText(), "\uFEFF")).isZero();
    assertThat(count(hiveText(), "\uFEFF\n")).isEqualTo(1);
    assertThat(count(hiveText(), "a\n\uFEFF")).isEqualTo(2);
  }

  @Test
  void eachFileLosesItsHeader() throws IOException {
    assertThat(count(hiveText(HEADER + 1), "id\n1\n2\n")).isEqualTo(2);
    assertThat(count(hiveText(HEADER + 5), "id\n1\n2\n")).isZero();
  }

  @Test
  void aCompressedFileLosesHeaderAndFooterWhateverItsLineEnds() throws IOException {
    byte[] file = Writers.compress(".gz", "id\r1\n2\n3\rtotal\n".getBytes(UTF_8));
    assertThat(hiveText(HEADER + 1, FOOTER + 1).countRows(new MemorySource("a.gz", file)))
        .isEqualTo(3);
  }

  @Test
  void skippingAgreesWithHivesInputFormat(@TempDir Path directory) throws IOException {
    Random random = new Random(1);
    JobConf job = new JobConf();
    List<String> pieces = List.of("\n", "\r\n", "a\n", "a\r\n", "a", "b".repeat(3000));
    for (int round = 0; round < 200; round++) {
      StringBuilder text = new StringBuilder("first");
      random.ints(random.nextInt(12), 0, pieces.size()).forEach(i -> text.append(pieces.get(i)));
      Path file = Files.writeString(directory.resolve("part-" + round), text);
      int header = random.nextInt(3);
      int footer = random.nextInt(3);
      assertThat(hiveText(HEADER + header, FOOTER + footer).countRows(MemorySource.of(file)))
          .as("round %d", round)
          .isEqualTo(countInHive(job, file, header, footer));
    }
  }

  @Test
  void skippingThatHiveGetsWrongHasNoCount() throws IOException {
    assertRefused("lone CR", () -> count(hiveText(HEADER + 1), "id\r1\r2\r"));
    assertRefused("lone CR", () -> count(hiveText(FOOTER + 1), "1\n2\rtotal\n"));
    assertThat(count(hiveText(HEADER + 1), "id\n1\r2\n")).isEqualTo(2);
    assertRefused("twice", () -> count(hiveText(HEADER + 1, FOOTER + 1), "\n1\n2\ntotal\n"));
    assertRefused("reliably", () -> hiveText(HEADER + 1, DELIMITER + "=|"));
    assertRefused("not a number", () -> hiveText(HEADER + "one"));
    assertRefused("not a number", () -> hiveText(FOOTER + -1));
    assertRefused("hive.file.max.footer", () -> hiveText(FOOTER + 101));
  }

  @Test
  void theDelimiterComesFromTheTableOrTheConfiguration() throws IOException {
    assertThat(count(hiveText(DELIMITER + "=|"), "a|b\nc|d")).isEqualTo(3);

    Configuration conf = new Configuration(false);
    conf.set(DELIMITER, "\1");
    Storage plain = Storage.hive("/table", Tables.TEXT, Tables.LAZY_SERDE, Map.of());
    assertThat(count(Formats.of(plain, conf), "a\1b\1c\n")).isEqualTo(3);

    Storage own = Storage.hive("/table", Tables.TEXT, Tables.LAZY_SERDE, Map.of(DELIMITER, "|"));
    assertRefused("reach", () -> Formats.of(own, conf));
    assertRefused("reach", () -> hiveText(DELIMITER + "=\1"));
    assertRefused("empty", () -> hiveText(DELIMITER + "="));
  }

  @Test
  void quotesDoNotJoinLines() throws IOException {
    assertThat(count(Tables.hive(Tables.TEXT, Tables.CSV_SERDE), "1,\"a\nb\"\n2,c\n")).isEqualTo(3);
  }

  @Test
  void aJsonTableIsCountedIfEveryLineIsAnObject() throws IOException {
    Format json = Tables.hive(Tables.TEXT, Tables.JSON_SERDE);
    assertThat(count(json, "{\"a\":[1,2]}\r\n {}\n{}{}")).isEqualTo(3);
    for (String line : List.of("", "[{}]", "{", "null")) {
      assertRefused("line 2 is not", () -> count(json, "{}\n" + line + "\n{}\n"));
    }
  }

  private static long countInHive(JobConf job, Path file, int header, int footer)
      throws IOException {
    FileInputFormat.setInputPaths(job, file.toString());
    SkippingTextInputFormat input = new SkippingTextInputFormat();
    input.configure(job, header, footer);
    long rows = 0;
    for (InputSplit split : input.getSplits(job, 1)) {
      if (!(split instanceof NullRowsInputFormat.DummyInputSplit)) {
        try (RecordReader<LongWritable, Text> reader =
            input.getRecordReader(split, job, Reporter.NULL)) {
          while (reader.next(new LongWritable(), new Text())) {
            rows++;
          }
        }
      }
    }
    return rows;
  }
}
