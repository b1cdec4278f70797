package io.freshstats.testing;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Builds an event log in Spark's format, for cases that a real Spark does not readily produce. */
public final class MadeUpLog {
  public static final long MEGABYTE = 1 << 20;
  private static final String SQL = "org.apache.spark.sql.execution.ui.SparkListener";
  private static final ObjectMapper JSON = new ObjectMapper();

  private final List<String> lines = new ArrayList<>();

  /** The values of the metrics of the operators that were built since the last query. */
  private final List<List<Long>> metrics = new ArrayList<>();

  private long nextId;
  private long now = Instant.parse("2025-03-01T12:00:00Z").toEpochMilli();

  public MadeUpLog(String application, Map<String, String> settings) {
    event("SparkListenerLogStart", Map.of("Spark Version", "3.5.0"));
    event("SparkListenerEnvironmentUpdate", Map.of("Spark Properties", settings));
    event("SparkListenerApplicationStart", Map.of("App Name", application, "App ID", application));
  }

  public MadeUpLog event(String type, Map<String, ?> fields) {
    ObjectNode event = JSON.createObjectNode().put("Event", type);
    return line(event.setAll(JSON.<ObjectNode>valueToTree(fields)).toString());
  }

  public MadeUpLog line(String text) {
    lines.add(text);
    return this;
  }

  /** An operator, with the values of its metrics by their names. */
  public ObjectNode operator(String text, Map<String, Long> values, ObjectNode... children) {
    ObjectNode node = JSON.createObjectNode();
    node.put("nodeName", text.split("[ (]", 2)[0]).put("simpleString", text);
    node.putArray("children").addAll(List.of(children));
    ArrayNode declared = node.putArray("metrics");
    values.forEach(
        (name, value) -> {
          declared.addObject().put("name", name).put("accumulatorId", ++nextId);
          metrics.add(List.of(nextId, value));
        });
    return node;
  }

  /** A scan of a whole partitioned table with the one column {@code id}. */
  public ObjectNode scan(String table, long bytes, String pushedFilters) {
    ObjectNode scan =
        operator("FileScan parquet " + table + "[id#1L]", Map.of("size of files read", bytes));
    scan.put("nodeName", "Scan parquet spark_catalog." + table)
        .putObject("metadata")
        .put("Location", "CatalogFileIndex(1 paths)[file:/" + table + "]")
        .put("ReadSchema", "struct<id:bigint>")
        .put("PushedFilters", pushedFilters);
    return scan;
  }

  public ObjectNode scan(String table, long bytes) {
    return scan(table, bytes, "[]");
  }

  /** A shuffle whose rows take ten bytes each. */
  public ObjectNode shuffle(long bytes, ObjectNode child) {
    return operator(
        "Exchange hashpartitioning(id#1L, 200), ENSURE_REQUIREMENTS",
        Map.of("shuffle bytes written", bytes, "shuffle records written", bytes / 10),
        child);
  }

  public ObjectNode join(String type, long rows, ObjectNode left, ObjectNode right) {
    return operator(
        "SortMergeJoin [id#1L], [id#2L], " + type,
        Map.of("number of output rows", rows),
        left,
        right);
  }

  /** A join that shuffles 100 MB of a large table and 1 MB of a small one. */
  public ObjectNode joinWithSmall(String type, String smallTable) {
    return join(
        type,
        1000,
        shuffle(100 * MEGABYTE, scan("db.facts", 1000 * MEGABYTE)),
        shuffle(MEGABYTE, scan(smallTable, MEGABYTE)));
  }

  public MadeUpLog query(String description, long millis, ObjectNode plan) {
    return query(description, millis, plan, "", Map.of());
  }

  /** Adds a query that starts when the last one has ended. An empty error stands for success. */
  public MadeUpLog query(
      String description,
      long millis,
      ObjectNode plan,
      String error,
      Map<String, String> settings) {
    long id = ++nextId;
    event(
        SQL + "SQLExecutionStart",
        Map.of(
            "executionId",
            id,
            "description",
            description,
            "sparkPlanInfo",
            plan,
            "time",
            now,
            "modifiedConfigs",
            settings));
    event(SQL + "DriverAccumUpdates", Map.of("executionId", id, "accumUpdates", metrics));
    metrics.clear();
    now += millis;
    return event(
        SQL + "SQLExecutionEnd", Map.of("executionId", id, "time", now, "errorMessage", error));
  }

  /** The log of an application that has ended. */
  public String text() {
    return String.join("\n", lines) + "\n{\"Event\":\"SparkListenerApplicationEnd\"}\n";
  }
}
