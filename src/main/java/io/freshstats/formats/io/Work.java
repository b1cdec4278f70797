package io.freshstats.formats.io;

/**
 * The kinds of work that a short file could demand in great amounts, each with its limit.
 *
 * <p>A limit is a fixed amount, which takes a second or two, plus an amount for each KiB that has
 * been read from the file. A long file may thus take time in proportion to its length, and a file
 * that is all of one kind of work is refused near its start.
 */
public enum Work {
  /** Bytes out of bzip2, which is too slow for the limit on inflation that other codecs have. */
  BZIP2_BYTES(
      32 << 20, 100 * 1024, "the bzip2 content inflates past the limit of 100 times its size"),

  /** Blocks after a large zstd window has filled. The decompressor copies the window for each. */
  ZSTD_WINDOW_COPIES(4096, 4, "the zstd content is past the limit on blocks for its size"),

  /** Records that go through a JSON parser, a csv parser or a character decoder. */
  PARSED_RECORDS(4_000_000, 8192, "the file is past the limit on parsed records for its size"),

  /** Each error costs an exception, which takes far longer than parsing a valid record. */
  JSON_ERRORS(100_000, 2, "the file is past the limit on JSON syntax errors for its size");

  private final long fixedAmount;
  private final long amountPerKibibyte;
  private final String refusal;

  Work(long fixedAmount, long amountPerKibibyte, String refusal) {
    this.fixedAmount = fixedAmount;
    this.amountPerKibibyte = amountPerKibibyte;
    this.refusal = refusal;
  }

  void check(long amount, long bytesRead) throws UncountableException {
    if (amount > fixedAmount + amountPerKibibyte * (bytesRead / 1024)) {
      throw new UncountableException(refusal);
    }
  }
}
