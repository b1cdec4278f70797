package io.freshstats.formats;

import java.io.IOException;

/** Counts the rows in one file of one format, under one set of read options. Thread-safe. */
public interface Format {
  /**
   * The format and every option that can change a count. Equal signatures count alike, so counts
   * are cached and fingerprinted by it. It must stay the same from release to release.
   */
  String signature();

  /** Whether a count passes over the whole file, as opposed to its footer alone. */
  boolean readsWholeFile();

  /**
   * The rows that the engine's {@code count(*)} finds in the file, which may be empty.
   *
   * @throws UncountableException if these bytes will never give an exact count
   * @throws IOException if the file could not be read this time
   */
  long countRows(Source file) throws IOException;

  /**
   * As {@link #countRows}, and estimates the decoded size too. That can take further requests and
   * more time, so it is meant for the files of small tables.
   */
  FileSummary summarize(Source file) throws IOException;
}
