package io.freshstats.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import com.google.common.collect.Sets;
import io.airlift.compress.zstd.ZstdInputStream;
import io.freshstats.testing.Directories;
import io.freshstats.testing.Release;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How well and how quickly {@code freshstats report} reads the logs of {@link SuiteLogs}. */
final class ReportBenchmark {
  private static final double MEGABYTE = 1 << 20;
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Pattern JOIN = Pattern.compile("(\\w+Join) \\[(.*?)\\], \\[(.*?)\\], .*");

  private ReportBenchmark() {}

  static void run(Path directory) throws Exception {
    if (!Files.exists(SuiteLogs.ROOT)) {
      SuiteLogs.record(directory);
    }
    Report.table(
        "Suite",
        "Spark",
        "Joins that became broadcasts",
        "Named",
        "Named wrongly",
        "MB saved, estimated",
        "Measured");
    for (Suite suite : SuiteLogs.SUITES) {
      for (Spark.Version version : SuiteLogs.VERSIONS) {
        compareWithWhatHappened(suite, version);
      }
    }
    Report.table("MB of logs", "The report", "MB a second", "Parsing each line as JSON", "Ratio");
    for (int copies : new int[] {40, 400}) {
      measureSpeed(directory.resolve("copies"), copies);
    }
  }

  private static JsonNode report(Path logs) throws IOException {
    return Release.checkout()
        .with("FRESHSTATS_OPTS", "-Xmx256m")
        .run("report", logs, "--json")
        .exitsWith(0)
        .json();
  }

  /** What happened is read from the logs here, and not by the code that is being judged. */
  private static void compareWithWhatHappened(Suite suite, Spark.Version version)
      throws IOException {
    Path stockLogs = SuiteLogs.directory(suite, version, SuiteLogs.Side.STOCK);
    List<JsonNode> stock = events(stockLogs);
    List<JsonNode> listener = events(SuiteLogs.directory(suite, version, SuiteLogs.Side.LISTENER));
    Set<List<Object>> turned =
        Multisets.difference(shuffledJoins(stock), shuffledJoins(listener)).elementSet();

    JsonNode report = report(stockLogs);
    Set<List<Object>> named = new HashSet<>();
    for (JsonNode query : report.get("queries")) {
      for (JsonNode join : query.get("lostBroadcasts")) {
        named.add(joinId(query, join.get("keys").asText().replace(" AND ", " ")));
      }
    }
    Report.row(
        suite.title,
        version,
        turned.size(),
        Sets.intersection(named, turned).size(),
        Sets.difference(named, turned).size(),
        report.at("/summary/estimatedShuffledBytes").asLong() / MEGABYTE,
        (shuffledBytes(stock) - shuffledBytes(listener)) / MEGABYTE);
  }

  /** A join is known by its query's name and the names of the columns in its keys. */
  private static List<Object> joinId(JsonNode query, String keys) {
    String names = keys.replaceAll("#\\d+L?|cast\\(| as \\w+\\)", "");
    return List.of(query.get("description").asText(), Set.copyOf(List.of(names.split("\\W+", 0))));
  }

  /** The joins that Spark has planned as shuffles, before adaptive execution saw any data. */
  private static Multiset<List<Object>> shuffledJoins(List<JsonNode> events) {
    Multiset<List<Object>> joins = HashMultiset.create();
    for (JsonNode event : events) {
      if (event.get("Event").asText().endsWith("SQLExecutionStart")) {
        for (String operator : event.findValuesAsText("simpleString")) {
          Matcher join = JOIN.matcher(operator);
          if (join.matches() && !join.group(1).startsWith("Broadcast")) {
            joins.add(joinId(event, join.group(2) + " " + join.group(3)));
          }
        }
      }
    }
    return joins;
  }

  private static long shuffledBytes(List<JsonNode> events) {
    return events.stream()
        .mapToLong(
            event -> event.at("/Task Metrics/Shuffle Write Metrics/Shuffle Bytes Written").asLong())
        .sum();
  }

  private static List<JsonNode> events(Path logs) throws IOException {
    List<JsonNode> events = new ArrayList<>();
    for (Path file : Directories.dataFiles(logs)) {
      events.addAll(eventsIn(file));
    }
    return events;
  }

  private static List<JsonNode> eventsIn(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return JSON.readerFor(JsonNode.class)
          .<JsonNode>readValues(file.toString().endsWith(".zstd") ? new ZstdInputStream(in) : in)
          .readAll();
    }
  }

  /** Each run is a new JVM, so its time includes the start and the compiler's warm-up. */
  private static void measureSpeed(Path logs, int copies) throws Exception {
    for (Suite suite : SuiteLogs.SUITES) {
      Path original =
          Directories.children(SuiteLogs.directory(suite, Spark.Version.V3_5, SuiteLogs.Side.STOCK))
              .get(0);
      String text = Files.readString(original);
      for (int copy = 0; copy < copies; copy++) {
        // The report reads an application only once.
        Directories.write(
            logs.resolve(suite + "-" + copy),
            text.replace("\"App ID\":\"", "\"App ID\":\"" + copy));
      }
    }
    double ours =
        Samples.millis(
            () -> assertThat(report(logs).get("applications").asInt()).isEqualTo(2 * copies));
    double parsing =
        Samples.millis(
            () -> {
              for (Path file : Directories.children(logs)) {
                assertThat(eventsIn(file)).isNotEmpty();
              }
            });
    double megabytes = Directories.bytes(logs) / MEGABYTE;
    Report.row(megabytes, ours, megabytes / ours * 1000, parsing, ours / parsing);
  }
}
