package io.freshstats.formats;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.freshstats.formats.codec.Codec;
import io.freshstats.formats.codec.Decompressed;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The codec and schema of an Avro container file, and what they mean for its decoded size. */
final class AvroHeader {
  private static final int MAX_NAME_BYTES = 64;
  private static final int MAX_SCHEMA_BYTES = 1 << 20;

  private static final Pattern COLLECTION = Pattern.compile("\"(items|values)\":");
  private static final Pattern INTEGER_COLLECTION =
      Pattern.compile("\"(items|values)\":\\[?(\"null\",)?(\\{\"type\":)?\"(int|long)\"");
  private static final Pattern SYMBOLS = Pattern.compile("\"symbols\":\\[([^\\]]*)");

  // An element has a slot of up to 8 bytes, where Avro stores a small integer in one or two.
  private static final int COLLECTION_GROWTH = 2;
  private static final int INTEGER_COLLECTION_GROWTH = 4;

  private boolean compressed;
  private String codec = "";
  private String schema = "";

  private AvroHeader() {}

  /**
   * Reads the header's map. The map is stored in runs of entries. A run that states a negative
   * number of entries also states its length in bytes.
   */
  static AvroHeader read(ByteInput in, boolean withSchema) throws IOException {
    AvroHeader header = new AvroHeader();
    for (long entries = in.readZigZag(); entries != 0; entries = in.readZigZag()) {
      if (entries < 0) {
        in.readZigZag();
      }
      for (long left = Math.abs(entries); left > 0; left--) {
        String key = readText(in, MAX_NAME_BYTES);
        if (key.equals("avro.codec")) {
          header.codec = readText(in, MAX_NAME_BYTES);
          header.compressed |= !header.codec.equals("null");
        } else if (withSchema && key.equals("avro.schema")) {
          header.schema = readText(in, MAX_SCHEMA_BYTES).replaceAll("\\s", "");
        } else {
          in.skipFully(in.readZigZag());
        }
      }
    }
    return header;
  }

  /** Reads a string, or skips it and returns an empty one if it is longer than the limit. */
  private static String readText(ByteInput in, int maxLength) throws IOException {
    return new String(in.readIfWithin(in.readZigZag(), maxLength).orElse(new byte[0]), ISO_8859_1);
  }

  boolean isCompressed() {
    return compressed;
  }

  BlockSizes blockSizes(Source file, ReadBudget budget) {
    if (!compressed) {
      return BlockSizes.uncompressed();
    }
    switch (codec) {
      case "deflate":
        return BlockSizes.of(
            block -> BlockSizes.inflatedLength(Decompressed.rawDeflate(block)), file);
      case "snappy":
        // A Snappy block starts with its inflated length.
        return BlockSizes.of(
            block -> Limits.checkLength("a block", block.readVarint(), Integer.MAX_VALUE), file);
      case "bzip2":
        return BlockSizes.of(Codec.BZIP2, file, budget);
      case "zstandard":
        return BlockSizes.of(Codec.ZSTD, file, budget);
      default:
        return BlockSizes.unknown();
    }
  }

  Optional<DecodedSize> decodedSize(BlockSizes blocks, long rows) {
    return schema.isEmpty() ? Optional.empty() : blocks.decodedSize(growth(), rows * symbolBytes());
  }

  private int growth() {
    if (INTEGER_COLLECTION.matcher(schema).find()) {
      return INTEGER_COLLECTION_GROWTH;
    }
    return COLLECTION.matcher(schema).find() ? COLLECTION_GROWTH : 1;
  }

  /** The bytes that enums add to a row. An enum is stored as a number but read as a string. */
  private double symbolBytes() {
    double bytes = 0;
    for (Matcher symbols = SYMBOLS.matcher(schema); symbols.find(); ) {
      int longest = 0;
      for (String symbol : symbols.group(1).split(",", -1)) {
        longest = Math.max(longest, symbol.length());
      }
      bytes += longest;
    }
    return bytes;
  }
}
