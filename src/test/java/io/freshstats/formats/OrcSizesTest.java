package io.freshstats.formats;

import static io.freshstats.formats.Sizes.assertNear;
import static io.freshstats.formats.Sizes.letters;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.orc.OrcFormat;
import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.HexFormat;
import java.util.function.ObjIntConsumer;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.ListColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.MapColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OrcSizesTest {
  private static final Format ORC = new OrcFormat();
  private static final int ROWS = 2000;

  @Test
  void stringsAndBinariesCountByColumnInOneRequest() throws IOException {
    byte[] file =
        write(
            "struct<id:bigint,s:string,b:binary>",
            (columns, i) -> {
              set(columns[1], 0, letters(i % 200, 2000));
              set(columns[2], 0, letters(i, 80));
            });
    MemorySource source = new MemorySource("part", file);
    DecodedSize size = Sizes.of(ORC, source);
    assertNear(size.largestColumn(), ROWS * 2000);
    assertNear(size.total() - size.largestColumn(), ROWS * 80);
    assertThat(source.requests()).isOne();
  }

  @Test
  void arraysAndMapsCountTheirElements() throws IOException {
    byte[] file =
        write(
            "struct<a:array<bigint>,m:map<int,string>>",
            (columns, i) -> {
              ((ListColumnVector) columns[0]).lengths[0] = 20;
              MapColumnVector map = (MapColumnVector) columns[1];
              map.lengths[0] = 20;
              for (int element = 0; element < 20; element++) {
                set(map.values, element, "sixteen letters.");
              }
            });
    DecodedSize size = Sizes.of(ORC, file);
    assertNear(size.largestColumn(), ROWS * (40 + 20 * (4 + 8 + 16)));
    assertNear(size.total() - size.largestColumn(), ROWS * (16 + 20 * 8));
  }

  @Test
  void numbersAreLeftOut() throws IOException {
    byte[] file = Writers.orc(10, 3, CompressionKind.ZLIB, OrcFile.Version.V_0_11);
    assertThat(Sizes.of(ORC, file)).isEqualTo(DecodedSize.ZERO);
  }

  /** No statistics, statistics without a sum, and damaged ones. */
  @ParameterizedTest
  @ValueSource(strings = {"", "3a020805" + "3a0708052203120161", "3a020000"})
  void aStringWithoutItsSumKeepsTheCount(String statistics) throws IOException {
    String stripeOfFiveRows = "1a022805";
    String structOfAString = "2205080c120101" + "22020807";
    String footer = stripeOfFiveRows + structOfAString + statistics;
    String file = "4f5243" + footer + "08%02x".formatted(footer.length() / 2) + "02";
    FileSummary summary = ORC.summarize(new MemorySource("part", HexFormat.of().parseHex(file)));
    assertThat(summary.rows()).isEqualTo(5);
    assertThat(summary.decodedSize()).isEmpty();
  }

  private static void set(ColumnVector column, int index, String value) {
    ((BytesColumnVector) column).setVal(index, value.getBytes(UTF_8));
  }

  private static byte[] write(String type, ObjIntConsumer<ColumnVector[]> filler)
      throws IOException {
    TypeDescription schema = TypeDescription.fromString(type);
    OrcFile.WriterOptions options = OrcFile.writerOptions(Writers.CONF).setSchema(schema);
    return Writers.write(
        file -> {
          try (Writer writer = OrcFile.createWriter(file, options)) {
            VectorizedRowBatch batch = schema.createRowBatch(32);
            for (int i = 0; i < ROWS; i++) {
              batch.reset();
              filler.accept(batch.cols, i);
              batch.size = 1;
              writer.addRowBatch(batch);
            }
          }
        });
  }
}
