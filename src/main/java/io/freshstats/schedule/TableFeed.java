package io.freshstats.schedule;

import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import io.freshstats.support.Clock;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;

/**
 * One pass over some of the catalog's tables. It has the queue refresh them a few at a time, at the
 * lowest priority. All methods but the two counts must be called on the clock's thread.
 */
final class TableFeed {
  private static final int TABLES_AT_ONCE = Priority.SWEEP.maxUnderWay;
  private static final long SMALL_TABLE_BYTES = 1L << 30;

  /**
   * Small tables of few partitions come first: they are the likeliest to be broadcast, and cost
   * least.
   */
  static final Comparator<TableOutline> ORDER =
      Comparator.comparing((TableOutline table) -> table.storedSize() > SMALL_TABLE_BYTES)
          .thenComparingLong(TableOutline::partitions);

  private final SweepCatalog catalog;
  private final RefreshQueue queue;
  private final Clock clock;
  private final Predicate<TableName> wanted;
  private final AtomicLong tablesDone = new AtomicLong();
  private final AtomicLong tablesFound = new AtomicLong();
  private final Queue<TableOutline> upcoming = new PriorityQueue<>(ORDER);
  private boolean hasReadAllTables;
  private long lastId = Long.MIN_VALUE;
  private int underWay;

  /**
   * Prepares a pass over the wanted tables, apart from those that the settings' patterns exclude.
   */
  TableFeed(SweepCatalog catalog, RefreshQueue queue, Clock clock, Predicate<TableName> wanted) {
    this.catalog = catalog;
    this.queue = queue;
    this.clock = clock;
    this.wanted = wanted.and(queue.shared.settings.eligibility()::covers);
  }

  boolean hasReadAllTables() {
    return hasReadAllTables;
  }

  /** Adds the wanted tables of the catalog's next page to those that are to be refreshed. */
  void readNextTables() throws Exception {
    List<TableOutline> page = catalog.tablesAfter(lastId);
    hasReadAllTables = page.isEmpty();
    for (TableOutline table : page) {
      lastId = table.id();
      if (wanted.test(table.name())) {
        tablesFound.incrementAndGet();
        upcoming.add(table);
      }
    }
  }

  /**
   * Hands the next tables to the queue, as far as that has room.
   *
   * @param afterEach runs on the clock's thread whenever one of these tables is done
   */
  @SuppressWarnings("FutureReturnValueIgnored") // A refresh's future does not fail.
  void handOver(Runnable afterEach) {
    while (underWay < TABLES_AT_ONCE && !upcoming.isEmpty()) {
      Optional<CompletableFuture<Boolean>> refreshed = queue.sweep(upcoming.element().name());
      if (!refreshed.isPresent()) {
        return;
      }
      upcoming.remove();
      underWay++;
      refreshed.get().thenRun(() -> clock.schedule(0, () -> tableDone(afterEach)));
    }
  }

  private void tableDone(Runnable next) {
    underWay--;
    tablesDone.incrementAndGet();
    next.run();
  }

  boolean isDone() {
    return hasReadAllTables && upcoming.isEmpty() && underWay == 0;
  }

  long tablesDone() {
    return tablesDone.get();
  }

  long tablesFound() {
    return tablesFound.get();
  }
}
