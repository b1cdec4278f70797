package io.freshstats.catalog;

import com.google.common.cache.CacheBuilder;
import io.freshstats.stats.DatabaseSwitch;
import io.freshstats.stats.PartitionOutline;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import io.freshstats.support.Failures;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs what would be written: a table's figures at INFO, and a partition's at DEBUG. It remembers
 * that and reads it back, because totals are summed from what partitions hold, and so that the same
 * change is not logged at every refresh.
 */
public final class DryRunCatalog implements Catalog {
  private static final Logger LOG = LoggerFactory.getLogger(DryRunCatalog.class);
  private static final int MAX_TARGETS = 50_000;

  private final Catalog real;
  private final Map<Long, StatsParameters> tables = newCache();
  private final Map<Long, StatsParameters> partitions = newCache();

  /** A dry run sweeps as if it were alone. */
  private volatile String sweepLease = "";

  public DryRunCatalog(Catalog real) {
    this.real = real;
  }

  private static Map<Long, StatsParameters> newCache() {
    return CacheBuilder.newBuilder()
        .concurrencyLevel(1)
        .maximumSize(MAX_TARGETS)
        .<Long, StatsParameters>build()
        .asMap();
  }

  @Override
  public List<TableOutline> tablesAfter(long tableId) throws SQLException {
    return real.tablesAfter(tableId);
  }

  @Override
  public Optional<StoredTable> table(TableName name) throws SQLException {
    return real.table(name)
        .map(
            table -> {
              StatsParameters pretended = tables.get(table.id());
              return pretended == null ? table : table.withStatistics(pretended);
            });
  }

  @Override
  public long[] partitionIds(StoredTable table) throws SQLException {
    return real.partitionIds(table);
  }

  /** A dry run checks no read, so the outlines need not show the fingerprints that it pretends. */
  @Override
  public List<PartitionOutline> partitionOutlines(StoredTable table, int limit)
      throws SQLException {
    return real.partitionOutlines(table, limit);
  }

  @Override
  public List<StatsTarget> partitionsWithIds(StoredTable table, long[] ids) throws SQLException {
    return pretend(real.partitionsWithIds(table, ids));
  }

  @Override
  public List<StatsTarget> partitionsNamed(StoredTable table, List<String> names)
      throws SQLException {
    return pretend(real.partitionsNamed(table, names));
  }

  private List<StatsTarget> pretend(List<StatsTarget> stored) {
    return stored.stream()
        .map(
            partition -> {
              StatsParameters pretended = partitions.get(partition.id());
              return pretended == null ? partition : partition.withStatistics(pretended);
            })
        .collect(Collectors.toList());
  }

  @Override
  public void forEachFingerprint(StoredTable table, FingerprintVisitor visitor)
      throws SQLException {
    real.forEachFingerprint(
        table, (id, name, record) -> visitor.visit(id, name, partitions.getOrDefault(id, record)));
  }

  @Override
  public void write(TableName table, List<StatsUpdate> updates) {
    for (StatsUpdate update : updates) {
      StatsTarget target = update.target();
      String name = Failures.oneLine(target.describe(table));
      if (ParamsTable.of(target) == ParamsTable.TABLE) {
        LOG.info("Dry run: {}: would {}", name, update.describeFigures());
        tables.put(target.id(), update.wanted());
      } else {
        LOG.debug("Dry run: {}: would {}", name, update.describeFigures());
        partitions.put(target.id(), update.wanted());
      }
    }
  }

  @Override
  public Map<String, DatabaseSwitch> databaseSwitches() throws SQLException {
    return real.databaseSwitches();
  }

  @Override
  public String sweepLease() {
    return sweepLease;
  }

  @Override
  public void replaceSweepLease(String expected, String value) {
    sweepLease = value;
  }
}
