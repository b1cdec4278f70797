package io.freshstats.formats.parquet;

import static io.freshstats.formats.parquet.ThriftReader.I32;
import static io.freshstats.formats.parquet.ThriftReader.STRUCT;

import io.airlift.compress.Decompressor;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.freshstats.formats.codec.BlockInputStream;
import io.freshstats.formats.codec.Codec;
import io.freshstats.formats.codec.Decompressed;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/** The lengths of the strings in one dictionary page, which is already in memory. */
final class ParquetDictionary {
  // Field numbers of parquet.thrift.
  private static final int PAGE_UNCOMPRESSED_SIZE = 2;
  private static final int PAGE_COMPRESSED_SIZE = 3;
  private static final int PAGE_DICTIONARY_HEADER = 7;
  private static final int DICTIONARY_ENTRIES = 1;

  // Values of CompressionCodec.
  private static final int UNCOMPRESSED = 0;
  private static final int SNAPPY = 1;
  private static final int GZIP = 2;
  private static final int LZ4 = 5;
  private static final int ZSTD = 6;
  private static final int LZ4_RAW = 7;

  /**
   * A repeated string is assumed to be at least this fraction of the longest entry. Only the data
   * pages, which are not read, tell which entries repeat. With this floor the estimate is at least
   * a quarter of the true size, and an ordinary column is still estimated by its average.
   */
  private static final double MIN_FRACTION_OF_LONGEST = 0.25;

  private int pageBytes;
  private int storedBytes;
  private long entries;
  private long longest;

  /** Empty if the page is not a dictionary, or is encrypted or damaged. */
  static Optional<ParquetDictionary> readHeader(ByteInput page) throws IOException {
    try {
      return Optional.of(new ParquetDictionary(new ThriftReader(page)))
          .filter(
              header -> header.entries > 0 && header.entries <= header.pageBytes / Integer.BYTES);
    } catch (UncountableException e) {
      return Optional.empty();
    }
  }

  private ParquetDictionary(ThriftReader thrift) throws IOException {
    thrift.enterStruct();
    while (thrift.nextField()) {
      if (thrift.fieldIs(PAGE_UNCOMPRESSED_SIZE, I32)) {
        pageBytes = Limits.checkLength("a page", thrift.readLong(), Integer.MAX_VALUE);
      } else if (thrift.fieldIs(PAGE_COMPRESSED_SIZE, I32)) {
        storedBytes = Limits.checkLength("a page", thrift.readLong(), Integer.MAX_VALUE);
      } else if (thrift.fieldIs(PAGE_DICTIONARY_HEADER, STRUCT)) {
        entries = thrift.readLongOfStruct(DICTIONARY_ENTRIES, I32, entries);
      }
    }
  }

  int pageBytes() {
    return pageBytes;
  }

  /** Finds the longest of the entries after the header. Stops early if the page cannot be read. */
  void findLongestEntry(ByteInput page, long codec, ReadBudget budget) throws IOException {
    try (InputStream content = open(page.slice(storedBytes), codec, budget)) {
      ByteInput in = new ByteInput(content, pageBytes);
      for (long left = entries; left > 0; left--) {
        long length = in.readLittleEndian(Integer.BYTES);
        if (length > pageBytes - in.position()) {
          return;
        }
        longest = Math.max(longest, length);
        in.skipFully(length);
      }
    } catch (UncountableException e) {
      // The estimate can still use the average length, which follows from the header.
    }
  }

  /**
   * Estimates the bytes of this many strings, of which each entry is one and the rest are repeats.
   */
  double bytesOf(long values) {
    double once = pageBytes - (double) entries * Integer.BYTES;
    double repeat = Math.max(once / entries, longest * MIN_FRACTION_OF_LONGEST);
    return once + Math.max(0, values - entries) * repeat;
  }

  private InputStream open(ByteInput stored, long codec, ReadBudget budget)
      throws UncountableException {
    switch ((int) codec) {
      case UNCOMPRESSED:
        return stored;
      case SNAPPY:
        return oneBlock(stored, new SnappyDecompressor(), budget);
      case LZ4_RAW:
        return oneBlock(stored, new Lz4Decompressor(), budget);
      case GZIP:
        return new Decompressed(Codec.GZIP, stored, budget);
      case LZ4:
        return new Decompressed(Codec.LZ4, stored, budget);
      case ZSTD:
        return new Decompressed(Codec.ZSTD, stored, budget);
      default:
        throw new UncountableException("the page's codec is not supported");
    }
  }

  private InputStream oneBlock(ByteInput stored, Decompressor decompressor, ReadBudget budget) {
    return new BlockInputStream(budget) {
      @Override
      protected boolean nextBlock() throws IOException {
        return !stored.atEnd()
            && load(stored, storedBytes, Decoder.of(decompressor), pageBytes) > 0;
      }
    };
  }
}
