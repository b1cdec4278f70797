package io.freshstats.formats.orc;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.FileTail;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Sums the stripes in an ORC footer. */
public final class OrcFormat extends Format {
  private static final byte[] MAGIC = "ORC".getBytes(US_ASCII);

  // Field numbers of orc_proto.proto.
  private static final int POSTSCRIPT_FOOTER_LENGTH = 1;
  private static final int POSTSCRIPT_COMPRESSION = 2;
  private static final int POSTSCRIPT_BLOCK_SIZE = 3;
  private static final int POSTSCRIPT_VERSION = 4;
  private static final int POSTSCRIPT_MAGIC = 8000;
  private static final int FOOTER_STRIPES = 3;
  private static final int FOOTER_TYPES = 4;
  private static final int FOOTER_STATISTICS = 7;
  private static final int FOOTER_ENCRYPTION = 10;
  private static final int STRIPE_OFFSET = 1;
  private static final int STRIPE_INDEX_LENGTH = 2;
  private static final int STRIPE_DATA_LENGTH = 3;
  private static final int STRIPE_FOOTER_LENGTH = 4;
  private static final int STRIPE_ROWS = 5;

  /**
   * The format versions that can be counted. A file without a version is 0.11, and 1.9999 is the
   * preview of 2.0. A later version may give the footer's fields other meanings.
   */
  private static final List<List<Long>> KNOWN_VERSIONS =
      Arrays.asList(
          Collections.emptyList(),
          Arrays.asList(0L, 11L),
          Arrays.asList(0L, 12L),
          Arrays.asList(1L, 9999L));

  @Override
  public String signature() {
    return "orc";
  }

  @Override
  public boolean readsWholeFile() {
    return false;
  }

  @Override
  protected FileSummary read(Source file, boolean withSize, ReadBudget budget) throws IOException {
    FileTail tail = new FileTail(file);
    int postscriptLength = tail.range(file.length() - 1, 1).readUnsignedByte();
    long postscriptStart = file.length() - 1 - postscriptLength;
    Postscript postscript = new Postscript(tail, postscriptStart, postscriptLength);
    // The earliest ORC writers put the magic at the start of the file only.
    if ((tail.isWholeFile() || !postscript.hasMagic)
        && !tail.range(0, MAGIC.length).matches(MAGIC)) {
      throw notOrc();
    }
    if (!KNOWN_VERSIONS.contains(postscript.version)) {
      throw new UncountableException("the file has an unknown version of the ORC format");
    }
    int length = Limits.checkLength("the ORC footer", postscript.footerLength, Limits.FOOTER_BYTES);
    long start = postscriptStart - length;
    if (withSize) {
      try {
        OrcSizes sizes = new OrcSizes();
        long rows =
            sumStripes(postscript.openFooter(tail.range(start, length), budget), start, sizes);
        return FileSummary.of(rows, sizes.estimate());
      } catch (UncountableException e) {
        // Count again without the estimate. The fault may be in the types or statistics, which
        // counting skips.
      }
    }
    long rows = sumStripes(postscript.openFooter(tail.range(start, length), budget), start, null);
    return FileSummary.of(rows, Optional.empty());
  }

  private static long sumStripes(ProtobufReader footer, long dataEnd, @Nullable OrcSizes sizes)
      throws IOException {
    boolean hasTypes = false;
    long rows = 0;
    while (footer.nextField()) {
      hasTypes |= footer.isDelimited(FOOTER_TYPES);
      if (footer.isDelimited(FOOTER_STRIPES)) {
        rows = Limits.addRows(rows, readStripe(footer.enter(), dataEnd));
      } else if (sizes != null && footer.isDelimited(FOOTER_TYPES)) {
        sizes.readType(footer.enter());
      } else if (sizes != null && footer.isDelimited(FOOTER_STATISTICS)) {
        sizes.readStatistics(footer.enter());
      } else if (sizes != null && footer.isDelimited(FOOTER_ENCRYPTION)) {
        sizes.discardEstimate();
      }
    }
    if (!hasTypes) {
      throw new UncountableException("the ORC footer lacks its schema");
    }
    return rows;
  }

  private static long readStripe(ProtobufReader stripe, long dataEnd) throws IOException {
    long rows = -1;
    long bytesBeforeFooter = dataEnd;
    while (stripe.nextField()) {
      if (stripe.isNumber(STRIPE_ROWS)) {
        rows = stripe.readNumber();
      } else if (stripe.isNumber(STRIPE_OFFSET)
          || stripe.isNumber(STRIPE_INDEX_LENGTH)
          || stripe.isNumber(STRIPE_DATA_LENGTH)
          || stripe.isNumber(STRIPE_FOOTER_LENGTH)) {
        bytesBeforeFooter -= stripe.readNumber();
        if (bytesBeforeFooter < 0) {
          throw new UncountableException("the ORC footer describes data that is not there");
        }
      }
    }
    return rows;
  }

  private static UncountableException notOrc() {
    return new UncountableException("not an ORC file, or a truncated one");
  }

  /** The uncompressed message at the very end, which says how to read the footer. */
  private static final class Postscript {
    private final List<Long> version = new ArrayList<>();
    private long footerLength;
    private long compression;
    private long blockSize = 256 * 1024;
    private boolean hasMagic;

    Postscript(FileTail tail, long start, int length) throws IOException {
      try {
        ProtobufReader message = new ProtobufReader(tail.range(start, length));
        while (message.nextField()) {
          readField(message);
        }
      } catch (UncountableException e) {
        // The file may not be ORC at all, so a message about its postscript would mislead.
        throw notOrc();
      }
      if (footerLength == 0) {
        throw notOrc();
      }
    }

    ProtobufReader openFooter(ByteInput stored, ReadBudget budget) throws UncountableException {
      return new ProtobufReader(OrcChunks.decompress(stored, compression, blockSize, budget));
    }

    private void readField(ProtobufReader message) throws IOException {
      if (message.isNumber(POSTSCRIPT_FOOTER_LENGTH)) {
        footerLength = message.readNumber();
      } else if (message.isNumber(POSTSCRIPT_COMPRESSION)) {
        compression = message.readNumber();
      } else if (message.isNumber(POSTSCRIPT_BLOCK_SIZE)) {
        blockSize = message.readNumber();
      } else if (message.isNumber(POSTSCRIPT_VERSION)) {
        version.add(message.readNumber());
      } else if (message.isDelimited(POSTSCRIPT_VERSION)) {
        ProtobufReader packed = message.enter();
        while (packed.hasMore()) {
          version.add(packed.readNumber());
        }
      } else if (message.isDelimited(POSTSCRIPT_MAGIC)) {
        hasMagic = message.contentEquals(MAGIC);
      }
    }
  }
}
