package io.freshstats.eventlog;

import com.fasterxml.jackson.core.JsonParser;
import io.freshstats.settings.Units;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Follows the events of one Spark application, and hands on each of its queries when that ends.
 *
 * <p>A query's figures come from the totals that Spark logs at the end of each stage. So the events
 * of single tasks, which fill most of a large log, are never parsed.
 */
final class Application {
  private static final String THRESHOLD = "spark.sql.autoBroadcastJoinThreshold";
  private static final long DEFAULT_THRESHOLD = 10L << 20;
  private static final int MAX_NAME_LENGTH = 100;
  private static final int MAX_DESCRIPTION_LENGTH = 1000;

  /** Spark drops events under load. Queries whose end was dropped must not fill the heap. */
  private static final int MAX_OPEN_QUERIES = 500;

  private static final String TASK_TOTAL = "internal.metrics.";

  private final Consumer<QueryRun> consumer;
  private final Secrets secrets = new Secrets();
  private final Map<Long, QueryRun> openQueries = new LinkedHashMap<>();
  private final Map<Long, QueryRun> queryOfJob = new HashMap<>();
  private final Map<Long, QueryRun> queryOfStage = new HashMap<>();
  private long threshold = DEFAULT_THRESHOLD;
  private String name = "";
  private Optional<String> identity = Optional.empty();
  private boolean hasEnded;
  private boolean lacksTaskTotals;
  private int unfinishedQueries;

  Application(Consumer<QueryRun> consumer) {
    this.consumer = consumer;
  }

  /**
   * Reads the rest of an event, if the report has a use for it. Returns false if it has none.
   *
   * @param type the event's name, without its package
   */
  boolean accept(String type, JsonParser json) throws IOException {
    switch (type) {
      case "SparkListenerEnvironmentUpdate":
        JsonFields.forEachRemaining(
            json, section -> readSettings(section, JsonFields.scalars(json)));
        return true;
      case "SparkListenerApplicationStart":
        readApplicationStart(json);
        return true;
      case "SparkListenerApplicationEnd":
        hasEnded = true;
        return true;
      case "SparkListenerSQLExecutionStart":
        startQuery(new QueryEvent(json));
        return true;
      case "SparkListenerSQLAdaptiveExecutionUpdate":
        replacePlan(new QueryEvent(json));
        return true;
      case "SparkListenerDriverAccumUpdates":
        addDriverMetrics(new QueryEvent(json));
        return true;
      case "SparkListenerSQLExecutionEnd":
        endQuery(new QueryEvent(json));
        return true;
      case "SparkListenerJobStart":
        readJobStart(json);
        return true;
      case "SparkListenerJobEnd":
        readJobEnd(json);
        return true;
      case "SparkListenerStageCompleted":
        JsonFields.forEachRemaining(json, field -> readStage(json));
        return true;
      default:
        return false;
    }
  }

  private void readSettings(String section, Map<String, String> settings) {
    secrets.learn(settings);
    if (section.equals("Spark Properties")) {
      threshold = thresholdIn(settings);
    }
  }

  private long thresholdIn(Map<String, String> settings) {
    String text = settings.getOrDefault(THRESHOLD, "").trim();
    if (text.startsWith("-")) {
      return -1;
    }
    return Units.sparkBytes(text).orElse(threshold);
  }

  private void readApplicationStart(JsonParser json) throws IOException {
    Map<String, String> fields = new HashMap<>();
    JsonFields.forEachRemaining(json, field -> JsonFields.putScalar(json, field, fields));
    name = secrets.hideAndShorten(fields.getOrDefault("App Name", ""), MAX_NAME_LENGTH).get();
    identity = Optional.of(fields.get("App ID") + " " + fields.get("Timestamp"));
  }

  private void startQuery(QueryEvent event) {
    if (!event.plan.isPresent()) {
      return;
    }
    secrets.learn(event.sessionSettings);
    Supplier<String> description =
        secrets.hideAndShorten(event.description(), MAX_DESCRIPTION_LENGTH);
    openQueries.put(
        event.queryId(),
        new QueryRun(
            name, description, event.time(), thresholdIn(event.sessionSettings), event.plan.get()));
    if (openQueries.size() > MAX_OPEN_QUERIES) {
      giveUpOldestQuery();
    }
  }

  private void replacePlan(QueryEvent event) {
    QueryRun query = openQueries.get(event.queryId());
    if (query != null && event.plan.isPresent()) {
      query.lastPlan = event.plan.get();
    }
  }

  private void addDriverMetrics(QueryEvent event) {
    QueryRun query = openQueries.get(event.queryId());
    if (query != null) {
      query.values.putAll(event.metrics);
    }
  }

  private void endQuery(QueryEvent event) {
    QueryRun query = openQueries.remove(event.queryId());
    if (query != null) {
      // Spark 3.3 logs no error with a query, so there only the query's last job can show one.
      boolean failed = event.error().map(error -> !error.isEmpty()).orElse(query.hasLastJobFailed);
      query.outcome = failed ? QueryRun.Outcome.FAILED : QueryRun.Outcome.SUCCEEDED;
      query.millis = Math.max(0, event.time() - query.startedAt);
      handOn(query);
    }
  }

  private void giveUpOldestQuery() {
    Iterator<QueryRun> oldestFirst = openQueries.values().iterator();
    QueryRun query = oldestFirst.next();
    oldestFirst.remove();
    unfinishedQueries++;
    handOn(query);
  }

  private void handOn(QueryRun query) {
    queryOfJob.values().removeIf(query::equals);
    queryOfStage.values().removeIf(query::equals);
    consumer.accept(query);
  }

  private void readJobStart(JsonParser json) throws IOException {
    Map<String, String> fields = new HashMap<>();
    List<Long> stages = new ArrayList<>();
    JsonFields.forEachRemaining(
        json,
        field -> {
          if (field.equals("Stage IDs")) {
            JsonFields.forEach(json, unused -> stages.add(json.getValueAsLong()));
          } else if (field.equals("Properties")) {
            fields.putAll(JsonFields.scalars(json));
          } else {
            JsonFields.putScalar(json, field, fields);
          }
        });
    QueryRun query = openQueries.get(JsonFields.number(fields, "spark.sql.execution.id"));
    if (query != null) {
      queryOfJob.put(JsonFields.number(fields, "Job ID"), query);
      stages.forEach(stage -> queryOfStage.put(stage, query));
    }
  }

  private void readJobEnd(JsonParser json) throws IOException {
    Map<String, String> fields = new HashMap<>();
    JsonFields.forEachRemaining(
        json,
        field -> {
          if (field.equals("Job Result")) {
            fields.putAll(JsonFields.scalars(json));
          } else {
            JsonFields.putScalar(json, field, fields);
          }
        });
    QueryRun query = queryOfJob.remove(JsonFields.number(fields, "Job ID"));
    if (query != null) {
      query.hasLastJobFailed = "JobFailed".equals(fields.get("Result"));
    }
  }

  private void readStage(JsonParser json) throws IOException {
    Map<String, String> fields = new HashMap<>();
    List<Map<String, String>> totals = new ArrayList<>();
    JsonFields.forEach(
        json,
        field -> {
          if (field.equals("Accumulables")) {
            JsonFields.forEach(json, unused -> totals.add(JsonFields.scalars(json)));
          } else if (field.equals("Stage ID") || field.equals("Failure Reason")) {
            JsonFields.putScalar(json, field, fields);
          }
        });
    QueryRun query = queryOfStage.get(JsonFields.number(fields, "Stage ID"));
    if (query != null) {
      addStage(query, totals, !fields.containsKey("Failure Reason"));
    }
  }

  private void addStage(QueryRun query, List<Map<String, String>> totals, boolean isComplete) {
    Map<String, Long> byName = new HashMap<>();
    List<Long> rowCounts = new ArrayList<>();
    for (Map<String, String> total : totals) {
      long value = Math.max(0, JsonFields.number(total, "Value"));
      long id = JsonFields.number(total, "ID");
      Metric metric = Metric.named(total.get("Name"));
      byName.put(total.getOrDefault("Name", ""), value);
      if (metric != null) {
        // An operator's total includes what earlier stages have added to it.
        query.values.merge(id, value, Math::max);
      }
      if (metric == Metric.ROWS) {
        rowCounts.add(id);
      }
    }
    lacksTaskTotals |=
        isComplete
            && !byName.isEmpty()
            && byName.keySet().stream().noneMatch(key -> key.startsWith(TASK_TOTAL));
    long inputBytes = byName.getOrDefault(TASK_TOTAL + "input.bytesRead", 0L);
    // A stage that failed has read only a part of its table, which would then look small.
    if (isComplete && inputBytes > 0) {
      rowCounts.forEach(id -> query.stageInputBytes.merge(id, inputBytes, Math::max));
    }
    query.inputBytes += inputBytes;
    query.taskMillis += byName.getOrDefault(TASK_TOTAL + "executorRunTime", 0L);
    query.shuffledBytes += byName.getOrDefault(TASK_TOTAL + "shuffle.write.bytesWritten", 0L);
  }

  /** Hands on the queries that are still open at the log's end. */
  void finish() {
    while (!openQueries.isEmpty()) {
      giveUpOldestQuery();
    }
  }

  /** The application's id and time of start, once those have been read. */
  Optional<String> identity() {
    return identity;
  }

  boolean hasEnded() {
    return hasEnded;
  }

  /** Whether Spark was set to log no totals of its tasks' figures with a stage. */
  boolean lacksTaskTotals() {
    return lacksTaskTotals;
  }

  int unfinishedQueries() {
    return unfinishedQueries;
  }
}
