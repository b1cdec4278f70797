package io.freshstats.formats.orc;

import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.util.Arrays;

/** Walks the fields of one Protocol Buffers message without building any object. */
final class ProtobufReader {
  private static final int VARINT = 0;
  private static final int FIXED_64 = 1;
  private static final int DELIMITED = 2;
  private static final int FIXED_32 = 5;
  private static final long END_OF_INPUT = Long.MAX_VALUE;

  private final ByteInput in;
  private final long end;
  private long tag;
  private long valueStart = -1;

  /** Reads a message that fills its input. */
  ProtobufReader(ByteInput in) {
    this(in, END_OF_INPUT);
  }

  private ProtobufReader(ByteInput in, long end) {
    this.in = in;
    this.end = end;
  }

  /** Moves to the next field, and skips the current value if it was not read. */
  boolean nextField() throws IOException {
    if (in.position() == valueStart) {
      skipValue();
    }
    if (!hasMore()) {
      return false;
    }
    tag = in.readVarint();
    valueStart = in.position();
    if (tag >>> 3 == 0) {
      throw malformed();
    }
    return true;
  }

  boolean hasMore() throws IOException {
    if (in.position() > end) {
      throw malformed();
    }
    return end == END_OF_INPUT ? !in.atEnd() : in.position() < end;
  }

  boolean isNumber(int field) {
    return tag == ((long) field << 3 | VARINT);
  }

  /** Whether this is the given field as a message, a string or a packed list. */
  boolean isDelimited(int field) {
    return tag == ((long) field << 3 | DELIMITED);
  }

  /** Reads an unsigned number, and refuses one that does not fit in a long. */
  long readNumber() throws IOException {
    long number = in.readVarint();
    if (number < 0) {
      throw malformed();
    }
    return number;
  }

  long readSignedNumber() throws IOException {
    return in.readZigZag();
  }

  /** Consumes the current delimited field and returns its length. */
  int skipContent() throws IOException {
    int length = readLength();
    in.skipFully(length);
    return length;
  }

  /**
   * Returns a reader of the current delimited field. Read it to its end before using this reader.
   */
  ProtobufReader enter() throws IOException {
    int length = readLength();
    return new ProtobufReader(in, in.position() + length);
  }

  /** Consumes the current delimited field and tells whether it has these bytes. */
  boolean contentEquals(byte[] expected) throws IOException {
    return Arrays.equals(in.readIfWithin(readLength(), expected.length).orElse(null), expected);
  }

  private void skipValue() throws IOException {
    switch ((int) tag & 7) {
      case VARINT:
        in.readVarint();
        break;
      case FIXED_64:
        in.skipFully(Long.BYTES);
        break;
      case DELIMITED:
        skipContent();
        break;
      case FIXED_32:
        in.skipFully(Integer.BYTES);
        break;
      default:
        throw malformed();
    }
  }

  private int readLength() throws IOException {
    return Limits.checkLength("a field of the footer", in.readVarint(), Limits.FOOTER_BYTES);
  }

  private static UncountableException malformed() {
    return new UncountableException("the footer is not a valid Protocol Buffers message");
  }
}
