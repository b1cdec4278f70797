package io.freshstats.benchmark;

import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * A Spark INSERT into one of 1,000 partitions, after which Spark should know the table's size. Each
 * side has a metastore, a database and a Spark session of its own.
 */
final class InsertBenchmark {
  private static final String AUTO_UPDATE = "spark.sql.statistics.size.autoUpdate.enabled";
  private static final String INSERT =
      "INSERT INTO t PARTITION (p = 7) SELECT id FROM range(1000000)";

  private InsertBenchmark() {}

  static void run(Path directory) throws Exception {
    try (Lake stock = new Lake(directory.resolve("stock"), MetastoreConfig::withoutListener);
        Lake fresh = new Lake(directory.resolve("fresh"), config -> config);
        Spark onStock = stock.startSpark(Map.of());
        Spark onFresh = fresh.startSpark(Map.of())) {
      stock.create("t", Lake.writePartitions(directory.resolve("stock/t"), 1000), 1000);
      fresh.create("t", Lake.writePartitions(directory.resolve("fresh/t"), 1000), 1000);
      fresh.announce("t");
      fresh.awaitRows("t", 1000);
      Callable<Double> stockInsert = () -> Samples.millis(() -> onStock.sql(INSERT));
      Callable<Double> ourInsert =
          () -> {
            double millis = Samples.millis(() -> onFresh.sql(INSERT));
            // Work that is left over must not slow the other side down.
            fresh.awaitIdle();
            return millis;
          };
      List<Samples> inARow = Samples.inTurn(60, 41, stockInsert, ourInsert);
      List<Samples> apart = Samples.inTurn(5, 21, afterPause(stockInsert), afterPause(ourInsert));
      onStock.set(AUTO_UPDATE, true);
      Samples autoUpdate = Samples.inTurn(1, 5, stockInsert).get(0);

      Report.table("INSERT of 1,000,000 rows", "Stock", "Ours", "Ratio");
      row("one after another", inARow.get(0), inARow.get(1));
      row("into a quiet table", apart.get(0), apart.get(1));
      row("stock with autoUpdate", autoUpdate, apart.get(1));
    }
  }

  private static void row(String how, Samples stock, Samples ours) throws IOException {
    Report.row(
        how, stock, ours, Report.compare("Spark INSERT, " + how, ours.median(), stock.median()));
  }

  /** Waits until the next read of the table has it checked, and then measures. */
  private static Callable<Double> afterPause(Callable<Double> insert) {
    return () -> {
      Lake.letChecksLapse();
      return insert.call();
    };
  }
}
