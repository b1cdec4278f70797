package io.freshstats.formats.parquet;

import static io.freshstats.formats.parquet.ThriftReader.I64;
import static io.freshstats.formats.parquet.ThriftReader.LIST;
import static io.freshstats.formats.parquet.ThriftReader.STRUCT;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.FileTail;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Sums the row groups in a Parquet footer. Engines do the same; the footer's own total is wrong in
 * some files.
 */
public final class ParquetFormat extends Format {
  private static final byte[] MAGIC = "PAR1".getBytes(US_ASCII);
  private static final byte[] ENCRYPTED_MAGIC = "PARE".getBytes(US_ASCII);
  private static final int MAGIC_BYTES = 4;
  private static final int TRAILER_BYTES = Integer.BYTES + MAGIC_BYTES;

  // Field numbers of parquet.thrift.
  private static final int FILE_SCHEMA = 2;
  private static final int FILE_ROW_GROUPS = 4;
  private static final int GROUP_COLUMNS = 1;
  private static final int GROUP_ROWS = 3;
  private static final int COLUMN_METADATA = 3;
  private static final int METADATA_COMPRESSED_SIZE = 7;

  @Override
  public String signature() {
    return "parquet";
  }

  @Override
  public boolean readsWholeFile() {
    return false;
  }

  @Override
  protected FileSummary read(Source file, boolean withSize, ReadBudget budget) throws IOException {
    if (file.length() < MAGIC_BYTES + TRAILER_BYTES) {
      throw notParquet();
    }
    FileTail tail = new FileTail(file);
    ByteInput trailer = tail.range(file.length() - TRAILER_BYTES, TRAILER_BYTES);
    long footerLength = trailer.readLittleEndian(Integer.BYTES);
    byte[] magic = trailer.readBytes(MAGIC_BYTES);
    if (Arrays.equals(magic, ENCRYPTED_MAGIC)) {
      throw new UncountableException("the Parquet footer is encrypted");
    }
    if (!Arrays.equals(magic, MAGIC)
        || (tail.isWholeFile() && !tail.range(0, MAGIC_BYTES).matches(MAGIC))) {
      throw notParquet();
    }
    int length = Limits.checkLength("the Parquet footer", footerLength, Limits.FOOTER_BYTES);
    long start = file.length() - TRAILER_BYTES - length;
    ParquetSizes sizes = withSize ? new ParquetSizes() : null;
    long rows = new Footer(tail.range(start, length), start - MAGIC_BYTES, sizes).countRows();
    return FileSummary.of(
        rows, sizes == null ? Optional.empty() : sizes.estimate(rows, file, tail, budget));
  }

  private static UncountableException notParquet() {
    return new UncountableException("not a Parquet file, or a truncated one");
  }

  private static final class Footer {
    private final ThriftReader thrift;
    private final @Nullable ParquetSizes sizes;

    /** The bytes before the footer, less the sizes of the column chunks read so far. */
    private long remainingDataBytes;

    Footer(ByteInput in, long dataBytes, @Nullable ParquetSizes sizes) {
      this.sizes = sizes;
      this.thrift = new ThriftReader(in);
      this.remainingDataBytes = dataBytes;
    }

    long countRows() throws IOException {
      boolean hasSchema = false;
      long rows = -1;
      thrift.enterStruct();
      while (thrift.nextField()) {
        if (thrift.fieldIs(FILE_ROW_GROUPS, LIST)) {
          rows = 0;
          for (long left = thrift.readStructListSize(); left > 0; left--) {
            rows = Limits.addRows(rows, readRowGroup());
          }
        } else if (thrift.fieldIs(FILE_SCHEMA, LIST)) {
          hasSchema = true;
          if (sizes != null) {
            sizes.readSchema(thrift);
          }
        }
      }
      if (!hasSchema || rows < 0) {
        throw new UncountableException("the Parquet footer lacks its schema or row groups");
      }
      return rows;
    }

    private long readRowGroup() throws IOException {
      long rows = -1;
      thrift.enterStruct();
      while (thrift.nextField()) {
        if (thrift.fieldIs(GROUP_ROWS, I64)) {
          rows = thrift.readLong();
        } else if (thrift.fieldIs(GROUP_COLUMNS, LIST)) {
          long columns = thrift.readStructListSize();
          for (long column = 0; column < columns; column++) {
            readColumn(column);
          }
        }
      }
      return rows;
    }

    private void readColumn(long column) throws IOException {
      ParquetChunk chunk = sizes == null ? null : sizes.newChunk(column);
      thrift.enterStruct();
      while (thrift.nextField()) {
        if (thrift.fieldIs(COLUMN_METADATA, STRUCT)) {
          readColumnMetadata(chunk);
        }
      }
      if (sizes != null && chunk != null) {
        sizes.add(chunk);
      }
    }

    /**
     * Reads a column chunk's metadata, and refuses the file if its chunks are together larger than
     * its data. That detects a summary file, and a file that kept its footer but lost data.
     */
    private void readColumnMetadata(@Nullable ParquetChunk chunk) throws IOException {
      thrift.enterStruct();
      while (thrift.nextField()) {
        if (thrift.fieldIs(METADATA_COMPRESSED_SIZE, I64)) {
          long bytes = thrift.readLong();
          if (bytes < 0 || bytes > remainingDataBytes) {
            throw new UncountableException("the Parquet footer describes data that is not there");
          }
          remainingDataBytes -= bytes;
          if (chunk != null) {
            chunk.setStoredBytes(bytes);
          }
        } else if (chunk != null) {
          chunk.readField(thrift);
        }
      }
    }
  }
}
