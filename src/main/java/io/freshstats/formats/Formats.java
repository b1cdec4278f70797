package io.freshstats.formats;

import io.freshstats.formats.codec.Codec;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.text.CustomaryOptions;
import io.freshstats.stats.Storage;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;

/** Chooses the {@link Format} that counts a table's or partition's files as its engine does. */
public final class Formats {
  private Formats() {}

  /**
   * Returns the format for a table or partition. Cheap enough to call for every partition.
   *
   * @param conf the metastore's configuration, which stands in for that of Hive's queries
   * @throws UncountableException for an input format, SerDe, provider or option that is not
   *     modelled
   */
  public static Format of(Storage storage, Configuration conf) throws UncountableException {
    return storage.engine() == Storage.Engine.HIVE
        ? HiveFormats.of(storage, conf)
        : SparkFormats.of(storage);
  }

  /**
   * Whether a file is text that no engine decompresses, so that its length is its decoded size. The
   * file need not be countable. Cheap enough to call for every file.
   */
  public static boolean isPlainText(Storage storage, String fileName) {
    return isText(storage) && !Codec.mayBeCompressed(fileName);
  }

  /**
   * Returns the name of a text table's first option that can change the count and whose value is
   * not {@linkplain CustomaryOptions customary}.
   */
  public static Optional<String> unusualOption(Storage storage) {
    return isText(storage) ? CustomaryOptions.firstUnusualOption(storage) : Optional.empty();
  }

  /** Whether a table selects its files by a glob that is not a customary one. */
  public static boolean hasUnusualGlob(Storage storage) {
    return CustomaryOptions.hasUnusualGlob(storage);
  }

  private static boolean isText(Storage storage) {
    return storage.engine() == Storage.Engine.HIVE
        ? HiveFormats.isText(storage)
        : SparkFormats.isText(storage);
  }
}
