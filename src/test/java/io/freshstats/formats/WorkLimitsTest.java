package io.freshstats.formats;

import static io.freshstats.formats.CostlyFiles.MEBIBYTE;
import static io.freshstats.formats.CostlyFiles.orc;
import static io.freshstats.formats.CostlyFiles.orcChunk;
import static io.freshstats.formats.CostlyFiles.orcChunkOfFields;
import static io.freshstats.formats.CostlyFiles.repeat;
import static io.freshstats.formats.Refusals.assertRefused;
import static io.freshstats.formats.Tables.count;
import static io.freshstats.formats.Tables.spark;
import static io.freshstats.formats.Writers.compress;
import static io.freshstats.formats.Writers.concatenate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.util.HexFormat;
import java.util.stream.IntStream;
import org.apache.orc.OrcProto.CompressionKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files that would take long are refused near their start, and ordinary files are counted. */
class WorkLimitsTest {
  private static final int ORC_BLOCK_BYTES = 256 * 1024;

  @Test
  void anOrcFooterThatInflatesToAGigabyteIsRefused() throws IOException {
    byte[] chunks = repeat(orcChunkOfFields(ORC_BLOCK_BYTES), 4096);
    MemorySource file = new MemorySource("a", orc(CompressionKind.ZLIB, ORC_BLOCK_BYTES, chunks));
    assertRefusedEarly("ORC footer inflates past the limit", spark("orc"), file, 256 * 1024);
  }

  @Test
  void anOrcFooterOfManyMegabytesIsRead() throws IOException {
    byte[] chunks = repeat(orcChunkOfFields(ORC_BLOCK_BYTES), 100);
    assertThat(count(spark("orc"), orc(CompressionKind.ZLIB, ORC_BLOCK_BYTES, chunks))).isZero();
  }

  @Test
  void anOrcFooterOfTinyChunksIsRefused() throws IOException {
    byte[] zlib = orc(CompressionKind.ZLIB, ORC_BLOCK_BYTES, repeat(orcChunkOfFields(2), 500_000));
    assertRefusedEarly("32768 chunks", spark("orc"), new MemorySource("a", zlib), MEBIBYTE);

    byte[] emptyBrotli = orcChunk(new byte[] {6}, /* compressed= */ true);
    byte[] brotli = orc(CompressionKind.ZLIB, ORC_BLOCK_BYTES, repeat(emptyBrotli, 1000));
    // This version of ORC's classes cannot name Brotli. The codec follows the footer's length.
    int postscript = brotli.length - 1 - brotli[brotli.length - 1];
    brotli[postscript + 4] = 6;
    assertRefused("512 chunks", () -> count(spark("orc"), brotli));
  }

  @Test
  void aBzip2BombIsRefusedWithItsSize() throws IOException {
    byte[] member = compress(".bz2", new byte[8 * MEBIBYTE]);
    MemorySource bomb = new MemorySource("a.bz2", repeat(member, 1000), member.length);
    assertThatThrownBy(() -> Tables.hiveText().summarize(bomb))
        .hasMessageContaining("inflates past the limit")
        .isInstanceOfSatisfying(
            UncountableException.class,
            e -> assertThat(e.decodedSize().orElseThrow().total()).isGreaterThan(4L << 30));
    assertThat(bomb.bytesRead()).isLessThanOrEqualTo(5L * member.length);
  }

  @Test
  void aBzip2BombWithinTheRatioOfOtherCodecsIsRefused() throws IOException {
    byte[] text = repeat(Sizes.letters(1, 30) + "\n", 28_000);
    byte[] member = compress(".bz2", text);
    assertThat(text.length / member.length).as("the ratio").isLessThan(250);
    MemorySource bomb = new MemorySource("a.bz2", repeat(member, 1200));
    assertRefusedEarly("limit of 100 times", Tables.hiveText(), bomb, 320 * 1024);
  }

  @Test
  void aBzip2BombInAvroCostsOnlyTheEstimate() throws IOException {
    byte[] file = CostlyFiles.avro("bzip2", repeat(compress(".bz2", new byte[MEBIBYTE]), 1000));
    FileSummary summary = spark("avro").summarize(new MemorySource("a", file));
    assertThat(summary.rows()).isOne();
    assertThat(summary.decodedSize()).isEmpty();
  }

  @Test
  void highlyCompressibleBzip2IsCountedPastTheFixedAmount() throws IOException {
    String lines =
        IntStream.range(0, 2000)
            .mapToObj(line -> line + ",0".repeat(120) + "\n")
            .collect(joining());
    byte[] member = compress(".bz2", lines.getBytes(UTF_8));
    assertThat(lines.length() / member.length).as("the ratio").isGreaterThan(50);
    Source file = new MemorySource("a.bz2", repeat(member, 100));
    assertThat(Tables.hiveText().countRows(file)).isEqualTo(200_000);
  }

  @Test
  void tinyZstdBlocksInALargeWindowAreRefused() throws IOException {
    HexFormat hex = HexFormat.of();
    byte[] frame =
        concatenate(
            hex.parseHex("28b52ffd" + "00" + "68"), // A window of 8 MiB.
            repeat(hex.parseHex("020010" + "0a"), 65), // Blocks of 128 KiB, which fill it.
            repeat(hex.parseHex("0a0000" + "0a"), 50_000), // Blocks of one byte.
            hex.parseHex("0b0000" + "0a"));
    assertRefusedEarly(
        "limit on blocks", Tables.hiveText(), new MemorySource("a.zst", frame), 64 * 1024);
  }

  @Test
  void millionsOfJsonErrorsAreRefused() throws IOException {
    MemorySource file = new MemorySource("a", repeat("{\"a\":x}\n", 2_000_000));
    assertRefusedEarly("JSON syntax errors", spark("json", "mode=DROPMALFORMED"), file, MEBIBYTE);
  }

  @Test
  void aLongerJsonFileMayHaveMoreErrors() throws IOException {
    String valid = "{\"a\":\"" + "x".repeat(100) + "\"}\n";
    byte[] file = repeat(valid.repeat(3) + "{\"a\":x}\n", 110_000);
    assertThat(count(spark("json", "mode=DROPMALFORMED"), file)).isEqualTo(330_000);
  }

  @Test
  void longJsonNamesBeforeAnErrorCountTowardsTheLimit() {
    String lines =
        IntStream.range(0, 100)
            .mapToObj(line -> "{\"" + "n".repeat(40_000) + line + "\"x\n")
            .collect(joining());
    assertRefused("field names", () -> count(spark("json", "mode=DROPMALFORMED"), lines));
  }

  @ParameterizedTest
  @CsvSource({"json, mode=DROPMALFORMED", "csv, multiLine=true", "csv, encoding=ISO-8859-1"})
  void aBombOfTinyRecordsIsRefused(String provider, String option) throws IOException {
    byte[] bomb = repeat(compress(".gz", repeat("{}\n", MEBIBYTE)), 100);
    assertRefusedEarly(
        "parsed records", spark(provider, option), new MemorySource("a.gz", bomb), 64 * 1024);
  }

  @Test
  void millionsOfCompressedRecordsAreCounted() throws IOException {
    String lines = IntStream.range(0, 50_000).mapToObj(line -> line + ",x\n").collect(joining());
    Source file = new MemorySource("a.gz", repeat(compress(".gz", lines.getBytes(UTF_8)), 100));
    assertThat(spark("csv", "multiLine=true").countRows(file)).isEqualTo(5_000_000);
  }

  private static void assertRefusedEarly(
      String reason, Format format, MemorySource file, long maxBytesRead) {
    assertRefused(reason, () -> format.summarize(file));
    assertThat(file.bytesRead()).isLessThanOrEqualTo(maxBytesRead);
  }
}
