package io.freshstats.formats;

import static io.freshstats.formats.Sizes.assertNear;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.stats.DecodedSize;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class BlockSizesTest {
  private static final Format AVRO = new AvroFormat(/* needsExtension= */ false);
  private static final int ROWS = 300;

  @ParameterizedTest
  @ValueSource(strings = {"null", "deflate", "snappy", "bzip2", "zstandard"})
  void avroIsInflatedInOneRequest(String codec) throws IOException {
    MemorySource source = new MemorySource("part", Writers.avro(ROWS, 2000, codec));
    assertNear(Sizes.of(AVRO, source).largestColumn(), ROWS * 2000);
    assertThat(source.requests()).isOne();
  }

  @Test
  void anUnknownCodecOrADamagedBlockKeepsTheCount() throws IOException {
    byte[] damaged = Writers.avro(3, 10, "zstandard");
    Arrays.fill(damaged, damaged.length - 36, damaged.length - 16, (byte) -1);
    String deflated = new String(Writers.avro(3, 10, "deflate"), ISO_8859_1);
    byte[] unknown = deflated.replace("deflate", "unknown").getBytes(ISO_8859_1);
    for (byte[] file : new byte[][] {unknown, damaged}) {
      FileSummary summary = AVRO.summarize(new MemorySource("part", file));
      assertThat(summary.rows()).isEqualTo(3);
      assertThat(summary.decodedSize()).isEmpty();
    }
  }

  @Test
  void avrosArraysAndEnumsGrowWhenDecoded() throws IOException {
    Schema integers = Schema.createArray(Schema.create(Schema.Type.INT));
    assertNear(avroSize(integers, Collections.nCopies(100, 0)), ROWS * (24 + 100 * 4));
    String symbol = "x".repeat(64);
    Schema symbols = Schema.createEnum("e", null, null, Arrays.asList("a", symbol));
    assertNear(avroSize(symbols, new GenericData.EnumSymbol(symbols, symbol)), ROWS * 64);
  }

  private static long avroSize(Schema schema, Object value) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
      writer.create(schema, file);
      for (int row = 0; row < ROWS; row++) {
        writer.append(value);
      }
    }
    return Sizes.of(AVRO, file.toByteArray()).total();
  }

  @ParameterizedTest
  @EnumSource
  void aSequenceFileTakesItsInflatedValues(CompressionType type) throws IOException {
    byte[] file = Writers.sequenceFile(ROWS, 2000, type);
    assertNear(Sizes.of(new SequenceFileFormat(), file).total(), ROWS * 2000);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".gz", ".snappy"})
  void anRcFileStatesEachColumn(String codec) throws IOException {
    byte[] file = Writers.rcFile(700, codec, /* originalHeader= */ false);
    int digits = 10 + 90 * 2 + 600 * 3;
    int zeros = 700 * 3;
    assertThat(Sizes.of(new RcFileFormat(), file)).isEqualTo(DecodedSize.of(digits + zeros, zeros));
  }
}
