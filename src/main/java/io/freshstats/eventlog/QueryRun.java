package io.freshstats.eventlog;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/** One execution of a SQL statement or of a DataFrame's action, with its plan and what it cost. */
public final class QueryRun {
  /** How far the query got, as its log shows. */
  public enum Outcome {
    SUCCEEDED,
    FAILED,
    UNFINISHED
  }

  /** The application's name, without secrets. */
  public final String application;

  private final Supplier<String> description;
  public final long startedAt;

  /** The session's broadcast threshold in bytes; negative if broadcasts were switched off. */
  public final long threshold;

  /** The plan before adaptive execution had changed it. */
  public final PlanNode firstPlan;

  PlanNode lastPlan;
  Outcome outcome = Outcome.UNFINISHED;
  boolean hasLastJobFailed;
  long millis;
  long taskMillis;
  long shuffledBytes;
  long inputBytes;

  /** The value of each metric that has been reported, by its id. */
  final Map<Long, Long> values = new HashMap<>();

  /** The bytes that a stage has read from files, by the id of each row count in that stage. */
  final Map<Long, Long> stageInputBytes = new HashMap<>();

  QueryRun(
      String application,
      Supplier<String> description,
      long startedAt,
      long threshold,
      PlanNode plan) {
    this.application = application;
    this.description = description;
    this.startedAt = startedAt;
    this.threshold = threshold;
    this.firstPlan = plan;
    this.lastPlan = plan;
  }

  /** The start of the query's SQL, or of another description that Spark has, without secrets. */
  public String description() {
    return description.get();
  }

  /** The plan that really ran. */
  public PlanNode lastPlan() {
    return lastPlan;
  }

  public Outcome outcome() {
    return outcome;
  }

  /** The time from the query's start to its end, as Spark's UI shows it. */
  public long millis() {
    return millis;
  }

  /** The sum of the times for which the query's tasks ran. */
  public long taskMillis() {
    return taskMillis;
  }

  public long shuffledBytes() {
    return shuffledBytes;
  }

  public long inputBytes() {
    return inputBytes;
  }

  /** An operator's figure; empty if the operator has no such metric, or did not run. */
  public Optional<Long> value(PlanNode node, Metric metric) {
    return node.idOf(metric).map(values::get);
  }

  /** The bytes that the stage of a scan has read from files; empty if that stage did not run. */
  public Optional<Long> bytesReadWith(PlanNode scan) {
    return scan.idOf(Metric.ROWS).map(stageInputBytes::get);
  }
}
