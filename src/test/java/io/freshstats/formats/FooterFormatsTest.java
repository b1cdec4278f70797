package io.freshstats.formats;

import static io.freshstats.formats.Refusals.assertRefused;
import static io.freshstats.formats.Refusals.countsOfTruncations;
import static io.freshstats.formats.Tables.count;
import static io.freshstats.formats.Writers.concatenate;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.formats.core.Format;
import io.freshstats.formats.orc.OrcFormat;
import io.freshstats.formats.parquet.ParquetFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.orc.CompressionKind;
import org.apache.orc.OrcFile;
import org.apache.orc.OrcProto;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FooterFormatsTest {
  private final Format parquet = new ParquetFormat();
  private final Format orc = new OrcFormat();
  private final Random random = new Random(1);

  @ParameterizedTest
  @EnumSource(names = {"UNCOMPRESSED", "SNAPPY", "GZIP", "ZSTD", "LZ4_RAW"})
  void parquetAgreesWithItsWriterInOneRequest(CompressionCodecName codec) throws IOException {
    for (int rows : new int[] {0, 1, random.nextInt(500), random.nextInt(5000)}) {
      MemorySource file =
          new MemorySource("a", Writers.parquet(rows, 1 + random.nextInt(5), codec));
      assertThat(parquet.countRows(file)).isEqualTo(rows);
      assertThat(file.requests()).isEqualTo(1);
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"NONE", "ZLIB", "SNAPPY", "LZO", "LZ4", "ZSTD"})
  void orcAgreesWithItsWriterInOneRequest(CompressionKind codec) throws IOException {
    for (OrcFile.Version version : List.of(OrcFile.Version.V_0_11, OrcFile.Version.V_0_12)) {
      for (int rows : new int[] {0, 1, random.nextInt(3000)}) {
        MemorySource file =
            new MemorySource("a", Writers.orc(rows, 1 + random.nextInt(60), codec, version));
        assertThat(orc.countRows(file)).isEqualTo(rows);
        assertThat(file.requests()).isEqualTo(1);
      }
    }
  }

  @Test
  void aLargeFooterTakesOneMoreRequest() throws IOException {
    MemorySource wideParquet =
        new MemorySource("a", Writers.parquet(3, 1000, CompressionCodecName.UNCOMPRESSED), 999);
    assertThat(parquet.countRows(wideParquet)).isEqualTo(3);
    assertThat(wideParquet.requests()).isEqualTo(2);

    MemorySource wideOrc =
        new MemorySource("a", Writers.orc(3, 2000, CompressionKind.ZLIB, OrcFile.Version.V_0_12));
    assertThat(orc.countRows(wideOrc)).isEqualTo(3);
    assertThat(wideOrc.requests()).isEqualTo(2);
  }

  @Test
  void noTruncationHasACount() throws IOException {
    assertThat(countsOfTruncations(parquet, "a", someParquet())).isEmpty();
    assertThat(countsOfTruncations(orc, "a", someOrc())).isEmpty();
  }

  @Test
  void aFileThatLostItsMiddleHasNoCount() throws IOException {
    assertRefused("not there", () -> count(parquet, withoutMiddle(someParquet())));
    assertRefused("not there", () -> count(orc, withoutMiddle(someOrc())));
  }

  @Test
  void aFileOfAnotherFormatHasNoCount() {
    assertRefused("not a Parquet file", () -> count(parquet, someOrc()));
    assertRefused("not an ORC file", () -> count(orc, someParquet()));
    assertRefused("not an ORC file", () -> count(orc, "id,name\n1,ORC\n".repeat(9)));
  }

  @Test
  void parquetFootersAreLimited() {
    assertRefused("encrypted", () -> count(parquet, parquetFile(new byte[8], 8, "PARE")));
    assertRefused("limit", () -> count(parquet, parquetFile(new byte[8], -1, "PAR1")));
    assertRefused("too short", () -> count(parquet, parquetFile(new byte[8], 1 << 20, "PAR1")));
    assertRefused("lacks", () -> count(parquet, parquetFile(new byte[8], 8, "PAR1")));

    byte[] structsInStructs = new byte[100_000];
    Arrays.fill(structsInStructs, (byte) 0x1C);
    assertRefused("nests", () -> count(parquet, parquetFile(structsInStructs, 100_000, "PAR1")));
  }

  @Test
  void orcSumsItsStripesWhateverTheTotalSays() throws IOException {
    assertThat(count(orc, orcFile(postscript(0, 12), 3, 4))).isEqualTo(7);
  }

  @Test
  void orcFootersAreChecked() {
    assertRefused("unknown version", () -> count(orc, orcFile(postscript(2, 0), 1)));
    assertRefused("out of range", () -> count(orc, orcFile(postscript(0, 12), Long.MAX_VALUE, 1)));
    assertRefused("limit", () -> count(orc, orcFile(postscript(0, 12).setFooterLength(1L << 40))));
  }

  private static byte[] someParquet() throws IOException {
    return Writers.parquet(600, 2, CompressionCodecName.UNCOMPRESSED);
  }

  private static byte[] someOrc() throws IOException {
    return Writers.orc(600, 2, CompressionKind.ZLIB, OrcFile.Version.V_0_12);
  }

  private static byte[] withoutMiddle(byte[] file) {
    return concatenate(
        Arrays.copyOf(file, 10), Arrays.copyOfRange(file, file.length / 2, file.length));
  }

  private static byte[] parquetFile(byte[] footer, int statedLength, String magic) {
    byte[] length = ByteBuffer.allocate(4).putInt(Integer.reverseBytes(statedLength)).array();
    return concatenate(magic.getBytes(UTF_8), footer, length, magic.getBytes(UTF_8));
  }

  private static OrcProto.PostScript.Builder postscript(int major, int minor) {
    return OrcProto.PostScript.newBuilder().addVersion(major).addVersion(minor).setMagic("ORC");
  }

  private static byte[] orcFile(OrcProto.PostScript.Builder postscript, long... stripeRows) {
    OrcProto.Footer.Builder builder =
        OrcProto.Footer.newBuilder().setNumberOfRows(99).addTypes(OrcProto.Type.newBuilder());
    for (long rows : stripeRows) {
      builder.addStripes(OrcProto.StripeInformation.newBuilder().setNumberOfRows(rows));
    }
    byte[] footer = builder.build().toByteArray();
    if (!postscript.hasFooterLength()) {
      postscript.setFooterLength(footer.length);
    }
    byte[] end = postscript.build().toByteArray();
    return concatenate("ORC".getBytes(UTF_8), footer, end, new byte[] {(byte) end.length});
  }
}
