package io.freshstats.formats.parquet;

import static io.freshstats.formats.parquet.ThriftReader.BINARY;
import static io.freshstats.formats.parquet.ThriftReader.I32;
import static io.freshstats.formats.parquet.ThriftReader.I64;
import static io.freshstats.formats.parquet.ThriftReader.LIST;
import static io.freshstats.formats.parquet.ThriftReader.STRUCT;

import io.freshstats.formats.core.ColumnSizes;
import io.freshstats.formats.parquet.ParquetSchema.Leaf;
import java.io.IOException;

/** What a Parquet footer says about the size of one column in one row group. */
final class ParquetChunk {
  // Field numbers of parquet.thrift.
  private static final int ENCODINGS = 2;
  private static final int CODEC = 4;
  private static final int VALUES = 5;
  private static final int UNCOMPRESSED_SIZE = 6;
  private static final int DATA_PAGE_OFFSET = 9;
  private static final int DICTIONARY_PAGE_OFFSET = 11;
  private static final int STATISTICS = 12;
  private static final int SIZE_STATISTICS = 16;
  private static final int STATISTICS_OLD_MAX = 1;
  private static final int STATISTICS_OLD_MIN = 2;
  private static final int STATISTICS_NULLS = 3;
  private static final int STATISTICS_MAX = 5;
  private static final int STATISTICS_MIN = 6;
  private static final int SIZE_UNENCODED_BYTES = 1;

  // Values of Encoding.
  private static final int PLAIN_DICTIONARY = 2;
  private static final int DELTA_BYTE_ARRAY = 7;
  private static final int RLE_DICTIONARY = 8;

  /**
   * The lowest guess for a string's length. A column's minimum and maximum may be untypically
   * short.
   */
  private static final int MIN_GUESSED_LENGTH = 32;

  /** Parquet's Java writer leaves out a minimum and maximum that are together this long. */
  private static final int UNSTATED_LENGTH = 4096;

  final Leaf leaf;

  /** The bytes of the strings, estimated from the dictionary. Negative if that was not read. */
  double measuredBytes = -1;

  private long codec;
  private long values = -1;
  private long nulls;
  private long storedBytes;
  private long encodedBytes;
  private long unencodedBytes;
  private long dataOffset;
  private long dictionaryOffset;
  private long longestMinOrMaxLength = -1;
  private boolean hasDictionary;
  private boolean sharesPrefixes;

  ParquetChunk(Leaf leaf) {
    this.leaf = leaf;
  }

  void setStoredBytes(long bytes) {
    storedBytes = bytes;
  }

  /** Reads the current field of ColumnMetaData, if the estimate needs it. */
  void readField(ThriftReader thrift) throws IOException {
    if (thrift.fieldIs(ENCODINGS, LIST)) {
      thrift.readList(I32, () -> addEncoding(thrift.readLong()));
    } else if (thrift.fieldIs(CODEC, I32)) {
      codec = thrift.readLong();
    } else if (thrift.fieldIs(VALUES, I64)) {
      values = thrift.readLong();
    } else if (thrift.fieldIs(UNCOMPRESSED_SIZE, I64)) {
      encodedBytes = thrift.readLong();
    } else if (thrift.fieldIs(DATA_PAGE_OFFSET, I64)) {
      dataOffset = thrift.readLong();
    } else if (thrift.fieldIs(DICTIONARY_PAGE_OFFSET, I64)) {
      dictionaryOffset = thrift.readLong();
    } else if (thrift.fieldIs(STATISTICS, STRUCT)) {
      readStatistics(thrift);
    } else if (thrift.fieldIs(SIZE_STATISTICS, STRUCT)) {
      unencodedBytes = thrift.readLongOfStruct(SIZE_UNENCODED_BYTES, I64, unencodedBytes);
    }
  }

  private void addEncoding(long encoding) {
    hasDictionary |= encoding == PLAIN_DICTIONARY || encoding == RLE_DICTIONARY;
    sharesPrefixes |= encoding == DELTA_BYTE_ARRAY;
  }

  private void readStatistics(ThriftReader thrift) throws IOException {
    thrift.enterStruct();
    while (thrift.nextField()) {
      if (thrift.fieldIs(STATISTICS_NULLS, I64)) {
        nulls = thrift.readLong();
      } else if (thrift.fieldIs(STATISTICS_MAX, BINARY)
          || thrift.fieldIs(STATISTICS_MIN, BINARY)
          || thrift.fieldIs(STATISTICS_OLD_MAX, BINARY)
          || thrift.fieldIs(STATISTICS_OLD_MIN, BINARY)) {
        longestMinOrMaxLength = Math.max(longestMinOrMaxLength, thrift.skipBinary());
      }
    }
  }

  /**
   * The number of values, including nulls and empty lists. Negative if the footer does not state
   * it, as for an encrypted chunk.
   */
  long values() {
    return values;
  }

  long nonNullValues() {
    return nulls >= 0 && nulls <= values ? values - nulls : values;
  }

  long codec() {
    return codec;
  }

  /** Whether only the dictionary can tell how long this chunk's strings are. */
  boolean needsDictionary() {
    return hasDictionary && unencodedBytes <= 0 && nonNullValues() > 0;
  }

  /**
   * The offset of the chunk's first page. A dictionary is always that page, even if the writer left
   * the dictionary's offset unset or 0.
   */
  long start() {
    return statesDictionaryOffset() ? dictionaryOffset : dataOffset;
  }

  /** The bytes from {@link #start} within which the dictionary ends. */
  long dictionaryExtent() {
    return statesDictionaryOffset() ? dataOffset - dictionaryOffset : storedBytes;
  }

  private boolean statesDictionaryOffset() {
    return dictionaryOffset > 0 && dictionaryOffset < dataOffset;
  }

  /** The bytes of this chunk's strings, as far as the footer alone can tell. */
  double stringBytes() {
    if (unencodedBytes > 0) {
      return padded((double) unencodedBytes);
    }
    return stringBytes(hasDictionary ? nonNullValues() * guessedLength() : 0);
  }

  /** The bytes of this chunk's strings, given their size if all of them are in the dictionary. */
  double stringBytes(double byDictionary) {
    double byPrefixes = sharesPrefixes ? nonNullValues() * guessedLength() : 0;
    return Math.max((double) encodedBytes, padded(Math.max(byDictionary, byPrefixes)));
  }

  /** The bytes of this chunk's strings, given their average length in another row group. */
  double stringBytesLike(double length) {
    return stringBytes(nonNullValues() * Math.max(length, (double) longestMinOrMaxLength));
  }

  private double guessedLength() {
    long guess =
        longestMinOrMaxLength < 0
            ? UNSTATED_LENGTH
            : Math.max(longestMinOrMaxLength, MIN_GUESSED_LENGTH);
    return (double) Math.min(guess, Math.max(encodedBytes, storedBytes));
  }

  private double padded(double bytes) {
    return bytes + (double) nonNullValues() * ColumnSizes.PADDING_BYTES;
  }
}
