package io.freshstats.schedule;

import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;
import static io.freshstats.testing.Tables.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.catalog.InMemoryCatalog;
import io.freshstats.catalog.InMemoryCatalog.Row;
import io.freshstats.files.InMemoryFiles;
import io.freshstats.stats.Cause;
import io.freshstats.stats.TableChange;
import io.freshstats.testing.FakeClock;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which files are opened. A partition has one file of 100 bytes, and ten make a table large. */
class ObjectStoreTest {
  private static final long MINUTE = 60_000;
  private static final long SWEEP = 361 * MINUTE;
  private static final long OLD = 1;

  private final Random random = new Random(1);
  private final FakeClock clock = new FakeClock();
  private final InMemoryCatalog catalog = new InMemoryCatalog(random);
  private final InMemoryFiles files = new InMemoryFiles(random);
  private SimulatedMetastore metastore;

  @BeforeEach
  void onS3() {
    catalog.store = "s3a://lake";
  }

  private Row table(String name, int partitions, long modifiedAt) {
    Row table = catalog.createTable(name, true);
    for (int p = 0; p < partitions; p++) {
      files.add(catalog.addPartition(name, "p=" + p).location, "a.gz", 100, modifiedAt);
    }
    return table;
  }

  private void start(String... more) {
    String[] all =
        Stream.concat(Stream.of("small.table.size", "1000B"), Stream.of(more))
            .toArray(String[]::new);
    metastore = new SimulatedMetastore(settings(all), catalog, files, clock, random).sweeping();

    clock.advance(MINUTE);
  }

  private void send(TableChange change) {
    CompletableFuture<?> returned = metastore.send(change);
    clock.advance(MINUTE);
    assertThat(returned).isDone();
  }

  /** Sends the event of {@code freshstats refresh}. */
  private void refresh(String table) {
    send(TableChange.ofFiles(InMemoryCatalog.name(table), List.of()));
  }

  private static long counted(Row table) {
    return table.partitions.values().stream()
        .filter(it -> it.parameters.containsKey(NUM_ROWS))
        .count();
  }

  @Test
  void sweepsGiveOldLargeTablesSizesAndOpenNothing() {
    Row table = table("t", 20, OLD);
    Row plain = catalog.createTable("plain", false);
    files.add(plain.location, "old", 5000, OLD);
    files.add(plain.location, "new", 10, clock.wallMillis() - 2 * 24 * 60 * MINUTE);
    start();
    int writes = catalog.writes;
    clock.advance(SWEEP);

    assertThat(files.filesRead).isZero();
    assertThat(files.listings).isEqualTo(2 * 21);
    assertThat(catalog.writes).isEqualTo(writes);
    assertThat(table.parameters)
        .containsEntry(SPARK_TOTAL_SIZE, "2000")
        .doesNotContainKey(NUM_ROWS);
    assertThat(plain.parameters).containsEntry(TOTAL_SIZE, "5010").doesNotContainKey(NUM_ROWS);
    assertThat(metastore.outcomes.snapshot()).containsEntry("left_unopened", 42L);
  }

  @ParameterizedTest
  @CsvSource({
    "file:, rows, true",
    "hdfs://nn, rows, true",
    "s3a://lake, open.age, 36500d",
    "s3a://lake, object.stores, gs"
  })
  void otherStoresAndSettingsHaveThemOpened(String store, String setting, String value) {
    catalog.store = store;
    Row table = table("t", 20, OLD);
    start(setting, value);

    assertThat(table.parameters).containsEntry(NUM_ROWS, "200");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a", "a.gz"})
  void anOldSmallTableIsCountedOnceItsTotalIsKnown(String file) {
    Row table = catalog.createTable("t", true);
    files.add(catalog.addPartition("t", "p=0").location, file, 100, OLD);
    start();

    assertThat(table.parameters)
        .containsEntry(NUM_ROWS, "10")
        .containsEntry(SPARK_TOTAL_SIZE, "100");
  }

  @Test
  void aTableThatGrewLargeUnseenIsNotTakenForSmall() {
    Row table = table("t", 1, OLD);
    start();
    for (int p = 1; p < 20; p++) {
      files.add(catalog.addPartition("t", "p=" + p).location, "a.gz", 100, OLD);
    }
    clock.advance(SWEEP);

    assertThat(table.parameters).containsEntry(TOTAL_SIZE, "2000");
    assertThat(files.filesRead).isOne();
  }

  @Test
  void storedCountsStayAndAnotherEnginesOutlastAChangeOfTier() {
    catalog.store = "gs://lake";
    Row ours = table("ours", 20, OLD);
    start("open.age", "36500d");
    metastore.kill();
    Row theirs = table("theirs", 20, OLD);
    theirs
        .partitions
        .values()
        .forEach(
            it -> it.parameters.putAll(Map.of(NUM_ROWS, "10", TOTAL_SIZE, "100", "numFiles", "1")));
    start();
    for (Row partition : theirs.partitions.values()) {
      files.empty(partition.location);
      files.add(partition.location, "a.gz", 100, clock.wallMillis());
    }
    clock.advance(2 * SWEEP);

    assertThat(List.of(counted(ours), counted(theirs))).containsOnly(20L);
    assertThat(files.filesRead).isEqualTo(20);
  }

  @ParameterizedTest
  @ValueSource(doubles = {0, 1})
  void eventsOpenWhatTheyNameOrChangedAndNoMore(double slowCounts) {
    Row table = table("t", 20, OLD);
    files.slowCounts = slowCounts;
    start();

    send(TableChange.of(InMemoryCatalog.name("t"), Cause.METADATA));
    assertThat(files.filesRead).isZero();
    send(TableChange.ofFiles(InMemoryCatalog.name("t"), List.of("p=3")));
    assertThat(table.partitions.get("p=3").parameters).containsEntry(NUM_ROWS, "10");
    files.add(table.partitions.get("p=4").location, "b.gz", 10, clock.wallMillis());
    table.parameters.remove(SPARK_TOTAL_SIZE);
    send(catalog.alter("t"));
    assertThat(table.partitions.get("p=4").parameters).containsEntry(NUM_ROWS, "11");
    assertThat(files.filesRead).isEqualTo(2);
    send(TableChange.ofFiles(InMemoryCatalog.name("t"), List.of()));
    assertThat(table.parameters).containsEntry(NUM_ROWS, "201");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRefreshHasALargeTableCounted(boolean partitioned) {
    Row table = partitioned ? table("t", 20, OLD) : catalog.createTable("t", false);
    files.add(table.location, "a", 2000, OLD);
    Row unread = table("unread", 20, OLD);
    start();
    refresh("t");

    assertThat(table.parameters).containsEntry(NUM_ROWS, "200");
    assertThat(catalog.stored("t").target().statistics().supplement().isUnopened()).isFalse();
    assertThat(counted(unread)).isZero();
  }

  @Test
  void anEventWithoutRoomForItsNamesOpensOnlyWhatTheBudgetAllows() {
    Row table = table("t", 20, OLD);
    start("queue.partitions", "1", "open.files", "2");
    List<String> added = List.of("p=a", "p=b", "p=c");
    added.forEach(
        name ->
            files.add(catalog.addPartition("t", name).location, "a.gz", 100, clock.wallMillis()));
    send(TableChange.ofFiles(InMemoryCatalog.name("t"), added));
    assertThat(table.parameters).containsEntry(TOTAL_SIZE, "2300");
    assertThat(files.filesRead).isEqualTo(2);
  }

  @Test
  void sweepsAreSpacedSoThatTheyKeepToTheirAverageRate() {
    table("t", 20_000, OLD);
    start("sweep.period", "1m", "sweep.object.store.rate", "1");
    clock.advance(24 * 60 * MINUTE);
    // A day's requests, six hours' credit, and the one sweep that overdraws them.
    assertThat(files.listings).isBetween(86_400, 86_400 + 21_600 + 20_000);
  }

  @Test
  void aCheckOnReadOfATableThatOnlyClaimsToBeSmallOpensNothingOld() {
    start();
    Row table = table("t", 20, OLD);
    table.parameters.put(TOTAL_SIZE, "5");
    CompletableFuture<?> read = metastore.reads.start(catalog.stored("t"));
    clock.advance(MINUTE);

    assertThat(read).isDone();
    assertThat(table.parameters).containsEntry(TOTAL_SIZE, "2000");
    assertThat(files.filesRead).isZero();
  }

  @ParameterizedTest
  @CsvSource({"open.files, 12, 0", "open.bytes, 1200B, 1"})
  void eachSweepHasABudget(String setting, String value, double slowCounts) {
    Row large = table("large", 28, clock.wallMillis() - 8 * SWEEP);
    files.slowCounts = slowCounts;
    start(setting, value);
    clock.advance(60 * MINUTE);

    assertThat(counted(large)).isEqualTo(12);
    assertThat(metastore.outcomes.snapshot().get("over_budget")).isGreaterThanOrEqualTo(16);
    clock.advance(SWEEP);
    assertThat(counted(large)).isEqualTo(24);
    clock.advance(SWEEP);
    assertThat(large.parameters).containsEntry(NUM_ROWS, "280");
    assertThat(files.filesRead).isEqualTo(28);
  }

  @Test
  void aSmallTableOverTheBudgetWaitsUnbroadcastAndUnpolled() {
    Row table = table("t", 8, OLD);
    start("open.files", "5");
    int listings = files.listings;
    clock.advance(60 * MINUTE);

    assertThat(files.listings).isEqualTo(listings).isLessThan(30);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "" + Long.MAX_VALUE);
    clock.advance(SWEEP);
    assertThat(table.parameters).containsEntry(SPARK_TOTAL_SIZE, "800");
  }

  @ParameterizedTest
  @ValueSource(strings = {"event", "change"})
  void unreadableFilesAreTriedForADayAndThenWaitFor(String cause) {
    Row table = table("t", 2, OLD);
    String location = table.partitions.get("p=0").location;
    files.unreadable.add(location);
    start();
    clock.advance(6 * SWEEP);
    int attempts = files.filesRead;
    assertThat(attempts).isBetween(20, 70);
    assertThat(metastore.outcomes.snapshot()).containsEntry("read_abandoned", 1L);

    int listings = files.listings;
    metastore.kill();
    start();
    clock.advance(2 * SWEEP);
    assertThat(files.filesRead).isEqualTo(attempts);
    assertThat(files.listings - listings).isLessThan(20);

    files.unreadable.clear();
    if (cause.equals("event")) {
      send(TableChange.ofFiles(InMemoryCatalog.name("t"), List.of("p=0")));
    } else {
      files.add(location, "b.gz", 10, OLD);
      clock.advance(SWEEP);
    }
    assertThat(table.parameters).containsEntry(NUM_ROWS, cause.equals("change") ? "21" : "20");
  }

  @ParameterizedTest
  @CsvSource({"gs://lake, 100, true", "gs://lake, 101, false", "s3a://lake, 100, false"})
  void newTimesAloneKeepAnAnalysisOnGcsAndOpenNothing(String store, long bytes, boolean kept) {
    catalog.store = store;
    Row table = table("t", 20, OLD);
    Row partition = table.partitions.get("p=0");
    table.parameters.putAll(Map.of(SPARK_TOTAL_SIZE, "2000", SPARK_NUM_ROWS, "200"));
    partition.parameters.putAll(Map.of(SPARK_TOTAL_SIZE, "100", SPARK_NUM_ROWS, "10"));
    start();
    refresh("t");
    files.empty(partition.location);
    files.add(partition.location, "a.gz", bytes, clock.wallMillis());
    send(TableChange.of(InMemoryCatalog.name("t"), Cause.METADATA));
    clock.advance(2 * SWEEP);

    assertThat(List.of(table, partition))
        .allMatch(it -> it.parameters.containsKey(SPARK_NUM_ROWS) == kept);
    assertThat(files.filesRead).isEqualTo(kept ? 20 : 21);
    assertThat(partition.parameters.containsKey(NUM_ROWS))
        .as("a count that may be false")
        .isEqualTo(!kept);
  }
}
