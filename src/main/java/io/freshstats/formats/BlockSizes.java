package io.freshstats.formats;

import com.google.common.io.ByteStreams;
import io.freshstats.formats.codec.Codec;
import io.freshstats.formats.codec.Decompressed;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.stats.DecodedSize;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Estimates the inflated size of a file's blocks by inflating a limited sample of them. */
final class BlockSizes {
  /** Finds the inflated length of one block. */
  interface Measure {
    long inflatedBytes(ByteInput block) throws IOException;
  }

  // The first blocks are all sampled, up to either limit. Later samples are evenly spaced.
  private static final int MAX_FIRST_BLOCKS = 64;
  private static final long MAX_FIRST_BYTES = 1 << 20;
  private static final int MAX_LATER_BLOCKS = 16;

  private static final int MAX_BLOCK_BYTES = 32 << 20;
  private static final long MAX_SAMPLE_BYTES = 64 << 20;

  /** Null if the blocks are not compressed, or if no estimate is made. */
  private final @Nullable Measure measure;

  private final long sampleSpacing;
  private boolean hasEstimate;
  private double total;
  private long nextSamplePosition;
  private long sampledBlocks;
  private long sampledBytes;
  private double latestRatio;

  private BlockSizes(@Nullable Measure measure, long fileLength, boolean hasEstimate) {
    this.measure = measure;
    this.sampleSpacing = fileLength / MAX_LATER_BLOCKS;
    this.hasEstimate = hasEstimate;
  }

  /** Returns an instance that skips every block and gives no estimate. */
  static BlockSizes unknown() {
    return new BlockSizes(null, 0, /* hasEstimate= */ false);
  }

  static BlockSizes uncompressed() {
    return new BlockSizes(null, 0, /* hasEstimate= */ true);
  }

  static BlockSizes of(Measure measure, Source file) {
    return new BlockSizes(measure, file.length(), /* hasEstimate= */ true);
  }

  static BlockSizes of(Codec codec, Source file, ReadBudget budget) {
    return of(block -> inflatedLength(new Decompressed(codec, block, budget)), file);
  }

  /** Reads and closes a block's content, and returns its length. */
  static long inflatedLength(InputStream content) throws IOException {
    try (InputStream in = ByteStreams.limit(content, MAX_BLOCK_BYTES + 1)) {
      return Limits.checkLength("a sampled block", ByteStreams.exhaust(in), MAX_BLOCK_BYTES);
    }
  }

  /**
   * Consumes a block and adds its size to the estimate. Throws only if skipping the block would
   * throw, so that estimating never changes a count.
   */
  void consumeBlock(ByteInput in, long length) throws IOException {
    long start = in.position();
    if (hasEstimate && length > 0) {
      if (measure == null) {
        total += (double) length;
      } else if (shouldSample(start)) {
        sample(measure, in, length);
      } else {
        // Writers cut blocks by their inflated size, so a short one may just compress better.
        total += Math.max(length * latestRatio, (double) sampledBytes / sampledBlocks);
      }
    }
    in.skipFully(length - (in.position() - start));
  }

  private boolean shouldSample(long position) {
    return (sampledBlocks < MAX_FIRST_BLOCKS && sampledBytes < MAX_FIRST_BYTES)
        || (position >= nextSamplePosition && sampledBytes < MAX_SAMPLE_BYTES);
  }

  private void sample(Measure measure, ByteInput in, long length) {
    nextSamplePosition = in.position() + sampleSpacing;
    try {
      long bytes = measure.inflatedBytes(in.slice(length));
      total += (double) bytes;
      sampledBlocks++;
      sampledBytes += bytes;
      latestRatio = (double) bytes / length;
    } catch (IOException e) {
      // A damaged block costs only the estimate. Format rethrows a failure of the source.
      hasEstimate = false;
    }
  }

  /**
   * Returns the estimate. Rows are not decoded, so the largest column is taken to be the whole
   * size.
   */
  Optional<DecodedSize> decodedSize(int growth, double extraBytes) {
    long bytes = (long) (total * growth + extraBytes);
    return hasEstimate ? Optional.of(DecodedSize.of(bytes, bytes)) : Optional.empty();
  }
}
