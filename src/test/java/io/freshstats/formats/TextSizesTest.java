package io.freshstats.formats;

import static io.freshstats.formats.Sizes.assertNear;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextSizesTest {
  private static final int ROWS = 2000;

  @ParameterizedTest
  @ValueSource(strings = {".gz", ".deflate", ".bz2", ".snappy", ".lz4", ".zst"})
  void theTotalIsTheInflatedText(String suffix) throws IOException {
    byte[] text = "{\"a\":\"constant\"}\n".repeat(ROWS).getBytes(UTF_8);
    byte[] file = Writers.compress(suffix, text);
    for (Format format :
        Arrays.asList(
            Tables.hiveText(),
            Tables.hive(Tables.TEXT, Tables.JSON_SERDE),
            Tables.spark("csv", "multiLine=true"),
            Tables.spark("json"),
            Tables.spark("text", "wholetext=true"))) {
      MemorySource source = new MemorySource("part" + suffix, file);
      assertThat(Sizes.of(format, source).total()).isEqualTo(text.length);
      assertThat(source.requests()).isOne();
    }
  }

  @Test
  void eachValueOfAnArrayTakesAWord() throws IOException {
    Map<Format, String> lines =
        Map.of(
            Tables.hiveText(), "1\1" + "7\2".repeat(400),
            Tables.hiveText("collection.delim=:"), "1\1" + "7:".repeat(400),
            Tables.spark("json"), "{\"a\":[" + "7,".repeat(400) + "7]}");
    for (Map.Entry<Format, String> line : lines.entrySet()) {
      byte[] text = (line.getValue() + "\n").repeat(ROWS).getBytes(UTF_8);
      DecodedSize size = Sizes.of(line.getKey(), new MemorySource("part", text));
      assertThat(size.largestColumn()).isBetween(ROWS * 400L * 8, ROWS * 400L * 12);
    }
  }

  @Test
  void theTablesSeparatorFindsTheHeavyColumn() throws IOException {
    assertHeavyColumn(Tables.hiveText(), "\1", "x".repeat(100));
    assertHeavyColumn(Tables.hiveText("serialization.format=9"), "\t", "x".repeat(100));
    assertHeavyColumn(Tables.hiveText("field.delim=|", "escape.delim=\\"), "|", "xx\\|".repeat(25));
    String quoted = '"' + "x;".repeat(49) + '"';
    assertHeavyColumn(Tables.hive(Tables.TEXT, Tables.CSV_SERDE, "separatorChar=;"), ";", quoted);
    assertHeavyColumn(Tables.spark("csv", "sep=;"), ";", quoted);
    assertHeavyColumn(Tables.spark("csv", "delimiter=\\t"), "\t", "x".repeat(100));
    assertThat(Tables.hiveText("field.delim=|")).hasToString(Tables.hiveText().signature());
  }

  private static void assertHeavyColumn(Format format, String separator, String heavy)
      throws IOException {
    String line = ("123456789" + separator).repeat(30) + heavy + "\n";
    assertNear(size(format, line.repeat(ROWS)).largestColumn(), ROWS * 100);
  }

  @Test
  void aJsonColumnIsAnOutermostName() throws IOException {
    String light = "\"%s\":\"" + "x".repeat(80) + "\",";
    String line =
        "{" + light.repeat(4).formatted("a", "b", "c", "d") + "\"e\":[" + "1,".repeat(70) + "1]}\n";
    assertNear(
        size(Tables.spark("json"), line.repeat(ROWS)).largestColumn(), ROWS * (143 + 70 * 8));
  }

  @Test
  void aColumnThatGrowsAfterTheSampleIsNotMissed() throws IOException {
    String light = "123456789,".repeat(10);
    String text = (light + "\n").repeat(ROWS) + (light + "x".repeat(2000) + "\n").repeat(ROWS);
    assertNear(size(Tables.spark("csv"), text).largestColumn(), ROWS * 2000);
  }

  @Test
  void anUnknownLayoutIsOneColumn() throws IOException {
    Format regex = Tables.hive(Tables.TEXT, "org.apache.hadoop.hive.serde2.RegexSerDe");
    assertThat(size(regex, "a\1b\n")).isEqualTo(DecodedSize.of(4, 4));
  }

  @Test
  void onlyABombIsRefusedWithASize() throws IOException {
    byte[][] frames = new byte[1000][];
    Arrays.fill(frames, Writers.compress(".zst", new byte[16 << 20]));
    Source bomb = new MemorySource("part.zst", Writers.concatenate(frames));
    assertThatThrownBy(() -> Tables.hiveText().summarize(bomb))
        .isInstanceOfSatisfying(
            UncountableException.class,
            // The decompressor reads ahead, which lowers the ratio seen.
            e -> assertThat(e.decodedSize().orElseThrow().total()).isBetween(8L << 30, 32L << 30));
    Source damaged = new MemorySource("part.gz", new byte[100]);
    assertThatThrownBy(() -> Tables.hiveText().summarize(damaged))
        .isInstanceOfSatisfying(
            UncountableException.class, e -> assertThat(e.decodedSize()).isEmpty());
  }

  private static DecodedSize size(Format format, String text) throws IOException {
    return Sizes.of(format, text.getBytes(UTF_8));
  }
}
