package io.freshstats.schedule;

import static io.freshstats.schedule.Warehouse.HOUR;
import static io.freshstats.schedule.Warehouse.MINUTE;
import static io.freshstats.schedule.Warehouse.SECOND;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.catalog.InMemoryCatalog;
import io.freshstats.catalog.InMemoryCatalog.Row;
import io.freshstats.files.InMemoryFiles;
import io.freshstats.stats.Cause;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableChange;
import io.freshstats.testing.FakeClock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
  void largeAndRecentlyCheckedTablesCostNothing() {
    warehouse.tables("small", 1, 10);
    warehouse.tables("large", 1, 2_000_000_000);

    warehouse.start();
    warehouse.read("small0");
    clock.advance(2 * SECOND);
    int listings = files.listings;

    assertThat(warehouse.startRead("small0")).isCompletedWithValue(10L);
    assertThat(warehouse.startRead("large0")).isCompletedWithValue(2_000_000_000L);

    assertThat(warehouse.metastore.queue.status().queuedTables).isZero();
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

    assertThat(warehouse.await(warehouse.metastore.reads.start(copy)).number(SPARK_TOTAL_SIZE))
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
      readers.add(warehouse.startRead("t0"));
      clock.advance(1);
    }

    assertThat(readers).filteredOn(reader -> !reader.isDone()).hasSize(50);
    clock.advance(SECOND);
    assertThat(readers).extracting(CompletableFuture::join).containsOnly(10L);
    assertThat(files.listings - listings).isOne();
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
  void aLateCheckLeavesItsReaderTheStoredSize() {
    Row table = warehouse.tables("t", 1, 10).get(0);
    warehouse.start();
    files.minDelayMillis = 2000;
    files.add(table.location, "b", 20);
    assertThat(warehouse.read("t0")).isEqualTo(10);
    assertThat(warehouse.outcome("check_unfinished")).isOne();
    clock.advance(1500);
    assertThat(warehouse.read("t0")).as("once the check has seen the change").isEqualTo(UNKNOWN);
    clock.advance(2 * SECOND);
    assertThat(warehouse.read("t0")).isEqualTo(30);
  }

  @Test
  void aLateCheckHidesTheSizeIfItsFirstPagesHaveShownAChange() {
    Row table = warehouse.partitionedTable("t", 500, 10);
    warehouse.start();
    files.minDelayMillis = 600;
    files.add(table.partitions.get("p=499").location, "b", 20);
    assertThat(warehouse.read("t")).isEqualTo(UNKNOWN);
    clock.advance(SECOND);
    assertThat(warehouse.read("t")).isEqualTo(5020);
  }

  @Test
  void aChangeThatCannotBeListedHidesTheSizeWithoutAWait() {
    warehouse.partitionedTable("t", 2, 10);
    warehouse.start();
    warehouse.read("t");
    Row added = warehouse.catalog.addPartition("t", "p=new");
    files.add(added.location, "a", 5000);
    files.unlistable.add(added.location);
    warehouse.send(TableChange.ofFiles(InMemoryCatalog.name("t"), List.of("p=new"))).join();
    clock.advance(100);
    assertThat(warehouse.startRead("t")).isCompletedWithValue(UNKNOWN);

    clock.advance(4 * MINUTE);
    files.unlistable.clear();
    assertThat(warehouse.read("t")).as("without waiting for the next retry").isEqualTo(5020);
  }

  @Test
  void anAnalyzeDoesNotHideTheSizeWhileItsTableIsListed() {
    warehouse.partitionedTable("t", 2, 10);
    warehouse.start();
    files.minDelayMillis = 5000;
    warehouse.await(warehouse.send(TableChange.of(InMemoryCatalog.name("t"), Cause.ANALYSIS)));
    assertThat(warehouse.read("t")).isEqualTo(20);
  }

  @Test
  void aNewPartitionStaysAKnownChangeWhileAnAnalysisHoldsTheTotalBack() {
    Row table = warehouse.partitionedTable("t", 2, 10);
    warehouse.start();
    files.unlistable.add(table.partitions.get("p=0").location);
    table.parameters.put(StatsParameters.SPARK_NUM_ROWS, "2");
    warehouse.await(warehouse.send(TableChange.of(InMemoryCatalog.name("t"), Cause.ANALYSIS)));
    assertThat(warehouse.read("t")).isEqualTo(20);

    warehouse.addPartition("t", "p=new", 5_000_000);
    clock.advance(10 * SECOND);
    assertThat(warehouse.read("t")).isEqualTo(UNKNOWN);
  }

  @Test
  void anAnalyzeThroughAnotherMetastoreDoesNotHideTheSize() {
    Row table = warehouse.partitionedTable("t", 2, 10);
    warehouse.start();
    files.minDelayMillis = 5000;
    table.parameters.put(StatsParameters.SPARK_NUM_ROWS, "2");
    assertThat(warehouse.read("t")).isEqualTo(20);
  }

  @Test
  void aSlowCheckDoesNotKeepAReaderFromWaitingForANewPartition() {
    warehouse.partitionedTable("t", 2, 10);
    warehouse.start();
    files.minDelayMillis = 20_000;
    warehouse.read("t");
    clock.advance(1500);
    files.minDelayMillis = 1;
    warehouse.addPartition("t", "p=new", 300);
    assertThat(warehouse.read("t")).isEqualTo(320);
  }

  @Test
  void aCopyFromBeforeOurLastWriteIsHiddenIfItCannotBeReplacedInTime() {
    warehouse.partitionedTable("t", 2, 10);
    warehouse.start();
    StoredTable copy = warehouse.catalog.stored("t");
    warehouse.addPartition("t", "p=new", 300);
    clock.advance(100);
    files.minDelayMillis = 5000;
    assertThat(warehouse.await(warehouse.metastore.reads.start(copy)).number(SPARK_TOTAL_SIZE))
        .hasValue(UNKNOWN);
  }

  @Test
  void aCheckThatMeetsAFailureOfTheDatabaseHasNothingListed() {
    warehouse.partitionedTable("t", 500, 10);
    warehouse.start();
    int listings = files.listings;
    warehouse.catalog.failures = 1;
    assertThat(warehouse.read("t")).isEqualTo(5000);
    warehouse.catalog.failures = 0;
    clock.advance(HOUR);
    assertThat(files.listings).isEqualTo(listings);
  }

  @Test
  void theRotationComesToEveryPartitionOfATableOnTwoBuckets() {
    warehouse.catalog.store = "abfs://old";
    Row table = warehouse.partitionedTable("t", 40, 10);
    warehouse.catalog.store = "abfs://new";
    IntStream.range(40, 80)
        .forEach(p -> files.add(warehouse.catalog.addPartition("t", "p=" + p).location, "a", 10));
    warehouse.start();
    List.of("p=0", "p=40")
        .forEach(name -> files.add(table.partitions.get(name).location, "b", 100));
    for (int check = 0; check < 5; check++) {
      warehouse.read("t");
      clock.advance(5 * SECOND);
    }
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "1000");
  }

  @Test
  void changesToOnePartitionDoNotHaveTheUnreadableOnesTriedAgain() {
    Row table = warehouse.catalog.createTable("t", true);
    for (int p = 0; p < 100; p++) {
      String location = warehouse.catalog.addPartition("t", "p=" + p).location;
      files.add(location, "a.gz", 10);
      files.unreadable.add(location);
    }
    warehouse.start();
    clock.advance(2 * HOUR);
    int listings = files.listings;
    IntStream.range(0, 20)
        .forEach(
            p -> {
              warehouse.addPartition("t", "p=new" + p, 10);
              clock.advance(SECOND);
            });
    assertThat(table.parameters).containsEntry(StatsParameters.TOTAL_SIZE, "1200");
    assertThat(files.listings - listings).isLessThan(150);
  }

  @Test
  void aWriteWhoseMetastoreHasDiedIsMeasuredForTheNextReader() {
    Row table = warehouse.partitionedTable("t", 2, 10);
    warehouse.start();
    table.parameters.remove(SPARK_TOTAL_SIZE);
    warehouse.catalog.alter("t");
    assertThat(warehouse.read("t")).isEqualTo(20);
  }

  @Test
  void aPartitionThatCannotBeListedHidesNothingAndIsNotHammered() {
    Row table = warehouse.partitionedTable("t", 2, 10);
    warehouse.start();
    files.unlistable.add(table.partitions.get("p=0").location);
    int listings = files.listings;
    for (int read = 0; read < 6000; read++) {
      assertThat(warehouse.read("t")).isEqualTo(20);
      clock.advance(10);
    }
    assertThat(files.listings - listings).isLessThan(70);
    assertThat(warehouse.metastore.queue.status().states).containsValue(SizeState.UNCHECKED);

    files.add(table.partitions.get("p=1").location, "b", 300);
    clock.advance(3 * SECOND);
    assertThat(warehouse.read("t")).isEqualTo(320);
  }

  @Test
  void aFileSystemThatHangsCostsOnlyItsOwnTables() {
    Row near = warehouse.tables("near", 1, 10).get(0);
    warehouse.catalog.store = "hdfs://far";
    List<Row> far = warehouse.tables("far", 1000, 10);
    warehouse.start();
    far.forEach(table -> files.hanging.add(table.location));
    List<CompletableFuture<Long>> reads =
        IntStream.range(0, 1000).mapToObj(i -> warehouse.startRead("far" + i)).toList();
    clock.advance(SECOND);
    assertThat(reads).extracting(CompletableFuture::join).containsOnly(10L);
    files.add(near.location, "b", 20);
    assertThat(warehouse.read("near0")).isEqualTo(30);
  }

  @Test
  void aSessionThatJoinsFourOfFortyTablesEachSecondAlwaysGetsTheirSizes() {
    warehouse.catalog.store = "abfs://lake";
    warehouse.tables("t", 40, 10);
    warehouse.start();
    files.minDelayMillis = 100;
    for (int read = 0; read < 4 * 300; read++) {
      assertThat(warehouse.read("t" + warehouse.random.nextInt(40))).isEqualTo(10);
      clock.advance(150);
    }
    assertThat(warehouse.outcome("check_refused")).isZero();
  }

  @ParameterizedTest
  @ValueSource(ints = {365, 20_000})
  void aTableOfManyPartitionsHasItsSizeOnEveryReadWithinTheBudget(int partitions) {
    warehouse.catalog.store = "abfs://lake";
    warehouse.partitionedTable("t", partitions, 10);
    warehouse.start();
    files.millisPerCall = 50;
    int listings = files.listings;
    for (int read = 0; read < 60; read++) {
      assertThat(warehouse.read("t")).isEqualTo(10L * partitions);
      clock.advance(5 * SECOND);
    }
    assertThat(files.listings - listings).isBetween(15 * 16, 60 * 16);
  }

  @Test
  void aCheckThatCannotCoverATableTakesWhatChangedLastAndTheRestInRotation() {
    warehouse.catalog.store = "abfs://lake";
    Row table = warehouse.partitionedTable("t", 365, 10);
    warehouse.start();
    files.add(table.partitions.get("p=364").location, "b", 1000);
    assertThat(warehouse.read("t")).as("the newest partition").isEqualTo(4650);

    files.add(table.partitions.get("p=0").location, "b", 10_000);
    int checks = 0;
    do {
      clock.advance(5 * SECOND);
    } while (warehouse.read("t") == 4650 && ++checks < 100);
    assertThat(checks).isBetween(40, 365 / 8);

    files.add(table.partitions.get("p=0").location, "c", 100_000);
    clock.advance(5 * SECOND);
    assertThat(warehouse.read("t")).as("the partition that changed last").isEqualTo(114_650);
  }

  @Test
  void aTableTooWideForOneObjectStoreCheckIsCheckedWholeOnHdfs() {
    warehouse.catalog.store = "hdfs://nn";
    Row table = warehouse.partitionedTable("t", 5000, 10);
    warehouse.start();
    files.append(table.partitions.get("p=2345").location, 7);
    assertThat(warehouse.read("t")).isEqualTo(50_007);
  }

  @Test
  void manyClientsOfManyTablesGetTheirSizesAndKeepToOneBudget() {
    warehouse.catalog.store = "abfs://lake";
    warehouse.tables("t", 3000, 10);
    warehouse.start();
    files.minDelayMillis = 50;
    int listings = files.listings;
    List<CompletableFuture<Long>> reads = new ArrayList<>();
    for (int second = 0; second < 120; second++) {
      IntStream.range(0, 200)
          .forEach(client -> reads.add(warehouse.startRead("t" + warehouse.random.nextInt(3000))));
      clock.advance(SECOND);
    }
    assertThat(reads).extracting(CompletableFuture::join).containsOnly(10L);
    assertThat(files.listings - listings).isBetween(5 * 120, 5 * (60 + 120));
  }

  @Test
  void aBusyTableOfManyPartitionsLeavesChecksToOthers() {
    warehouse.catalog.store = "abfs://lake";
    warehouse.partitionedTable("busy", 300, 10);
    List<Row> others = warehouse.tables("t", 400, 10);
    warehouse.start();
    for (int second = 0; second < 400; second++) {
      warehouse.read("busy");
      files.add(others.get(second).location, "b", 20);
      assertThat(warehouse.read("t" + second)).isEqualTo(30);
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
    while (warehouse.metastore.queue.status().queuedTables > 0) {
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
    assertThat(warehouse.metastore.queue.status().failingTables).hasSize(200);
  }
}
