package io.freshstats.formats.orc;

import com.google.common.io.ByteStreams;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.lzo.LzoDecompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import io.freshstats.formats.codec.BlockInputStream;
import io.freshstats.formats.codec.Decompressed;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.brotli.dec.BrotliInputStream;

/** Decompresses an ORC footer, which is a series of independent chunks with three-byte headers. */
final class OrcChunks extends BlockInputStream {
  private interface StreamCodec {
    InputStream open(InputStream compressed) throws IOException;
  }

  private static final int HEADER_BYTES = 3;
  private static final int READ_BYTES = 8192;

  // Each chunk starts a new decompressor, and Brotli's may allocate a whole window to start.
  private static final int MAX_CHUNKS = 32_768;
  private static final int MAX_BROTLI_CHUNKS = 512;

  /** Brotli's largest window, of 16 MiB, and its largest set of code tables. */
  private static final int BROTLI_HEAP_BYTES = 20 << 20;

  // The values of CompressionKind in orc_proto.proto.
  private static final int NONE = 0;
  private static final int ZLIB = 1;
  private static final int SNAPPY = 2;
  private static final int LZO = 3;
  private static final int LZ4 = 4;
  private static final int ZSTD = 5;
  private static final int BROTLI = 6;

  private final ByteInput in;
  private final Decoder decoder;
  private final long blockSize;
  private final int maxChunks;
  private int chunks;
  private long inflated;

  private OrcChunks(ByteInput in, long compression, long blockSize, ReadBudget budget)
      throws UncountableException {
    super(budget);
    this.in = in;
    this.decoder = decoder(compression);
    this.maxChunks = compression == BROTLI ? MAX_BROTLI_CHUNKS : MAX_CHUNKS;
    this.blockSize = blockSize;
  }

  static ByteInput decompress(ByteInput in, long compression, long blockSize, ReadBudget budget)
      throws UncountableException {
    return compression == NONE
        ? in
        : new ByteInput(new OrcChunks(in, compression, blockSize, budget), READ_BYTES);
  }

  @Override
  protected boolean nextBlock() throws IOException {
    if (in.atEnd()) {
      return false;
    }
    if (++chunks > maxChunks) {
      throw new UncountableException(
          "the ORC footer is past the limit of " + maxChunks + " chunks");
    }
    int header = (int) in.readLittleEndian(HEADER_BYTES);
    int length = header >>> 1;
    boolean storedAsItIs = (header & 1) != 0;
    inflated +=
        storedAsItIs
            ? load(in, length, OrcChunks::copy, length)
            : load(in, length, decoder, blockSize);
    if (inflated > Limits.ORC_FOOTER_BYTES) {
      throw new UncountableException(
          "the ORC footer inflates past the limit of " + Limits.ORC_FOOTER_BYTES + " bytes");
    }
    return true;
  }

  private static Decoder decoder(long compression) throws UncountableException {
    switch ((int) Math.min(compression, Integer.MAX_VALUE)) {
      case ZLIB:
        return streaming(Decompressed::rawDeflate, /* heapBytes= */ 0);
      case SNAPPY:
        return Decoder.of(new SnappyDecompressor());
      case LZO:
        return Decoder.of(new LzoDecompressor());
      case LZ4:
        return Decoder.of(new Lz4Decompressor());
      case ZSTD:
        return Decoder.of(new ZstdDecompressor());
      case BROTLI:
        return streaming(BrotliInputStream::new, BROTLI_HEAP_BYTES);
      default:
        throw new UncountableException("the ORC file has an unknown kind of compression");
    }
  }

  private static int copy(byte[] input, int length, byte[] output, int capacity) {
    System.arraycopy(input, 0, output, 0, capacity);
    return length;
  }

  private static Decoder streaming(StreamCodec codec, long heapBytes) {
    return new Decoder() {
      @Override
      public long heapBytes() {
        return heapBytes;
      }

      @Override
      public int decode(byte[] input, int length, byte[] output, int capacity) throws IOException {
        try (InputStream content = codec.open(new ByteArrayInputStream(input, 0, length))) {
          int size = ByteStreams.read(content, output, 0, capacity);
          if (size == capacity && content.read() >= 0) {
            throw new IOException("the chunk is larger than the file's block size");
          }
          return size;
        }
      }
    };
  }
}
