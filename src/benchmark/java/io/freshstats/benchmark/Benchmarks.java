package io.freshstats.benchmark;

import io.freshstats.testing.Child;
import io.freshstats.testing.Directories;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The program behind deploy/benchmark. docs/benchmarks.md has the methods and the results. */
public final class Benchmarks {
  private interface Benchmark {
    void run(Path directory) throws Exception;
  }

  private Benchmarks() {}

  /** The arguments are a directory to work in, and the names of benchmarks; none means all. */
  public static void main(String[] args) {
    Map<String, Benchmark> all = new LinkedHashMap<>();
    all.put("counting", CountingBenchmark::run);
    all.put("ddl", DdlBenchmark::run);
    all.put("read", ReadBenchmark::run);
    all.put("wide", ChecksBenchmark::wideTables);
    all.put("joins", ChecksBenchmark::joins);
    all.put("clients", ChecksBenchmark::manyClients);
    all.put("idle", IdleBenchmark::run);
    all.put("scale", ScaleBenchmark::run);
    all.put("million", ScaleBenchmark::millionPartitions);
    all.put("restart", RestartBenchmark::run);
    all.put("insert", InsertBenchmark::run);
    all.put("fill", FillBenchmark::run);
    all.put("analyze", AnalyzeBenchmark::run);
    all.put("onwrite", OnWriteBenchmark::run);
    all.put("trino", TrinoBenchmark::run);

    for (Suite suite : Suite.values()) {
      all.put(suite.database(), directory -> QueryBenchmark.run(directory, suite));
    }
    all.put("lookup", LookupBenchmark::run);
    all.put("logs", SuiteLogs::record);
    all.put("report", ReportBenchmark::run);
    List<String> names =
        args.length > 1 ? List.of(args).subList(1, args.length) : List.copyOf(all.keySet());
    if (!all.keySet().containsAll(names)) {
      System.err.println("Usage: deploy/benchmark [" + String.join(" | ", all.keySet()) + "]...");
      System.exit(2);
    }
    System.out.printf(
        "Java %s on %d cores. Times are in ms: the median, and in brackets the least and the"
            + " greatest.%n",
        Runtime.version(), Runtime.getRuntime().availableProcessors());
    int status = 0;
    for (String name : names) {
      Path directory = Path.of(args[0], name);
      try {
        Report.step(name);
        all.get(name).run(Files.createDirectories(directory));
        Report.step("The chart is in " + Report.drawChart());
      } catch (Exception | AssertionError e) {
        if (Child.isExiting()) {
          return;
        }
        e.printStackTrace();
        status = 1;
      }
      Directories.delete(directory);
    }
    System.exit(status);
  }
}
