package io.freshstats.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import io.freshstats.testing.Spark;
import io.freshstats.testing.Tpch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/**
 * A suite of queries on several sides. A side is a way to run Spark, with tables of its own that
 * share their files with those of the other sides.
 */
final class QueryBenchmark {
  /** The listener leaves the databases of the two peers alone. */
  private enum Side {
    STOCK("Stock", "peer_stock", false, false),
    LISTENER("Listener", "listener", false, false),
    ANALYZE("ANALYZE and CBO", "peer_analyze", true, false),
    EVERYTHING("Everything", "extension", true, true);

    final String title;
    final String database;
    final boolean costBased;
    final boolean extension;

    Side(String title, String database, boolean costBased, boolean extension) {
      this.title = title;
      this.database = database;
      this.costBased = costBased;
      this.extension = extension;
    }
  }

  /** The runs of one query on one side. */
  private static final class Runs {
    final Samples first = new Samples();
    final Samples repeated = new Samples();
    long shuffledBytes;
  }

  private static final int ROUNDS = Integer.getInteger("freshstats.test.rounds", 1);
  private static final List<Side> SIDES = List.of(Side.values());
  private static final List<Side> PEERS = List.of(Side.STOCK, Side.LISTENER, Side.ANALYZE);
  private static final double MEGABYTE = 1 << 20;

  private final Spark spark;

  /** The database that the suite was loaded into. */
  private final String source;

  private final Map<String, Map<Side, Runs>> runsByQuery = new LinkedHashMap<>();

  private final Samples checkingMillis = new Samples();
  private final Samples planningMillis = new Samples();

  private QueryBenchmark(Spark spark, String source) {
    this.spark = spark;
    this.source = source;
  }

  static void run(Path directory, Suite suite) throws Exception {
    Map<String, String> settings = new HashMap<>(Spark.SKIPPING);
    settings.put("spark.sql.shuffle.partitions", "200");
    // As for a person's queries, which come at longer intervals than a benchmark's.
    settings.put("spark.freshstats.refresh.interval", "250ms");
    // By default Spark starts one task for each directory that it lists.
    settings.put("spark.sql.sources.parallelPartitionDiscovery.parallelism", "2");
    try (Lake lake = new Lake(directory, config -> config);
        Spark spark = lake.startSpark(settings)) {
      lake.database.storeSettings().forEach(spark::set);
      Report.step("Loading and analyzing " + suite.title);
      suite.load(spark, directory);
      QueryBenchmark benchmark = new QueryBenchmark(spark, suite.database());
      benchmark.shareTables(directory);
      lake.awaitIdle();
      benchmark.compare(suite.queries(spark));
      benchmark.summarize(suite.title);
      assertThat(spark.warnings()).isEmpty();
    }
  }

  private String databaseOf(Side side) {
    return side.database + "_" + source;
  }

  private void shareTables(Path data) {
    for (Side side : SIDES) {
      for (String name : Tpch.share(spark, data, source, databaseOf(side))) {
        if (side == Side.ANALYZE) {
          spark.sql("ANALYZE TABLE " + name + " COMPUTE STATISTICS FOR ALL COLUMNS");
        } else if (side == Side.EVERYTHING) {
          spark.analyze(name);
        }
      }
    }
  }

  private void compare(Map<String, Callable<String>> queries) throws Exception {
    Report.table(cells("Query: first run, repeated, MB shuffled", side -> side.title));
    // A session's first use of a table lists its files, which no one query should be charged for.
    for (Side side : SIDES) {
      use(side);
      for (List<String> table : spark.sql("SHOW TABLES")) {
        if (!table.get(0).isEmpty()) {
          spark.sql("SELECT * FROM " + table.get(1) + " LIMIT 1");
        }
      }
    }
    int turn = 0;
    for (Map.Entry<String, Callable<String>> query : queries.entrySet()) {
      Map<Side, Runs> runs = Maps.toMap(SIDES, side -> new Runs());
      Set<List<List<String>>> results = new HashSet<>();
      // Whichever side came first would pay for the JVM's first use of the query's operators.
      use(Side.ANALYZE);
      spark.sql(query.getValue().call());
      for (int round = 0; round < ROUNDS; round++, turn++) {
        for (int i = 0; i < SIDES.size(); i++) {
          Side side = SIDES.get((turn + i) % SIDES.size());
          results.add(measure(side, query.getValue(), runs.get(side)));
        }
      }
      assertThat(results).as("results of query %s", query.getKey()).hasSize(1);
      use(Side.EVERYTHING);
      Spark.Overhead overhead = spark.overheadOf(query.getValue().call());
      checkingMillis.add(overhead.checking());
      planningMillis.add(overhead.planning());
      runsByQuery.put(query.getKey(), runs);
      Report.row((Object[]) cells(query.getKey(), side -> describe(runs.get(side))));
    }
  }

  private void use(Side side) {
    spark.sql("USE " + databaseOf(side));
    spark.set("spark.sql.cbo.enabled", side.costBased);
    spark.set("spark.sql.cbo.joinReorder.enabled", side.costBased);
    spark.set("spark.freshstats.enabled", side.extension);
  }

  /** Runs a query without any generated code from before, and then again with its own. */
  private List<List<String>> measure(Side side, Callable<String> text, Runs runs) throws Exception {
    use(side);
    String query = text.call();
    spark.forgetGeneratedCode();
    long shuffledBefore = spark.shuffledBytes();
    List<List<String>> rows = new ArrayList<>();
    runs.first.add(Samples.millis(() -> rows.addAll(spark.sql(query))));
    runs.shuffledBytes = spark.shuffledBytes() - shuffledBefore;
    runs.repeated.add(Samples.millis(() -> spark.sql(query)));
    return rows;
  }

  private static String describe(Runs runs) {
    return describe(runs.first.median(), runs.repeated.median(), (double) runs.shuffledBytes);
  }

  private static String describe(double first, double repeated, double shuffledBytes) {
    return "%s; %s; %d"
        .formatted(
            Samples.format(first), Samples.format(repeated), Math.round(shuffledBytes / MEGABYTE));
  }

  private void summarize(String title) throws IOException {
    ToDoubleFunction<Side> first = side -> geometricMean(side, runs -> runs.first);
    ToDoubleFunction<Side> repeated = side -> geometricMean(side, runs -> runs.repeated);
    Report.row(
        (Object[])
            cells(
                "geometric means, and the sum",
                side ->
                    describe(
                        first.applyAsDouble(side),
                        repeated.applyAsDouble(side),
                        runsOf(side).mapToDouble(runs -> runs.shuffledBytes).sum())));
    Report.row((Object[]) cells("shuffles 10% and 1 MB more than another", this::heavyQueries));
    Report.table("In the extension", "Checking for other writers", "All the rest");
    Report.row("one query", checkingMillis, planningMillis);
    for (Side peer : PEERS) {
      Report.compare(
          title + " with everything, beside " + peer.title,
          first.applyAsDouble(Side.EVERYTHING),
          first.applyAsDouble(peer));
    }
  }

  /** The queries in which a side shuffles clearly more than the best side without the extension. */
  private String heavyQueries(Side side) {
    return Maps.filterValues(
            runsByQuery,
            runs ->
                PEERS.stream()
                    .anyMatch(
                        peer ->
                            runs.get(side).shuffledBytes
                                > 1.1 * runs.get(peer).shuffledBytes + MEGABYTE))
        .keySet()
        .toString();
  }

  private double geometricMean(Side side, Function<Runs, Samples> times) {
    return Math.exp(
        runsOf(side)
            .mapToDouble(runs -> Math.log(times.apply(runs).median()))
            .average()
            .orElseThrow());
  }

  private Stream<Runs> runsOf(Side side) {
    return runsByQuery.values().stream().map(runs -> runs.get(side));
  }

  private static String[] cells(String label, Function<Side, String> ofSide) {
    return Stream.concat(Stream.of(label), SIDES.stream().map(ofSide)).toArray(String[]::new);
  }
}
