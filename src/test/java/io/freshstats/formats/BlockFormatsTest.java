package io.freshstats.formats;

import static io.freshstats.formats.Refusals.assertRefused;
import static io.freshstats.formats.Refusals.countsOfTruncations;
import static io.freshstats.formats.Tables.count;
import static io.freshstats.formats.Writers.concatenate;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.core.Format;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Avro, SequenceFile and RCFile, which are walked from block to block. */
class BlockFormatsTest {
  private final Format avro = new AvroFormat(/* needsExtension= */ false);
  private final Format sequenceFile = new SequenceFileFormat();
  private final Format rcFile = new RcFileFormat();
  private final Random random = new Random(1);

  @ParameterizedTest
  @ValueSource(strings = {"null", "deflate", "snappy", "bzip2"})
  void avroAgreesWithItsWriter(String codec) throws IOException {
    for (int rows : rowCounts()) {
      assertCounts(avro, Writers.avro(rows, random.nextInt(40), codec), rows);
    }
  }

  @ParameterizedTest
  @EnumSource
  void sequenceFileAgreesWithItsWriter(CompressionType type) throws IOException {
    for (int rows : rowCounts()) {
      assertCounts(sequenceFile, Writers.sequenceFile(rows, random.nextInt(400), type), rows);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".gz", ".deflate", ".bz2", ".snappy", ".lz4"})
  void rcFileAgreesWithItsWriter(String codec) throws IOException {
    for (int rows : rowCounts()) {
      assertCounts(rcFile, Writers.rcFile(rows, codec, /* originalHeader= */ false), rows);
      assertCounts(rcFile, Writers.rcFile(rows, codec, /* originalHeader= */ true), rows);
    }
  }

  @Test
  void blocksLargerThanTheBufferAreSkippedAndStillChecked() throws IOException {
    assertCounts(avro, Writers.avro(5, 300_000, "null"), 5);
    byte[] file = Writers.sequenceFile(5, 300_000, CompressionType.NONE);
    assertCounts(sequenceFile, file, 5);
    assertRefused("truncated", () -> count(sequenceFile, Arrays.copyOf(file, file.length - 1)));
  }

  /** A file that is cut exactly between blocks is a sound, shorter file, to the engines too. */
  @Test
  void aTruncationHasACountOnlyBetweenBlocks() throws IOException {
    assertThat(countsOfTruncations(avro, "a", Writers.avro(3, 300, "deflate")))
        .containsExactly(0L, 1L, 2L);
    for (CompressionType type : CompressionType.values()) {
      assertThat(countsOfTruncations(sequenceFile, "a", Writers.sequenceFile(3, 600, type)))
          .containsExactly(0L, 1L, 2L);
    }
    for (String codec : List.of("", ".gz")) {
      assertThat(countsOfTruncations(rcFile, "a", Writers.rcFile(700, codec, false)))
          .containsOnly(0L, 300L, 600L)
          .hasSizeLessThan(6);
    }
  }

  @Test
  void aFileOfAnotherFormatHasNoCount() {
    assertRefused("not an Avro", () -> count(avro, "Object\n"));
    assertRefused("not a SequenceFile", () -> count(sequenceFile, Writers.rcFile(9, "", false)));
    assertRefused("an RCFile", () -> count(sequenceFile, Writers.rcFile(9, "", true)));
    assertRefused(
        "not an RCFile", () -> count(rcFile, Writers.sequenceFile(9, 1, CompressionType.NONE)));
  }

  @Test
  void whatFollowsAFileIsNotTakenForRows() throws IOException {
    byte[] blocks = Writers.avro(9, 1, "null");
    assertRefused("", () -> count(avro, concatenate(blocks, blocks)));
    byte[] records = Writers.sequenceFile(9, 1, CompressionType.NONE);
    assertRefused("neither key", () -> count(sequenceFile, concatenate(records, new byte[64])));
  }

  @Test
  void avroRowsAfterAnEmptyBlockHaveNoCount() throws IOException {
    byte[] header = Writers.avro(0, 1, "null");
    byte[] file = Writers.avro(9, 1, "null");
    byte[] block = Arrays.copyOfRange(file, header.length, file.length);
    byte[] emptyBlock = new byte[2 + 16];
    assertThat(count(avro, concatenate(file, emptyBlock))).isEqualTo(9);
    assertRefused("empty block", () -> count(avro, concatenate(file, emptyBlock, block)));
  }

  @Test
  void anAvroBlockCannotHoldMoreRowsThanBytes() throws IOException {
    byte[] file = Writers.avro(1, 1, "null");
    file[Writers.avro(0, 1, "null").length] = 2 * 60;
    assertRefused("more rows", () -> count(avro, file));
  }

  @Test
  void sparkCanBeToldToReadOnlyFilesNamedAvro() throws IOException {
    byte[] file = Writers.avro(9, 1, "null");
    Format strict = Tables.spark("avro", "ignoreExtension=false");
    assertThat(strict.countRows(new MemorySource("a.avro", file))).isEqualTo(9);
    assertThat(strict.countRows(new MemorySource("a", file))).isZero();
    assertThat(Tables.spark("avro").countRows(new MemorySource("a", file))).isEqualTo(9);
  }

  private int[] rowCounts() {
    return new int[] {0, 1, 100, random.nextInt(2000)};
  }

  private void assertCounts(Format format, byte[] file, int rows) throws IOException {
    assertThat(count(format, file)).isEqualTo(rows);
    assertThat(format.countRows(new MemorySource("a", file, 1 + random.nextInt(9))))
        .isEqualTo(rows);
  }
}
