package io.freshstats.formats.parquet;

import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;

/** Walks Thrift's compact protocol without building any object. */
final class ThriftReader {
  /** Reads or skips exactly one value. */
  interface ValueReader {
    void read() throws IOException;
  }

  static final int I32 = 5;
  static final int I64 = 6;
  static final int BINARY = 8;
  static final int LIST = 9;
  static final int STRUCT = 12;

  private static final int STOP = 0;
  private static final int TRUE = 1;
  private static final int FALSE = 2;
  private static final int BYTE = 3;
  private static final int I16 = 4;
  private static final int DOUBLE = 7;
  private static final int SET = 10;
  private static final int MAP = 11;
  private static final int UUID = 13;
  private static final int SIZE_FOLLOWS = 15;

  private final ByteInput in;

  /** The current field's number in each open struct, since numbers are stored as differences. */
  private final long[] fields = new long[Limits.FOOTER_NESTING + 1];

  private int depth;
  private int type;
  private long valueStart = -1;

  ThriftReader(ByteInput in) {
    this.in = in;
  }

  void enterStruct() throws UncountableException {
    descend();
    fields[depth] = 0;
    valueStart = -1;
  }

  /**
   * Moves to the next field, and skips the current value if it was not read. At the end of the
   * struct, leaves the struct and returns false.
   */
  boolean nextField() throws IOException {
    // A boolean field has its value in its header.
    if (in.position() == valueStart && type != TRUE && type != FALSE) {
      skip(type);
    }
    int header = in.readUnsignedByte();
    if (header == STOP) {
      depth--;
      return false;
    }
    type = header & 0x0F;
    int difference = header >>> 4;
    fields[depth] = difference == 0 ? in.readZigZag() : fields[depth] + difference;
    valueStart = in.position();
    return true;
  }

  boolean fieldIs(int number, int expectedType) {
    return fields[depth] == number && type == expectedType;
  }

  long readLong() throws IOException {
    return in.readZigZag();
  }

  /**
   * Reads a struct, and returns one of its numeric fields, or {@code otherwise} if that is absent.
   */
  long readLongOfStruct(int number, int numberType, long otherwise) throws IOException {
    long value = otherwise;
    enterStruct();
    while (nextField()) {
      if (fieldIs(number, numberType)) {
        value = readLong();
      }
    }
    return value;
  }

  /** Returns the size of a list of structs, each of which must then be entered. */
  long readStructListSize() throws IOException {
    int header = in.readUnsignedByte();
    long size = listSize(header);
    if (size > 0 && (header & 0x0F) != STRUCT) {
      throw malformed();
    }
    return size;
  }

  /**
   * Reads a list's elements if they have the expected type, and skips them otherwise. Throws only
   * if skipping the list would throw, so that estimating never changes a count.
   */
  void readList(int elementType, ValueReader element) throws IOException {
    descend();
    int header = in.readUnsignedByte();
    for (long left = listSize(header); left > 0; left--) {
      if ((header & 0x0F) == elementType) {
        element.read();
      } else {
        skip(header & 0x0F);
      }
    }
    depth--;
  }

  /** Consumes a binary value and returns its length. */
  long skipBinary() throws IOException {
    long length = in.readVarint();
    in.skipFully(length);
    return length;
  }

  /**
   * Skips one value. A false list size cannot make this loop past the end of the input, because
   * every value takes at least a byte.
   */
  private void skip(int valueType) throws IOException {
    switch (valueType) {
      case TRUE:
      case FALSE:
      case BYTE:
        in.skipFully(1);
        break;
      case I16:
      case I32:
      case I64:
        in.readVarint();
        break;
      case DOUBLE:
        in.skipFully(Double.BYTES);
        break;
      case UUID:
        in.skipFully(2 * Long.BYTES);
        break;
      case BINARY:
        skipBinary();
        break;
      case LIST:
      case SET:
        readList(STRUCT, () -> skip(STRUCT));
        break;
      case MAP:
        skipMap();
        break;
      case STRUCT:
        enterStruct();
        while (nextField()) {}
        break;
      default:
        throw malformed();
    }
  }

  private void skipMap() throws IOException {
    descend();
    long size = readSize();
    int types = size == 0 ? 0 : in.readUnsignedByte();
    for (long left = size; left > 0; left--) {
      skip(types >>> 4);
      skip(types & 0x0F);
    }
    depth--;
  }

  private long listSize(int header) throws IOException {
    return header >>> 4 == SIZE_FOLLOWS ? readSize() : header >>> 4;
  }

  private long readSize() throws IOException {
    long size = in.readVarint();
    if (size < 0) {
      throw malformed();
    }
    return size;
  }

  private void descend() throws UncountableException {
    if (++depth > Limits.FOOTER_NESTING) {
      throw new UncountableException(
          "the footer nests past the limit of " + Limits.FOOTER_NESTING + " levels");
    }
  }

  private static UncountableException malformed() {
    return new UncountableException("the footer is not valid Thrift");
  }
}
