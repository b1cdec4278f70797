package io.freshstats.schedule;

import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;
import static io.freshstats.testing.Tables.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.catalog.InMemoryCatalog;
import io.freshstats.catalog.InMemoryCatalog.Row;
import io.freshstats.files.InMemoryFiles;
import io.freshstats.stats.TableChange;
import io.freshstats.testing.FakeClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A client's long transaction holds some of 500 partitions that are due for their statistics. */
class LockedRowsTest {
  private static final long SECOND = 1000;
  private static final long MINUTE = 60 * SECOND;

  private final Random random = new Random(1);
  private final FakeClock clock = new FakeClock();
  private final InMemoryCatalog catalog = new InMemoryCatalog(random);
  private final InMemoryFiles files = new InMemoryFiles(random);
  private final Row table = catalog.createTable("t", true);
  private final List<Row> partitions = new ArrayList<>();
  private final SimulatedMetastore metastore =
      new SimulatedMetastore(settings(), catalog, files, clock, random).sweeping();

  private void addPartitions(IntPredicate locked) {
    List<String> names = IntStream.range(0, 500).mapToObj("p=%03d"::formatted).toList();
    for (String name : names) {
      Row partition = catalog.addPartition("t", name);
      partition.locked = locked.test(partitions.size());
      files.add(partition.location, "a", 10);
      partitions.add(partition);
    }
    announce(names);
  }

  private void announce(List<String> names) {
    assertThat(metastore.send(TableChange.ofFiles(InMemoryCatalog.name("t"), names))).isDone();
  }

  private int failedWritesIn(long millis) {
    int before = catalog.failedWrites;
    clock.advance(millis);
    return catalog.failedWrites - before;
  }

  private void assertOnlyLockedOnesAreLeft() {
    assertThat(partitions).allMatch(it -> it.locked != it.parameters.containsKey(TOTAL_SIZE));
  }

  @Test
  void theyCostFewTransactionsAndAreWrittenOnceFree() {
    addPartitions(p -> true);
    assertThat(failedWritesIn(5 * SECOND)).isBetween(1, 320);
    assertThat(failedWritesIn(55 * SECOND)).isBetween(1, 400);
    clock.advance(MINUTE);
    assertThat(failedWritesIn(2 * MINUTE)).isBetween(1, 130);

    partitions.forEach(partition -> partition.locked = false);
    clock.advance(MINUTE + SECOND);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "5000");
  }

  @Test
  void eventsForOtherPartitionsDoNotCutThePausesShort() {
    addPartitions(p -> true);
    clock.advance(2 * MINUTE);
    int failed = 0;
    for (int event = 0; event < 20; event++) {
      String name = "p=new" + event;
      Row partition = catalog.addPartition("t", name);
      files.add(partition.location, "a", 10);
      announce(List.of(name));
      failed += failedWritesIn(SECOND);
      assertThat(partition.parameters).containsEntry(TOTAL_SIZE, "10");
    }
    assertThat(failed).isLessThan(150);
  }

  @Test
  void aFewInEachPageDoNotHoldUpTheRest() {
    addPartitions(p -> p % 37 == 0);
    clock.advance(SECOND);
    assertOnlyLockedOnesAreLeft();
  }

  @Test
  void norDoPagesThatAreLockedWhole() {
    addPartitions(p -> p < 400 || p == 450);
    clock.advance(SECOND);
    assertOnlyLockedOnesAreLeft();
  }

  @Test
  void aRefusedCommitIsTriedAgainWholeAndAfterPauses() {
    catalog.refusesCommits = true;
    addPartitions(p -> false);
    clock.advance(SECOND / 2);
    assertThat(catalog.failedWrites).isBetween(2, 29);

    catalog.refusesCommits = false;
    clock.advance(2 * SECOND);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "5000");
  }

  @Test
  void freeOnesAmongManyThatAreLockedDoNotStarve() {
    addPartitions(p -> p < 100 && p % 4 != 3);
    clock.advance(2 * MINUTE);
    assertOnlyLockedOnesAreLeft();
  }
}
