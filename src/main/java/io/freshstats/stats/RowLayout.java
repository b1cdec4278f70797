package io.freshstats.stats;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The widths that Spark's planner assumes for a table's columns when it scales a projection. */
final class RowLayout {
  private static final JsonFactory JSON = new JsonFactory();
  private static final List<String> JSON_TYPE_FIELDS =
      Arrays.asList("type", "elementType", "keyType", "valueType");
  private static final Pattern STRUCT_FIELD_NAME = Pattern.compile("(?<=[<,])[^<>,:]+:");
  private static final Pattern TYPE_NAME = Pattern.compile("([a-z_]+)(?:\\s*\\(\\s*(\\d{1,9}))?");
  private static final Pattern FIXED_WIDTH =
      Pattern.compile(
          "(?s)(boolean|(tiny|small|big)?int(eger)?|byte|short|long|float|double|date|decimal"
              + "|timestamp(_ntz)?)\\b.*");

  private static final Pattern COLLECTION = Pattern.compile("\\b(array|map|udt)\\b(?!:)");

  /** The most digits of a decimal that fits in a long. */
  private static final int MAX_COMPACT_DIGITS = 18;

  /** The assumed widths of all columns in bytes, narrowest first. */
  final long[] widths;

  /** The assumed widths of the string, binary and nested columns, narrowest first. */
  final long[] variableWidths;

  /** Whether any column is or holds an array or a map. */
  final boolean hasCollections;

  /** Takes the type of each column, as Hive or Spark spells it. */
  RowLayout(List<String> columnTypes) {
    String[] types =
        columnTypes.stream()
            .map(type -> type.trim().toLowerCase(Locale.ROOT))
            .toArray(String[]::new);
    hasCollections = Arrays.stream(types).anyMatch(type -> COLLECTION.matcher(type).find());
    widths = Arrays.stream(types).mapToLong(RowLayout::width).sorted().toArray();
    variableWidths =
        Arrays.stream(types)
            .filter(type -> !FIXED_WIDTH.matcher(type).matches())
            .mapToLong(RowLayout::width)
            .sorted()
            .toArray();
  }

  /** The columns' types in a schema that Spark stored as JSON; none if it cannot be read. */
  static List<String> typesInSparkSchema(String json) {
    List<String> types = new ArrayList<>();
    try (JsonParser parser = JSON.createParser(json)) {
      StringBuilder column = new StringBuilder();
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        int depth = parser.getParsingContext().getNestingDepth();
        if (token == JsonToken.START_OBJECT && "metadata".equals(parser.currentName())) {
          parser.skipChildren();
        } else if (token == JsonToken.VALUE_STRING
            && depth > 2
            && JSON_TYPE_FIELDS.contains(parser.currentName())) {
          column.append(parser.getText()).append(' ');
        } else if (token == JsonToken.END_OBJECT && depth == 2) {
          types.add(column.toString());
          column.setLength(0);
        }
      }
    } catch (IOException damaged) {
      types.clear();
    }
    return types;
  }

  /**
   * Returns the width that Spark assumes for a type. Spark assumes one element in each array or
   * map, so a nested type is as wide as the sum of its leaf types.
   */
  private static long width(String type) {
    long width = 0;
    Matcher name = TYPE_NAME.matcher(STRUCT_FIELD_NAME.matcher(type).replaceAll(""));
    while (name.find()) {
      String digits = name.group(2);
      width += leafWidth(name.group(1), digits == null ? 0 : Integer.parseInt(digits));
    }
    return width;
  }

  private static long leafWidth(String name, int digits) {
    switch (name) {
      case "array":
      case "map":
      case "struct":
      case "uniontype":
      case "udt":
        return 0;
      case "boolean":
      case "tinyint":
      case "byte":
        return 1;
      case "smallint":
      case "short":
        return 2;
      case "int":
      case "integer":
      case "float":
      case "date":
        return 4;
      case "decimal":
        return digits > MAX_COMPACT_DIGITS ? 16 : 8;
      case "binary":
        return 100;
      default:
        return FIXED_WIDTH.matcher(name).matches() ? 8 : 20;
    }
  }
}
