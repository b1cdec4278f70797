package io.freshstats.benchmark;

import io.freshstats.testing.Client;
import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A Spark INSERT into one of 1,000 partitions, after which Spark should know the table's size. */
final class InsertBenchmark {
  private static final String AUTO_UPDATE = "spark.sql.statistics.size.autoUpdate.enabled";

  private InsertBenchmark() {}

  static void run(Path directory) throws Exception {
    try (Lake lake = new Lake(directory, config -> config);
        Spark spark = lake.startSpark(Map.of())) {
      for (String table : List.of("peer_stock", "peer_auto", "fresh")) {
        lake.create(table, Lake.writePartitions(directory.resolve(table), 1000), 1000);
      }
      lake.announce("fresh");
      lake.awaitRows("fresh", 1000);
      Samples.inTurn(
          15, 0, () -> insert(lake, spark, "peer_stock"), () -> insert(lake, spark, "fresh"));
      List<Samples> times =
          Samples.inTurn(
              1,
              9,
              () -> insert(lake, spark, "peer_stock"),
              () -> insert(lake, spark, "peer_auto"),
              () -> insert(lake, spark, "fresh"));
      double ours = times.get(2).median();
      Report.table("INSERT of 1,000,000 rows", "Time", "Ours as a multiple");
      Report.row(
          "stock",
          times.get(0),
          Report.compare("Spark INSERT, beside stock", ours, times.get(0).median(), 1.15));
      Report.row(
          "autoUpdate",
          times.get(1),
          Report.compare("Spark INSERT, beside autoUpdate", ours, times.get(1).median(), 1));
      Report.row("with the listener", times.get(2), "");

      Client client = lake.metastore.client();
      List<Samples> alters =
          Samples.inTurn(
              2,
              9,
              () -> Samples.millis(() -> client.announceWrite("peer_stock")),
              () -> Samples.millis(() -> client.announceWrite("fresh")));
      Report.row("the closing alter_table alone, stock", alters.get(0), "");
      Report.row("the same, waiting for the look at 1,000 partitions", alters.get(1), "");
    }
  }

  private static double insert(Lake lake, Spark spark, String table) throws Exception {
    spark.set(AUTO_UPDATE, table.equals("peer_auto"));
    double millis =
        Samples.millis(
            () ->
                spark.sql(
                    "INSERT INTO " + table + " PARTITION (p = 7) SELECT id FROM range(1000000)"));
    lake.awaitIdle();
    return millis;
  }
}
