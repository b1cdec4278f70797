package io.freshstats.formats.codec;

import io.freshstats.formats.io.BulkInputStream;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/**
 * Inflates any number of gzip or zlib members, one after another, as Hadoop reads them. The JDK's
 * streams stop silently at a damaged later member, which would give a partial count.
 */
final class DeflateMembers extends BulkInputStream {
  private static final byte[] GZIP_MAGIC_AND_METHOD = {0x1F, (byte) 0x8B, 8};
  private static final int HAS_HEADER_CHECKSUM = 2;
  private static final int HAS_EXTRA = 4;
  private static final int HAS_NAME = 8;
  private static final int HAS_COMMENT = 16;
  private static final int RESERVED_FLAGS = 0xE0;
  private static final int TIME_AND_ORIGIN_BYTES = 6;

  private final ByteInput in;
  private final boolean gzip;
  private final Inflater inflater;
  private final CRC32 checksum = new CRC32();
  private boolean insideMember;

  DeflateMembers(ByteInput in, boolean gzip) {
    this.in = in;
    this.gzip = gzip;
    this.inflater = new Inflater(/* nowrap= */ gzip);
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    if (!insideMember) {
      if (in.atEnd()) {
        return -1;
      }
      startMember();
    }
    int inflated;
    try {
      inflated = in.inflate(inflater, buffer, offset, length);
    } catch (DataFormatException e) {
      throw new IOException(e);
    }
    if (inflater.needsDictionary()) {
      throw new UncountableException("the zlib stream needs a dictionary");
    }
    insideMember = !inflater.finished();
    if (gzip) {
      checksum.update(buffer, offset, inflated);
      if (!insideMember) {
        checkGzipTrailer();
      }
    }
    return inflated;
  }

  private void startMember() throws IOException {
    inflater.reset();
    checksum.reset();
    if (gzip) {
      skipGzipHeader();
    }
  }

  private void skipGzipHeader() throws IOException {
    int flags = in.matches(GZIP_MAGIC_AND_METHOD) ? in.readUnsignedByte() : RESERVED_FLAGS;
    if ((flags & RESERVED_FLAGS) != 0) {
      throw new UncountableException("not gzip, or gzip followed by something else");
    }
    in.skipFully(TIME_AND_ORIGIN_BYTES);
    if ((flags & HAS_EXTRA) != 0) {
      in.skipFully(in.readLittleEndian(Short.BYTES));
    }
    for (int strings = Integer.bitCount(flags & (HAS_NAME | HAS_COMMENT)); strings > 0; ) {
      if (in.readUnsignedByte() == 0) {
        strings--;
      }
    }
    if ((flags & HAS_HEADER_CHECKSUM) != 0) {
      in.skipFully(Short.BYTES);
    }
  }

  private void checkGzipTrailer() throws IOException {
    if (in.readLittleEndian(Integer.BYTES) != checksum.getValue()
        || (int) in.readLittleEndian(Integer.BYTES) != (int) inflater.getBytesWritten()) {
      throw new UncountableException("the gzip checksum does not match");
    }
  }

  @Override
  public void close() {
    inflater.end();
  }
}
