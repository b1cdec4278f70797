package io.freshstats.formats.text;

import io.freshstats.formats.core.ColumnSizes;

/**
 * Splits a table's text into columns. Only size estimates use a layout, so it need not be exact.
 */
interface TextLayout {
  TextLayout UNKNOWN = (sample, columns) -> 0;

  /**
   * Adds each column's bytes in the sample to {@code columns}. Returns the number of records in the
   * sample, or 0 if the sample cannot be split.
   *
   * @param sample whole lines, with a character for each byte
   */
  int split(String sample, ColumnSizes columns);
}
