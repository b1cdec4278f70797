package io.freshstats.formats.core;

import io.freshstats.stats.DecodedSize;
import java.util.Arrays;

/** Decoded bytes by top-level column. They are doubles, so that no stored number overflows them. */
public final class ColumnSizes {
  /** A field's slot in Spark's rows, to a multiple of which strings are padded. */
  public static final int WORD_BYTES = 8;

  /** What padding adds to a string on average. */
  public static final int PADDING_BYTES = WORD_BYTES / 2;

  /** An array's length and its first word of null bits. */
  public static final int ARRAY_HEADER_BYTES = 2 * WORD_BYTES;

  /** Bounds the memory of an estimate. A file with more columns, nested ones included, has none. */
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

  /** A value inside an array, map or struct takes a word in memory, however short its text. */
  public void addNestedValue(int column) {
    add(column, WORD_BYTES);
    nestedValues++;
  }

  public long nestedValueBytes() {
    return nestedValues * WORD_BYTES;
  }
}
