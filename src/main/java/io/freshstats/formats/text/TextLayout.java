package io.freshstats.formats.text;

import io.freshstats.formats.core.ColumnSizes;

/** How a table's text divides into columns. It serves estimates only, so it need not be exact. */
interface TextLayout {
  TextLayout UNKNOWN = (sample, columns) -> 0;

  /**
   * Adds each column's bytes in the sample, and returns its records, or 0 if it cannot be split.
   *
   * @param sample whole lines, with a character for each byte
   */
  int split(String sample, ColumnSizes columns);
}
