package io.freshstats.formats.codec;

import io.freshstats.formats.io.BulkInputStream;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.io.Work;
import java.io.IOException;

/**
 * Checks zstd frames and passes them on to the decompressor. On its own, the decompressor allocates
 * any window that a header asks for, and overlooks a frame that is cut off in its magic number.
 * Skippable frames are left out, because the decompressor rejects them.
 */
final class ZstdFrames extends BulkInputStream {
  private static final long MAGIC = 0xFD2FB528L;
  private static final long SKIPPABLE_MAGIC = 0x184D2A50L;
  private static final int SINGLE_SEGMENT = 0x20;
  private static final int HAS_CHECKSUM = 0x04;
  private static final int HAS_DICTIONARY = 0x03;
  private static final int BLOCK_HEADER_BYTES = 3;
  private static final int REPEATED_BYTE_BLOCK = 1;
  private static final int COMPRESSED_BLOCK = 2;
  private static final int LARGEST_BLOCK = 128 * 1024;
  private static final int LARGEST_HEADER = 18;

  /** A frame with no more content than this is charged for its content and not for its window. */
  private static final int SHORT_FRAME_BYTES = 2 * LARGEST_BLOCK;

  /** Above this size, the decompressor's buffer has room for little more than the window. */
  private static final int LARGE_WINDOW_BYTES = Limits.BLOCK_BYTES / 2;

  private final ByteInput in;
  private final ReadBudget budget;

  // What is to be passed on next: a header that was read for checking, then a body.
  private final byte[] header = new byte[LARGEST_HEADER];
  private int headerNext;
  private int headerLength;
  private int bodyLength;

  private boolean insideFrame;
  private int checksumBytes;
  private int windowBytes;

  /** The most that the current frame's blocks so far can inflate to. */
  private long maxContentBytes;

  ZstdFrames(ByteInput in, ReadBudget budget) {
    this.in = in;
    this.budget = budget;
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws IOException {
    if (headerNext < headerLength) {
      buffer[offset] = header[headerNext++];
      return 1;
    }
    if (bodyLength > 0) {
      int read = Math.min(length, bodyLength);
      in.readFully(buffer, offset, read);
      bodyLength -= read;
      return read;
    }
    headerNext = 0;
    headerLength = 0;
    if (insideFrame) {
      readBlockHeader();
    } else if (in.atEnd()) {
      return -1;
    } else {
      readFrameHeader();
    }
    return 0;
  }

  private void readFrameHeader() throws IOException {
    long magic = readHeaderField(Integer.BYTES);
    if ((magic & ~0x0F) == SKIPPABLE_MAGIC) {
      headerLength = 0;
      in.skipFully(in.readLittleEndian(Integer.BYTES));
      return;
    }
    if (magic != MAGIC) {
      throw new UncountableException("not zstd, or zstd followed by something else");
    }
    int descriptor = (int) readHeaderField(1);
    if ((descriptor & HAS_DICTIONARY) != 0) {
      throw new UncountableException("the zstd frame needs a dictionary");
    }
    int contentSizeBytes = 1 << (descriptor >>> 6);
    long window;
    if ((descriptor & SINGLE_SEGMENT) != 0) {
      window = readHeaderField(contentSizeBytes);
    } else {
      int exponentAndEighths = (int) readHeaderField(1);
      window = (8L + (exponentAndEighths & 7)) << (7 + (exponentAndEighths >>> 3));
      // In a frame of several segments, a width of 1 means that the content size is absent.
      readHeaderField(contentSizeBytes == 1 ? 0 : contentSizeBytes);
    }
    windowBytes = Limits.checkLength("the zstd window", window, Limits.BLOCK_BYTES);
    maxContentBytes = 0;
    checksumBytes = (descriptor & HAS_CHECKSUM) == 0 ? 0 : Integer.BYTES;
    insideFrame = true;
  }

  private void readBlockHeader() throws IOException {
    int block = (int) readHeaderField(BLOCK_HEADER_BYTES);
    int size = Limits.checkLength("a zstd block", block >>> 3, LARGEST_BLOCK);
    int type = block >>> 1 & 3;
    chargeBlock(type == COMPRESSED_BLOCK ? LARGEST_BLOCK : size);
    bodyLength = type == REPEATED_BYTE_BLOCK ? 1 : size;
    boolean last = (block & 1) != 0;
    if (last) {
      bodyLength += checksumBytes;
      insideFrame = false;
    }
  }

  /**
   * Charges the budget for a block before the decompressor sees the block. The decompressor's
   * buffer grows with the content, up to about twice the window. Streaming writers state a large
   * window even for a few bytes, so a short frame is not charged for its window.
   */
  private void chargeBlock(int maxInflatedBytes) throws IOException {
    maxContentBytes += maxInflatedBytes;
    long keptBytes =
        maxContentBytes <= SHORT_FRAME_BYTES ? maxContentBytes : windowBytes + LARGEST_BLOCK;
    budget.reserve(ReadBudget.Holder.DECOMPRESSOR, 2 * keptBytes);
    if (windowBytes > LARGE_WINDOW_BYTES && maxContentBytes > windowBytes) {
      budget.spend(Work.ZSTD_WINDOW_COPIES, 1);
    }
  }

  private long readHeaderField(int bytes) throws IOException {
    long value = in.readLittleEndian(bytes);
    for (int i = 0; i < bytes; i++) {
      header[headerLength++] = (byte) (value >>> (Byte.SIZE * i));
    }
    return value;
  }
}
