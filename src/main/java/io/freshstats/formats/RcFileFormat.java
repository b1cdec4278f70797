package io.freshstats.formats;

import io.freshstats.formats.codec.Codec;
import io.freshstats.formats.codec.Decompressed;
import io.freshstats.formats.core.ColumnSizes;
import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Optional;

/**
 * Sums the row groups of an RCFile. Each group's key starts with its number of rows, so the keys
 * are decompressed and the columns are stepped over.
 */
final class RcFileFormat extends Format {
  static final String KEY_CLASS = "org.apache.hadoop.hive.ql.io.RCFile$KeyBuffer";

  private static final byte[] MAGIC = {'R', 'C', 'F', 1};

  /** The earliest RCFiles have a SequenceFile's header, which Hive can still be set to write. */
  private static final byte[] ORIGINAL_MAGIC = {'S', 'E', 'Q', 6};

  @Override
  public String signature() {
    return "rcfile";
  }

  @Override
  protected FileSummary read(Source file, boolean withSize, ReadBudget budget) throws IOException {
    ByteInput in = ByteInput.of(file);
    Optional<Codec> codec = readUpToCodec(in);
    Writables.skipMetadata(in);
    byte[] sync = in.readBytes(Writables.SYNC_BYTES);

    long rows = 0;
    long inflated = 0;
    ColumnSizes sizes = new ColumnSizes();
    boolean hasEstimate = withSize;
    for (int length; (length = Writables.nextRecordLength(in, sync)) >= 0; ) {
      int keyLength = Writables.readKeyLength(in, length);
      int storedKeyLength = in.readInt();
      inflated += keyLength;
      Limits.checkInflation(in.position() + Math.max(0, storedKeyLength), inflated);
      ByteInput stored = in.slice(storedKeyLength);
      try (InputStream key =
          codec.isPresent() ? new Decompressed(codec.get(), stored, budget) : stored) {
        ByteInput content = new ByteInput(key, keyLength);
        int groupRows = Writables.readSize(content);
        hasEstimate = hasEstimate && addColumns(content, keyLength, sizes);
        finishKey(content, keyLength);
        rows = Limits.addRows(rows, groupRows);
      }
      in.skipFully(length - keyLength);
    }
    return FileSummary.of(
        rows, hasEstimate ? Optional.of(sizes.toDecodedSize()) : Optional.empty());
  }

  private static Optional<Codec> readUpToCodec(ByteInput in) throws IOException {
    byte[] magic = in.readBytes(MAGIC.length);
    boolean original = Arrays.equals(magic, ORIGINAL_MAGIC);
    if (original ? !Writables.readClassName(in).equals(KEY_CLASS) : !Arrays.equals(magic, MAGIC)) {
      throw new UncountableException("not an RCFile");
    }
    if (original) {
      Writables.skipSized(in); // The value's class.
    }
    boolean compressed = Writables.readBoolean(in);
    if (original) {
      in.skipFully(1); // SequenceFile's flag for block compression.
    }
    return compressed ? Optional.of(Codec.ofClass(Writables.readClassName(in))) : Optional.empty();
  }

  /**
   * Adds the inflated length that a key states for each column, and returns false if that fails.
   */
  private static boolean addColumns(ByteInput key, int keyLength, ColumnSizes sizes)
      throws IOException {
    ByteInput columns = key.slice(keyLength - key.position());
    try {
      for (int column = 0; column < ColumnSizes.MAX_COLUMNS && !columns.atEnd(); column++) {
        Writables.readSize(columns); // The stored length.
        sizes.add(column, Writables.readSize(columns));
        Writables.skipSized(columns); // The length of each value.
      }
      return columns.atEnd();
    } catch (UncountableException e) {
      // Only the estimate is lost here. If the key itself is damaged, finishKey refuses the file.
      return false;
    }
  }

  /** Reads to the end of the key, so that the codec's checksum verifies the row count. */
  private static void finishKey(ByteInput key, int keyLength) throws IOException {
    key.skipFully(keyLength - key.position());
    if (!key.atEnd()) {
      throw new UncountableException("a row group's key is longer than stated");
    }
  }
}
