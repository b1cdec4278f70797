package io.freshstats.formats;

import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;

/** Sums the block headers of an Avro container file, and steps over the blocks' content. */
final class AvroFormat extends Format {
  private static final byte[] MAGIC = {'O', 'b', 'j', 1};
  private static final int SYNC_BYTES = 16;

  private final boolean needsExtension;

  /** With {@code needsExtension}, a file that is not named *.avro has no rows. */
  AvroFormat(boolean needsExtension) {
    this.needsExtension = needsExtension;
  }

  @Override
  public String signature() {
    return needsExtension ? "avro;needsExtension" : "avro";
  }

  @Override
  protected FileSummary read(Source file, boolean withSize, ReadBudget budget) throws IOException {
    if (needsExtension && !file.name().endsWith(".avro")) {
      return FileSummary.empty();
    }
    ByteInput in = ByteInput.of(file);
    if (!in.matches(MAGIC)) {
      throw new UncountableException("not an Avro container file of version 1.3 or later");
    }
    AvroHeader header = AvroHeader.read(in, /* withSchema= */ withSize);
    BlockSizes blocks = withSize ? header.blockSizes(file, budget) : BlockSizes.unknown();
    byte[] sync = in.readBytes(SYNC_BYTES);

    long rows = 0;
    boolean afterEmptyBlock = false;
    while (!in.atEnd()) {
      long blockRows = in.readZigZag();
      long blockBytes = in.readZigZag();
      // No checksum covers the row count, so check that it is possible: a row takes at least a
      // byte, and an inflated block fits in an array.
      if (blockRows > (header.isCompressed() && blockBytes > 0 ? Integer.MAX_VALUE : blockBytes)) {
        throw new UncountableException("an Avro block states more rows than it can hold");
      }
      if (afterEmptyBlock && blockRows > 0) {
        throw new UncountableException("Avro's readers disagree on rows after an empty block");
      }
      afterEmptyBlock |= blockRows == 0;
      rows = Limits.addRows(rows, blockRows);
      blocks.consumeBlock(in, blockBytes);
      if (!in.matches(sync)) {
        throw new UncountableException("an Avro block does not end in the file's sync marker");
      }
    }
    return FileSummary.of(rows, header.decodedSize(blocks, rows));
  }
}
