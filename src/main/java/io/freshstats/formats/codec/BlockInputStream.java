package io.freshstats.formats.codec;

import io.airlift.compress.Decompressor;
import io.freshstats.formats.io.BulkInputStream;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;

/** A stream whose content is decompressed one block at a time, into buffers that are reused. */
public abstract class BlockInputStream extends BulkInputStream {
  /** Decompresses a whole block, and fails if it has more than {@code capacity} bytes. */
  public interface Decoder {
    int decode(byte[] input, int length, byte[] output, int capacity) throws IOException;

    /** The heap that decoding may take besides the input and the output, if that is large. */
    default long heapBytes() {
      return 0;
    }

    static Decoder of(Decompressor decompressor) {
      return (input, length, output, capacity) ->
          decompressor.decompress(input, 0, length, output, 0, capacity);
    }
  }

  private final ReadBudget budget;
  private byte[] input = new byte[0];
  private byte[] output = new byte[0];
  private int next;
  private int limit;

  protected BlockInputStream(ReadBudget budget) {
    this.budget = budget;
  }

  /** Loads the next block through {@link #load}, or returns false at the end. */
  protected abstract boolean nextBlock() throws IOException;

  /**
   * Decompresses the next {@code length} bytes as the current block, and returns the block's size.
   */
  protected final int load(ByteInput in, int length, Decoder decoder, long expectedSize)
      throws IOException {
    Limits.checkLength("a compressed block", length, Limits.BLOCK_BYTES);
    int capacity = (int) Math.min(expectedSize, Limits.BLOCK_BYTES);
    budget.reserve(
        ReadBudget.Holder.DECOMPRESSOR,
        decoder.heapBytes() + Math.max(input.length, length) + Math.max(output.length, capacity));
    if (input.length < length) {
      input = new byte[length];
    }
    in.readFully(input, 0, length);
    if (output.length < capacity) {
      output = new byte[capacity];
    }
    try {
      limit = decoder.decode(input, length, output, capacity);
    } catch (IOException | RuntimeException e) {
      throw new UncountableException(
          "a compressed block is damaged or over the limit of " + Limits.BLOCK_BYTES + " bytes");
    }
    next = 0;
    return limit;
  }

  @Override
  protected final int readSome(byte[] buffer, int offset, int length) throws IOException {
    if (next == limit && !nextBlock()) {
      return -1;
    }
    int count = Math.min(length, limit - next);
    System.arraycopy(output, next, buffer, offset, count);
    next += count;
    return count;
  }
}
