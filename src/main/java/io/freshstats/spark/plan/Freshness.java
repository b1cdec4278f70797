package io.freshstats.spark.plan;

import io.freshstats.spark.bridge.SparkTable;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import io.freshstats.support.LruCache;
import io.freshstats.support.Threads;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.FileIndex;

/**
 * Spark keeps a file table's metadata and listing until the session itself writes to it. This asks
 * the catalog again now and then, and drops what Spark has cached if another writer has been there.
 */
final class Freshness {
  /** Up to this many files are simply listed again, which also finds writes that fired no event. */
  static final int FEW_FILES = 1000;

  private static final int MAX_TABLES = 1000;

  private static final class Seen {
    final WeakReference<FileIndex> index;
    final long version;
    final long at = Threads.now();

    Seen(FileIndex index, long version) {
      this.index = new WeakReference<>(index);
      this.version = version;
    }
  }

  private static final class Fetched {
    final StatsParameters raw;
    final long version;
    final long at = Threads.now();

    Fetched(StatsParameters raw, long version) {
      this.raw = raw;
      this.version = version;
    }
  }

  /** By the identity of Spark's index, since equal ones can hold listings of different ages. */
  private final LruCache<Integer, Seen> seen = new LruCache<>(MAX_TABLES);

  private final LruCache<TableName, SparkTable> latest = new LruCache<>(MAX_TABLES);

  private final LruCache<TableName, Fetched> fetched = new LruCache<>(MAX_TABLES);

  void check(SparkSession session, TableScan scan, Duration interval) {
    if (!scan.index.isPresent()) {
      // Spark reads a SerDe table's metadata for each query.
      return;
    }
    FileIndex index = scan.index.get();
    Optional<Seen> last = lastSeen(index);
    if (last.isPresent() && Threads.now() - last.get().at < interval.toMillis()) {
      return;
    }
    SparkTable shown = SparkTable.load(session, scan.table.name());
    SparkTable now = shown.with(SparkTable.rawStatistics(session, shown.name()));
    boolean changed =
        last.isPresent()
            ? now.version() != last.get().version
            : shown.version() != scan.table.version();
    boolean trustsCatalog =
        now.listenersTotal().filter(total -> total.files() > FEW_FILES).isPresent();
    if (changed || (last.isPresent() && !trustsCatalog)) {
      index.refresh();
    }
    if (changed) {
      session.sessionState().catalog().refreshTable(SparkTable.identifier(now.name()));
    }
    seen.put(System.identityHashCode(index), new Seen(index, now.version()));
    latest.put(now.name(), now);
  }

  /** The table as the catalog had it at the last check, unless it has since become another. */
  SparkTable latest(Planning planning, TableScan scan) {
    return scan.index
        .map(unused -> latest.get(scan.table.name()))
        .filter(scan.table::hasLayoutOf)
        .orElseGet(() -> withRawStatistics(planning, scan.table));
  }

  private SparkTable withRawStatistics(Planning planning, SparkTable table) {
    Fetched known = fetched.get(table.name());
    if (known == null
        || known.version != table.version()
        || Threads.now() - known.at >= planning.settings.refreshInterval().toMillis()) {
      known =
          new Fetched(SparkTable.rawStatistics(planning.session, table.name()), table.version());
      fetched.put(table.name(), known);
    }
    return table.with(known.raw);
  }

  @SuppressWarnings("ReferenceEquality") // See the cache.
  private Optional<Seen> lastSeen(FileIndex index) {
    return Optional.ofNullable(seen.get(System.identityHashCode(index)))
        .filter(it -> it.index.get() == index);
  }
}
