package io.freshstats.formats.codec;

import io.freshstats.formats.io.BulkInputStream;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.Limits;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.io.Work;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.Optional;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Decompresses content and enforces the limits on inflation. Every failure is thrown as an {@link
 * UncountableException}.
 */
public final class Decompressed extends BulkInputStream {
  private final Codec codec;
  private final ByteInput compressed;
  private final ReadBudget budget;
  private @Nullable InputStream content;
  private long inflated;
  private boolean inflatedPastLimit;

  /** Thrown again at every later read, in case a parser has swallowed it. */
  private @Nullable UncountableException refusal;

  public Decompressed(Codec codec, ByteInput compressed, ReadBudget budget) {
    this.budget = budget;
    this.codec = codec;
    this.compressed = compressed;
  }

  /** Opens a text file, and decompresses it if its suffix names a codec. */
  public static InputStream open(Source file, Storage.Engine engine, ReadBudget budget)
      throws IOException {
    Optional<Codec> codec = Codec.ofFile(file.name(), engine);
    return codec.isPresent()
        ? new Decompressed(codec.get(), ByteInput.of(file), budget)
        : file.streamFrom(0);
  }

  /**
   * Inflates data that has no header or checksum, as Avro and ORC store it. The caller must limit
   * how much is read.
   */
  public static InputStream rawDeflate(InputStream deflated) {
    return new InflaterInputStream(deflated, new Inflater(/* nowrap= */ true)) {
      @Override
      public void close() {
        inf.end();
      }
    };
  }

  /**
   * Adds an estimated size to a refusal if the content inflated past a limit. The estimate is the
   * file's length times the ratio of inflation so far.
   */
  public UncountableException addSizeIfInflatedPastLimit(
      UncountableException cause, long fileLength) {
    long consumed = Math.max(1, compressed.position());
    long bytes = (long) ((double) inflated / consumed * fileLength);
    return inflatedPastLimit
        ? new UncountableException(String.valueOf(cause.getMessage()), DecodedSize.of(bytes, bytes))
        : cause;
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws UncountableException {
    if (refusal != null) {
      throw refusal;
    }
    try {
      if (content == null) {
        content = codec.open(compressed, budget);
      }
      int read = content.read(buffer, offset, length);
      addInflated(Math.max(0, read));
      return read;
    } catch (UncountableException e) {
      refusal = e;
    } catch (IOException | RuntimeException e) {
      // The library's message is dropped because it may quote content. If the cause was a
      // failure of the source, Format rethrows that failure.
      String name = codec.name().toLowerCase(Locale.ROOT);
      refusal = new UncountableException("the content is not " + name + ", or is damaged");
    }
    throw refusal;
  }

  private void addInflated(int bytes) throws UncountableException {
    inflated += bytes;
    try {
      Limits.checkInflation(compressed.position(), inflated);
      if (codec == Codec.BZIP2) {
        budget.spend(Work.BZIP2_BYTES, bytes);
      }
    } catch (UncountableException e) {
      inflatedPastLimit = true;
      throw e;
    }
  }

  @Override
  public void close() throws IOException {
    if (content != null) {
      content.close();
    }
  }
}
