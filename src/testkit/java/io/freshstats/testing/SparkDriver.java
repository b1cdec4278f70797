package io.freshstats.testing;

import io.freshstats.spark.Analyze;
import io.freshstats.spark.ExplainJoins;
import io.freshstats.spark.shim.Scala;
import io.freshstats.testing.guests.JsonLines;
import java.lang.reflect.Method;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.UDFRegistration;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator$;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.NonFateSharingCache;
import scala.math.BigInt;

/** Runs in Spark's JVM and answers {@link Spark}, one line of JSON for each request. */
public final class SparkDriver {
  private final AtomicLong shuffledBytes = new AtomicLong();
  private final AtomicLong inputRows = new AtomicLong();
  private final AtomicLong inputBytes = new AtomicLong();
  private final Map<String, SparkSession> namedSessions = new HashMap<>();
  private final Map<List<String>, Dataset<Row>> keptFrames = new HashMap<>();
  private SparkSession session = SparkSession.builder().getOrCreate();

  private SparkDriver() {
    session
        .sparkContext()
        .addSparkListener(
            new SparkListener() {
              @Override
              public void onTaskEnd(SparkListenerTaskEnd task) {
                if (task.taskMetrics() != null) {
                  shuffledBytes.addAndGet(task.taskMetrics().shuffleWriteMetrics().bytesWritten());
                  // A range counts its rows as input too, but reads no bytes.
                  if (task.taskMetrics().inputMetrics().bytesRead() > 0) {
                    inputRows.addAndGet(task.taskMetrics().inputMetrics().recordsRead());
                    inputBytes.addAndGet(task.taskMetrics().inputMetrics().bytesRead());
                  }
                }
              }
            });
  }

  public static void main(String[] args) throws Exception {
    JsonLines.serve(() -> new SparkDriver()::answer);
  }

  private Object answer(String[] request) throws TimeoutException {
    return switch (request[0]) {
      case "sql" -> rows(session.sql(request[1]));
      case "estimates" -> estimates(optimized(request[1]));
      case "tables" -> leaves(optimized(request[1])).map(SparkDriver::tableOf).toList();
      case "analyze" -> analyze(List.of(request).subList(1, request.length));
      case "set" -> {
        session.conf().set(request[1], request[2]);
        yield true;
      }
      case "describe" -> {
        session.sparkContext().setJobDescription(request[1]);
        yield true;
      }
      case "stop" -> {
        session.stop();
        yield true;
      }
      case "plan" -> session.sql(request[1]).queryExecution().sparkPlan().toString();
      case "finalPlan" -> {
        Dataset<Row> query = session.sql(request[1]);
        query.collectAsList();
        yield finalPlan(query);
      }
      case "overhead" -> SparkObservers.overheadOf(() -> rows(session.sql(request[1])));
      case "run" -> run(request[1]);
      case "checkpoint" -> {
        session.sql(request[2]).localCheckpoint().createOrReplaceTempView(request[1]);
        yield true;
      }
      case "udf" -> {
        registerInflate();
        yield true;
      }
      case "joins" -> rows(ExplainJoins.of(session.sql(request[1])));
      case "shuffled" -> {
        session.sparkContext().listenerBus().waitUntilEmpty();
        yield shuffledBytes.get();
      }
      case "input" -> {
        session.sparkContext().listenerBus().waitUntilEmpty();
        yield new Spark.Input(inputRows.getAndSet(0), inputBytes.getAndSet(0));
      }
      case "dropHadoopDefaults" -> {
        session.sparkContext().hadoopConfiguration().clear();
        session.sparkContext().hadoopConfiguration().set("fs.defaultFS", "file:///");
        yield true;
      }
      case "forgetCode" -> {
        forgetGeneratedCode();
        yield true;
      }
      case "cancel" -> SparkObservers.cancelDuringAnalysis(session, request[1]);
      case "lineage" -> SparkObservers.lineageOf(session, request[1]);
      case "save" -> {
        session.sql(request[1]).write().mode("append").format(request[2]).save(request[3]);
        yield true;
      }
      case "saveAsTable" -> {
        DataFrameWriter<Row> writer =
            session.sql(request[1]).write().mode(request[3]).format(request[4]);
        (request[5].isEmpty() ? writer : writer.partitionBy(request[5].split(",")))
            .saveAsTable(request[2]);
        yield true;
      }
      case "insertInto" -> {
        session.sql(request[1]).write().mode(request[3]).insertInto(request[2]);
        yield true;
      }
      case "cache" -> {
        Dataset<Row> frame = frame(request).cache();
        keptFrames.put(List.of(request[1], request[2]), frame);
        yield frame.count();
      }
      case "countKept" ->
          keptFrames
              .computeIfAbsent(List.of(request[1], request[2]), key -> frame(request))
              .count();
      case "unpersist" -> {
        frame(request).unpersist(true);
        yield true;
      }
      case "isCached" -> frame(request).storageLevel().useMemory();
      case "collect" -> rows(frame(request));
      case "session" -> {
        session =
            request.length == 1
                ? session.newSession()
                : namedSessions.computeIfAbsent(request[1], unused -> session.newSession());
        SparkSession.setActiveSession(session);
        yield true;
      }
      default -> throw new IllegalArgumentException(request[0]);
    };
  }

  private static String finalPlan(Dataset<Row> query) {
    return query.queryExecution().executedPlan().toString().split("\n\\+- == Initial Plan", 2)[0];
  }

  private Spark.Run run(String text) throws TimeoutException {
    session.sparkContext().listenerBus().waitUntilEmpty();
    long shuffledBefore = shuffledBytes.get();
    Dataset<Row> query = session.sql(text);
    List<List<String>> rows = rows(query);
    session.sparkContext().listenerBus().waitUntilEmpty();
    return new Spark.Run(
        rows,
        finalPlan(query),
        SparkObservers.broadcastBytes(query.queryExecution().executedPlan()).toList(),
        shuffledBytes.get() - shuffledBefore);
  }

  /** Uses reflection because the method's overloads name types that the tests cannot see. */
  private void registerInflate() {
    UDF2<String, Integer, String> inflate = String::repeat;
    try {
      UDFRegistration.class
          .getMethod("register", String.class, UDF2.class, DataType.class)
          .invoke(session.udf(), "inflate", inflate, DataTypes.StringType);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private static void forgetGeneratedCode() {
    try {
      Method getter = CodeGenerator$.class.getDeclaredMethod("cache");
      getter.setAccessible(true);
      ((NonFateSharingCache<?, ?>) getter.invoke(CodeGenerator$.MODULE$)).invalidateAll();
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  private Dataset<Row> frame(String[] request) {
    return session.table(request[1]).where(request[2]);
  }

  private static List<List<String>> rows(Dataset<Row> result) {
    return result.collectAsList().stream()
        .map(row -> IntStream.range(0, row.size()).mapToObj(i -> "" + row.get(i)).toList())
        .toList();
  }

  /** As {@code explain("cost")} has it, for which a query needs no join. */
  private LogicalPlan optimized(String query) {
    QueryExecution execution = session.sql(query).queryExecution();
    execution.stringWithStats();
    return execution.optimizedPlan();
  }

  private static Stream<LogicalPlan> leaves(LogicalPlan plan) {
    return Scala.<LogicalPlan>callForList(plan, "collectLeaves").stream();
  }

  private static String tableOf(LogicalPlan leaf) {
    return ((LogicalRelation) leaf).catalogTable().get().identifier().table();
  }

  private static List<Spark.Estimate> estimates(LogicalPlan plan) {
    return Stream.concat(Stream.of(plan), leaves(plan)).map(SparkDriver::estimate).toList();
  }

  private static Spark.Estimate estimate(LogicalPlan node) {
    Map<String, Map<String, String>> columns = new HashMap<>();
    Scala.javaMap(node.stats().attributeStats())
        .forEach(
            (column, statistics) -> {
              Map<String, String> fields = new HashMap<>();
              Scala.javaMap(statistics.toCatalogColumnStat("", column.dataType()).toMap(""))
                  .forEach((key, value) -> fields.put(key.substring(1), value));
              columns.put(column.name(), fields);
            });
    BigInteger size = node.stats().sizeInBytes().bigInteger();
    return new Spark.Estimate(
        size.min(BigInteger.valueOf(Long.MAX_VALUE)).longValue(),
        Scala.optional(node.stats().rowCount()).map(BigInt::longValue).orElse(-1L),
        columns);
  }

  private List<Spark.Analysis> analyze(List<String> arguments) {
    Analyze job =
        Analyze.tables(
            arguments.stream().filter(it -> !it.startsWith("--")).toArray(String[]::new));
    for (String argument : arguments) {
      job =
          switch (argument.replaceFirst("=.*", "")) {
            case "--histograms" -> job.histograms();
            case "--full" -> job.full();
            case "--exclude" -> job.exclude(List.of(argument.replaceFirst(".*?=", "")));
            case "--dry-run" -> job.dryRun();
            case "--columns" -> job.columns(argument.replaceFirst(".*?=", "").split(","));
            default -> job;
          };
    }
    return job.run(session).stream()
        .map(
            result ->
                new Spark.Analysis(
                    result.table(),
                    result.status().name(),
                    result.partitions(),
                    result.scannedPartitions(),
                    List.copyOf(result.skippedColumns().keySet()),
                    result.message(),
                    result.toString()))
        .toList();
  }
}
