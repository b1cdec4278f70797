package io.freshstats.formats;

import static io.freshstats.formats.Refusals.assertRefused;
import static io.freshstats.formats.Refusals.countsOfTruncations;
import static io.freshstats.formats.Writers.compress;
import static io.freshstats.formats.Writers.concatenate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdOutputStream;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.UncountableException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorOutputStream;
import org.apache.commons.compress.compressors.gzip.GzipParameters;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CompressionTest {
  static List<String> suffixes() {
    return List.of(".gz", ".deflate", ".bz2", ".snappy", ".lz4", ".zst");
  }

  @ParameterizedTest
  @MethodSource("suffixes")
  void countsWhatTheCodecWrote(String suffix) throws IOException {
    for (int lines : new int[] {0, 1, 150_000}) {
      byte[] file = compress(suffix, lines(lines));
      assertThat(count(suffix, file)).isEqualTo(lines);
      assertThat(Tables.hiveText().countRows(new MemorySource("a" + suffix, file, 7)))
          .isEqualTo(lines);
    }
  }

  @ParameterizedTest
  @MethodSource("suffixes")
  void countsEveryMemberOfAConcatenation(String suffix) throws IOException {
    assertThat(count(suffix, concatenate(compress(suffix, lines(2)), compress(suffix, lines(3)))))
        .isEqualTo(5);
  }

  @ParameterizedTest
  @MethodSource("suffixes")
  void aTruncationHasACountOnlyBetweenMembers(String suffix) throws IOException {
    byte[] file = concatenate(compress(suffix, lines(20)), compress(suffix, lines(30)));
    assertThat(countsOfTruncations(Tables.hiveText(), "a" + suffix, file)).containsExactly(20L);
  }

  @ParameterizedTest
  @MethodSource("suffixes")
  void aMislabelledFileHasNoCountAndIsNotQuoted(String suffix) {
    assertThatThrownBy(() -> count(suffix, "secret,secret\n".repeat(9).getBytes(UTF_8)))
        .isInstanceOf(UncountableException.class)
        .hasMessageNotContaining("secret")
        .hasNoCause();
  }

  @ParameterizedTest
  @ValueSource(strings = {".gz", ".deflate", ".bz2", ".zst"})
  void aWrongChecksumIsNoticed(String suffix) throws IOException {
    byte[] file = compress(suffix, lines(100));
    file[file.length - 2] ^= 1;
    assertRefused("", () -> count(suffix, file));
  }

  @Test
  void gzipHeadersMayCarryANameAndAComment() throws IOException {
    GzipParameters parameters = new GzipParameters();
    parameters.setFileName("a.csv");
    parameters.setComment("exported");
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (OutputStream out = new GzipCompressorOutputStream(file, parameters)) {
      out.write(lines(4));
    }
    assertThat(count(".gz", file.toByteArray())).isEqualTo(4);
  }

  @Test
  void zstdMayHaveSkippableAndSingleSegmentFrames() throws IOException {
    byte[] skippable = HexFormat.of().parseHex("502a4d18" + "02000000" + "0a0a");
    byte[] single = Zstd.compress(lines(1000));
    assertThat(count(".zst", concatenate(skippable, single, skippable, single))).isEqualTo(2000);
  }

  @Test
  void zstdMayUseItsLargestUsualWindow() throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (OutputStream out = new ZstdOutputStream(file).setLong(23)) {
      out.write(lines(2_000_000));
    }
    assertThat(count(".zst", file.toByteArray())).isEqualTo(2_000_000);
  }

  @Test
  void statedLengthsAreNotAllocated() {
    HexFormat hex = HexFormat.of();
    assertRefused("zstd window", () -> count(".zst", hex.parseHex("28b52ffd" + "00" + "a0")));
    assertRefused("zstd window", () -> count(".zst", hex.parseHex("28b52ffd" + "a0" + "0000007f")));
    assertRefused("limit", () -> count(".snappy", hex.parseHex("7fffffff" + "7fffffff")));
    // How a file from the lz4 command begins.
    assertRefused("limit", () -> count(".lz4", hex.parseHex("04224d18" + "6440a7ff")));
  }

  @Test
  void aBombIsRefusedAtItsStart() throws IOException {
    byte[][] frames = new byte[10_000][];
    Arrays.fill(frames, compress(".zst", new byte[16 << 20]));
    assertRefused("inflates past the limit", () -> count(".zst", concatenate(frames)));
  }

  @Test
  void onlyTheNameChoosesTheCodec() throws IOException {
    assertThat(count(".txt", lines(3))).isEqualTo(3);
    assertThat(count(".gz.txt", lines(3))).isEqualTo(3);
    assertThat(count(".gzip", lines(3))).isEqualTo(3);
    assertRefused("depends on", () -> count(".GZ", compress(".gz", lines(3))));
    assertRefused("depends on", () -> count(".lzo", lines(3)));
    assertRefused(
        "depends on", () -> Tables.spark("csv").countRows(new MemorySource("a.gzip", lines(3))));
  }

  @Test
  void anEmptyFileNamedAsGzipFailsHiveButNotSpark() throws IOException {
    assertRefused("empty file", () -> count(".gz", new byte[0]));
    assertThat(Tables.spark("csv").countRows(new MemorySource("a.gz", new byte[0]))).isZero();
  }

  @Test
  void damageAfterTheLastValueThatIsParsedIsNoticed() throws IOException {
    byte[] file = compress(".gz", ("{}" + " ".repeat(100_000)).getBytes(UTF_8));
    Format json = Tables.spark("json", "multiLine=true");
    assertThat(json.countRows(new MemorySource("a.gz", file))).isEqualTo(1);
    assertThat(countsOfTruncations(json, "a.gz", file)).isEmpty();
  }

  private static byte[] lines(int count) {
    return IntStream.range(0, count)
        .mapToObj(line -> line + ",x\n")
        .collect(Collectors.joining())
        .getBytes(UTF_8);
  }

  private static long count(String suffix, byte[] file) throws IOException {
    return Tables.hiveText().countRows(new MemorySource("part" + suffix, file));
  }
}
