package io.freshstats.files;

import io.freshstats.formats.Formats;
import io.freshstats.stats.Skip;
import io.freshstats.stats.Storage;
import java.io.IOException;
import java.util.Optional;
import org.apache.hadoop.fs.GlobPattern;
import org.jspecify.annotations.Nullable;

/** Which files below a location the table's own engine reads. */
final class FileSelection {
  static final String STREAMING_LOG = "_spark_metadata";

  private final Storage storage;
  private final boolean spark;
  private final boolean recursive;
  private final @Nullable GlobPattern nameFilter;

  FileSelection(Storage storage) throws IOException {
    this.storage = storage;
    spark = storage.engine() == Storage.Engine.SPARK;
    recursive = !spark || storage.option("recursiveFileLookup").map(Boolean::valueOf).orElse(false);
    Optional<String> glob = spark ? storage.option("pathGlobFilter") : Optional.empty();
    try {
      nameFilter = glob.map(GlobPattern::new).orElse(null);
    } catch (RuntimeException e) {
      throw new IOException("the option pathGlobFilter is not a valid pattern", e);
    }
  }

  boolean enters(String directoryName) {
    return recursive && isVisible(directoryName);
  }

  boolean takes(String fileName) {
    return isVisible(fileName) && (nameFilter == null || nameFilter.matches(fileName));
  }

  boolean isPlainText(String fileName) {
    return Formats.isPlainText(storage, fileName);
  }

  /**
   * The reason to skip an unpartitioned table that has a subdirectory of this name, if there is
   * one.
   */
  Optional<Skip> skipFor(String directoryName) {
    if (directoryName.equals(STREAMING_LOG)) {
      return Optional.of(Skip.STREAMING_SINK);
    }
    boolean discovered = !recursive && isVisible(directoryName) && directoryName.contains("=");
    return discovered ? Optional.of(Skip.PARTITIONS_ON_DISK) : Optional.empty();
  }

  private boolean isVisible(String name) {
    if (name.startsWith(".")) {
      return false;
    }
    // Spark lets a partition column start with an underscore, and knows an upload in progress.
    return spark
        ? (!name.startsWith("_") || name.contains("=")) && !name.endsWith("._COPYING_")
        : !name.startsWith("_");
  }
}
