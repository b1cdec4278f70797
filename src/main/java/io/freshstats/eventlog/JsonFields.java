package io.freshstats.eventlog;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** Walks through JSON without building a tree, so that unwanted parts cost little. */
final class JsonFields {
  /** Is called with the parser on a value. Whatever it leaves unread of that value is skipped. */
  interface Visitor {
    void visit(String name) throws IOException;
  }

  private JsonFields() {}

  /**
   * Visits the fields of the object that the parser is on, or the items of an array. An item's name
   * is empty. Any other value has nothing to visit.
   */
  static void forEach(JsonParser json, Visitor visitor) throws IOException {
    if (json.currentToken().isStructStart()) {
      forEachRemaining(json, visitor);
    }
  }

  /** Visits the fields that follow in the object that the parser is inside. */
  static void forEachRemaining(JsonParser json, Visitor visitor) throws IOException {
    while (!json.nextToken().isStructEnd()) {
      String name = "";
      if (json.currentToken() == JsonToken.FIELD_NAME) {
        name = json.currentName();
        json.nextToken();
      }
      visitor.visit(name);
      json.skipChildren();
    }
  }

  /** Reads those fields of an object that hold text or a number. */
  static Map<String, String> scalars(JsonParser json) throws IOException {
    Map<String, String> values = new HashMap<>();
    forEach(json, name -> putScalar(json, name, values));
    return values;
  }

  /** Adds the value that the parser is on to a map, if it is text or a number. */
  static void putScalar(JsonParser json, String name, Map<String, String> values)
      throws IOException {
    if (json.currentToken().isScalarValue() && json.currentToken() != JsonToken.VALUE_NULL) {
      values.put(name, json.getText());
    }
  }

  /** Returns a field as a number, or -1 if it is missing or is something else. */
  static long number(Map<String, String> fields, String name) {
    Long number = Longs.tryParse(fields.getOrDefault(name, ""));
    return number == null ? -1 : number;
  }
}
