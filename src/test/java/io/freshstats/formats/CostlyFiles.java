package io.freshstats.formats;

import static io.freshstats.formats.Writers.concatenate;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.EncoderFactory;
import org.apache.orc.OrcProto;

/** Builds short files that take much heap or processor time to read. */
public final class CostlyFiles {
  static final int MEBIBYTE = 1 << 20;

  private CostlyFiles() {}

  static byte[] repeat(byte[] part, int times) {
    byte[][] parts = new byte[times][];
    Arrays.fill(parts, part);
    return concatenate(parts);
  }

  public static byte[] repeat(String text, int times) {
    return text.repeat(times).getBytes(UTF_8);
  }

  /** One zstd frame with a window of 8 MiB, as {@code zstd -19} writes. */
  static byte[] zstdWithLargeWindow(byte[] content) throws IOException {
    ByteArrayOutputStream frame = new ByteArrayOutputStream();
    try (OutputStream out = new ZstdOutputStream(frame).setLong(23)) {
      out.write(content);
    }
    return frame.toByteArray();
  }

  /** One block in the framing of Hadoop's Snappy and LZ4 codecs. */
  static byte[] hadoopBlock(int inflatedBytes, byte[] compressed) {
    return concatenate(
        ByteBuffer.allocate(8).putInt(inflatedBytes).putInt(compressed.length).array(), compressed);
  }

  /** An Avro file whose only block states one row. */
  static byte[] avro(String codec, byte[] block) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    BinaryEncoder out = EncoderFactory.get().directBinaryEncoder(file, null);
    byte[] sync = new byte[16];
    out.writeFixed(new byte[] {'O', 'b', 'j', 1});
    out.writeLong(2);
    for (String text : new String[] {"avro.codec", codec, "avro.schema", "\"string\""}) {
      out.writeString(text);
    }
    out.writeLong(0);
    out.writeFixed(sync);
    out.writeLong(1);
    out.writeBytes(block);
    out.writeFixed(sync);
    return file.toByteArray();
  }

  /** An ORC file without rows, whose footer is a schema followed by the given chunks. */
  static byte[] orc(OrcProto.CompressionKind codec, int blockSize, byte[] chunks) {
    byte[] schema =
        OrcProto.Footer.newBuilder().addTypes(OrcProto.Type.newBuilder()).build().toByteArray();
    byte[] footer = concatenate(orcChunk(schema, /* compressed= */ false), chunks);
    byte[] postscript =
        OrcProto.PostScript.newBuilder()
            .setMagic("ORC")
            .setCompression(codec)
            .setCompressionBlockSize(blockSize)
            .setFooterLength(footer.length)
            .build()
            .toByteArray();
    return concatenate(
        "ORC".getBytes(UTF_8), footer, postscript, new byte[] {(byte) postscript.length});
  }

  /** A zlib chunk of an ORC footer, filled with two-byte fields that a reader has to step over. */
  static byte[] orcChunkOfFields(int inflatedBytes) throws IOException {
    ByteArrayOutputStream deflated = new ByteArrayOutputStream();
    Deflater deflater = new Deflater(Deflater.DEFAULT_COMPRESSION, /* nowrap= */ true);
    try (OutputStream out = new DeflaterOutputStream(deflated, deflater)) {
      out.write(repeat("\10\1", inflatedBytes / 2));
    } finally {
      deflater.end();
    }
    return orcChunk(deflated.toByteArray(), /* compressed= */ true);
  }

  static byte[] orcChunk(byte[] stored, boolean compressed) {
    int header = stored.length << 1 | (compressed ? 0 : 1);
    return concatenate(
        new byte[] {(byte) header, (byte) (header >> 8), (byte) (header >> 16)}, stored);
  }
}
