package io.freshstats.spark;

import io.freshstats.spark.joins.JoinReport;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Answers "why was this join not broadcast?". SQL has it as {@code freshstats_joins(query)}. */
public final class ExplainJoins {
  private ExplainJoins() {}

  /**
   * One row for each side of each join, with its estimate, the estimate's source, the threshold and
   * advice. The query is planned and not run.
   */
  public static Dataset<Row> of(Dataset<?> query) {
    return JoinReport.of(query.sparkSession(), query.queryExecution().analyzed());
  }
}
