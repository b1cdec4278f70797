package io.freshstats.testing;

import io.freshstats.spark.Analyze;
import io.freshstats.spark.shim.Scala;
import io.freshstats.testing.guests.JsonLines;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Runs in a JVM with Spark or with its Connect client, and answers {@link Sessions}. */
public final class SessionDriver {
  private final Map<String, SparkSession> sessions = new HashMap<>();
  private final Map<String, Dataset<Row>> planned = new HashMap<>();

  private SessionDriver() {}

  public static void main(String[] args) throws Exception {
    JsonLines.serve(() -> new SessionDriver()::answer);
  }

  /** A request is a command, the name of a session, and the command's arguments. */
  private Object answer(String[] request) throws ReflectiveOperationException {
    String name = request[1];
    SparkSession session = sessions.get(name);
    switch (request[0]) {
      case "build" -> sessions.put(name, build(List.of(request).subList(2, request.length)));
      case "connect" -> sessions.put(name, connect(request[2]));
      case "new" -> sessions.put(request[2], session.newSession());
      case "clone" -> sessions.put(request[2], session.cloneSession());
      case "stop" -> session.stop();
      case "set" -> session.conf().set(request[2], request[3]);
      case "unset" -> session.conf().unset(request[2]);
      case "plan" -> {
        planned.put(name, session.sql(request[2]));
        planned.get(name).queryExecution().executedPlan();
      }
      default -> {
        return read(session, request);
      }
    }
    return "";
  }

  private String read(SparkSession session, String[] request) {
    return switch (request[0]) {
      case "sql" -> session.sql(request[2]).collectAsList().toString();
      case "run" -> planned.get(request[1]).collectAsList().toString();
      case "finalPlan" ->
          planned
              .get(request[1])
              .queryExecution()
              .executedPlan()
              .toString()
              .split("== Initial", 2)[0];
      case "get" -> session.conf().get(request[2], "");
      case "getAll" -> Scala.javaMap(session.conf().getAll()).toString();
      case "analyze" -> Analyze.tables(request[2]).full().run(session).toString();
      default -> throw new IllegalArgumentException(request[0]);
    };
  }

  private static SparkSession build(List<String> options) {
    SparkSession.Builder builder = SparkSession.builder();
    options.stream()
        .map(option -> option.split("=", 2))
        .forEach(pair -> builder.config(pair[0], pair[1]));
    return builder.getOrCreate();
  }

  /** The Connect client is not among the classes that the tests are compiled with. */
  private static SparkSession connect(String address) throws ReflectiveOperationException {
    Object builder =
        Class.forName("org.apache.spark.sql.connect.SparkSession")
            .getMethod("builder")
            .invoke(null);
    builder.getClass().getMethod("remote", String.class).invoke(builder, address);
    return (SparkSession) builder.getClass().getMethod("create").invoke(builder);
  }
}
