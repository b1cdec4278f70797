package io.freshstats.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;

/** The pieces of Hadoop's serialization that SequenceFile and RCFile have in common. */
final class Writables {
  static final int SYNC_BYTES = 16;

  /** Written in place of a record's length to announce a sync marker. */
  static final int SYNC_ESCAPE = -1;

  static final int MAX_CLASS_NAME_LENGTH = 4096;

  private Writables() {}

  /**
   * Reads a length or count in Hadoop's variable-length form: a byte that is the number itself, or
   * that says how many big-endian bytes follow.
   */
  static int readSize(ByteInput in) throws IOException {
    int first = (byte) in.readUnsignedByte();
    if (first >= 0) {
      return first;
    }
    int bytes = -112 - first;
    if (bytes >= 1 && bytes <= Integer.BYTES) {
      long size = Long.reverseBytes(in.readLittleEndian(bytes)) >>> (Long.SIZE - Byte.SIZE * bytes);
      if (size <= Integer.MAX_VALUE) {
        return (int) size;
      }
    }
    throw new UncountableException("a stored length or count is out of range");
  }

  static boolean readBoolean(ByteInput in) throws IOException {
    return in.readUnsignedByte() != 0;
  }

  static String readClassName(ByteInput in) throws IOException {
    int length = Limits.checkLength("a class name", readSize(in), MAX_CLASS_NAME_LENGTH);
    return new String(in.readBytes(length), UTF_8);
  }

  /** Skips a string or buffer that starts with its length. */
  static void skipSized(ByteInput in) throws IOException {
    in.skipFully(readSize(in));
  }

  static void skipMetadata(ByteInput in) throws IOException {
    int entries = in.readInt();
    if (entries < 0) {
      throw new UncountableException("the header's metadata is damaged");
    }
    for (int i = 0; i < entries; i++) {
      skipSized(in);
      skipSized(in);
    }
  }

  /**
   * Returns the length of the next record, past a sync marker if there is one, or -1 at the end.
   */
  static int nextRecordLength(ByteInput in, byte[] sync) throws IOException {
    if (in.atEnd()) {
      return -1;
    }
    int length = in.readInt();
    if (length == SYNC_ESCAPE) {
      checkSync(in, sync);
      if (in.atEnd()) {
        return -1;
      }
      length = in.readInt();
    }
    if (length < 0) {
      throw new UncountableException("a record's length is negative");
    }
    return length;
  }

  static int readKeyLength(ByteInput in, int recordLength) throws IOException {
    int keyLength = in.readInt();
    if (keyLength < 0 || keyLength > recordLength) {
      throw new UncountableException("a record's key does not fit in the record");
    }
    return keyLength;
  }

  static void checkSync(ByteInput in, byte[] sync) throws IOException {
    if (!in.matches(sync)) {
      throw new UncountableException("a sync marker differs from the one in the header");
    }
  }
}
