package io.freshstats.testing;

import io.freshstats.spark.shim.Scala;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.util.QueryExecutionListener;

/** Runs statements in Spark's JVM beside the listeners that servers and lineage tools have. */
final class SparkObservers {
  private SparkObservers() {}

  /** See {@link Spark#cancelDuringAnalysis}. */
  static boolean cancelDuringAnalysis(SparkSession session, String statement) {
    Thread caller = Thread.currentThread();
    SparkListener canceller =
        new SparkListener() {
          @Override
          public void onJobStart(SparkListenerJobStart job) {
            if (Scala.<StageInfo>callForList(job, "stageInfos").stream()
                .anyMatch(
                    stage ->
                        stage.name().startsWith("mapPartitionsToPair")
                            || stage.details().contains("SketchJob"))) {
              caller.interrupt();
              session.sparkContext().cancelAllJobs();
            }
          }
        };
    session.sparkContext().addSparkListener(canceller);
    try {
      session.sql(statement);
      return Thread.interrupted();
    } finally {
      session.sparkContext().removeSparkListener(canceller);
    }
  }

  /** See {@link Spark#lineageOf}. */
  static List<String> lineageOf(SparkSession session, String statement) throws TimeoutException {
    List<String> found = new CopyOnWriteArrayList<>();
    QueryExecutionListener tool =
        new QueryExecutionListener() {
          @Override
          public void onSuccess(String function, QueryExecution execution, long nanos) {
            SparkPlan top = execution.executedPlan();
            if (top instanceof DataWritingCommandExec) {
              found.add(top.nodeName());
              found.add(Long.toString(top.metrics().apply("numOutputRows").value()));
            }
          }

          @Override
          public void onFailure(String function, QueryExecution execution, Exception failure) {}
        };
    session.listenerManager().register(tool);
    session.sql(statement);
    session.sparkContext().listenerBus().waitUntilEmpty();
    session.listenerManager().unregister(tool);
    return found;
  }
}
