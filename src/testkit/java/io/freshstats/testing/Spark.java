package io.freshstats.testing;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.freshstats.testing.guests.JsonLines;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Real Spark in a JVM of its own, with the packaged jar on its classpath. */
public final class Spark implements AutoCloseable {
  /** Spark 3 is on Scala 2.12, and the others are on 2.13. The latest runs on Java 25. */
  public enum Version {
    V3_3,
    V3_4,
    V3_5,
    V4_1,
    V4_3;

    /** The command for a JVM that can run it. */
    public List<String> java(String... options) {
      List<String> command =
          Child.java(this == V4_3 ? Jdks.java(25, 25) : Jdks.java(17, 21), options);
      Stream.of(
              "java.lang",
              "java.lang.invoke",
              "java.net",
              "java.nio",
              "java.util",
              "sun.nio.ch",
              "sun.nio.cs",
              "sun.util.calendar")
          .forEach(name -> command.add("--add-opens=java.base/" + name + "=ALL-UNNAMED"));
      if (this == V4_3 && Child.SHORT_LIVED) {
        command.add(Child.VERIFY);
      }
      return command;
    }

    public String classpath() {
      return Runtimes.classpath("spark-" + name().substring(1).replace('_', '.'));
    }
  }

  /** What the optimizer assumes of a plan. Without a count, the rows are -1. */
  public record Estimate(long size, long rows, Map<String, Map<String, String>> columns) {}

  /** One table's {@link io.freshstats.spark.AnalyzeResult}. */
  public record Analysis(
      String table,
      String status,
      int partitions,
      int scanned,
      List<String> skipped,
      String message,
      String text) {}

  /**
   * A query that has run.
   *
   * @param broadcasts the bytes of each broadcast's rows, with those that a hash table adds
   */
  public record Run(
      List<List<String>> rows, String finalPlan, List<Long> broadcasts, long shuffledBytes) {}

  /** Milliseconds in the extension: on the check for other writers, and on all the rest. */
  public record Overhead(double checking, double planning) {}

  /** What tasks have read from files. */
  public record Input(long rows, long bytes) {}

  public static final Map<String, String> EXTENSION =
      Map.of("spark.sql.extensions", "io.freshstats.spark.FreshStatsExtension");

  /** The extension, set to analyze what is written. */
  public static final Map<String, String> ON_WRITE =
      Map.of(
          "spark.sql.extensions",
          "io.freshstats.spark.FreshStatsExtension",
          "spark.freshstats.analyze.on.write",
          "true");

  /** The extension, set to skip partitions. */
  public static final Map<String, String> SKIPPING =
      Map.of(
          "spark.sql.extensions",
          "io.freshstats.spark.FreshStatsExtension",
          "spark.freshstats.skip.partitions",
          "true");

  /** Spark refused or failed a statement. */
  public static final class QueryException extends RuntimeException {
    QueryException(String message) {
      super(message);
    }
  }

  private static final ObjectMapper JSON = new ObjectMapper();

  private final Child child;
  private final JsonLines driver;

  private Spark(Child child) {
    this.child = child;
    this.driver = new JsonLines(child.process(), child::logTail, QueryException::new);
  }

  /** Starts Spark, on its in-memory catalog unless the settings name a metastore. */
  public static Spark start(Path directory, Map<String, String> settings) throws IOException {
    return start(Version.V3_5, directory, settings);
  }

  public static Spark start(Version version, Path directory, Map<String, String> settings)
      throws IOException {
    ProcessBuilder driver = process(version, directory, settings, SparkDriver.class.getName());
    return new Spark(Child.startPiped(driver, directory.resolve("spark.log")));
  }

  /** Starts the job's own main class, as spark-submit would. */
  public static Child startJob(Path directory, Map<String, String> settings, String... arguments)
      throws IOException {
    ProcessBuilder job = process(Version.V3_5, directory, settings, "io.freshstats.spark.Analyze");
    job.command().addAll(List.of(arguments));
    return Child.start(job, directory.resolve("job.log"));
  }

  private static ProcessBuilder process(
      Version version, Path directory, Map<String, String> settings, String mainClass)
      throws IOException {
    Files.createDirectories(directory);
    Map<String, String> all = new HashMap<>();
    all.put("spark.master", "local[2]");
    all.put("spark.ui.enabled", "false");
    all.put("spark.driver.host", "127.0.0.1");
    all.put("spark.sql.shuffle.partitions", "2");
    all.put("spark.local.dir", directory.resolve("local").toString());
    all.put("spark.sql.warehouse.dir", directory.resolve("warehouse").toString());
    all.put("spark.hadoop.hive.exec.scratchdir", directory.resolve("scratch").toString());
    all.put("spark.hadoop.hive.exec.dynamic.partition.mode", "nonstrict");
    all.put("java.io.tmpdir", directory.toString());
    all.put("log4j2.configurationFile", "child-log4j2.properties");
    if (Child.SHORT_LIVED) {
      // Tests run the same queries again and again, and Spark keeps only 100 generated classes.
      all.put("spark.sql.codegen.cache.maxEntries", "1000");
    }
    all.putAll(settings);

    String heap = "-Xmx" + all.getOrDefault("spark.driver.memory", "3g");
    List<String> command = version.java(heap, "-XX:ReservedCodeCacheSize=400m");
    if (version == Version.V3_5) {
      command.addAll(ClassArchives.options(Path.of(command.get(0)), version.classpath()));
    }
    all.forEach((key, value) -> command.add("-D" + key + "=" + value));
    command.add(mainClass);
    ProcessBuilder process = new ProcessBuilder(command).directory(directory.toFile());
    String classes = Runtimes.TARGET.resolve("test-classes").toString();
    process
        .environment()
        .put(
            "CLASSPATH",
            String.join(
                ":",
                version.classpath(),
                all.getOrDefault("spark.driver.extraClassPath", Runtimes.classpath("jdbc-drivers")),
                Runtimes.PACKAGED_JAR.toString(),
                classes));
    process.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    return process;
  }

  /** The settings with which Spark writes its event log into a directory. */
  public static Map<String, String> loggingTo(Path directory) {
    return Map.of("spark.eventLog.enabled", "true", "spark.eventLog.dir", directory.toString());
  }

  /** Gives the following queries the description that Spark's UI and event log show. */
  public void describeJobs(String description) {
    driver.ask("describe", description);
  }

  /** Ends the application in an orderly way, which completes its event log. */
  public void stop() {
    driver.ask("stop");
  }

  /** Runs a statement and returns its rows as text. */
  public List<List<String>> sql(String statement) {
    return JSON.convertValue(
        driver.ask("sql", statement), new TypeReference<List<List<String>>>() {});
  }

  /** Runs a query whose result is one number. */
  public long number(String query) {
    return Long.parseLong(sql(query).get(0).get(0));
  }

  /** The bytes that the optimizer assumes for the one table that a query reads. */
  public long plannedSize(String query) {
    return scan(query).size();
  }

  /** The estimate for the one table that a query reads. */
  public Estimate scan(String query) {
    List<Estimate> estimates = estimates(query);
    if (estimates.size() != 2) {
      throw new IllegalArgumentException(query + " does not have exactly one scan");
    }
    return estimates.get(1);
  }

  /** The estimate for a query's result, and then those for its scans in the plan's order. */
  public List<Estimate> estimates(String query) {
    return JSON.convertValue(
        driver.ask("estimates", query), new TypeReference<List<Estimate>>() {});
  }

  /** The tables that a query reads, in the order in which it joins them. */
  public List<String> joinOrder(String query) {
    return JSON.convertValue(driver.ask("tables", query), new TypeReference<List<String>>() {});
  }

  /** Calls the job as a pipeline would. Options are spelt as on the command line. */
  public List<Analysis> analyzeAll(String... arguments) {
    String[] request =
        Stream.concat(Stream.of("analyze"), Stream.of(arguments)).toArray(String[]::new);
    return JSON.convertValue(driver.ask(request), new TypeReference<List<Analysis>>() {});
  }

  /** As {@link #analyzeAll}, for one table that must not fail. */
  public Analysis analyze(String... arguments) {
    Analysis result = analyzeAll(arguments).get(0);
    if (result.status().equals("FAILED")) {
      throw new QueryException(result.table() + ": " + result.message());
    }
    return result;
  }

  public void set(String key, Object value) {
    driver.ask("set", key, value.toString());
  }

  public Jmx jmx() {
    return new Jmx(child.process().pid());
  }

  /** The warnings that FreshStats has logged. */
  public List<String> warnings() {
    return child.log().lines().filter(line -> line.matches(".* WARN .*io\\.freshstats.*")).toList();
  }

  /** The physical plan before adaptive execution has seen any data. */
  public String plan(String query) {
    return driver.ask("plan", query).asText();
  }

  /** Runs a query, and returns the plan that adaptive execution has ended with. */
  public String finalPlan(String query) {
    return driver.ask("finalPlan", query).asText();
  }

  /** Runs a query, and tells what it did. */
  public Run run(String query) {
    return JSON.convertValue(driver.ask("run", query), Run.class);
  }

  /** Runs a query, and samples how long its thread is held up by the extension. */
  public Overhead overheadOf(String query) {
    return JSON.convertValue(driver.ask("overhead", query), Overhead.class);
  }

  /** Makes a temporary view of a local checkpoint of a query. */
  public void checkpoint(String view, String query) {
    driver.ask("checkpoint", view, query);
  }

  /** Registers the Java function {@code inflate(text, copies)}, which repeats a text. */
  public void registerUdf() {
    driver.ask("udf");
  }

  /** The rows of {@link io.freshstats.spark.ExplainJoins}. */
  public List<List<String>> explainJoins(String query) {
    return JSON.convertValue(
        driver.ask("joins", query), new TypeReference<List<List<String>>>() {});
  }

  /** The bytes that all tasks so far have written to shuffles. */
  public long shuffledBytes() {
    return driver.ask("shuffled").asLong();
  }

  /** Empties Spark's cache of compiled code, so that the next query compiles all of its own. */
  public void forgetGeneratedCode() {
    driver.ask("forgetCode");
  }

  /** Empties Hadoop's settings. Each scan copies them, which takes most of a tiny scan's time. */
  public void dropHadoopDefaults() {
    driver.ask("dropHadoopDefaults");
  }

  /** What all tasks have read from files since the last call. */
  public Input takeInput() {
    return JSON.convertValue(driver.ask("input"), Input.class);
  }

  /**
   * Runs a statement, and cancels it as a server would once a job of our analysis has started: it
   * cancels the statement's jobs and interrupts its thread. Returns whether that thread was left
   * interrupted.
   */
  public boolean cancelDuringAnalysis(String statement) {
    return driver.ask("cancel", statement).asBoolean();
  }

  /** What a lineage tool learns of a statement's write: the top node's name, and its rows. */
  public List<String> lineageOf(String statement) {
    return JSON.convertValue(
        driver.ask("lineage", statement), new TypeReference<List<String>>() {});
  }

  /** Appends a query's result to a directory, of which no metastore hears. */
  public void save(String query, String format, Object directory) {
    driver.ask("save", query, format, directory.toString());
  }

  /** Goes on in a session that has cached no table and has the starting settings. */
  public void newSession() {
    driver.ask("session");
  }

  /** Goes on in the session of that name, which starts at its first use and keeps its caches. */
  public void useSession(String name) {
    driver.ask("session", name);
  }

  /** Writes with {@code DataFrameWriter.saveAsTable}. */
  public void saveAsTable(
      String query, String table, String mode, String format, List<String> partitionColumns) {
    driver.ask("saveAsTable", query, table, mode, format, String.join(",", partitionColumns));
  }

  /** Writes with {@code DataFrameWriter.insertInto}. */
  public void insertInto(String query, String table, String mode) {
    driver.ask("insertInto", query, table, mode);
  }

  /** The DataFrame {@code spark.table(table).where(filter)}. */
  public Frame frame(String table, String filter) {
    return new Frame(table, filter);
  }

  /** A filter on a table, through the DataFrame API. A call builds it anew unless it says so. */
  public final class Frame {
    private final String table;
    private final String filter;

    private Frame(String table, String filter) {
      this.table = table;
      this.filter = filter;
    }

    /** Caches the rows, and counts them so that the cache is filled. */
    public long cache() {
      return driver.ask("cache", table, filter).asLong();
    }

    /** Counts the very DataFrame that was last cached, or else the first that was counted. */
    public long countKept() {
      return driver.ask("countKept", table, filter).asLong();
    }

    public void unpersist() {
      driver.ask("unpersist", table, filter);
    }

    public boolean isCached() {
      return driver.ask("isCached", table, filter).asBoolean();
    }

    public List<List<String>> rows() {
      return JSON.convertValue(
          driver.ask("collect", table, filter), new TypeReference<List<List<String>>>() {});
    }
  }

  @Override
  public void close() {
    child.close();
  }
}
