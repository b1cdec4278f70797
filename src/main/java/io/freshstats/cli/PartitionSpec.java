package io.freshstats.cli;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.freshstats.stats.TableName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a partition as a path, {@code dt=2024-01-01/h=3}, or as SQL, {@code dt='2024-01-01', h=3}.
 */
final class PartitionSpec {
  private static final Pattern PAIR =
      Pattern.compile(
          "\\G\\s*(?<key>`[^`]+`|[^=/,`\\s]+)\\s*=\\s*"
              + "(?:'(?<single>(?:[^']|'')++)'|\"(?<double>[^\"]+)\""
              // A comma or slash belongs to an unquoted value unless another key follows it.
              + "|(?<bare>[^/'\"\\s,](?:[^/,]|[,/](?![^=/,]+=))*?))"
              + "\\s*(?:[,/](?=[^=/,]+=)|/?$)");
  private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{2})");

  private PartitionSpec() {}

  /** A value for each of the table's keys, in their order: empty text for one that is left out. */
  static List<String> values(String text, List<String> keys, TableName table) {
    String spec = text.trim().replaceFirst("(?is)^(?:partition\\s*)?\\((.*)\\)$", "$1");
    List<String> values = new ArrayList<>(Collections.nCopies(keys.size(), ""));
    List<String> lowerKeys =
        keys.stream().map(key -> key.toLowerCase(Locale.ROOT)).collect(toList());
    Matcher pair = PAIR.matcher(spec);
    int end = 0;
    while (pair.find()) {
      String key = pair.group("key").replace("`", "");
      int index = lowerKeys.indexOf(key.toLowerCase(Locale.ROOT));
      if (index < 0) {
        throw refusal(table + " has no partition key " + key, keys);
      }
      if (!values.set(index, value(pair)).isEmpty()) {
        throw refusal("'" + text + "' gives " + key + " twice", keys);
      }
      end = pair.end();
    }
    if (end == 0 || end < spec.length()) {
      throw refusal("'" + text + "' is no partition of " + table, keys);
    }
    return values;
  }

  private static String value(Matcher pair) {
    if (pair.group("single") != null) {
      return pair.group("single").replace("''", "'");
    }
    if (pair.group("double") != null) {
      return pair.group("double");
    }
    // An unquoted value may have %XX escapes, as SHOW PARTITIONS prints them.
    Matcher escape = ESCAPE.matcher(pair.group("bare"));
    StringBuffer value = new StringBuffer();
    while (escape.find()) {
      String character = String.valueOf((char) Integer.parseInt(escape.group(1), 16));
      escape.appendReplacement(value, Matcher.quoteReplacement(character));
    }
    return escape.appendTail(value).toString();
  }

  private static CommandException refusal(String cause, List<String> keys) {
    return new CommandException(
        cause + "; write it as " + keys.stream().map(key -> key + "=VALUE").collect(joining("/")));
  }
}
