package io.freshstats.formats.text;

import io.freshstats.formats.core.ColumnSizes;
import java.util.HashMap;
import java.util.Map;

/** JSON objects one after another, whose outermost names are the columns. */
final class JsonLayout implements TextLayout {
  @Override
  public int split(String sample, ColumnSizes columns) {
    Map<String, Integer> numbers = new HashMap<>();
    int records = 0;
    int depth = 0;
    int column = -1;
    int next = 0;
    while (next < sample.length()) {
      char character = sample.charAt(next);
      int end = character == '"' ? endOfString(sample, next) : next + 1;
      if (depth == 0) {
        if (character == '{') {
          depth++;
          records++;
        } else if (character > ' ') {
          return 0;
        }
      } else if (depth == 1 && (character == ',' || character == '}')) {
        column = -1;
        depth -= character == '}' ? 1 : 0;
      } else if (column >= 0) {
        depth += character == '{' || character == '[' ? 1 : 0;
        depth -= character == '}' || character == ']' ? 1 : 0;
        columns.add(column, end - next);
        if (character == ',') {
          columns.addNestedValue(column);
        }
      } else if (character == '"') {
        column = numbers.computeIfAbsent(sample.substring(next, end), name -> numbers.size());
      } else if (character > ' ') {
        return 0;
      }
      next = end;
    }
    return records;
  }

  private static int endOfString(String sample, int start) {
    int next = start + 1;
    while (next < sample.length() && sample.charAt(next) != '"') {
      next += sample.charAt(next) == '\\' ? 2 : 1;
    }
    return Math.min(next + 1, sample.length());
  }
}
