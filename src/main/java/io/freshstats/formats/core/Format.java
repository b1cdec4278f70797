package io.freshstats.formats.core;

import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.io.WatchedSource;
import java.io.IOException;

/** Counts the rows in one file of one format, under one set of read options. Thread-safe. */
public abstract class Format {
  /**
   * The format and every option that can change a count. Equal signatures count alike, so counts
   * are cached and fingerprinted by it. It must stay the same from release to release.
   */
  public abstract String signature();

  /** Whether a count passes over the whole file, as opposed to its footer alone. */
  public boolean readsWholeFile() {
    return true;
  }

  /**
   * The rows that the engine's {@code count(*)} finds in the file, which may be empty.
   *
   * @throws UncountableException if these bytes will never give an exact count
   * @throws IOException if the file could not be read this time
   */
  public final long countRows(Source file) throws IOException {
    return readWatched(file, /* withSize= */ false).rows();
  }

  /**
   * As {@link #countRows}, and estimates the decoded size too. That can take further requests and
   * more time, so it is meant for the files of small tables.
   */
  public final FileSummary summarize(Source file) throws IOException {
    return readWatched(file, /* withSize= */ true);
  }

  /** Empty files are not read, and a failed read is never blamed on bytes. */
  private FileSummary readWatched(Source file, boolean withSize) throws IOException {
    if (file.length() == 0) {
      checkReadableWhenEmpty(file.name());
      return FileSummary.empty();
    }
    WatchedSource watched = new WatchedSource(file);
    FileSummary summary;
    try (ReadBudget budget = new ReadBudget(watched)) {
      summary = read(watched, withSize, budget);
    } catch (IOException | RuntimeException e) {
      watched.rethrowFailure();
      throw e;
    }
    watched.rethrowFailure();
    return summary;
  }

  /** Counts a file of at least one byte. {@code withSize} changes neither count nor refusal. */
  protected abstract FileSummary read(Source file, boolean withSize, ReadBudget budget)
      throws IOException;

  protected void checkReadableWhenEmpty(String name) throws UncountableException {}

  @Override
  public final String toString() {
    return signature();
  }
}
