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

    /** Calls off all reads of the batch, even those that are under way. */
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
  private final Cache<Map.Entry<String, DataFile>, FileCounts> counts;

  FileCounter(
      Settings settings,
      FileSystems fileSystems,
      ConnectionQuota connections,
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
   * Counts the files that are not cached, and sums all of them. The future does not fail.
   *
   * @param decode whether their decoded size is wanted too
   * @param maxScannedBytes if more than this would have to be read, the count is left pending
   */
  CompletableFuture<FileCounts> count(
      Reads reads, Format format, List<DataFile> files, boolean decode, long maxScannedBytes) {
    String signature = format.signature();
    FileCounts known = FileCounts.NOTHING;
    List<DataFile> unread = new ArrayList<>();
    for (DataFile file : files) {
      FileCounts cached = cached(signature, file, decode);
      if (cached == null) {
        unread.add(file);
      } else {
        known = known.plus(cached);
      }
    }
    if (known.rows.state() != RowCount.State.EXACT && !decode) {
      return CompletableFuture.completedFuture(new FileCounts(known.rows));
    }
    if (format.readsWholeFile()
        && unread.stream().mapToLong(DataFile::length).sum() > maxScannedBytes) {
      return CompletableFuture.completedFuture(FileCounts.UNREAD);
    }
    CompletableFuture<FileCounts> sum = CompletableFuture.completedFuture(known);
    for (DataFile file : unread) {
      sum = sum.thenCombine(submit(reads, format, signature, file, decode), FileCounts::plus);
    }
    return sum;
  }

  /**
   * What an earlier read found in this file, or null if it was not read or lacks a wanted decoded
   * size.
   */
  private @Nullable FileCounts cached(String signature, DataFile file, boolean decode) {
    FileCounts cached = counts.getIfPresent(new SimpleImmutableEntry<>(signature, file));
    return cached == null || (decode && !cached.decodedSize.isPresent()) ? null : cached;
  }

  /**
   * Has one file read, by the scan threads if that takes much processor time. The future does not
   * fail.
   */
  private CompletableFuture<FileCounts> submit(
      Reads reads, Format format, String signature, DataFile file, boolean decode) {
    Path path = file.path();
    boolean scan = format.readsWholeFile() && file.length() > SHORT_FILE_BYTES;
    CallPool.Call<FileCounts> call =
        progress -> {
          FileCounts contents = cached(signature, file, decode);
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
                    ? FileCounts.UNREAD
                    : new FileCounts(RowCount.failed(path + ": " + Failures.describe(failure))));
  }

  /** Opens one file and counts its rows. A file that has changed since its listing is no fault. */
  private FileCounts read(
      Format format, DataFile file, Path path, boolean decode, Progress progress)
      throws IOException {
    DecodedSize assumed = DecodedSize.assumedFor(file.length());
    return fileSystems.use(
        path,
        fileSystem -> {
          try (HadoopSource source =
              new HadoopSource(fileSystem, path, file.length(), metrics, progress)) {
            if (!decode) {
              return new FileCounts(RowCount.exact(format.countRows(source)));
            }
            FileSummary summary = format.summarize(source);
            return new FileCounts(
                RowCount.exact(summary.rows()), summary.decodedSize().orElse(assumed));
          } catch (UncountableException e) {
            RowCount none = RowCount.uncountable(path + ": " + e.getMessage());
            return decode
                ? new FileCounts(none, e.decodedSize().orElse(assumed))
                : new FileCounts(none);
          } catch (FileNotFoundException | EOFException e) {
            if (isAsListed(fileSystem, file)) {
              throw e;
            }
            return new FileCounts(RowCount.overtaken(path + ": " + Failures.describe(e)));
          }
        });
  }

  /**
   * Whether a file still has the length and time of its listing. That tells a file that has gone
   * from a local file that we may not read, which is reported as "not found" too.
   */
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
