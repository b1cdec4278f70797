package io.freshstats.files;

import java.util.List;

/**
 * Ties a sketch to the very content that it was taken of.
 *
 * <p>An entry's id covers the name, length and time of each file. A rewrite can keep all three if
 * it comes within the same tick of the file system's clock. So a file either needs an ETag, or must
 * be scanned after that tick has passed. A <em>proof</em> is a number that says that this was so
 * for all files of an entry, and that covers their ETags.
 */
public final class FileProof {
  /** The proof for files of which none has an ETag. */
  public static final long WITHOUT_ETAGS = 1;

  /** The longest tick of a file system whose times have milliseconds. */
  private static final long FINE_TICK_MILLIS = 20;

  /** The longest tick of a file system whose times are whole seconds. */
  private static final long COARSE_TICK_MILLIS = 2000;

  /** Allows for a coarse tick, and for a file system's clock that is a second ahead of ours. */
  private static final long MAX_WAIT_MILLIS = 3000;

  private FileProof() {}

  /** The proof that an entry of these files has if it was scanned late enough. */
  public static long of(List<DataFile> files) {
    return WITHOUT_ETAGS + files.stream().mapToLong(DataFile::etagDigest).sum();
  }

  /** Whether a scan that starts at this time comes late enough for all of the files. */
  public static boolean isLateEnough(long scanStart, List<DataFile> files) {
    return files.stream().allMatch(file -> earliestScan(file) <= scanStart);
  }

  /** How long a scan should wait to be late enough. It does not wait for files of the future. */
  public static long millisToWait(long now, List<DataFile> files) {
    return files.stream()
        .mapToLong(file -> earliestScan(file) - now)
        .filter(millis -> millis > 0 && millis <= MAX_WAIT_MILLIS)
        .max()
        .orElse(0);
  }

  private static long earliestScan(DataFile file) {
    if (file.etagDigest() != 0) {
      return 0;
    }
    // A time of 0 means that the file system keeps no times.
    if (file.modifiedAt() == 0) {
      return Long.MAX_VALUE;
    }
    boolean isWholeSecond = file.modifiedAt() % 1000 == 0;
    return file.modifiedAt() + (isWholeSecond ? COARSE_TICK_MILLIS : FINE_TICK_MILLIS);
  }
}
