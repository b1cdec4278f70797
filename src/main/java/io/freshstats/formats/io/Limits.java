package io.freshstats.formats.io;

/**
 * Limits on the lengths in one file, each far above what ordinary files need. {@link Work} has
 * further limits on processor time, and docs/formats.md lists them all.
 */
public final class Limits {
  private static final int MEBIBYTE = 1 << 20;

  /** A footer as it is stored. A footer is streamed, so this limits time and not heap. */
  public static final int FOOTER_BYTES = 256 * MEBIBYTE;

  /** An ORC footer after decompression. A few KB can inflate to this, so the limit is lower. */
  public static final int ORC_FOOTER_BYTES = 32 * MEBIBYTE;

  /** A block or window that a decompressor holds. ORC's chunk header cannot describe more. */
  public static final int BLOCK_BYTES = 8 * MEBIBYTE;

  /** A csv record that has to be kept in memory, in bytes or characters. */
  public static final int RECORD_LENGTH = 2 * MEBIBYTE;

  /** Levels of structure in a footer, which is walked by recursion. */
  public static final int FOOTER_NESTING = 64;

  /** The length of a record delimiter. */
  public static final int DELIMITER_BYTES = 256;

  private static final long FREE_INFLATION_BYTES = 256 * MEBIBYTE;
  private static final int INFLATION_RATIO = 250;

  private Limits() {}

  /** Returns a length that was read from a file, once it is known to be within the limit. */
  public static int checkLength(String what, long length, int limit) throws UncountableException {
    if (length < 0 || length > limit) {
      throw new UncountableException(what + " has a length outside the limit of " + limit);
    }
    return (int) length;
  }

  /**
   * Refuses content that inflates too far. The arguments are the totals so far, so that a
   * decompression bomb is refused near its start, however long the file is.
   */
  public static void checkInflation(long compressed, long inflated) throws UncountableException {
    if (inflated > FREE_INFLATION_BYTES + INFLATION_RATIO * compressed) {
      throw new UncountableException(
          "the content inflates past the limit of " + INFLATION_RATIO + " times its size");
    }
  }

  /** Adds a count that was read from a file to a total. */
  public static long addRows(long total, long rows) throws UncountableException {
    if (rows < 0 || total + rows < 0) {
      throw new UncountableException("a stored row count is out of range");
    }
    return total + rows;
  }
}
