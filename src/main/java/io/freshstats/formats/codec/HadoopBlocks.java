package io.freshstats.formats.codec;

import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;

/**
 * The framing of Hadoop's Snappy and LZ4 codecs: each block states its size, and is followed by as
 * many compressed chunks as make up that size.
 */
final class HadoopBlocks extends BlockInputStream {
  private final ByteInput in;
  private final Decoder decoder;
  private int missingBytes;

  HadoopBlocks(ByteInput in, Decoder decoder, ReadBudget budget) {
    super(budget);
    this.in = in;
    this.decoder = decoder;
  }

  @Override
  protected boolean nextBlock() throws IOException {
    if (missingBytes == 0) {
      missingBytes = in.atEnd() ? 0 : in.readInt();
      // Hadoop takes an empty block for the end, and would drop whatever follows.
      if (missingBytes < 0 || (missingBytes == 0 && !in.atEnd())) {
        throw new UncountableException("the file is not in Hadoop's block framing");
      }
      if (missingBytes == 0) {
        return false;
      }
    }
    missingBytes -= load(in, in.readInt(), decoder, missingBytes);
    return true;
  }
}
