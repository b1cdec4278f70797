package io.freshstats.schedule;

import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static io.freshstats.testing.Tables.settings;
import static org.assertj.core.api.Assertions.assertThat;

import io.freshstats.catalog.InMemoryCatalog;
import io.freshstats.catalog.InMemoryCatalog.Row;
import io.freshstats.files.InMemoryFiles;
import io.freshstats.stats.TableChange;
import io.freshstats.testing.FakeClock;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** One simulated metastore with its tables and files, and the steps that scenarios share. */
final class Warehouse {
  static final long SECOND = 1000;
  static final long MINUTE = 60 * SECOND;
  static final long HOUR = 60 * MINUTE;

  final FakeClock clock = new FakeClock();
  final Random random = new Random(1);
  final InMemoryCatalog catalog = new InMemoryCatalog(random);
  final InMemoryFiles files = new InMemoryFiles(random);
  SimulatedMetastore metastore;

  /** Starts the metastore, and lets its first sweep end. */
  void start(String... settings) {
    metastore =
        new SimulatedMetastore(settings(settings), catalog, files, clock, random).sweeping();
    clock.advance(2 * MINUTE);
  }

  /**
   * Unpartitioned tables of one file each, named by a prefix and a number. No event tells of them.
   */
  List<Row> tables(String prefix, int count, long bytes) {
    List<Row> tables =
        IntStream.range(0, count).mapToObj(i -> catalog.createTable(prefix + i, false)).toList();
    tables.stream()
        .filter(table -> bytes > 0)
        .forEach(table -> files.add(table.location, "a", bytes));
    return tables;
  }

  Row partitionedTable(String name, int partitions, long bytesEach) {
    Row table = catalog.createTable(name, true);
    IntStream.range(0, partitions)
        .forEach(p -> files.add(catalog.addPartition(name, "p=" + p).location, "a", bytesEach));
    return table;
  }

  CompletableFuture<?> send(TableChange change) {
    return metastore.send(change);
  }

  CompletableFuture<?> alter(String table) {
    return send(catalog.alter(table));
  }

  void addPartition(String table, String name, long bytes) {
    files.add(catalog.addPartition(table, name).location, "a", bytes);
    await(send(TableChange.ofFiles(InMemoryCatalog.name(table), List.of(name))));
  }

  /** Completes with the size that Spark gets. */
  CompletableFuture<Long> startRead(String table) {
    return metastore
        .reads
        .start(catalog.stored(table))
        .thenApply(got -> got.number(SPARK_TOTAL_SIZE).orElse(Long.MAX_VALUE));
  }

  long read(String table) {
    return await(startRead(table));
  }

  /** Lets time pass until a call returns, which must be within the wait. */
  <T> T await(CompletableFuture<T> call) {
    for (int waited = 0; waited <= SECOND && !call.isDone(); waited++) {
      clock.advance(1);
    }
    assertThat(call).isDone();
    return call.join();
  }

  long outcome(String name) {
    return metastore.outcomes.snapshot().get(name);
  }
}
