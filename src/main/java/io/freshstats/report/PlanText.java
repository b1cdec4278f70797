package io.freshstats.report;

import static java.util.Collections.emptyList;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Takes apart the text with which Spark describes an operator. */
final class PlanText {
  /** Spark shortens a long list, and says how many items it has left out. */
  private static final Pattern MORE_ITEMS = Pattern.compile("\\.\\.\\. (\\d{1,5}) more fields?");

  private static final int MAX_OMITTED_ITEMS = 5000;
  private static final Pattern EXPRESSION_ID = Pattern.compile("#\\d+L?");

  private PlanText() {}

  /**
   * Returns the items of the list that opens at a position, such as {@code [a#1, f(b#2, c#3)]}. An
   * item that Spark has left out is empty text.
   *
   * @param brackets the pairs of characters that nest, the list's own first
   */
  static List<String> items(String text, int opening, String brackets) {
    List<String> items = new ArrayList<>();
    int depth = 0;
    int start = opening + 1;
    for (int i = start; opening >= 0 && i < text.length(); i++) {
      char character = text.charAt(i);
      boolean closes = depth == 0 && character == brackets.charAt(1);
      if (closes || (depth == 0 && character == ',')) {
        addItem(text.substring(start, i).trim(), items);
        start = i + 1;
      }
      if (closes) {
        break;
      }
      int bracket = brackets.indexOf(character);
      if (bracket >= 0) {
        depth = Math.max(0, depth + (bracket % 2 == 0 ? 1 : -1));
      }
    }
    return items;
  }

  private static void addItem(String item, List<String> items) {
    Matcher more = MORE_ITEMS.matcher(item);
    if (more.matches()) {
      int room = Math.max(0, MAX_OMITTED_ITEMS - items.size());
      items.addAll(Collections.nCopies(Math.min(room, Integer.parseInt(more.group(1))), ""));
    } else if (!item.isEmpty()) {
      items.add(item);
    }
  }

  /** Returns the items of the first list in square brackets from a marker on. */
  static List<String> listAfter(String text, String marker) {
    int position = text.indexOf(marker);
    return position < 0 ? emptyList() : items(text, text.indexOf('[', position), "[]()");
  }

  /** Removes the numbers by which Spark tells columns apart, which differ in each run. */
  static String withoutIds(String text) {
    return EXPRESSION_ID.matcher(text).replaceAll("");
  }
}
