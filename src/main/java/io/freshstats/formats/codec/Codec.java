package io.freshstats.formats.codec;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.snappy.SnappyDecompressor;
import io.airlift.compress.zstd.ZstdInputStream;
import io.freshstats.formats.codec.BlockInputStream.Decoder;
import io.freshstats.formats.io.ByteInput;
import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;

/**
 * Hadoop's compression codecs, in pure Java. Hadoop's own classes may need native libraries,
 * allocate whatever length a file states, and read some truncated files without complaint.
 */
public enum Codec {
  GZIP(".gz", "GzipCodec"),
  DEFLATE(".deflate", "DefaultCodec"),
  BZIP2(".bz2", "BZip2Codec"),
  SNAPPY(".snappy", "SnappyCodec"),
  LZ4(".lz4", "Lz4Codec"),
  ZSTD(".zst", "ZStandardCodec");

  private static final Map<String, Codec> BY_SUFFIX =
      Maps.uniqueIndex(Arrays.asList(values()), codec -> codec.suffix);

  private static final String HADOOP_PACKAGE = "org.apache.hadoop.io.compress.";

  /** Suffixes that an engine decompresses or not, depending on what is installed beside it. */
  private static final Set<String> ADD_ON_SUFFIXES =
      ImmutableSet.copyOf(
          ".lzo .lzo_deflate .xz .lzma .br .brotli .4mc .4mz .sz .lzf .zip".split(" "));

  /** Spark decompresses these since 4.1; Hive and older Spark read them as they are. */
  private static final Set<String> NEW_SPARK_SUFFIXES = ImmutableSet.of(".gzip", ".zstd");

  /** Five bytes for each byte of bzip2's largest block, which any member of a file may have. */
  private static final int BZIP2_HEAP_BYTES = 5 * 900_000;

  private final String suffix;
  private final String className;

  Codec(String suffix, String className) {
    this.suffix = suffix;
    this.className = className;
  }

  /**
   * Returns the codec that a text file's suffix names, or empty for an uncompressed file. As in
   * Hadoop, the content is not examined.
   */
  public static Optional<Codec> ofFile(String name, Storage.Engine engine)
      throws UncountableException {
    String suffix = suffixOf(name);
    Codec codec = BY_SUFFIX.get(suffix);
    boolean isPlainToHive =
        engine == Storage.Engine.HIVE
            && NEW_SPARK_SUFFIXES.contains(suffix.toLowerCase(Locale.ROOT));
    if (codec == null && mayBeCompressed(name) && !isPlainToHive) {
      throw new UncountableException(
          "how a " + suffix + " file is read depends on the engine's version or installed codecs");
    }
    return Optional.ofNullable(codec);
  }

  /** Whether some engine, in some version or installation, decompresses a file of this name. */
  public static boolean mayBeCompressed(String name) {
    String suffix = suffixOf(name).toLowerCase(Locale.ROOT);
    return BY_SUFFIX.containsKey(suffix)
        || ADD_ON_SUFFIXES.contains(suffix)
        || NEW_SPARK_SUFFIXES.contains(suffix);
  }

  private static String suffixOf(String name) {
    return name.substring(Math.max(0, name.lastIndexOf('.')));
  }

  /**
   * Returns the codec for a Hadoop class name, as the header of a SequenceFile or RCFile has it.
   */
  public static Codec ofClass(String className) throws UncountableException {
    for (Codec codec : values()) {
      if (className.equals(HADOOP_PACKAGE + codec.className)) {
        return codec;
      }
    }
    if (className.equals(HADOOP_PACKAGE + "DeflateCodec")) {
      return DEFLATE;
    }
    throw new UncountableException("the file's compression codec is not supported");
  }

  /**
   * Opens the codec's stream. Only {@link Decompressed} calls this, because it limits inflation and
   * replaces the libraries' exceptions.
   */
  InputStream open(ByteInput in, ReadBudget budget) throws IOException {
    switch (this) {
      case GZIP:
        return new DeflateMembers(in, /* gzip= */ true);
      case DEFLATE:
        return new DeflateMembers(in, /* gzip= */ false);
      case BZIP2:
        budget.reserve(ReadBudget.Holder.DECOMPRESSOR, BZIP2_HEAP_BYTES);
        return Bzip2.open(in);
      case SNAPPY:
        return new HadoopBlocks(in, Decoder.of(new SnappyDecompressor()), budget);
      case LZ4:
        return new HadoopBlocks(in, Decoder.of(new Lz4Decompressor()), budget);
      case ZSTD:
        return new ZstdInputStream(new ZstdFrames(in, budget));
    }
    throw new AssertionError(this);
  }

  /**
   * Keeps Commons Compress, which Hadoop supplies, from being loaded until a bzip2 file is read.
   */
  private static final class Bzip2 {
    static InputStream open(InputStream in) throws IOException {
      return new BZip2CompressorInputStream(in, /* decompressConcatenated= */ true);
    }
  }
}
