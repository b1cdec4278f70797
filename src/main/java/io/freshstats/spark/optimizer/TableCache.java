package io.freshstats.spark.optimizer;

import static java.util.Collections.emptyMap;
import static java.util.stream.Collectors.toList;

import com.google.common.base.Ticker;
import com.google.common.cache.CacheBuilder;
import io.freshstats.spark.shim.HiveCatalog;
import io.freshstats.spark.shim.SparkTable;
import io.freshstats.stats.TableName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.FileIndex;

/** Caches recent copies of tables from the catalog, including the statistics that Spark hides. */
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

  /** Asks the catalog about the tables whose copies are older than the refresh interval. */
  void update(PlanningContext planning, Collection<TableScan> scans) {
    reload(planning, scans.stream().filter(scan -> needsUpdate(planning, scan)).collect(toList()));
  }

  /**
   * A scan without a file index is of a SerDe table, whose metadata Spark has just read. A changed
   * version then also calls for an update.
   */
  private boolean needsUpdate(PlanningContext planning, TableScan scan) {
    return !loaded
        .getIfYoungerThan(planning.settings.refreshInterval(), scan.table.name())
        .filter(cached -> scan.index.isPresent() || cached.shown.version() == scan.table.version())
        .isPresent();
  }

  /**
   * Returns the names of the tables for which Spark should list the files again. Each scan must
   * have a file index, and each index is checked once in a refresh interval.
   */
  Set<TableName> outdated(PlanningContext planning, Collection<TableScan> scans) {
    Duration interval = planning.settings.refreshInterval();
    List<TableScan> due = new ArrayList<>(scans);
    due.removeIf(scan -> checked.getIfYoungerThan(interval, scan.index.get()).isPresent());
    reload(planning, due);
    Set<TableName> outdated = new HashSet<>();
    for (TableScan scan : due) {
      Optional<Loaded> now = loaded.get(scan.table.name());
      if (now.isPresent() && isOutdated(scan, now.get())) {
        outdated.add(scan.table.name());
      } else {
        markChecked(scan.table.name(), scan.index.get());
      }
    }
    return outdated;
  }

  /**
   * A table without a fingerprint is outdated at every check after the first, since nothing else
   * shows that its files are the same.
   */
  private boolean isOutdated(TableScan scan, Loaded now) {
    return checked
        .get(scan.index.get())
        .map(last -> now.whole.version() != last || !now.whole.listenersTotal().isPresent())
        .orElseGet(() -> now.shown.version() != scan.table.version());
  }

  /** Notes that an index has the files of the table as it was last loaded. */
  void markChecked(TableName name, FileIndex index) {
    loaded.get(name).ifPresent(now -> checked.put(index, now.whole.version()));
  }

  /** Loads the tables that have changed. If none has, that takes one call for each database. */
  private void reload(PlanningContext planning, List<TableScan> scans) {
    Map<TableName, SparkTable> tables = new LinkedHashMap<>();
    scans.forEach(scan -> tables.put(scan.table.name(), scan.table));
    if (!tables.isEmpty()
        && !planning.call(tables.keySet(), () -> reload(planning, tables)).isPresent()) {
      // A copy that could not be checked may be of a table that has grown since.
      tables.keySet().forEach(loaded::remove);
    }
  }

  /** The tables are loaded one after another, since Spark has one connection to the metastore. */
  private boolean reload(PlanningContext planning, Map<TableName, SparkTable> tables) {
    SparkSession session = planning.session;
    Map<TableName, Long> digests =
        HiveCatalog.of(session).map(catalog -> catalog.digests(tables.keySet())).orElse(emptyMap());
    tables.forEach(
        (name, planned) -> {
          try {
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
                                SparkTable.load(session, name))));
          } catch (Exception failure) {
            loaded.remove(name);
            planning.shared.warnings.warn(failure);
          }
        });
    return true;
  }

  /**
   * Returns the table as of the last update. If that copy is missing, or has another layout than
   * the scan's table, the hidden parameters are fetched now.
   */
  SparkTable latest(PlanningContext planning, TableScan scan) {
    return loaded
        .get(scan.table.name())
        .filter(cached -> cached.shown.hasLayoutOf(scan.table))
        .map(cached -> cached.whole)
        .orElseGet(() -> scan.table.with(scan.table.raw(planning.session)));
  }
}
