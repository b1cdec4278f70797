package io.freshstats.schedule;

import static io.freshstats.stats.StatsParameters.NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_PREFIX;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.stats.StatsParameters.TOTAL_SIZE;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.catalog.InMemoryCatalog;
import io.freshstats.catalog.InMemoryCatalog.Row;
import io.freshstats.catalog.StatsUpdate;
import io.freshstats.files.InMemoryFiles;
import io.freshstats.settings.Settings;
import io.freshstats.stats.Cause;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableChange;
import io.freshstats.testing.FakeClock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * One seeded run of clients, faults and restarts against one or two metastores. The n-th file has
 * 2^n rows, so a count or size says exactly which files it stands for.
 */
final class Simulation {
  static final long WAIT = 1000;
  static final long SWEEP_PERIOD = 120_000;
  static final long INVALIDATE_AFTER = 20_000;
  private static final int STEPS = 18;

  private static final String PLAIN = "plain";
  private static final String PARTS = "parts";
  private static final String ENABLED = "freshstats.enabled";

  final List<String> story = new ArrayList<>();

  private final Settings settings;
  private final Random random;
  private final FakeClock clock = new FakeClock();
  private final InMemoryCatalog catalog;
  private final InMemoryFiles files;
  private final List<SimulatedMetastore> metastores = new ArrayList<>();
  private final List<String> violations = new ArrayList<>();
  private final Map<Long, String> locationOfFile = new HashMap<>();
  private final Map<String, Long> rowsLastStored = new HashMap<>();
  private final String suffix;

  /** A read or a sweep would make up for lost work, so many runs have neither until the end. */
  private final boolean hasReads;

  private final boolean hasRestarts;

  /** The tables that were written to with no event. */
  private final Set<Row> silentlyWritten = new HashSet<>();

  /** The present name of each of the two tables. */
  private final Map<String, String> names = new HashMap<>(Map.of(PLAIN, PLAIN, PARTS, PARTS));

  private int interruptionsLeft = 5;
  private long lastFaultAt = Long.MIN_VALUE;

  private final Map<Long, Long> writtenAt = new HashMap<>();

  Simulation(long seed, Settings settings) {
    this.settings = settings;
    random = new Random(seed);
    catalog = new InMemoryCatalog(random);
    files = new InMemoryFiles(random);
    catalog.beforeWrite = this::checkNotFalse;
    suffix = random.nextBoolean() ? ".gz" : "";

    files.keepsDirectoryTimes = random.nextBoolean();
    files.slowCounts = random.nextInt(3) * 0.3;
    if (random.nextInt(3) == 0) {
      catalog.conflicts = 0.3;
      catalog.failures = 0.03;
    }
    hasReads = random.nextBoolean();
    hasRestarts = random.nextInt(4) == 0;
    for (int count = 1 + random.nextInt(2); count > 0; count--) {
      metastores.add(newMetastore());
    }
    create(PLAIN);
    create(PARTS);
  }

  private void create(String kind) {
    catalog.createTable(names.get(kind), kind.equals(PARTS));
    send(catalog.alter(names.get(kind)), () -> {});
  }

  private SimulatedMetastore anyMetastore() {
    return metastores.get(random.nextInt(metastores.size()));
  }

  private SimulatedMetastore newMetastore() {
    return new SimulatedMetastore(settings, catalog, files, clock, random);
  }

  void run() {
    catalog.beforeCall = this::sometimesInterrupt;
    for (int step = 0; step < STEPS; step++) {
      act(random.nextInt(3) == 0 ? PLAIN : PARTS);
      if (hasReads && random.nextBoolean()) {
        read(names.get(random.nextInt(3) == 0 ? PLAIN : PARTS));
      }
      clock.advance(random.nextInt(random.nextInt(4) == 0 ? 6000 : 200));
    }
    interruptionsLeft = 0;
    catalog.conflicts = 0;
    catalog.failures = 0;
    files.maxDelayMillis = 5;
    checkInvalidatedOnTime();
    files.unlistable.clear();
    clock.advance(60_000);
    // Only a restart, which loses the queue, calls for a sweep. Only a silent write calls for a
    // read.
    catalog.tables.forEach(
        (name, table) -> {
          if (silentlyWritten.contains(table)) {
            read(name);
          }
        });
    clock.advance(hasRestarts ? SWEEP_PERIOD : 10_000);
    assertThat(hasRestarts || metastores.stream().allMatch(it -> it.sweep.tablesDone() == 0))
        .isTrue();
    catalog.tables.forEach(this::checkConverged);
    assertThat(violations).isEmpty();
    assertThat(files.listings).as("listings").isLessThan(40 * STEPS);

    metastores.set(0, newMetastore().sweeping()).kill();
    List<Integer> work = List.of(catalog.writes, files.filesRead);
    clock.advance(SWEEP_PERIOD);
    assertThat(List.of(catalog.writes, files.filesRead))
        .as("writes and reads at rest")
        .isEqualTo(work);
    assertThat(metastores)
        .allMatch(
            it -> it.queue.status().lagMillis == 0 && it.queue.status().queuedPartitions == 0);
  }

  /** Lets a client act between two calls of one step, such as its read and its write. */
  private void sometimesInterrupt() {
    if (catalog.failures > 0 || files.maxDelayMillis > 5 || !files.unlistable.isEmpty()) {
      lastFaultAt = clock.millis();
    }
    if (interruptionsLeft > 0 && random.nextInt(25) == 0) {
      interruptionsLeft--;
      story.add("in the middle of a step:");
      act(random.nextInt(3) == 0 ? PLAIN : PARTS);
    }
  }

  private void act(String kind) {
    String name = names.get(kind);
    Row table = catalog.tables.get(name);
    String partition = "p=" + random.nextInt(3);
    Row target = kind.equals(PLAIN) ? table : table.partitions.get(partition);
    List<String> named = kind.equals(PLAIN) ? List.of() : List.of(partition);
    int action = target == null ? -1 : random.nextInt(16);
    story.add(
        clock.millis() + " ms: action " + action + " on " + name + named + " " + table.parameters);
    switch (action) {
      case -1 -> {
        writeFile(catalog.addPartition(name, partition));
        send(TableChange.ofFiles(InMemoryCatalog.name(name), named), () -> {});
      }
      case 0, 1, 2, 3 -> sparkWrites(name, target);
      case 4, 5 -> {
        writeFile(target);
        silentlyWritten.add(table);
      }
      case 6 -> {
        table.partitions.remove(partition);
        send(TableChange.ofFiles(InMemoryCatalog.name(name), named), () -> {});
      }
      case 7 -> {
        target.location = "file:/moved/" + story.size();
        writeFile(target);
        if (random.nextBoolean()) {
          files.unlistable.add(target.location);
        }
        send(TableChange.ofFiles(InMemoryCatalog.name(name), named), () -> {});
      }
      case 8 -> files.unlistable.add(target.location);
      case 9 -> files.unlistable.clear();
      case 10, 11 -> files.maxDelayMillis = files.maxDelayMillis == 5 ? 1500 : 5;
      case 12 -> {
        if (hasRestarts) {
          metastores.set(random.nextInt(metastores.size()), newMetastore().sweeping()).kill();
        }
      }
      case 13 -> {
        names.put(kind, name.equals(kind) ? kind + "_renamed" : kind);
        catalog.tables.put(names.get(kind), catalog.tables.remove(name));
        SimulatedMetastore metastore = anyMetastore();
        metastore.queue.cancel(InMemoryCatalog.name(name));
        send(TableChange.of(InMemoryCatalog.name(names.get(kind)), Cause.RENAME), () -> {});
      }
      case 14 -> {
        // The drop's event can come long after the name has been taken again.
        SimulatedMetastore metastore = anyMetastore();
        clock.schedule(
            random.nextInt(300), () -> metastore.queue.cancel(InMemoryCatalog.name(name)));
        create(kind);
      }
      default -> {
        table.parameters.merge(ENABLED, "false", (was, unused) -> null);
        send(catalog.alter(name), () -> {});
      }
    }
  }

  private long writeFile(Row target) {
    long rows = 1L << locationOfFile.size();
    locationOfFile.put(rows, target.location);
    writtenAt.put(rows, clock.millis());
    files.add(target.location, "f" + rows + suffix, 10 * rows);
    return rows;
  }

  /** Spark announces a write only to a table that has statistics, and then plans on the table. */
  private void sparkWrites(String name, Row target) {
    Row table = catalog.tables.get(name);
    long rows = writeFile(target);
    if (!table.parameters.keySet().removeIf(key -> key.startsWith(SPARK_PREFIX))) {
      silentlyWritten.add(table);
    } else {
      // The alter cannot mark a table that was last measured as empty. Readers then wait instead.
      TableChange alter = catalog.alter(name);
      send(
          alter,
          () -> {
            long planned = number(table, SPARK_TOTAL_SIZE).orElse(Long.MAX_VALUE);
            boolean stillThere =
                targets(table).anyMatch(it -> it.location.equals(locationOfFile.get(rows)));
            check(
                alter.cause() != Cause.WRITE
                    || !stillThere
                    || planned == Long.MAX_VALUE
                    || ((planned / 10) & rows) != 0,
                "the size "
                    + planned
                    + " from before the write of "
                    + rows
                    + " rows is planned on");
          });
    }
  }

  /**
   * A reader whose check has ended gets no size that lacks a file from before that check. A check
   * ends in time unless the file system or the database has a fault.
   */
  private void read(String name) {
    Row table = catalog.tables.get(name);
    SimulatedMetastore metastore = anyMetastore();
    long readAt = clock.millis();
    long seenUntil = readAt - settings.checkInterval().toMillis();
    story.add(clock.millis() + " ms: read of " + name + " " + table.parameters);
    if (table.parameters.containsKey(ENABLED)) {
      return;
    }
    CompletableFuture<?> returned =
        metastore
            .reads
            .start(catalog.stored(name))
            .thenAccept(
                got -> {
                  long hiveSize = got.number(TOTAL_SIZE).orElse(0);
                  long planned =
                      got.number(SPARK_TOTAL_SIZE).orElse(hiveSize > 0 ? hiveSize : Long.MAX_VALUE);
                  writtenAt.forEach(
                      (rows, time) ->
                          check(
                              planned == Long.MAX_VALUE
                                  || !table.equals(catalog.tables.get(name))
                                  || lastFaultAt >= readAt - 10_000
                                  || time >= seenUntil
                                  || ((planned / 10) & rows) != 0
                                  || targets(table)
                                      .noneMatch(
                                          it -> it.location.equals(locationOfFile.get(rows))),
                              "a reader gets " + got + " without the file of " + rows + " rows"));
                });
    clock.schedule(
        WAIT + 1,
        () -> check(returned.isDone() || !metastore.isAlive(), "a reader waits too long"));
  }

  private void send(TableChange change, Runnable onReturn) {
    SimulatedMetastore metastore = anyMetastore();
    CompletableFuture<?> returned = metastore.send(change).thenRun(onReturn);
    clock.schedule(
        change.cause() == Cause.NEW_FILES ? 0 : WAIT + 1,
        () -> check(returned.isDone() || !metastore.isAlive(), "a client waits too long"));
  }

  /** What is written stands for files that are really there, and for no fewer than before. */
  private void checkNotFalse(Row row, StatsUpdate update) {
    StatsParameters wanted = update.wanted();
    if (wanted.fingerprint().isEmpty()
        || Objects.equals(
            wanted.fingerprintText(), update.target().statistics().fingerprintText())) {
      return;
    }
    long rows = wanted.number(TOTAL_SIZE).orElseThrow() / 10;
    check(
        wanted.number(NUM_ROWS).orElse(rows) == rows,
        "the count is not that of the size: " + update.wanted().asMap());
    if (update.target().isPartitionedTable()) {
      check(
          Long.bitCount(rows) == wanted.number(StatsParameters.NUM_FILES).orElseThrow(),
          "a partition is summed twice: " + update.wanted().asMap());
    } else {
      long before =
          update.target().statistics().isFingerprinted()
              ? rowsLastStored.getOrDefault(row.location, 0L)
              : 0;
      rowsLastStored.put(row.location, rows);
      check(
          (rows & ~(files.bytes(row.location) / 10)) == 0,
          "files that are not there: " + update.wanted().asMap());
      check(
          (before & ~rows) == 0,
          "an older listing overwrites a newer one: " + update.wanted().asMap());
    }
  }

  /** A table with a partition that was moved out of reach does not keep its old total. */
  private void checkInvalidatedOnTime() {
    clock.advance(INVALIDATE_AFTER + 30_000);
    catalog.tables.forEach(
        (name, table) -> {
          boolean lost =
              targets(table)
                  .anyMatch(
                      it ->
                          files.unlistable.contains(it.location)
                              && !rowsLastStored.containsKey(it.location));
          check(
              !lost || number(table, SPARK_TOTAL_SIZE).isEmpty(),
              name + " keeps a size: " + table.parameters);
        });
  }

  private void checkConverged(String name, Row table) {
    boolean served = !table.parameters.containsKey(ENABLED);
    long total = targets(table).mapToLong(it -> files.bytes(it.location)).sum();
    assertThat(number(table, SPARK_TOTAL_SIZE))
        .as(name)
        .isEqualTo(served ? OptionalLong.of(total) : OptionalLong.empty());
    Stream.concat(Stream.of(table), table.partitions.values().stream())
        .forEach(
            row -> {
              long bytes = row.equals(table) ? total : files.bytes(row.location);
              if (served) {
                assertThat(row.parameters)
                    .containsEntry(TOTAL_SIZE, "" + bytes)
                    .containsEntry(NUM_ROWS, "" + bytes / 10);
              } else {
                assertThat(row.parameters.keySet())
                    .isSubsetOf(ENABLED, TOTAL_SIZE, StatsParameters.NUM_FILES);
              }
            });
  }

  private Stream<Row> targets(Row table) {
    return !table.partitioned ? Stream.of(table) : table.partitions.values().stream();
  }

  private static OptionalLong number(Row row, String key) {
    return StatsParameters.of(row.parameters).number(key);
  }

  /** Noted and not thrown, because the code under test catches whatever is thrown. */
  private void check(boolean holds, String otherwise) {
    if (!holds) {
      violations.add(clock.millis() + " ms: " + otherwise);
    }
  }
}
