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

  private static final int MAX_BLOCK_BYTES = 32 << 20;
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

  static BlockSizes of(Codec codec, Source file, ReadBudget budget) {
    return of(block -> drain(new Decompressed(codec, block, budget)), file);
  }

  /** Reads and closes a block's content, and returns its length. */
  static long drain(InputStream content) throws IOException {
    try (InputStream in = ByteStreams.limit(content, MAX_BLOCK_BYTES + 1)) {
      return Limits.checkLength("a sampled block", ByteStreams.exhaust(in), MAX_BLOCK_BYTES);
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
      long bytes = measure.inflatedBytes(in.slice(length));
      total += (double) bytes;
      sampledBlocks++;
      sampledBytes += bytes;
      latestRatio = (double) bytes / length;
    } catch (IOException e) {
      // If the source failed, Format throws that.
      known = false;
    }
  }

  /** Rows are not decoded, so all of the size may be in one column. */
  Optional<DecodedSize> decodedSize(int growth, double extraBytes) {
    long bytes = (long) (total * growth + extraBytes);
    return known ? Optional.of(DecodedSize.of(bytes, bytes)) : Optional.empty();
  }
}
