package io.freshstats.schedule;

import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;
import static io.freshstats.testing.Tables.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.catalog.InMemoryCatalog;
import io.freshstats.catalog.InMemoryCatalog.Row;
import io.freshstats.files.InMemoryFiles;
import io.freshstats.stats.SizeState;
import io.freshstats.stats.TableChange;
import io.freshstats.testing.FakeClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What happens when, with the default settings. On a real server these would take minutes. */
class ScenarioTest {
  private static final long SECOND = 1000;
  private static final long MINUTE = 60 * SECOND;
  private static final long HOUR = 60 * MINUTE;

  private final Random random = new Random(1);
  private final FakeClock clock = new FakeClock();
  private final InMemoryCatalog catalog = new InMemoryCatalog(random);
  private final InMemoryFiles files = new InMemoryFiles(random);
  private final Row table = catalog.createTable("t", true);
  private final SimulatedMetastore metastore =
      new SimulatedMetastore(settings(), catalog, files, clock, random).sweeping();

  private Row addPartition(String name, long bytes) {
    Row partition = catalog.addPartition("t", name);
    files.add(partition.location, "a", bytes);
    send(TableChange.ofFiles(InMemoryCatalog.name("t"), List.of(name)));
    return partition;
  }

  private void send(TableChange change) {
    CompletableFuture<?> returned = metastore.send(change);
    clock.advance(returned.isDone() ? 0 : SECOND);
    assertThat(returned).isDone();
  }

  private void sparkWrites(Row partition, long bytes) {
    files.add(partition.location, "b" + clock.millis(), bytes);
    table.parameters.remove(SPARK_TOTAL_SIZE);
    send(catalog.alter("t"));
  }

  @Test
  void aTotalIsHeldThenInvalidatedThenRestored() {
    addPartition("p=1", 10);
    clock.advance(SECOND);

    files.unlistable.add(addPartition("p=2", 10_000).location);
    clock.advance(5 * MINUTE - SECOND);
    assertThat(metastore.outcomes.snapshot().get("listing_failed")).isPositive();
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "10");
    clock.advance(2 * SECOND);
    assertThat(table.parameters).doesNotContainKeys(SPARK_TOTAL_SIZE, TOTAL_SIZE, NUM_ROWS);

    files.unlistable.clear();
    clock.advance(2 * MINUTE);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "10010");
  }

  @Test
  void aPollThatFailsChangesNothingAndIsRetriedEverMoreSeldom() {
    Row partition = addPartition("p=1", 2_000_000_000);
    clock.advance(SECOND);
    Map<String, String> before = Map.copyOf(table.parameters);

    files.unlistable.add(partition.location);
    clock.advance(HOUR);

    assertThat(table.parameters).isEqualTo(before);
    assertThat(files.listings).isBetween(10, 60);
  }

  @Test
  void aSilentWriteToANewPartitionOfALargeTableIsFoundWithoutListingTheOthers() {
    IntStream.range(0, 5000)
        .forEach(p -> files.add(catalog.addPartition("t", "p=" + p).location, "a", 1_000_000));
    clock.advance(MINUTE);
    int listings = files.listings;
    Row partition = addPartition("p=new", 10);
    clock.advance(30 * SECOND);
    files.add(partition.location, "late", 30);
    clock.advance(41 * SECOND);

    assertThat(table.parameters).containsEntry(NUM_ROWS, "500000004");
    assertThat(files.listings - listings).isLessThan(10);
  }

  @Test
  void aRunOfPartitionEventsCostsFewUpdatesOfTheTotals() {
    for (int p = 0; p < 100; p++) {
      addPartition("p=" + p, 10);
      clock.advance(10);
    }
    clock.advance(SECOND);

    assertThat(table.parameters).containsEntry(NUM_ROWS, "100");
    assertThat(catalog.writes).isBetween(101, 110);
  }

  @Test
  void aFloodOfEventsForOneTableMergesIntoFewListings() {
    addPartition("p=1", 10);
    files.minDelayMillis = 100;

    for (int event = 0; event < 10_000; event++) {
      send(TableChange.ofFiles(InMemoryCatalog.name("t"), List.of()));
      clock.advance(1);
    }
    clock.advance(SECOND);

    assertThat(files.listings).isLessThan(100);
    assertThat(metastore.queue.status().lagMillis).isZero();
  }

  @Test
  void aSlowListingLeavesTheWriterWithNoSizeAndNotTheOldOne() {
    Row partition = addPartition("p=1", 10);
    clock.advance(SECOND);
    sparkWrites(partition, 20);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "30");

    files.minDelayMillis = 3000;
    for (int write = 0; write < 3; write++) {
      sparkWrites(partition, 100);
      assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "" + Long.MAX_VALUE);
    }
    assertThat(metastore.outcomes.snapshot().get("wait_expired"))
        .as("no wait for a listing known to be slow")
        .isBetween(1L, 2L);

    clock.advance(20 * SECOND);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "330");
  }

  @Test
  void aReaderAfterEachBatchOfAFirstLoadGetsTheSizeOfAllSoFar() {
    clock.advance(SECOND);
    files.slowCounts = 1;
    int added = 0;
    for (int batch : List.of(100, 100, 1, 100)) {
      List<String> names = IntStream.range(added, added + batch).mapToObj(p -> "p=" + p).toList();
      names.forEach(name -> files.add(catalog.addPartition("t", name).location, "a.gz", 10));
      added += batch;
      assertThat(metastore.send(TableChange.ofFiles(InMemoryCatalog.name("t"), names))).isDone();
      var read = metastore.reads.start(catalog.stored("t"));
      clock.advance(SECOND);
      assertThat(read.join().number(SPARK_TOTAL_SIZE)).hasValue(10L * added);
    }
  }

  @Test
  void aListingThatBeganBeforeAnotherMetastoresWriteDoesNotEndItsSuppression() {
    Row partition = addPartition("p=1", 10);
    clock.advance(SECOND);
    files.minDelayMillis = 100;
    List<String> shown = new ArrayList<>();
    catalog.beforeWrite =
        (row, update) -> {
          if (row.equals(table)) {
            shown.add(update.wanted().asMap().get(SPARK_TOTAL_SIZE));
          } else if (update.wanted().number(TOTAL_SIZE).orElse(0) == 30) {
            // The partition has just been listed. This write's event goes to the other metastore.
            files.add(partition.location, "c", 300);
            table.parameters.remove(SPARK_TOTAL_SIZE);
            catalog.alter("t");
          }
        };
    sparkWrites(partition, 20);
    clock.advance(MINUTE);
    assertThat(shown).containsExactly("330");
  }

  @Test
  void aTotalFindsThePartitionsWhoseEventsWereLost() {
    addPartition("p=1", 10);
    clock.advance(20 * MINUTE);
    files.add(catalog.addPartition("t", "p=lost").location, "a", 200);
    addPartition("p=3", 3000);
    clock.advance(SECOND);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "3210");
  }

  @Test
  void theStateFollowsAChangeThatCannotBeListedForAWhile() {
    List<SizeState> states = new ArrayList<>();
    Runnable note =
        () ->
            states.add(
                metastore
                    .queue
                    .status()
                    .states
                    .getOrDefault(InMemoryCatalog.name("t"), SizeState.FRESH));
    addPartition("p=1", 10);
    clock.advance(SECOND);
    note.run();
    files.unlistable.add(addPartition("p=2", 20).location);
    for (long millis : List.of(0L, SECOND, 5 * MINUTE)) {
      clock.advance(millis);
      note.run();
    }
    files.unlistable.clear();
    clock.advance(2 * MINUTE);
    note.run();
    assertThat(states)
        .containsExactly(
            SizeState.FRESH,
            SizeState.PENDING,
            SizeState.FAILING,
            SizeState.WITHDRAWN,
            SizeState.FRESH);
  }

  @Test
  void aDropStopsTheListingThatIsUnderWay() {
    addPartition("p=1", 10);
    clock.advance(SECOND);
    files.minDelayMillis = 5000;
    send(catalog.alter("t"));
    int listings = files.listings;
    catalog.tables.clear();
    metastore.queue.cancel(InMemoryCatalog.name("t"));
    clock.advance(HOUR);
    assertThat(files.listings).isEqualTo(listings);
    assertThat(metastore.queue.status().watchedTables).isZero();
  }

  @Test
  void aLateDropEventLeavesTheNewTableOfThatNameItsStatistics() {
    clock.advance(SECOND);
    files.minDelayMillis = 5000;
    Row successor = catalog.createTable("t", false);
    files.add(successor.location, "a", 70);
    send(catalog.alter("t"));
    metastore.queue.cancel(InMemoryCatalog.name("t"));
    clock.advance(MINUTE);
    assertThat(successor.parameters).containsEntry(SPARK_TOTAL_SIZE, "70");
  }
}
