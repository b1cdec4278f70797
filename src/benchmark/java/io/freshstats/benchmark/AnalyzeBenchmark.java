package io.freshstats.benchmark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.testing.Jmx;
import io.freshstats.testing.Spark;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Column statistics of 1,000 partitions, from nothing, after one more and after a new column, in
 * one warm session.
 */
final class AnalyzeBenchmark {
  private static final int PARTITIONS = 1000;
  private static final int ROWS_PER_PARTITION = 20_000;
  static final String COLUMNS =
      """
      id, pmod(hash(id), 1000000) AS customer, pmod(hash(id, 1), 5000) AS item, int(id % 50) AS quantity,
      CAST(pmod(hash(id, 2), 100000) / 100 AS DECIMAL(10, 2)) AS price, hash(id, 3) / 7 AS score,
      date_add(DATE '2020-01-01', int(id % 365)) AS shipped, concat('city ', id % 300) AS city,
      hex(xxhash64(id)) AS token, id % 3 = 0 AS returned
      """;

  private final Lake lake;
  private final Spark spark;
  private int partitions = PARTITIONS;
  private String addedColumns = "";
  private String growingTable = "peer_sales";

  private AnalyzeBenchmark(Lake lake, Spark spark) {
    this.lake = lake;
    this.spark = spark;
  }

  static void run(Path directory) throws Exception {
    try (Lake lake = new Lake(directory, config -> config);
        Spark spark = lake.startSpark(Map.of())) {
      AnalyzeBenchmark benchmark = new AnalyzeBenchmark(lake, spark);
      benchmark.compareTimes();
      benchmark.compareHeaps();
    }
  }

  /** Named so that the listener leaves it alone, which takes the same time from both sides. */
  private void create(String table, String columns, int count, int rows) {
    spark.sql(
        "CREATE TABLE %s USING parquet PARTITIONED BY (p) AS SELECT %s, int(id DIV %d) AS p FROM range(0, %d, 1, %d)"
            .formatted(table, columns, rows, (long) count * rows, count / 10));
  }

  private void compareTimes() throws Exception {
    create("peer_warm", COLUMNS, 50, ROWS_PER_PARTITION);
    Samples.inTurn(2, 0, () -> theirs("peer_warm"), () -> first("peer_warm"));
    create("peer_sales", COLUMNS, PARTITIONS, ROWS_PER_PARTITION);
    List<Samples> whole =
        Samples.inTurn(0, 3, () -> theirs("peer_sales"), () -> first("peer_sales"));
    Samples incremental = Samples.inTurn(1, 5, this::afterOneMore).get(0);

    Samples widened = Samples.inTurn(0, 5, this::afterNewColumn).get(0);
    // Under this name the listener serves the table, and each partition's statistics go to Trino
    // too.
    spark.sql("ALTER TABLE peer_sales RENAME TO sales");
    growingTable = "sales";
    lake.awaitIdle();
    assertThat(spark.analyze(growingTable).scanned()).as("after the rename").isZero();
    Samples delivered = Samples.inTurn(1, 5, this::afterNewColumn).get(0);
    double peer = whole.get(0).median();
    Report.table(
        "1,000 partitions of 20,000 rows and 10 columns", "Time", "As a multiple of ANALYZE");
    Report.row("ANALYZE ... FOR ALL COLUMNS", whole.get(0), "");
    Report.row(
        "first run",
        whole.get(1),
        Report.compare("first analysis, beside ANALYZE", whole.get(1).median(), peer));
    Report.row(
        "after one new partition",
        incremental,
        Report.compare(
            "analysis after one new partition, beside ANALYZE", incremental.median(), peer));
    Report.row(
        "after a new column and one new partition",
        widened,
        Report.compare("analysis after a new column, beside ANALYZE", widened.median(), peer));
    Report.row(
        "the same with the listener",
        delivered,
        Report.compare(
            "analysis after a new column with the listener, beside ANALYZE",
            delivered.median(),
            peer));
  }

  private double afterNewColumn() throws Exception {
    String column = "added" + partitions;
    spark.sql("ALTER TABLE " + growingTable + " ADD COLUMNS (" + column + " BIGINT)");
    addedColumns += ", id AS " + column;
    return afterOneMore();
  }

  private double theirs(String table) throws Exception {
    spark.sql("REFRESH TABLE " + table);
    return Samples.millis(
        () -> spark.sql("ANALYZE TABLE " + table + " COMPUTE STATISTICS FOR ALL COLUMNS"));
  }

  private double first(String table) throws Exception {
    useEmptyStore();
    return Samples.millis(() -> spark.analyze(table));
  }

  private void useEmptyStore() {
    Path store = lake.metastore.directory().resolve("store" + System.nanoTime());
    spark.set("spark.freshstats.store.url", "jdbc:derby:" + store);
  }

  private double afterOneMore() throws Exception {
    long start = (long) partitions * ROWS_PER_PARTITION;
    spark.sql(
        "INSERT INTO %s PARTITION (p = %d) SELECT %s FROM range(%d, %d, 1, 1)"
            .formatted(
                growingTable,
                partitions++,
                COLUMNS + addedColumns,
                start,
                start + ROWS_PER_PARTITION));
    lake.awaitIdle();
    return Samples.millis(() -> assertThat(spark.analyze(growingTable).scanned()).isEqualTo(1));
  }

  /** One batch holds all of the smaller table, and a tenth of the larger. */
  private void compareHeaps() throws Exception {
    String columns =
        IntStream.range(0, 40).mapToObj(i -> "hash(id, " + i + ") AS c" + i).collect(joining(", "));
    Report.table(
        "Partitions of 2,000 rows and 40 columns", "Time", "Growth of Spark's heap at most, MB");
    for (int count : List.of(100, 1000)) {
      String table = "peer_wide" + count;
      create(table, columns, count, 2000);
      useEmptyStore();
      Jmx jmx = spark.jmx();
      long before = jmx.liveHeapBytes();
      long greatest = before;
      long start = System.nanoTime();
      CompletableFuture<Spark.Analysis> run =
          CompletableFuture.supplyAsync(() -> spark.analyze(table));
      while (!run.isDone()) {
        Thread.sleep(1000);
        greatest = Math.max(greatest, jmx.liveHeapBytes());
      }
      Report.row(
          run.join().scanned(), (System.nanoTime() - start) / 1e6, (greatest - before) / 1048576.0);
    }
  }
}
