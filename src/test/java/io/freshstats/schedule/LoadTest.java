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
import io.freshstats.stats.TableChange;
import io.freshstats.testing.FakeClock;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What idle, failing and busy tables cost, and that they do not hold up the others. */
class LoadTest {
  private final Warehouse warehouse = new Warehouse();
  private final FakeClock clock = warehouse.clock;
  private final InMemoryFiles files = warehouse.files;

  @Test
  void emptyTablesOfLongAgoCostOneListingASweep() {
    warehouse
        .tables("t", 300, 0)
        .forEach(table -> table.parameters.put("transient_lastDdlTime", "1580000000"));
    warehouse.start();
    clock.advance(13 * HOUR);
    assertThat(files.listings).isEqualTo(3 * 300);
  }

  @Test
  void tablesThatHaveJustChangedAreSoonLeftAlone() {
    warehouse.start();
    warehouse.tables("empty", 1, 0);
    warehouse.tables("small", 1, 10);
    Row large = warehouse.tables("large", 1, 2_000_000_000).get(0);
    Stream.of("empty0", "small0", "large0")
        .forEach(table -> warehouse.await(warehouse.alter(table)));
    clock.advance(30 * SECOND);
    files.add(large.location, "late", 10);
    clock.advance(3 * MINUTE);
    assertThat(large.parameters).containsEntry(SPARK_TOTAL_SIZE, "2000000010");
    assertThat(files.listings).isLessThan(20);

    int listings = files.listings;
    clock.advance(5 * HOUR);
    assertThat(files.listings).isEqualTo(listings);
    assertThat(warehouse.metastore.queue.status().watchedTables).isZero();
  }

  /**
   * Up to more failing tables than the queue holds, which refuse or hang, with or without events.
   */
  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16})
  void noSetOfFailingTablesStopsHealthyOnes(int seed) {
    Random random = new Random(seed * 7919L);
    int failing = 20 + random.nextInt(130);
    for (int i = 0; i < failing; i++) {
      Row table =
          random.nextBoolean()
              ? warehouse.partitionedTable("bad" + i, 1, 10).partitions.get("p=0")
              : warehouse.catalog.createTable("bad" + i, false);
      (seed % 2 == 0 && random.nextBoolean() ? files.hanging : files.unlistable)
          .add(table.location);
    }
    warehouse.tables("empty", 22, 0);
    List<Row> healthy = warehouse.tables("good", 18, 10);
    warehouse.start("queue.tables", "60");
    for (int i = 0; i < failing && seed % 4 < 2; i++) {
      warehouse.await(warehouse.alter("bad" + i));
    }
    clock.advance(10 * MINUTE);
    assertThat(warehouse.metastore.sweep.completed()).isPositive();
    assertThat(healthy).allMatch(table -> "10".equals(table.parameters.get(SPARK_TOTAL_SIZE)));

    for (int i = 0; i < healthy.size(); i++) {
      files.add(healthy.get(i).location, "b", 20);
      warehouse.await(warehouse.alter("good" + i));
      assertThat(healthy.get(i).parameters).containsEntry(SPARK_TOTAL_SIZE, "30");
    }
    assertThat(warehouse.metastore.queue.status().failingTables).isNotEmpty();
    assertThat(warehouse.metastore.queue.status().watchedTables).isLessThanOrEqualTo(60);
  }

  @Test
  void aFailingTableThatMustGiveUpItsPlaceLosesItsOldSize() {
    Row moved = warehouse.tables("moved", 1, 10).get(0);
    warehouse.tables("other", 1, 10);
    warehouse.start("queue.tables", "1");
    moved.location = "file:/elsewhere";
    files.unlistable.add(moved.location);
    warehouse.await(warehouse.alter("moved0"));
    clock.advance(SECOND);
    assertThat(moved.parameters).containsKey(SPARK_TOTAL_SIZE);

    warehouse.await(warehouse.alter("other0"));
    clock.advance(SECOND);
    assertThat(moved.parameters).doesNotContainKey(SPARK_TOTAL_SIZE);
  }

  @Test
  void aLargeTableThatIsCaughtEmptyIsCheckedForItsNextReader() {
    Row table = warehouse.tables("t", 1, 4_000_000_000_000L).get(0);
    warehouse.start();
    files.empty(table.location);
    files.add(table.location, "first", 2000);
    warehouse.await(warehouse.alter("t0"));
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "2000");

    files.add(table.location, "rest", 4_000_000_000_000L);
    clock.advance(4 * SECOND);

    assertThat(warehouse.read("t0")).isEqualTo(4_000_000_002_000L);
  }

  @Test
  void writesToAWideTableOnAnObjectStoreCostAtMostTenRequestsASecond() {
    warehouse.catalog.store = "abfs://lake";
    Row table = warehouse.partitionedTable("t", 2000, 10);
    warehouse.start();
    int listings = files.listings;
    for (int minute = 0; minute < 60; minute++) {
      files.add(table.partitions.get("p=7").location, "b" + minute, 10);
      table.parameters.remove(SPARK_TOTAL_SIZE);
      warehouse.await(warehouse.alter("t"));
      clock.advance(MINUTE);
    }
    assertThat(files.listings - listings).isBetween(30_000, 10 * (3600 + 600) + 2000);
    clock.advance(5 * MINUTE);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "20600");
  }

  @Test
  void aCommentCostsOneListingAndNoWait() {
    warehouse.partitionedTable("t", 50, 10).parameters.put("transient_lastDdlTime", "1580000000");
    warehouse.start();
    int listings = files.listings;

    assertThat(warehouse.send(TableChange.of(InMemoryCatalog.name("t"), Cause.METADATA))).isDone();
    clock.advance(HOUR);
    assertThat(files.listings - listings).isEqualTo(50);
  }

  @Test
  void aPartitionEventOutsideABurstIsHandledAtOnce() {
    Row table = warehouse.partitionedTable("t", 1, 10);
    warehouse.start();
    for (int p = 1; p < 20; p++) {
      warehouse.addPartition("t", "p=" + p, 10);
      clock.advance(25);
      assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "" + 10 * (p + 1));
      clock.advance(50);
    }
  }

  @Test
  void aWriteListsTheChangedDirectoriesAndALaterListingFindsTheRest() {
    files.keepsDirectoryTimes = true;
    Row table = warehouse.partitionedTable("t", 200, 10);
    warehouse.start();
    sparkWrites(table, "p=7");
    int listings = files.listings;

    files.append(table.partitions.get("p=3").location, 5000);
    sparkWrites(table, "p=8");
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "2200");
    assertThat(files.listings - listings).isBetween(1, 2);
    clock.advance(4 * SECOND);
    assertThat(warehouse.read("t")).isEqualTo(7200);
  }

  private void sparkWrites(Row table, String partition) {
    files.add(table.partitions.get(partition).location, "b", 100);
    table.parameters.remove(SPARK_TOTAL_SIZE);
    warehouse.await(warehouse.alter("t"));
  }
}
