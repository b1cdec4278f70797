package io.freshstats.formats;

import io.freshstats.formats.codec.Codec;
import io.freshstats.formats.codec.Decompressed;
import java.io.IOException;
import java.io.InputStream;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** Steps over a file's blocks, and inflates a bounded sample to estimate the size of them all. */
final class BlockSizes {
  /** Finds what a block inflates to. */
  interface Measure {
    long inflatedBytes(ByteInput block) throws IOException;
  }

  // The first blocks are all measured, up to either limit. Later ones are at even distances.
  private static final int MAX_FIRST_BLOCKS = 64;
  private static final long MAX_FIRST_BYTES = 1 << 20;
  private static final int MAX_LATER_BLOCKS = 16;

  private static final long MAX_BLOCK_BYTES = 32 << 20;
  private static final long MAX_SAMPLE_BYTES = 64 << 20;

  /** Null for blocks that are stored as they are. */
  private final @Nullable Measure measure;

  private final long distance;
  private boolean known;
  private double total;
  private long nextSample;
  private long sampledBlocks;
  private long sampledBytes;
  private double latestRatio;

  private BlockSizes(@Nullable Measure measure, long fileLength, boolean known) {
    this.measure = measure;
    this.distance = fileLength / MAX_LATER_BLOCKS;
    this.known = known;
  }

  /** Only skips. */
  static BlockSizes unknown() {
    return new BlockSizes(null, 0, /* known= */ false);
  }

  static BlockSizes uncompressed() {
    return new BlockSizes(null, 0, /* known= */ true);
  }

  static BlockSizes of(Measure measure, Source file) {
    return new BlockSizes(measure, file.length(), /* known= */ true);
  }

  static BlockSizes of(Codec codec, Source file) {
    return of(block -> drain(new Decompressed(codec, block)), file);
  }

  /** Reads and closes a block's content, and returns its length. */
  static long drain(InputStream content) throws IOException {
    try (InputStream in = content) {
      byte[] buffer = new byte[8192];
      long bytes = 0;
      for (int read = 0; read >= 0; read = in.read(buffer)) {
        bytes += read;
        Limits.checkLength("a sampled block", bytes, (int) MAX_BLOCK_BYTES);
      }
      return bytes;
    }
  }

  /** Consumes a block, and fails exactly where skipping it would. */
  void pass(ByteInput in, long length) throws IOException {
    long start = in.position();
    if (known && length > 0) {
      if (measure == null) {
        total += (double) length;
      } else if (isDue(start)) {
        sample(measure, in, length);
      } else {
        // Writers cut blocks by their inflated size, so a short one may just compress better.
        total += Math.max(length * latestRatio, (double) sampledBytes / sampledBlocks);
      }
    }
    in.skipFully(length - (in.position() - start));
  }

  private boolean isDue(long position) {
    return (sampledBlocks < MAX_FIRST_BLOCKS && sampledBytes < MAX_FIRST_BYTES)
        || (position >= nextSample && sampledBytes < MAX_SAMPLE_BYTES);
  }

  private void sample(Measure measure, ByteInput in, long length) {
    nextSample = in.position() + distance;
    try {
      long bytes = measure.inflatedBytes(new ByteInput(in.slice(length), length));
      total += (double) bytes;
      sampledBlocks++;
      sampledBytes += bytes;
      latestRatio = (double) bytes / length;
    } catch (IOException e) {
      // If the source failed, BaseFormat throws that.
      known = false;
    }
  }

  OptionalDouble total() {
    return known ? OptionalDouble.of(total) : OptionalDouble.empty();
  }
}
