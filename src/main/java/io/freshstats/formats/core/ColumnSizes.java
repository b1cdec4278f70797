package io.freshstats.formats.core;

import io.freshstats.stats.DecodedSize;
import java.util.Arrays;

/**
 * Sums decoded bytes for each top-level column. The sums are doubles, so that no number read from a
 * file can overflow them.
 */
public final class ColumnSizes {
  /** The size of a field's slot in Spark's rows. Strings are padded to a multiple of it. */
  public static final int WORD_BYTES = 8;

  /** What padding adds to a string on average. */
  public static final int PADDING_BYTES = WORD_BYTES / 2;

  /** An array's length and its first word of null bits. */
  public static final int ARRAY_HEADER_BYTES = 2 * WORD_BYTES;

  /**
   * A file with more columns, nested ones included, gets no estimate. This limits the heap used.
   */
  public static final int MAX_COLUMNS = 32_768;

  private double[] bytes = new double[16];
  private long nestedValues;

  public void add(int column, double size) {
    if (column >= bytes.length) {
      bytes = Arrays.copyOf(bytes, 2 * column);
    }
    bytes[column] += Math.max(0, size);
  }

  public double total() {
    return Arrays.stream(bytes).sum();
  }

  public double largest() {
    return Arrays.stream(bytes).max().orElse(0);
  }

  public long nestedValues() {
    return nestedValues;
  }

  public DecodedSize toDecodedSize() {
    return DecodedSize.of((long) total(), (long) largest());
  }

  /**
   * Adds a word for a value in an array, map or struct, which takes one however short its text is.
   */
  public void addNestedValue(int column) {
    add(column, WORD_BYTES);
    nestedValues++;
  }

  public long nestedValueBytes() {
    return nestedValues * WORD_BYTES;
  }
}
