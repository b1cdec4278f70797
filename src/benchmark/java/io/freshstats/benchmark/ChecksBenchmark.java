package io.freshstats.benchmark;

import static io.freshstats.testing.Figures.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Client;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.Spark;
import io.freshstats.testing.guests.SlowFileSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.UnaryOperator;
import org.apache.thrift.TException;

/** What readers get, and what their checks cost, on an object store that has no flat listing. */
final class ChecksBenchmark {
  private static final String SPARK_SIZE = "spark.sql.statistics.totalSize";
  private static final int TABLES_PER_JOIN = 4;

  private ChecksBenchmark() {}

  /** Counts the reads of one period, and those that got no size. */
  private static final class Reads {
    private final LongAdder all = new LongAdder();
    private final LongAdder unsized = new LongAdder();
    private final Lake lake;
    private final long listingsBefore;
    private final long startedAt = System.nanoTime();

    Reads(Lake lake) {
      this.lake = lake;
      this.listingsBefore = lake.listener().getListings();
    }

    void read(Client client, String table) throws TException {
      String size = client.parametersAsRead(table).getOrDefault(SPARK_SIZE, "" + Long.MAX_VALUE);
      all.increment();
      unsized.add(Long.parseLong(size) == Long.MAX_VALUE ? 1 : 0);
    }

    double seconds() {
      return (System.nanoTime() - startedAt) / 1e9;
    }

    void report(String label) {
      Report.row(
          label,
          all.sum(),
          unsized.sum(),
          (lake.listener().getListings() - listingsBefore) / seconds());
    }
  }

  private static Map<String, String> slowFileSystem(Path directory, int millis) throws IOException {
    return Map.of(
        "fs.slow.impl", SlowFileSystem.class.getName(),
        "fs.slow.millis", "" + millis,
        "fs.slow.calls", Files.createFile(directory.resolve("calls")).toString());
  }

  private static Lake lakeOn(
      Map<String, String> fileSystem, Path directory, UnaryOperator<MetastoreConfig> more)
      throws Exception {
    return new Lake(
        directory,
        config ->
            more.apply(
                config
                    .setAll(fileSystem)
                    .set("hive.freshstats.schemes", "file,slow")
                    .set("hive.freshstats.object.stores", "slow")));
  }

  private static Spark sparkOn(Map<String, String> fileSystem, Lake lake) throws IOException {
    Map<String, String> settings = new HashMap<>();
    fileSystem.forEach((key, value) -> settings.put("spark.hadoop." + key, value));
    return lake.startSpark(settings);
  }

  /**
   * Small tables of 365 and 20,000 partitions: first only read, and then also written each minute.
   */
  static void wideTables(Path directory) throws Exception {
    Map<String, String> slow = slowFileSystem(directory, 50);
    try (Lake lake = lakeOn(slow, directory, config -> config);
        Spark spark = sparkOn(slow, lake)) {
      Report.table("Table", "Reads", "Without a size", "Listings a second");
      for (int partitions : List.of(365, 20_000)) {
        String table = "t" + partitions;
        lake.create(
            table,
            "slow://" + Lake.writePartitions(directory.resolve(table), partitions),
            partitions);
        lake.announce(table);
        lake.awaitRows(table, partitions);
        String label = "%,d partitions".formatted(partitions);
        readEvery(5000, 120, lake, table).report(label + ", read every 5 s");

        ScheduledExecutorService writer = Executors.newSingleThreadScheduledExecutor();
        Future<?> inserts =
            writer.scheduleAtFixedRate(
                () -> spark.sql("INSERT INTO " + table + " PARTITION (p = 7) VALUES (1)"),
                0,
                1,
                TimeUnit.MINUTES);
        readEvery(1000, 235, lake, table)
            .report(label + ", read every second, an INSERT every minute");
        assertThat(inserts).as("the inserts, which end only by a failure").isNotDone();
        writer.shutdownNow();
        lake.retire(table);
      }
    }
  }

  /**
   * Starts reads at a fixed rate, each on its own connection, so that a wait does not thin them
   * out.
   */
  private static Reads readEvery(long millis, int seconds, Lake lake, String table)
      throws Exception {
    Reads reads = new Reads(lake);
    ExecutorService clients = Executors.newCachedThreadPool();
    List<Future<?>> started = new ArrayList<>();
    while (reads.seconds() < seconds) {
      started.add(
          clients.submit(
              () -> {
                try (Client client = lake.metastore.newClient()) {
                  reads.read(client, table);
                }
                return true;
              }));
      Thread.sleep(millis);
    }
    for (Future<?> read : started) {
      read.get();
    }
    clients.shutdown();
    return reads;
  }

  /** One Spark session plans a join of 4 of 40 small tables every second, for five minutes. */
  static void joins(Path directory) throws Exception {
    Map<String, String> slow = slowFileSystem(directory, 100);
    String data = "slow://" + Lake.writePartitions(directory.resolve("data"), 40);
    try (Lake stock = lakeOn(slow, directory.resolve("stock"), MetastoreConfig::withoutListener);
        Lake fresh = lakeOn(slow, directory.resolve("fresh"), config -> config);
        Spark onStock = sparkOn(slow, stock);
        Spark onFresh = sparkOn(slow, fresh)) {
      // Spark caches a converted table with its first size. Through the SerDe it asks for each
      // query.
      onStock.set("spark.sql.hive.convertMetastoreParquet", false);
      onFresh.set("spark.sql.hive.convertMetastoreParquet", false);
      stock.createUnpartitioned(data, 40);
      // A stock metastore records the size of a table that is created over its files.
      stock.execute(
          "insert into \"TABLE_PARAMS\" select \"TBL_ID\", 'totalSize', '%d' from \"TBLS\""
              .formatted(Files.size(directory.resolve("data/p=0/data.parquet"))));
      List<String> tables = createMeasured(fresh, data, 40);
      Random random = new Random(1);
      Reads period = new Reads(fresh);
      int queries = 0;
      int stockBroadcasts = 0;
      int lost = 0;
      while (period.seconds() < 300) {
        Collections.shuffle(tables, random);
        String query =
            "SELECT * FROM range(1000000000)"
                + tables.stream()
                    .limit(TABLES_PER_JOIN)
                    .map(" JOIN %s USING (id)"::formatted)
                    .collect(joining());
        int expected = broadcasts(onStock.plan(query));
        stockBroadcasts += expected;
        lost += Math.max(0, expected - broadcasts(onFresh.plan(query)));
        Thread.sleep(Math.max(0, (long) ((++queries - period.seconds()) * 1000)));
      }
      Report.table("Queries", "Broadcasts on stock", "Lost with FreshStats", "Listings a second");
      Report.row(
          queries,
          stockBroadcasts,
          lost,
          (fresh.listener().getListings() - period.listingsBefore) / period.seconds());
    }
  }

  private static int broadcasts(String plan) {
    return plan.split("BroadcastHashJoin", -1).length - 1;
  }

  /** Creates unpartitioned tables, has a sweep measure them, and returns their names. */
  private static List<String> createMeasured(Lake lake, String data, int tables) throws Exception {
    lake.createUnpartitioned(data, tables);
    lake.metastore.restart();
    eventually()
        .atMost(Duration.ofMinutes(10))
        .until(
            () ->
                lake.listener().getSweepsCompleted() > 0 && lake.listener().getQueuedTables() == 0);
    return new ArrayList<>(lake.metastore.client().thrift.get_tables("default", "t*"));
  }

  /** 200 clients read tables at random from 3,000, without a pause, for two minutes. */
  static void manyClients(Path directory) throws Exception {
    String data = "slow://" + Lake.writePartitions(directory.resolve("data"), 3000);
    try (Lake lake = lakeOn(slowFileSystem(directory, 50), directory, config -> config)) {
      List<String> tables = createMeasured(lake, data, 3000);
      Reads reads = new Reads(lake);
      Callable<Boolean> reader =
          () -> {
            try (Client client = lake.metastore.newClient()) {
              while (reads.seconds() < 120) {
                reads.read(client, tables.get(ThreadLocalRandom.current().nextInt(tables.size())));
              }
            }
            return true;
          };
      ExecutorService clients = Executors.newCachedThreadPool();
      for (Future<Boolean> client : clients.invokeAll(Collections.nCopies(200, reader))) {
        client.get();
      }
      clients.shutdown();
      Report.table("Case", "Reads", "Without a size", "Listings a second");
      reads.report("200 clients, 3,000 tables");
    }
  }
}
