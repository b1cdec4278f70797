package io.freshstats.testing;

import io.freshstats.testing.guests.JsonLines;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Spark sessions in a JVM of their own, for tests of how sessions begin, inherit settings and end.
 * Unlike {@link Spark}, this starts no session by itself. Each answer is text.
 */
public final class Sessions implements AutoCloseable {
  private final Child child;
  private final JsonLines driver;
  private int sessions;

  private Sessions(Path directory, String classpath, Map<String, String> properties) {
    List<String> command = Spark.Version.V3_5.java("-Xmx2g", "-Djava.io.tmpdir=" + directory);
    command.add("-Dlog4j2.configurationFile=child-log4j2.properties");
    properties.forEach((key, value) -> command.add("-D" + key + "=" + value));
    command.add(SessionDriver.class.getName());
    ProcessBuilder process = new ProcessBuilder(command).directory(directory.toFile());
    Path classes = Runtimes.TARGET.resolve("test-classes");
    process.environment().put("CLASSPATH", classpath + ":" + Runtimes.PACKAGED_JAR + ":" + classes);
    process.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
    child = Child.startPiped(process, directory.resolve("sessions.log"));
    driver = new JsonLines(child.process(), child::logTail, Spark.QueryException::new);
  }

  /** Starts Spark 3.5 with the settings as system properties, which is what spark-submit does. */
  public static Sessions local(Path directory, Map<String, String> settings) {
    Map<String, String> all = new HashMap<>(settings);
    all.put("spark.master", "local[2]");
    all.put("spark.ui.enabled", "false");
    all.put("spark.driver.host", "127.0.0.1");
    all.put("spark.sql.shuffle.partitions", "2");
    all.put("spark.hadoop.hive.exec.scratchdir", directory.resolve("scratch").toString());
    return new Sessions(
        directory, Spark.Version.V3_5.classpath() + ":" + Runtimes.classpath("jdbc-drivers"), all);
  }

  /** Starts the Connect client of a Spark distribution. */
  public static Sessions connectClient(Path directory, Path sparkHome) {
    return new Sessions(
        directory, sparkHome + "/jars/connect-repl/*:" + sparkHome + "/jars/*", Map.of());
  }

  /** Calls the builder's {@code getOrCreate} with these options. */
  public Session build(Map<String, String> options) {
    Session session = new Session();
    session.ask("build", options.entrySet().stream().map(Object::toString).toArray(String[]::new));
    return session;
  }

  public Session connect(int port, String user) {
    Session session = new Session();
    session.ask("connect", "sc://127.0.0.1:" + port + "/;user_id=" + user);
    return session;
  }

  public String log() {
    return child.log();
  }

  @Override
  public void close() {
    child.close();
  }

  /** One session. */
  public final class Session {
    private final String name = "session" + ++sessions;

    private Session() {}

    public String sql(String statement) {
      return ask("sql", statement);
    }

    /** Plans a query, which {@link #runPlanned} runs later. */
    public void plan(String query) {
      ask("plan", query);
    }

    public String runPlanned() {
      return ask("run");
    }

    /** The plan that adaptive execution has ended the planned query with. */
    public String finalPlan() {
      return ask("finalPlan");
    }

    /** Runs the job, and returns its result. */
    public String analyze(String table) {
      return ask("analyze", table);
    }

    public void set(String key, String value) {
      ask("set", key, value);
    }

    public void unset(String key) {
      ask("unset", key);
    }

    public String get(String key) {
      return ask("get", key);
    }

    public String getAll() {
      return ask("getAll");
    }

    public Session newSession() {
      return derive("new");
    }

    public Session cloneSession() {
      return derive("clone");
    }

    /** Stops the session's SparkContext. */
    public void stop() {
      ask("stop");
    }

    private Session derive(String how) {
      Session derived = new Session();
      ask(how, derived.name);
      return derived;
    }

    private String ask(String command, String... arguments) {
      return driver
          .ask(Stream.concat(Stream.of(command, name), Stream.of(arguments)).toArray(String[]::new))
          .asText();
    }
  }
}
