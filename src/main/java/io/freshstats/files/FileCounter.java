package io.freshstats.files;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.freshstats.formats.core.FileSummary;
import io.freshstats.formats.core.Format;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.settings.Settings;
import io.freshstats.stats.DecodedSize;
import io.freshstats.stats.RowCount;
import io.freshstats.support.Failures;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.AbstractMap.SimpleImmutableEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** Counts the rows of many files in parallel, and remembers each file's count or fault. */
final class FileCounter implements AutoCloseable {
  /** The reads of one batch, of which those not yet started can be called off. */
  final class Reads implements AutoCloseable {
    private final CallPool.Group shortReads;
    private final CallPool.Group scans;

    private Reads(Object owner) {
      shortReads = new CallPool.Group(owner);
      scans = new CallPool.Group(owner);
    }

    /** Also stops the reads that are under way, whose counts nobody will want. */
    void abandon() {
      readPool.abandon(shortReads);
      scanPool.abandon(scans);
    }

    @Override
    public void close() {
      readPool.cancel(shortReads);
      scanPool.cancel(scans);
    }
  }

  /** Up to this length, reading a whole file costs latency rather than processor time. */
  private static final long SHORT_FILE_BYTES = 256 * 1024;

  private final FileSystems fileSystems;
  private final FileMetrics metrics;
  private final CallPool readPool;
  private final CallPool scanPool;
  private final Cache<Map.Entry<String, DataFile>, Contents> counts;

  FileCounter(
      Settings settings,
      FileSystems fileSystems,
      ConnectionShare connections,
      FileMetrics metrics) {
    this.fileSystems = fileSystems;
    this.metrics = metrics;
    this.readPool =
        new CallPool("read", settings.readThreads(), settings.fileTimeout(), connections);
    this.scanPool =
        new CallPool("scan", settings.scanThreads(), settings.fileTimeout(), connections);
    this.counts =
        CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(settings.cachedFiles()).build();
  }

  Reads startReads(Object owner) {
    return new Reads(owner);
  }

  /**
   * The sum over the files. The future does not fail.
   *
   * @param decode whether their decoded size is wanted too
   * @param maxScannedBytes if more than this would have to be read, the count is left pending
   */
  CompletableFuture<Contents> count(
      Reads reads, Format format, List<DataFile> files, boolean decode, long maxScannedBytes) {
    String signature = format.signature();
    Contents known = Contents.NOTHING;
    List<DataFile> unread = new ArrayList<>();
    for (DataFile file : files) {
      Contents cached = cached(signature, file, decode);
      if (cached == null) {
        unread.add(file);
      } else {
        known = known.plus(cached);
      }
    }
    if (known.rows.state() != RowCount.State.EXACT && !decode) {
      return CompletableFuture.completedFuture(new Contents(known.rows));
    }
    if (format.readsWholeFile()
        && unread.stream().mapToLong(DataFile::length).sum() > maxScannedBytes) {
      return CompletableFuture.completedFuture(Contents.UNREAD);
    }
    CompletableFuture<Contents> sum = CompletableFuture.completedFuture(known);
    for (DataFile file : unread) {
      sum = sum.thenCombine(submit(reads, format, signature, file, decode), Contents::plus);
    }
    return sum;
  }

  private @Nullable Contents cached(String signature, DataFile file, boolean decode) {
    Contents cached = counts.getIfPresent(new SimpleImmutableEntry<>(signature, file));
    return cached == null || (decode && !cached.decodedSize.isPresent()) ? null : cached;
  }

  private CompletableFuture<Contents> submit(
      Reads reads, Format format, String signature, DataFile file, boolean decode) {
    Path path = file.path();
    boolean scan =
        format.readsWholeFile()
            && (file.length() > SHORT_FILE_BYTES || hasHungryCodec(file.name()));
    CallPool.Call<Contents> call =
        progress -> {
          Contents contents = cached(signature, file, decode);
          if (contents == null) {
            contents = read(format, file, path, decode, progress);
            if (contents.rows.state() != RowCount.State.FAILED) {
              counts.put(new SimpleImmutableEntry<>(signature, file), contents);
            }
          }
          return contents;
        };
    return (scan ? scanPool : readPool)
        .submit(scan ? reads.scans : reads.shortReads, path, call)
        .exceptionally(
            failure ->
                failure instanceof CancellationException
                    ? Contents.UNREAD
                    : new Contents(RowCount.failed(path + ": " + Failures.describe(failure))));
  }

  /** These take megabytes of heap however short the file, so only the few scans may run them. */
  private static boolean hasHungryCodec(String name) {
    return name.endsWith(".zst") || name.endsWith(".bz2");
  }

  private Contents read(Format format, DataFile file, Path path, boolean decode, Progress progress)
      throws IOException {
    DecodedSize assumed = DecodedSize.assumedFor(file.length());
    return fileSystems.use(
        path,
        fileSystem -> {
          try (HadoopSource source =
              new HadoopSource(fileSystem, path, file.length(), metrics, progress)) {
            if (!decode) {
              return new Contents(RowCount.exact(format.countRows(source)));
            }
            FileSummary summary = format.summarize(source);
            return new Contents(
                RowCount.exact(summary.rows()), summary.decodedSize().orElse(assumed));
          } catch (UncountableException e) {
            RowCount none = RowCount.uncountable(path + ": " + e.getMessage());
            return decode
                ? new Contents(none, e.decodedSize().orElse(assumed))
                : new Contents(none);
          } catch (FileNotFoundException | EOFException e) {
            if (isAsListed(fileSystem, file)) {
              throw e;
            }
            return new Contents(RowCount.overtaken(path + ": " + Failures.describe(e)));
          }
        });
  }

  /** Asked because "not found" is also said of a local file that we have no right to read. */
  private static boolean isAsListed(FileSystem fileSystem, DataFile file) throws IOException {
    try {
      FileStatus now = fileSystem.getFileStatus(file.path());
      return now.getLen() == file.length() && now.getModificationTime() == file.modifiedAt();
    } catch (FileNotFoundException gone) {
      return false;
    }
  }

  void expireCalls() {
    readPool.expire();
    scanPool.expire();
  }

  @Override
  public void close() {
    readPool.close();
    scanPool.close();
  }
}
