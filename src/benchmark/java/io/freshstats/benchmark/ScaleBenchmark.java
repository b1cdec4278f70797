package io.freshstats.benchmark;

import static io.freshstats.testing.Client.partitionOf;

import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.Release;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.hive.metastore.api.Table;

/** Tables of 10,000 and 100,000 partitions in a metastore with 1 GB of heap. */
final class ScaleBenchmark {
  private static final int ADDED = 100;
  private static final double MEGABYTE = 1 << 20;

  private ScaleBenchmark() {}

  static void run(Path directory) throws Exception {
    Path data = Lake.writePartitions(directory.resolve("data"), 100_000 + ADDED);
    Report.table(
        "Partitions",
        "Backfill",
        "Our heap at most, MB",
        "Second sweep",
        "Files opened",
        "Writes",
        "Audit in 256 MB");
    for (int partitions : List.of(10_000, 100_000)) {
      try (Lake lake =
          new Lake(directory.resolve("lake" + partitions), MetastoreConfig::withoutListener)) {
        Table table = lake.create("large", data, partitions);
        backfill(lake, partitions);
        if (partitions == 100_000) {
          addToLargeAndSmall(lake, table, partitions, lake.create("small", data, 100));
        }
      }
    }
  }

  /** The first sweep of a catalog of a million partitions, in ten tables over the same files. */
  static void millionPartitions(Path directory) throws Exception {
    Path data = Lake.writePartitions(directory.resolve("data"), 100_000);
    try (Lake lake = new Lake(directory, MetastoreConfig::withoutListener)) {
      for (int table = 0; table < 10; table++) {
        lake.create("t" + table, data, 100_000);
      }
      long stockHeap = restartWithListener(lake.metastore);
      AtomicLong heap = new AtomicLong();
      double millis = Samples.millis(() -> awaitSweep(lake, heap));
      for (int table = 0; table < 10; table++) {
        lake.awaitRows("t" + table, 100_000);
      }
      Report.table("Partitions", "Backfill", "Our heap at most, MB");
      Report.row("1,000,000", millis, (heap.get() - stockHeap) / MEGABYTE);
    }
  }

  /** Returns the heap that the metastore needs without the listener. */
  private static long restartWithListener(Metastore metastore) throws IOException {
    metastore.restart();
    long stockHeap = metastore.jmx().liveHeapBytes();
    // At the default rate the time would only repeat the setting.
    metastore.config().withListener().set("hive.freshstats.sweep.rate", "1000000");
    metastore.restart();
    return stockHeap;
  }

  private static void backfill(Lake lake, int partitions) throws Exception {
    Metastore metastore = lake.metastore;
    long stockHeap = restartWithListener(metastore);
    AtomicLong heap = new AtomicLong();
    double first = Samples.millis(() -> awaitSweep(lake, heap));
    lake.awaitRows("large", partitions);
    metastore.restart();
    double second = Samples.millis(() -> awaitSweep(lake, heap));
    long opened = lake.listener().getFilesRead();
    long written = metastore.jmx().outcome("written");

    Release command = Release.checkout().onHostOf(metastore).with("FRESHSTATS_OPTS", "-Xmx256m");
    double audit =
        Samples.millis(() -> command.run("audit", "--uri", metastore.uri()).exitsWith(0));
    Report.row(
        "%,d".formatted(partitions),
        first,
        (heap.get() - stockHeap) / MEGABYTE,
        second,
        opened,
        written,
        audit);
  }

  /** Forces a full collection every two seconds, to see what is really held. */
  private static void awaitSweep(Lake lake, AtomicLong greatestHeap) throws InterruptedException {
    for (int tick = 0; lake.listener().getSweepsCompleted() == 0; tick++) {
      Thread.sleep(50);
      if (tick % 40 == 10) {
        greatestHeap.accumulateAndGet(lake.metastore.jmx().liveHeapBytes(), Math::max);
      }
    }
    greatestHeap.accumulateAndGet(lake.metastore.jmx().liveHeapBytes(), Math::max);
  }

  private static void addToLargeAndSmall(Lake lake, Table large, int partitions, Table small)
      throws Exception {
    lake.announce("small");
    lake.awaitRows("small", 100);
    Adder toSmall = new Adder(lake, small, 100);
    Adder toLarge = new Adder(lake, large, partitions);
    List<Samples> times = Samples.inTurn(ADDED / 2, ADDED / 2, toSmall, toLarge);
    Report.table(
        "add_partition until the totals are stored",
        "Time",
        "SQL statements",
        "File-system calls of ours");
    Report.row(
        "in a table of 100", times.get(0), toSmall.statements.median(), toSmall.calls.median());
    Report.row(
        "in a table of 100,000", times.get(1), toLarge.statements.median(), toLarge.calls.median());
    Report.compare(
        "add_partition among 100,000, beside 100", times.get(1).median(), times.get(0).median());
  }

  private static final class Adder implements Callable<Double> {
    final Samples statements = new Samples();
    final Samples calls = new Samples();
    private final Lake lake;
    private final Table table;
    private int partitions;

    Adder(Lake lake, Table table, int partitions) {
      this.lake = lake;
      this.table = table;
      this.partitions = partitions;
    }

    @Override
    public Double call() throws Exception {
      // Long enough for the listener to take the event at once, and not gather it with the next.
      Thread.sleep(200);
      Lake.Load before = lake.load();
      long callsBefore = fileSystemCalls();
      double millis =
          Samples.millis(
              () -> {
                lake.metastore.client().thrift.add_partition(partitionOf(table, partitions++));
                lake.awaitRows(table.getTableName(), partitions);
              });
      calls.add((double) (fileSystemCalls() - callsBefore));
      statements.add((double) lake.load().since(before).statements());
      return millis;
    }

    private long fileSystemCalls() {
      return lake.listener().getListings() + lake.listener().getFilesRead();
    }
  }
}
