package io.freshstats.files;

import com.google.common.primitives.Ints;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.Presence;
import io.freshstats.stats.RowCount;
import io.freshstats.stats.Skip;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The data files of one location. Size and digest take constant memory. The files themselves are
 * needed only for counting, and are kept only as far as the allowance goes.
 */
public final class Listing {
  /** An object store returns this many entries for each request. */
  private static final int ENTRIES_PER_REQUEST = 1000;

  private static final Pattern HIVE_TASK_OUTPUT = Pattern.compile("\\d{6}_\\d");

  private final Allowance allowance;
  private @Nullable List<DataFile> kept = new ArrayList<>(0);
  private @Nullable Skip skip;
  private long digest;
  private long size;
  private long fileCount;
  private long newestFile;
  private long oldestFile = Long.MAX_VALUE;
  private String newestName = "";
  private boolean plainText = true;

  /** Whether the location does not exist. */
  boolean isNotFound;

  /** Whether the location exists and holds nothing, not even hidden files. */
  boolean isEmptyDirectory;

  Presence presence = Presence.PRESENT;

  /** The requests that were sent for this location alone; 0 if it is part of a flat listing. */
  int requests;

  /**
   * How many requests it takes to list so many entries of one directory, or of one flat listing.
   */
  public static int requestsFor(long entries) {
    return Ints.saturatedCast(1 + entries / ENTRIES_PER_REQUEST);
  }

  Listing(Allowance allowance) {
    this.allowance = allowance;
  }

  /** Adds a file to the size and the digest, and keeps it for counting if memory allows. */
  void add(DataFile file, FileSelection selection) {
    digest += file.digest();
    size += file.length();
    fileCount++;
    oldestFile = Math.min(oldestFile, file.modifiedAt());
    if (file.modifiedAt() >= newestFile) {
      newestFile = file.modifiedAt();
      newestName = file.name();
    }
    plainText = plainText && selection.isPlainText(file.name());
    if (kept != null && allowance.take(1)) {
      kept.add(file);
    } else {
      forgetFiles();
    }
  }

  /** Releases the memory of the files that were kept for counting. Size and digest stay. */
  void forgetFiles() {
    if (kept != null) {
      allowance.giveBack(kept.size());
      kept = null;
    }
  }

  void skipFor(Skip reason) {
    skip = reason;
  }

  /**
   * Why an unpartitioned table at this location must be skipped, if its directories show a reason.
   */
  public Optional<Skip> skip() {
    return Optional.ofNullable(skip);
  }

  Optional<List<DataFile>> files() {
    return Optional.ofNullable(kept);
  }

  long newestFile() {
    return newestFile;
  }

  long oldestFile() {
    return oldestFile;
  }

  /** Whether all files are uncompressed text, which takes as many bytes decoded as on disk. */
  boolean isPlainText() {
    return plainText;
  }

  public long filesDigest() {
    return digest;
  }

  public boolean hasFiles() {
    return fileCount > 0;
  }

  public int requests() {
    return requests;
  }

  /** The measurement of these files, with a row count that is still pending. */
  Measurement uncounted(int readingDigest) {
    return new Measurement(digest, readingDigest, size, fileCount, RowCount.PENDING)
        .lastWrittenByHive(HIVE_TASK_OUTPUT.matcher(newestName).lookingAt());
  }
}
