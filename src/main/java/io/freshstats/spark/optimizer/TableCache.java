package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonMap;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Ticker;
import com.google.common.cache.CacheBuilder;
import io.freshstats.spark.shim.HiveCatalog;
import io.freshstats.spark.shim.SparkShim;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.TableName;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.FileIndex;

/**
 * Caches recent copies of tables from the catalog, including the statistics that Spark hides.
 *
 * <p>Spark keeps a file table's metadata and listing until the session itself writes to the table.
 * This class drops Spark's copies when it finds that another writer has changed the table.
 */
final class TableCache {
  private static final int MAX_TABLES = 1000;

  /** A table, and the {@link HiveCatalog#digests digest} that it had just before it was loaded. */
  private static final class Loaded {
    final long digest;
    final SparkTable shown;

    /** The same table as {@code shown}, plus the parameters that Spark hides. */
    final SparkTable whole;

    Loaded(long digest, Optional<HiveCatalog.RawTable> raw, SparkTable shown) {
      this.digest = digest;
      this.shown = shown;

      this.whole = shown.with(raw);
    }
  }

  private final AgedCache<TableName, Loaded> loaded = new AgedCache<>(MAX_TABLES, table -> 1);

  /**
   * The version of the table when an index was last checked. Weak keys are compared by identity, as
   * they must be: equal indexes can hold listings of different ages.
   */
  private final AgedCache<FileIndex, Long> checked =
      new AgedCache<>(
          CacheBuilder.newBuilder().weakKeys(), Ticker.systemTicker(), MAX_TABLES, index -> 1);

  /**
   * Checks the tables that were not checked within the refresh interval against the catalog. If
   * none has changed, that takes one call for each database.
   */
  void check(PlanningContext planning, Collection<TableScan> scans) throws IOException {
    List<TableScan> toCheck =
        scans.stream().filter(scan -> needsCheck(planning, scan)).collect(toList());
    if (toCheck.isEmpty()) {
      return;
    }
    Map<TableName, SparkTable> tables = new LinkedHashMap<>();
    toCheck.forEach(scan -> tables.put(scan.table.name(), scan.table));
    planning.runAll(singletonMap(tables.keySet(), () -> reload(planning.session, tables)));
    for (TableScan scan : toCheck) {
      Optional<Loaded> now = loaded.get(scan.table.name());
      if (scan.index.isPresent() && now.isPresent()) {
        dropStaleListing(planning.session, scan.table, scan.index.get(), now.get());
      }
    }
  }

  /**
   * Whether the scan's table needs a check. A scan without a file index is of a SerDe table, whose
   * metadata Spark has just read; a changed version then also calls for a check.
   */
  private boolean needsCheck(PlanningContext planning, TableScan scan) {
    Duration interval = planning.settings.refreshInterval();
    return scan.index.isPresent()
        ? !checked.getIfYoungerThan(interval, scan.index.get()).isPresent()
        : !loaded
            .getIfYoungerThan(interval, scan.table.name())
            .filter(cached -> cached.shown.version() == scan.table.version())
            .isPresent();
  }

  /**
   * Loads the tables whose digests have changed. They are loaded one after another, since Spark has
   * only one connection to the metastore.
   */
  private void reload(SparkSession session, Map<TableName, SparkTable> tables) {
    Map<TableName, Long> digests =
        HiveCatalog.of(session).map(catalog -> catalog.digests(tables.keySet())).orElse(emptyMap());
    tables.forEach(
        (name, planned) ->
            loaded.put(
                name,
                loaded
                    .get(name)
                    .filter(last -> Objects.equals(digests.get(name), last.digest))
                    .filter(last -> last.shown.hasLayoutOf(planned))
                    .orElseGet(
                        () ->
                            new Loaded(
                                digests.getOrDefault(name, 0L),
                                planned.raw(session),
                                SparkTable.load(session, name)))));
  }

  /**
   * Makes Spark list the files again if the table has changed. A table without a fingerprint is
   * listed again at every check after the first, since nothing else shows that its files are the
   * same.
   */
  private void dropStaleListing(
      SparkSession session, SparkTable planned, FileIndex index, Loaded now) {
    Optional<Long> last = checked.get(index);
    boolean changed =
        last.isPresent()
            ? now.whole.version() != last.get()
            : now.shown.version() != planned.version();
    if (changed || (last.isPresent() && !now.whole.listenersTotal().isPresent())) {
      index.refresh();
    }
    if (changed) {
      SparkShim.catalog(session).refreshTable(SparkTable.identifier(planned.name()));
    }
    checked.put(index, now.whole.version());
  }

  /**
   * Returns the table as of the last check. If that copy is missing, or has another layout than the
   * scan's table, the hidden parameters are fetched now.
   */
  SparkTable latest(PlanningContext planning, TableScan scan) {
    return loaded
        .get(scan.table.name())
        .filter(cached -> cached.shown.hasLayoutOf(scan.table))
        .map(cached -> cached.whole)
        .orElseGet(() -> scan.table.with(scan.table.raw(planning.session)));
  }
}
