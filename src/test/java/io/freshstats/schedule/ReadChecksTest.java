package io.freshstats.schedule;

import static io.freshstats.schedule.Warehouse.HOUR;
import static io.freshstats.schedule.Warehouse.MINUTE;
import static io.freshstats.schedule.Warehouse.SECOND;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.catalog.InMemoryCatalog.Row;
import io.freshstats.files.InMemoryFiles;
import io.freshstats.stats.StoredTable;
import io.freshstats.testing.FakeClock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What readers get, and what they cost, with both listeners and the default settings. */
class ReadChecksTest {
  private static final long UNKNOWN = Long.MAX_VALUE;

  private final Warehouse warehouse = new Warehouse();
  private final FakeClock clock = warehouse.clock;
  private final InMemoryFiles files = warehouse.files;

  @Test
  void aWriteByPathToAQuietTableIsSeenByItsFirstReader() {
    Row plain = warehouse.tables("t", 1, 10).get(0);
    Row partitioned = warehouse.partitionedTable("parts", 3, 10);
    warehouse.start();
    clock.advance(HOUR);
    files.add(plain.location, "b", 39_000_000);
    files.add(partitioned.partitions.get("p=1").location, "b", 5000);

    assertThat(warehouse.read("t0")).isEqualTo(39_000_010);
    assertThat(warehouse.read("parts")).isEqualTo(5030);
  }

  @Test
  void largeSkippedAndRecentlyCheckedTablesCostNothing() {
    warehouse.tables("small", 1, 10);
    warehouse.tables("large", 1, 2_000_000_000);
    warehouse.tables("skipped", 1, 10).get(0).parameters.put("freshstats.enabled", "false");
    warehouse.start();
    warehouse.read("small0");
    clock.advance(2 * SECOND);
    int listings = files.listings;

    assertThat(warehouse.read("small0", warehouse.newCaller())).isCompletedWithValue(10L);
    assertThat(warehouse.read("large0", warehouse.newCaller()))
        .isCompletedWithValue(2_000_000_000L);
    assertThat(warehouse.read("skipped0", warehouse.newCaller())).isDone();
    assertThat(warehouse.metastore.queue.queuedTables()).isZero();
    clock.advance(HOUR);
    assertThat(files.listings).isEqualTo(listings);
  }

  @Test
  void aCopyFromJustBeforeTheChecksWriteIsNotPassed() {
    Row table = warehouse.tables("t", 1, 10).get(0);
    warehouse.start();
    files.add(table.location, "b", 20);
    StoredTable copy = warehouse.catalog.stored("t0");
    warehouse.read("t0");

    assertThat(
            warehouse
                .await(warehouse.metastore.reads.start(copy, warehouse.newCaller()))
                .number(SPARK_TOTAL_SIZE))
        .hasValue(30);
  }

  @Test
  void aStormOfReadersSharesOneCheckAndFewOfThemWait() {
    warehouse.tables("t", 1, 10);
    warehouse.start();
    files.minDelayMillis = 300;
    int listings = files.listings;
    List<CompletableFuture<Long>> readers = new ArrayList<>();
    for (int reader = 0; reader < 200; reader++) {
      readers.add(warehouse.read("t0", warehouse.newCaller()));
      clock.advance(1);
    }

    assertThat(readers).filteredOn(reader -> !reader.isDone()).hasSize(50);
    clock.advance(SECOND);
    assertThat(readers).extracting(CompletableFuture::join).containsOnly(10L, UNKNOWN);
    assertThat(files.listings - listings).isOne();
    assertThat(warehouse.outcome("check_refused")).isEqualTo(150);
  }

  @Test
  void aReaderWaitsForPendingPartitionsWithoutHavingTheOthersListed() {
    warehouse.partitionedTable("t", 20, 10);
    warehouse.start();
    warehouse.read("t");
    int listings = files.listings;
    IntStream.range(0, 5).forEach(p -> warehouse.addPartition("t", "p=new" + p, 100));

    assertThat(warehouse.read("t")).isEqualTo(700);
    assertThat(files.listings - listings).isEqualTo(5);
  }

  @Test
  void aSlowTableHasNoSizeUntilItsCheckEndsAndIsWaitedForOnce() {
    Row table = warehouse.tables("t", 1, 10).get(0);
    warehouse.start();
    files.minDelayMillis = 2000;
    files.add(table.location, "b", 20);

    assertThat(warehouse.read("t0")).isEqualTo(UNKNOWN);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "10");
    clock.advance(2 * SECOND);
    assertThat(warehouse.read("t0")).isEqualTo(30);
    clock.advance(MINUTE);
    assertThat(warehouse.read("t0", warehouse.newCaller())).isCompletedWithValue(UNKNOWN);
    clock.advance(3 * SECOND);
    assertThat(warehouse.read("t0")).isEqualTo(30);
  }

  @Test
  void aTableWithAPartitionThatCannotBeListedHasNoSizeAndIsNotHammered() {
    Row table = warehouse.partitionedTable("t", 2, 10);
    warehouse.start();
    files.unlistable.add(table.partitions.get("p=0").location);
    int listings = files.listings;
    for (int read = 0; read < 6000; read++) {
      assertThat(warehouse.read("t")).isEqualTo(UNKNOWN);
      clock.advance(10);
    }
    assertThat(files.listings - listings).isLessThan(100);

    files.unlistable.clear();
    clock.advance(3 * SECOND);
    warehouse.read("t");
    clock.advance(SECOND);
    assertThat(warehouse.read("t")).isEqualTo(20);
  }

  @Test
  void nobodyWaitsForAStoreThatHangsUntilItIsBack() {
    warehouse.tables("near", 1, 10);
    warehouse.catalog.store = "s3a://far";
    List<Row> far = warehouse.tables("far", 300, 10);
    warehouse.start();
    far.forEach(table -> files.hanging.add(table.location));
    IntStream.range(0, 3).forEach(i -> warehouse.read("far" + i));

    for (int i = 3; i < 200; i++) {
      assertThat(warehouse.read("far" + i, warehouse.newCaller())).isCompletedWithValue(UNKNOWN);
      clock.advance(10);
    }
    assertThat(warehouse.metastore.queue.queuedTables()).isLessThan(10);
    assertThat(warehouse.read("near0")).isEqualTo(10);

    files.hanging.clear();
    clock.advance(SECOND);
    warehouse.read("far200");
    clock.advance(100);
    assertThat(warehouse.read("far201")).isEqualTo(10);
  }

  @Test
  void aCrawlerIsSlowedLittleAndLeavesChecksToOthers() {
    warehouse.tables("t", 20_000, 10);
    warehouse.start();
    files.minDelayMillis = 30;
    int listings = files.listings;
    long start = clock.millis();
    Caller crawler = warehouse.newCaller();
    for (int i = 1; i < 20_000; i++) {
      warehouse.await(warehouse.read("t" + i, crawler));
      clock.advance(3);
    }

    assertThat(clock.millis() - start).isLessThan(20_000 * 3 * 12 / 10 + 12 * SECOND);
    assertThat(files.listings - listings).isLessThan(1000);
    assertThat(warehouse.read("t0")).isEqualTo(10);
  }

  @Test
  void manyReadersOfManyTablesAreHeldToTheRate() {
    IntStream.range(0, 100).forEach(i -> warehouse.partitionedTable("t" + i, 10, 10));
    warehouse.start("check.rate", "20");
    int listings = files.listings;
    for (int read = 0; read < 6000; read++) {
      warehouse.await(warehouse.read("t" + read % 100, warehouse.newCaller()));
      clock.advance(10);
    }
    assertThat(files.listings - listings).isBetween(1000, 1500);
  }

  @Test
  void aBusyTableOfManyPartitionsLeavesChecksToOthers() {
    warehouse.partitionedTable("busy", 300, 10);
    warehouse.tables("t", 40, 10);
    warehouse.start("check.rate", "20");

    for (int second = 0; second < 40; second++) {
      warehouse.read("busy");
      assertThat(warehouse.read("t" + second)).isEqualTo(10);
      clock.advance(SECOND);
    }
  }

  @Test
  void aPartitionedTableOfUnknownSizeIsLeftToTheSweep() {
    warehouse.start();
    warehouse.partitionedTable("t", 5, 10);
    int listings = files.listings;

    assertThat(warehouse.read("t")).isEqualTo(UNKNOWN);
    clock.advance(MINUTE);
    assertThat(files.listings).isEqualTo(listings);
  }

  @Test
  void aListingThatTheSweepHasDrawnOutIsNoCheck() {
    Row table = warehouse.partitionedTable("t", 300, 10);
    warehouse.start("sweep.rate", "10", "sweep.period", "10m");
    warehouse.read("t");
    clock.advance(MINUTE);
    int listings = files.listings;
    while (files.listings == listings) {
      clock.advance(SECOND);
    }
    clock.advance(SECOND);
    table.partitions.values().forEach(it -> files.add(it.location, "b", 10));
    while (warehouse.metastore.queue.queuedTables() > 0) {
      clock.advance(100);
    }

    assertThat(warehouse.read("t")).isEqualTo(6000);
  }

  @Test
  void checksThatFailedAreRetriedAtTheSweepsRate() {
    List<Row> tables = warehouse.tables("t", 200, 10);
    warehouse.start("sweep.rate", "5");
    tables.forEach(table -> files.unlistable.add(table.location));
    IntStream.range(0, 200).forEach(i -> warehouse.read("t" + i));
    int listings = files.listings;

    clock.advance(MINUTE);
    assertThat(files.listings - listings).isBetween(100, 5 * 60 + 10);
  }

  @Test
  void allEventsOfOneCallShareOneWait() {
    warehouse.start("wait", "20ms");
    Caller caller = warehouse.metastore.queue.caller(1);
    CompletableFuture<String> slow =
        new CompletableFuture<>() {
          @Override
          public String get(long timeout, TimeUnit unit) {
            clock.advance(15);
            return "done";
          }
        };
    assertThat(caller.await(slow, "late")).isEqualTo("done");

    assertThat(warehouse.metastore.queue.caller(1).millisLeft()).isEqualTo(5);
    assertThat(warehouse.metastore.queue.caller(2).millisLeft()).isEqualTo(20);
  }
}
