package io.freshstats.formats.codec;

import io.freshstats.formats.BulkInputStream;
import io.freshstats.formats.ByteInput;
import io.freshstats.formats.Limits;
import io.freshstats.formats.Source;
import io.freshstats.formats.UncountableException;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Compressed content, within the limit on inflation. Whatever goes wrong is a refusal. */
public final class Decompressed extends BulkInputStream {
  private final Codec codec;
  private final ByteInput compressed;
  private @Nullable InputStream content;
  private long inflated;

  /** Thrown again at every later read, in case a parser has swallowed it. */
  private @Nullable UncountableException refusal;

  public Decompressed(Codec codec, ByteInput compressed) {
    this.codec = codec;
    this.compressed = compressed;
  }

  /** The content of a text file, which is decompressed if its name says so. */
  public static InputStream open(Source file, Storage.Engine engine) throws IOException {
    Optional<Codec> codec = Codec.ofFile(file.name(), engine);
    return codec.isPresent()
        ? new Decompressed(codec.get(), ByteInput.of(file))
        : file.streamFrom(0);
  }

  /** Reads to the end, where truncation and wrong checksums show, and returns the bytes read. */
  public static long drain(InputStream content) throws IOException {
    byte[] buffer = new byte[8192];
    long total = 0;
    for (int read = 0; read >= 0; read = content.read(buffer)) {
      total += read;
    }
    return total;
  }

  /** If the limit on inflation was hit, what a file of this length inflates to at that ratio. */
  public OptionalLong sizePastLimit(long fileLength) {
    long consumed = Math.max(1, compressed.position());
    return Limits.inflatesTooFar(consumed, inflated)
        ? OptionalLong.of((long) ((double) inflated / consumed * fileLength))
        : OptionalLong.empty();
  }

  @Override
  protected int readSome(byte[] buffer, int offset, int length) throws UncountableException {
    if (refusal != null) {
      throw refusal;
    }
    try {
      if (content == null) {
        content = codec.open(compressed);
      }
      int read = content.read(buffer, offset, length);
      inflated += Math.max(0, read);
      Limits.checkInflation(compressed.position(), inflated);
      return read;
    } catch (UncountableException e) {
      refusal = e;
    } catch (IOException | RuntimeException e) {
      // The library's message may quote content. If the source failed, BaseFormat throws that.
      String name = codec.name().toLowerCase(Locale.ROOT);
      refusal = new UncountableException("the content is not " + name + ", or is damaged");
    }
    throw refusal;
  }

  @Override
  public void close() throws IOException {
    if (content != null) {
      content.close();
    }
  }
}
