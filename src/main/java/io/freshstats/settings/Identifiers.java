package io.freshstats.settings;

import static java.util.Collections.emptyList;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads table names and patterns as people type them. */
public final class Identifiers {
  private static final String PART = "\\s*(?:`((?:[^`]|``)+)`|([^.`\\s]+))\\s*";
  private static final Pattern NEXT = Pattern.compile("\\G" + PART + "(?:\\.(?!$)|$)");

  private Identifiers() {}

  /** The dotted parts, in lower case and without backticks. None if the text is no such name. */
  public static List<String> split(String text) {
    List<String> parts = new ArrayList<>();
    Matcher part = NEXT.matcher(text);
    int end = 0;
    while (part.find()) {
      String name = part.group(1) == null ? part.group(2) : part.group(1).replace("``", "`");
      parts.add(name.toLowerCase(Locale.ROOT));
      end = part.end();
    }
    return end == text.length() ? parts : emptyList();
  }

  /** Does what {@link #split} does, and leaves out Spark's name for the metastore's catalog. */
  public static List<String> splitSparkName(String text) {
    List<String> parts = split(text);
    return parts.size() == 3 && parts.get(0).equals("spark_catalog") ? parts.subList(1, 3) : parts;
  }

  public static boolean hasWildcard(String part) {
    return part.contains("*") || part.contains("?");
  }
}
