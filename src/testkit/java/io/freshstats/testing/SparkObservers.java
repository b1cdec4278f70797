package io.freshstats.testing;

import io.freshstats.spark.shim.Scala;
import io.freshstats.stats.BroadcastGuard;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.scheduler.StageInfo;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.command.DataWritingCommandExec;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.apache.spark.sql.execution.joins.HashedRelation;
import org.apache.spark.sql.util.QueryExecutionListener;

/** Runs statements in Spark's JVM beside the listeners that servers and lineage tools have. */
final class SparkObservers {
  /** The methods in which the extension has Spark do what Spark would otherwise do by itself. */
  private static final Set<String> SPARKS_OWN_WORK =
      Set.of("listPartitions", "prune", "operator", "listFiles");

  private SparkObservers() {}

  /** See {@link Spark#overheadOf}. */
  static Spark.Overhead overheadOf(Runnable query) {
    Thread planner = Thread.currentThread();
    List<StackTraceElement[]> samples = Collections.synchronizedList(new ArrayList<>());
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    long start = System.nanoTime();
    // At a fixed rate, a late sample is made up for, so each stands for the same time.
    var unused =
        timer.scheduleAtFixedRate(
            () -> samples.add(planner.getStackTrace()), 0, 2, TimeUnit.MILLISECONDS);
    try {
      query.run();
    } finally {
      timer.shutdownNow();
    }
    List<StackTraceElement[]> taken = List.copyOf(samples);
    double millisPerSample = (System.nanoTime() - start) / 1e6 / taken.size();
    int checking = 0;
    int planning = 0;
    for (StackTraceElement[] stack : taken) {
      List<StackTraceElement> ours =
          Stream.of(stack)
              .filter(frame -> frame.getClassName().startsWith("io.freshstats.spark."))
              .toList();
      if (ours.stream().anyMatch(frame -> frame.getClassName().endsWith(".TableCache"))) {
        checking++;
      } else if (!ours.isEmpty()
          && ours.stream().noneMatch(frame -> SPARKS_OWN_WORK.contains(frame.getMethodName()))) {
        planning++;
      }
    }
    return new Spark.Overhead(checking * millisPerSample, planning * millisPerSample);
  }

  /** See {@link Spark#cancelDuringAnalysis}. */
  static boolean cancelDuringAnalysis(SparkSession session, String statement) {
    Thread caller = Thread.currentThread();
    SparkListener canceller =
        new SparkListener() {
          @Override
          public void onJobStart(SparkListenerJobStart job) {
            if (Scala.<StageInfo>callForList(job, "stageInfos").stream()
                .anyMatch(stage -> stage.details().contains("SketchJob"))) {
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

  /** The real size of each broadcast in a plan that has run, and in its subqueries. */
  static Stream<Long> broadcastBytes(SparkPlan plan) {
    if (plan instanceof AdaptiveSparkPlanExec adaptive) {
      return broadcastBytes(adaptive.executedPlan());
    }
    if (plan instanceof QueryStageExec stage) {
      return broadcastBytes(stage.plan());
    }
    Stream<Long> below =
        Stream.of("children", "subqueries")
            .flatMap(method -> Scala.<SparkPlan>callForList(plan, method).stream())
            .flatMap(SparkObservers::broadcastBytes);
    return plan instanceof BroadcastExchangeExec
        ? Stream.concat(Stream.of(bytesOf(plan.executeBroadcast().value())), below)
        : below;
  }

  private static long bytesOf(Object broadcast) {
    if (broadcast instanceof InternalRow[] rows) {
      return Arrays.stream(rows).mapToLong(SparkObservers::bytesOfRow).sum();
    }
    HashedRelation table = ((HashedRelation) broadcast).asReadOnlyCopy();
    Set<InternalRow> keys = new HashSet<>();
    for (var each = table.keys(); each.hasNext(); ) {
      keys.add(each.next().copy());
    }
    long bytes = 0;
    for (InternalRow key : keys) {
      for (var rows = table.get(key); rows.hasNext(); ) {
        bytes += bytesOfRow(rows.next());
      }
    }
    return bytes;
  }

  private static long bytesOfRow(InternalRow row) {
    return (long) ((UnsafeRow) row).getSizeInBytes() + BroadcastGuard.HASH_ENTRY_BYTES;
  }
}
