package io.freshstats.formats.core;

import io.freshstats.formats.io.ReadBudget;
import io.freshstats.formats.io.Source;
import io.freshstats.formats.io.UncountableException;
import io.freshstats.formats.io.WatchedSource;
import java.io.IOException;

/** Counts the rows in one file of one format, under one set of read options. Thread-safe. */
public abstract class Format {
  /**
   * Names the format and every option that can change a count. Formats with equal signatures give
   * equal counts, so the signature is part of cache keys and fingerprints. A signature must stay
   * the same from release to release.
   */
  public abstract String signature();

  /** Whether counting goes through the whole file, and not only its footer. */
  public boolean readsWholeFile() {
    return true;
  }

  /**
   * Returns the rows that the engine's {@code count(*)} finds in the file. The file may be empty.
   *
   * @throws UncountableException if these bytes will never give an exact count
   * @throws IOException if the file could not be read this time
   */
  public final long countRows(Source file) throws IOException {
    return readWatched(file, /* withSize= */ false).rows();
  }

  /**
   * Counts as {@link #countRows} does, and also estimates the decoded size. The estimate can take
   * further requests and more time, so this method is meant for the files of small tables.
   */
  public final FileSummary summarize(Source file) throws IOException {
    return readWatched(file, /* withSize= */ true);
  }

  /**
   * Reads a file unless it is empty. If the source failed, throws the source's exception in place
   * of any result or refusal, because the file itself may be intact.
   */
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

  /**
   * Counts a file of at least one byte. {@code withSize} asks for the decoded size too, and must
   * not change the count or whether the file is refused.
   */
  protected abstract FileSummary read(Source file, boolean withSize, ReadBudget budget)
      throws IOException;

  /** Throws if the engine fails on an empty file of this name. */
  protected void checkReadableWhenEmpty(String name) throws UncountableException {}

  @Override
  public final String toString() {
    return signature();
  }
}
