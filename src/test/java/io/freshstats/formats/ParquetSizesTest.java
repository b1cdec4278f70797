package io.freshstats.formats;

import static io.freshstats.formats.Sizes.assertNear;
import static io.freshstats.formats.Sizes.letters;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.parquet.ParquetFormat;
import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.ObjIntConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParquetSizesTest {
  private static final int MAX_DICTIONARY_REQUESTS = 8;
  private static final Format PARQUET = new ParquetFormat();
  private static final int ROWS = 4000;
  private static final String STRING = "optional binary s (STRING);";

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void repeatedStringsCountEveryTime(boolean sizeStatistics) throws IOException {
    byte[] file =
        write(
            STRING,
            writer -> writer.withSizeStatisticsEnabled(sizeStatistics),
            (row, i) -> row.add("s", letters(i % 400, 1000)));
    MemorySource source = new MemorySource("part", file);
    assertNear(Sizes.of(PARQUET, source).largestColumn(), ROWS * 1000);
    assertThat(source.requests()).isEqualTo(sizeStatistics ? 1 : 2);
  }

  @Test
  void aSmallFileOfConstantRowsTakesOneRequest() throws IOException {
    String value = letters(1, 10_000);
    byte[] file = write(STRING, writer -> writer, (row, i) -> row.add("s", value));
    MemorySource source = new MemorySource("part", file);
    assertNear(Sizes.of(PARQUET, source).total(), ROWS * 10_000);
    assertThat(source.requests()).isOne();
  }

  @ParameterizedTest
  @EnumSource(names = {"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4_RAW"})
  void aLongValueCannotHideAmongShortOnes(CompressionCodecName codec) throws IOException {
    String value = "m" + letters(1, 4999);
    byte[] file =
        write(
            STRING,
            writer -> writer.withCompressionCodec(codec),
            (row, i) -> row.add("s", i % 4 == 0 ? letters(i, 8) : value));
    long actual = ROWS * 3 / 4 * 5000;
    assertThat(Sizes.of(PARQUET, file).total()).isBetween(actual / 4, actual);
  }

  @Test
  void sharedPrefixesAndFixedLengthsCountInFull() throws IOException {
    String prefix = letters(1, 992);
    byte[] file =
        write(
            STRING + "required fixed_len_byte_array(992) f;",
            writer ->
                writer.withWriterVersion(WriterVersion.PARQUET_2_0).withDictionaryEncoding(false),
            (row, i) -> row.append("s", prefix + i).append("f", prefix));
    assertNear(Sizes.of(PARQUET, file).total(), ROWS * (1000 + 992));
  }

  @Test
  void arraysAndMapsCountTheirElements() throws IOException {
    byte[] file =
        write(
            """
            optional group a (LIST) { repeated group list { optional int64 element; } }
            optional group m (MAP) {
              repeated group key_value { required int32 key; optional binary value (STRING); }
            }
            """,
            writer -> writer,
            (row, i) -> {
              Group array = row.addGroup("a");
              Group map = row.addGroup("m");
              for (int element = 0; element < 20; element++) {
                array.addGroup("list").add("element", 0L);
                map.addGroup("key_value")
                    .append("key", element)
                    .append("value", "sixteen letters.");
              }
            });
    DecodedSize size = Sizes.of(PARQUET, file);
    assertNear(size.largestColumn(), ROWS * (40 + 20 * (4 + 8 + 16)));
    assertNear(size.total() - size.largestColumn(), ROWS * (16 + 20 * 8));
  }

  @Test
  void ordinaryDataLeavesOutNumbersAndNulls() throws IOException {
    byte[] file =
        write(
            "required int64 id; required binary name; required binary city; optional binary note;",
            writer -> writer,
            (row, i) -> {
              row.append("id", (long) i).append("name", letters(i, 24));
              row.add("city", letters(i % 50, 8 + i % 2 * 8));
              if (i % 100 == 0) {
                row.add("note", letters(0, 400));
              }
            });
    assertNear(Sizes.of(PARQUET, file).total(), ROWS * (24 + 12 + 4));
    byte[] numbers = Writers.parquet(100, 3, CompressionCodecName.SNAPPY);
    assertThat(Sizes.of(PARQUET, numbers)).isEqualTo(DecodedSize.ZERO);
  }

  @Test
  void aWideFileSharesARequestAndShowsItsHeavyColumn() throws IOException {
    byte[] file =
        write(
            IntStream.range(0, 40)
                .mapToObj(column -> "required binary c" + column + ";")
                .collect(Collectors.joining()),
            writer -> writer,
            (row, i) -> {
              for (int column = 0; column < 40; column++) {
                row.add(column, letters(i % 200, column == 7 ? 400 : 16));
              }
            });
    MemorySource source = new MemorySource("part", file);
    DecodedSize size = Sizes.of(PARQUET, source);
    assertNear(size.total(), ROWS * (400 + 39 * 16));
    assertNear(size.largestColumn(), ROWS * 400);
    assertThat(source.requests()).isEqualTo(2);
  }

  @Test
  void manyRowGroupsTakeFewRequests() throws IOException {
    byte[] file =
        write(
            STRING + "required binary filler;",
            writer -> writer.withRowGroupSize(200_000L).withDictionaryEncoding("filler", false),
            (row, i) -> row.append("s", letters(i % 2, 9000)).append("filler", letters(i, 2000)));
    MemorySource source = new MemorySource("part", file);
    assertNear(Sizes.of(PARQUET, source).largestColumn(), ROWS * 9000);
    MemorySource counted = new MemorySource("part", file);
    PARQUET.countRows(counted);
    assertThat(source.requests()).isEqualTo(counted.requests() + MAX_DICTIONARY_REQUESTS);
  }

  @Test
  void anUnreadablePageLeavesTheFootersEstimate() throws IOException {
    byte[] file = write(STRING, writer -> writer, (row, i) -> row.add("s", letters(i % 9, 1000)));
    Arrays.fill(file, 4, 20, (byte) -1);
    assertNear(Sizes.of(PARQUET, file).total(), ROWS * 1000);
  }

  /** Without size statistics unless the options ask for them, as Spark 3.5 writes. */
  private static byte[] write(
      String fields,
      UnaryOperator<ExampleParquetWriter.Builder> options,
      ObjIntConsumer<Group> filler)
      throws IOException {
    MessageType schema = MessageTypeParser.parseMessageType("message row {" + fields + "}");
    return Writers.write(
        file -> {
          ExampleParquetWriter.Builder builder =
              ExampleParquetWriter.builder(file)
                  .withConf(Writers.CONF)
                  .withType(schema)
                  .withSizeStatisticsEnabled(false);
          try (ParquetWriter<Group> writer = options.apply(builder).build()) {
            for (int i = 0; i < ROWS; i++) {
              Group row = new SimpleGroup(schema);
              filler.accept(row, i);
              writer.write(row);
            }
          }
        });
  }
}
