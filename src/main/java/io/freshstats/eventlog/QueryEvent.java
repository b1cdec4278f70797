package io.freshstats.eventlog;

import static java.util.Collections.emptyMap;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One of the events that Spark SQL logs about a query. Each has only some of these parts. */
final class QueryEvent {
  private final Map<String, String> fields = new HashMap<>();
  Optional<PlanNode> plan = Optional.empty();

  /** The settings in which the query's session differs from its application. */
  Map<String, String> sessionSettings = emptyMap();

  /** The figures that the driver has measured, by their metrics' ids. */
  final Map<Long, Long> metrics = new HashMap<>();

  /** Reads the fields that follow the event's name. */
  QueryEvent(JsonParser json) throws IOException {
    JsonFields.forEachRemaining(json, field -> readField(json, field));
  }

  private void readField(JsonParser json, String field) throws IOException {
    switch (field) {
      case "sparkPlanInfo":
        plan = Optional.of(PlanNode.read(json));
        break;
      case "modifiedConfigs":
        sessionSettings = JsonFields.scalars(json);
        break;
      case "accumUpdates":
        JsonFields.forEach(json, unused -> readMetric(json));
        break;
      case "executionId":
      case "time":
      case "description":
      case "errorMessage":
        JsonFields.putScalar(json, field, fields);
        break;
      default:
        // The plan as text, which is long, says nothing that its tree does not.
    }
  }

  private void readMetric(JsonParser json) throws IOException {
    List<Long> idAndValue = new ArrayList<>();
    JsonFields.forEach(json, unused -> idAndValue.add(json.getValueAsLong()));
    if (idAndValue.size() == 2) {
      metrics.put(idAndValue.get(0), Math.max(0, idAndValue.get(1)));
    }
  }

  long queryId() {
    return JsonFields.number(fields, "executionId");
  }

  long time() {
    return JsonFields.number(fields, "time");
  }

  String description() {
    return fields.getOrDefault("description", "");
  }

  /** Why the query has failed. It is empty text after a success, and absent before Spark 3.4. */
  Optional<String> error() {
    return Optional.ofNullable(fields.get("errorMessage"));
  }
}
