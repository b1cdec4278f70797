package io.freshstats.eventlog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.io.ByteStreams;
import com.ning.compress.lzf.LZFInputStream;
import com.ning.compress.lzf.impl.VanillaChunkDecoder;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdInputStream;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.GZIPInputStream;

/**
 * Opens a log in any of Spark's four codecs, or in gzip. The codec is told from the first bytes, so
 * a renamed file is read too.
 */
final class Compression {
  private static final int BUFFER_BYTES = 1 << 18;

  private Compression() {}

  static InputStream decompress(InputStream file) throws IOException {
    InputStream in = new BufferedInputStream(file, BUFFER_BYTES);
    String start = peek(in, 8);
    if (start.startsWith("(\u00b5/\u00fd")) {
      return new ZstdInputStream(in);
    }
    if (start.equals("LZ4Block")) {
      return new Lz4Blocks(in);
    }
    if (start.startsWith("\u0082SNAPPY")) {
      return new SnappyBlocks(in);
    }
    if (start.startsWith("ZV")) {
      return new LZFInputStream(new VanillaChunkDecoder(), in);
    }
    return start.startsWith("\u001f\u008b") ? new GZIPInputStream(in, BUFFER_BYTES) : in;
  }

  /** Returns a stream's first bytes, one character for each, and leaves them to be read. */
  private static String peek(InputStream in, int length) throws IOException {
    byte[] bytes = new byte[length];
    in.mark(length);
    int read = ByteStreams.read(in, bytes, 0, length);
    in.reset();
    return new String(bytes, 0, read, ISO_8859_1);
  }

  /**
   * A stream of blocks that are compressed one by one. The libraries that write these two framings
   * hold native code, which cannot be relocated into our jar.
   */
  private abstract static class Blocks extends InputStream {
    /** Spark's blocks have 32 KB by default. */
    private static final int MAX_BLOCK_BYTES = 32 << 20;

    final DataInputStream in;
    private ByteArrayInputStream block = new ByteArrayInputStream(new byte[0]);

    Blocks(InputStream in) {
      this.in = new DataInputStream(in);
    }

    /** Reads and decompresses the next block, of which at least one byte is there. */
    abstract byte[] nextBlock() throws IOException;

    static byte[] allocate(int length) throws IOException {
      if (length < 0 || length > MAX_BLOCK_BYTES) {
        throw new IOException("a compressed block has an impossible length");
      }
      return new byte[length];
    }

    byte[] readBytes(int length) throws IOException {
      byte[] bytes = allocate(length);
      in.readFully(bytes);
      return bytes;
    }

    private ByteArrayInputStream currentBlock() throws IOException {
      while (block.available() == 0 && !peek(in, 1).isEmpty()) {
        block = new ByteArrayInputStream(nextBlock());
      }
      return block;
    }

    @Override
    public int read() throws IOException {
      return currentBlock().read();
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      return currentBlock().read(target, offset, length);
    }
  }

  /** Each block has a header with a name, a method, two lengths and a checksum. */
  private static final class Lz4Blocks extends Blocks {
    private static final int HEADER_BYTES = 21;
    private static final int METHOD_STORED = 0x10;

    Lz4Blocks(InputStream in) {
      super(in);
    }

    @Override
    byte[] nextBlock() throws IOException {
      ByteBuffer header = ByteBuffer.wrap(readBytes(HEADER_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
      byte[] stored = readBytes(header.getInt(9));
      if ((header.get(8) & 0xf0) == METHOD_STORED) {
        return stored;
      }
      byte[] block = allocate(header.getInt(13));
      new Lz4Decompressor().decompress(stored, 0, stored.length, block, 0, block.length);
      return block;
    }
  }

  /** The stream has one header, and each block then starts with its compressed length. */
  private static final class SnappyBlocks extends Blocks {
    private static final int HEADER_BYTES = 16;

    SnappyBlocks(InputStream in) throws IOException {
      super(in);
      ByteStreams.skipFully(in, HEADER_BYTES);
    }

    @Override
    byte[] nextBlock() throws IOException {
      byte[] stored = readBytes(in.readInt());
      byte[] block = allocate(SnappyDecompressor.getUncompressedLength(stored, 0));
      new SnappyDecompressor().decompress(stored, 0, stored.length, block, 0, block.length);
      return block;
    }
  }
}
