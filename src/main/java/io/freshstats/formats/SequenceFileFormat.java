package io.freshstats.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.freshstats.formats.codec.Codec;
import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.util.Optional;

/** Walks the records or blocks of a SequenceFile by their lengths. A count needs no codec. */
final class SequenceFileFormat extends Format {
  private static final byte[] MAGIC_AND_VERSION = {'S', 'E', 'Q', 6};

  /** The keys' lengths, the keys, and the values' lengths. */
  private static final int BUFFERS_BEFORE_VALUES = 3;

  @Override
  public String signature() {
    return "sequencefile";
  }

  @Override
  protected FileSummary read(Source file, boolean withSize, ReadBudget budget) throws IOException {
    ByteInput in = ByteInput.of(file);
    if (!in.matches(MAGIC_AND_VERSION)) {
      throw new UncountableException("not a SequenceFile of version 6");
    }
    if (Writables.readClassName(in).equals(RcFileFormat.KEY_CLASS)) {
      throw new UncountableException("an RCFile, not a SequenceFile");
    }
    Writables.skipSized(in); // The value's class.
    boolean compressed = Writables.readBoolean(in);
    boolean inBlocks = Writables.readBoolean(in);
    BlockSizes values = withSize ? BlockSizes.uncompressed() : BlockSizes.unknown();
    if (compressed) {
      Optional<byte[]> codec =
          in.readIfWithin(Writables.readSize(in), Writables.MAX_CLASS_NAME_LENGTH);
      values =
          withSize && codec.isPresent()
              ? blockSizesForCodec(codec.get(), file, budget)
              : BlockSizes.unknown();
    }
    Writables.skipMetadata(in);
    byte[] sync = in.readBytes(Writables.SYNC_BYTES);
    long rows = inBlocks ? sumBlocks(in, sync, values) : countRecords(in, sync, values);

    // Hive reads a row from the value alone, and only the SerDe knows its columns.
    return FileSummary.of(rows, values.decodedSize(/* growth= */ 1, /* extraBytes= */ 0));
  }

  private static BlockSizes blockSizesForCodec(byte[] codecClass, Source file, ReadBudget budget) {
    try {
      return BlockSizes.of(Codec.ofClass(new String(codecClass, UTF_8)), file, budget);
    } catch (UncountableException e) {
      return BlockSizes.unknown();
    }
  }

  private static long countRecords(ByteInput in, byte[] sync, BlockSizes values)
      throws IOException {
    long rows = 0;
    for (int length; (length = Writables.nextRecordLength(in, sync)) >= 0; rows++) {
      // A real record has a key or a value. Space that was allocated but never written has neither.
      if (length == 0) {
        throw new UncountableException("a record has neither key nor value");
      }
      int keyLength = Writables.readKeyLength(in, length);
      in.skipFully(keyLength);
      values.consumeBlock(in, length - keyLength);
    }
    return rows;
  }

  private static long sumBlocks(ByteInput in, byte[] sync, BlockSizes values) throws IOException {
    long rows = 0;
    while (!in.atEnd()) {
      if (in.readInt() != Writables.SYNC_ESCAPE) {
        throw new UncountableException("a block does not start with a sync marker");
      }
      Writables.checkSync(in, sync);
      rows = Limits.addRows(rows, Writables.readSize(in));
      for (int i = 0; i < BUFFERS_BEFORE_VALUES; i++) {
        Writables.skipSized(in);
      }
      values.consumeBlock(in, Writables.readSize(in));
    }
    return rows;
  }
}
