package io.freshstats.benchmark;

import static io.freshstats.testing.Client.partitionOf;

import io.freshstats.testing.MetastoreConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.thrift.TException;

/** What the listener costs a client that adds partitions, and how soon their figures follow. */
final class DdlBenchmark {
  private static final int CALLS_IN_A_ROW = 50;
  private static final int WARM_UPS = 80;
  private static final int ROUNDS = 20;

  private final Lake lake;
  private final Path data;
  private final boolean listening;
  private final Table table;
  private final Samples singleCalls = new Samples();
  private int partitions;
  private int batches;

  private DdlBenchmark(Lake lake, Path data, boolean listening) throws Exception {
    this.lake = lake;
    this.data = data;
    this.listening = listening;
    this.table = lake.create("singly", data, 0);
  }

  static void run(Path directory) throws Exception {
    Path data =
        Lake.writePartitions(directory.resolve("data"), (WARM_UPS + ROUNDS + 2) * CALLS_IN_A_ROW);
    try (Lake stock = new Lake(directory.resolve("stock"), MetastoreConfig::withoutListener);
        Lake fresh = new Lake(directory.resolve("fresh"), config -> config)) {
      DdlBenchmark without = new DdlBenchmark(stock, data, false);
      DdlBenchmark with = new DdlBenchmark(fresh, data, true);
      for (int rounds : List.of(WARM_UPS / 4, WARM_UPS * 3 / 4, ROUNDS)) {
        Samples.inTurn(0, rounds, without::addSingly, with::addSingly);
        // As on any catalog in use. PostgreSQL scans whole tables that it last saw empty.
        stock.execute("analyze");
        fresh.execute("analyze");
      }
      Samples untilCount = new Samples();
      Samples untilTotals = new Samples();
      for (int i = 0; i < 2 * CALLS_IN_A_ROW; i++) {
        with.addAndFollow(untilCount, untilTotals);
      }
      fresh.retire("singly");
      List<Samples> batches = Samples.inTurn(1, 7, without::addBatch, with::addBatch);

      Report.table(
          "add_partition",
          "Stock",
          "99th percentile",
          "Both listeners",
          "99th percentile",
          "Ratio");
      row("singly", without.singleCalls, with.singleCalls);
      row("1,000 at once", batches.get(0), batches.get(1));
      Report.table("From the call's return until", "Time");
      Report.row("the partition's count is stored", untilCount);
      Report.row("the table's totals are", untilTotals);
    }
  }

  private static void row(String how, Samples stock, Samples ours) throws IOException {
    double ratio =
        Report.compare("add_partition " + how + ", beside stock", ours.median(), stock.median());
    Report.row(how, stock, stock.percentile99(), ours, ours.percentile99(), ratio);
  }

  /** The calls follow without a pause, so the listener's work on each competes with the next. */
  private double addSingly() throws Exception {
    for (int i = 0; i < CALLS_IN_A_ROW; i++) {
      double millis = Samples.millis(this::addOne);
      if (partitions > WARM_UPS * CALLS_IN_A_ROW) {
        singleCalls.add(millis);
      }
    }
    if (listening) {
      lake.awaitRows("singly", partitions);
    }
    return 0;
  }

  private void addOne() throws TException {
    lake.metastore.client().thrift.add_partition(partitionOf(table, partitions++));
  }

  private void addAndFollow(Samples untilCount, Samples untilTotals) throws Exception {
    // Long enough for the listener to take the event at once, and not gather it with the last.
    Thread.sleep(100);
    addOne();
    double count = Samples.millis(() -> lake.awaitPartitionRows("singly", partitions - 1));
    untilCount.add(count);
    untilTotals.add(count + Samples.millis(() -> lake.awaitRows("singly", partitions)));
  }

  private double addBatch() throws Exception {
    String name = "batch" + batches++;
    Table empty = lake.create(name, data, 0);
    List<Integer> values = IntStream.range(0, 1000).boxed().toList();
    double millis = Samples.millis(() -> lake.metastore.client().addPartitions(empty, values));
    if (listening) {
      lake.awaitRows(name, values.size());
      lake.retire(name);
    }
    return millis;
  }
}
