package io.freshstats.catalog;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import io.freshstats.stats.ColumnRows;
import io.freshstats.stats.DatabaseSwitch;
import io.freshstats.stats.Descriptor;
import io.freshstats.stats.PartitionOutline;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/**
 * Reads the catalog by SQL, from columns that Hive's schema has had from 2.3 to 4.2. Going past the
 * handler keeps our reads out of its audit log, authorizer, metrics and listeners.
 */
public final class SqlCatalog implements Catalog {
  private static final String DESCRIPTOR_COLUMNS = "s.LOCATION, s.INPUT_FORMAT, r.SLIB";
  private static final String DESCRIPTOR_JOINS =
      " left join SDS s on s.SD_ID = o.SD_ID left join SERDES r on r.SERDE_ID = s.SERDE_ID";

  private final MetastoreDb database;
  private final Set<ParamsTable> prepared = ConcurrentHashMap.newKeySet();

  public SqlCatalog(MetastoreDb database) {
    this.database = database;
  }

  @Override
  public List<TableOutline> tablesAfter(long tableId) throws SQLException {
    if (!database.has("DBS", "TBLS", "TABLE_PARAMS")) {
      return emptyList();
    }
    String sql =
        String.format(
            "select o.TBL_ID, %s, d.NAME, o.TBL_NAME, %s from TBLS o join DBS d on d.DB_ID ="
                + " o.DB_ID where o.TBL_ID > ? order by o.TBL_ID",
            database.hasCatalogs() ? "d.CTLG_NAME" : "''",
            hasPartitions()
                ? "(select count(*) from PARTITIONS p where p.TBL_ID = o.TBL_ID)"
                : "0");
    return database.inTransaction(
        transaction -> {
          Map<Long, TableName> names = new TreeMap<>();
          Map<Long, Long> partitions = new HashMap<>();
          transaction.query(
              database.dialect().firstRows(sql, PAGE_SIZE),
              singletonList(tableId),
              row -> {
                long id = row.getLong(1);
                names.put(id, TableName.of(row.getString(2), row.getString(3), row.getString(4)));
                partitions.put(id, row.getLong(5));
              });
          LongFunction<StatsParameters> statistics =
              ParamsTable.TABLE.readStatistics(transaction, new ArrayList<>(names.keySet()));
          List<TableOutline> tables = new ArrayList<>();
          names.forEach(
              (id, name) -> {
                long size = statistics.apply(id).number(StatsParameters.TOTAL_SIZE).orElse(0);
                tables.add(TableOutline.of(id, name, partitions.getOrDefault(id, 0L), size));
              });
          return tables;
        });
  }

  @Override
  public Optional<StoredTable> table(TableName name) throws SQLException {
    if (!database.has("DBS", "TBLS", "SDS", "SERDES", "PARTITION_KEYS")) {
      return Optional.empty();
    }
    List<String> values = new ArrayList<>(Arrays.asList(name.table(), name.database()));
    boolean catalogs = database.hasCatalogs();
    if (catalogs) {
      values.add(name.catalog());
    }
    String sql =
        "select "
            + DESCRIPTOR_COLUMNS
            + ", "
            + TableRow.COLUMNS
            + ", "
            + new ColumnTable(database, ParamsTable.TABLE).summary()
            + " from TBLS o join DBS d on d.DB_ID = o.DB_ID"
            + DESCRIPTOR_JOINS
            + " where o.TBL_NAME = ? and d.NAME = ?"
            + (catalogs ? " and d.CTLG_NAME = ?" : "");
    return database.inTransaction(
        transaction -> {
          List<TableRow> found =
              transaction.list(sql, values, row -> new TableRow(descriptor(row), row));
          return found.isEmpty()
              ? Optional.empty()
              : Optional.of(found.get(0).complete(name, transaction, database.dialect()));
        });
  }

  @Override
  public long[] partitionIds(StoredTable table) throws SQLException {
    if (!hasPartitions()) {
      return new long[0];
    }
    return database.inTransaction(
        transaction -> {
          LongStream.Builder ids = LongStream.builder();
          transaction.query(
              "select PART_ID from PARTITIONS where TBL_ID = ?",
              singletonList(table.id()),
              row -> ids.add(row.getLong(1)));
          return ids.build().sorted().toArray();
        });
  }

  @Override
  public List<PartitionOutline> partitionOutlines(StoredTable table, int limit)
      throws SQLException {
    if (!hasPartitions()) {
      return emptyList();
    }
    String sql =
        "select o.PART_ID, o.PART_NAME, s.LOCATION, f.PARAM_VALUE from PARTITIONS o"
            + " left join SDS s on s.SD_ID = o.SD_ID"
            + " left join PARTITION_PARAMS f on f.PART_ID = o.PART_ID and f.PARAM_KEY = ?"
            + " where o.TBL_ID = ? order by o.PART_ID desc";
    return database.inTransaction(
        transaction ->
            transaction.list(
                database.dialect().firstRows(sql, limit),
                Arrays.asList(StatsParameters.FINGERPRINT, table.id()),
                row ->
                    PartitionOutline.of(
                        row.getLong(1),
                        row.getString(2),
                        Objects.toString(row.getString(3), ""),
                        row.getString(4))));
  }

  @Override
  public List<StatsTarget> partitionsWithIds(StoredTable table, long[] ids) throws SQLException {
    List<Long> list = Arrays.stream(ids).boxed().collect(Collectors.toList());
    return partitions(table, "o.PART_ID in (?...)", emptyList(), list);
  }

  @Override
  public List<StatsTarget> partitionsNamed(StoredTable table, List<String> names)
      throws SQLException {
    String condition = "o.TBL_ID = ? and o.PART_NAME in (?...)";
    return partitions(table, condition, singletonList(table.id()), names);
  }

  private List<StatsTarget> partitions(
      StoredTable table, String condition, List<?> leading, List<?> list) throws SQLException {
    if (!hasPartitions()) {
      return emptyList();
    }
    String sql =
        "select "
            + DESCRIPTOR_COLUMNS
            + ", o.PART_ID, o.PART_NAME, "
            + new ColumnTable(database, ParamsTable.PARTITION).summary()
            + " from PARTITIONS o"
            + DESCRIPTOR_JOINS
            + " where "
            + condition;
    return database.inTransaction(
        transaction -> {
          Map<Long, Function<StatsParameters, StatsTarget>> found = new TreeMap<>();
          transaction.queryIn(
              sql,
              leading,
              list,
              row -> {
                Descriptor descriptor = descriptor(row);
                long id = row.getLong(4);
                String name = Objects.toString(row.getString(5), "");
                ColumnRows columns = ColumnRows.of(row.getLong(6), row.getLong(7), row.getLong(8));
                found.put(id, stored -> table.partition(id, name, descriptor, stored, columns));
              });
          LongFunction<StatsParameters> statistics =
              ParamsTable.PARTITION.readStatistics(transaction, new ArrayList<>(found.keySet()));
          List<StatsTarget> partitions = new ArrayList<>();
          found.forEach((id, partition) -> partitions.add(partition.apply(statistics.apply(id))));
          return partitions;
        });
  }

  @Override
  public void forEachFingerprint(StoredTable table, FingerprintVisitor visitor)
      throws SQLException {
    if (hasPartitions()) {
      database.run(
          transaction ->
              transaction.query(
                  "select o.PART_ID, o.PART_NAME, f.PARAM_VALUE, s.PARAM_VALUE from PARTITIONS o"
                      + " left join PARTITION_PARAMS f on f.PART_ID = o.PART_ID and f.PARAM_KEY = ?"
                      + " left join PARTITION_PARAMS s on s.PART_ID = o.PART_ID and s.PARAM_KEY = ?"
                      + " where o.TBL_ID = ?",
                  Arrays.asList(
                      StatsParameters.FINGERPRINT, StatsParameters.SUPPLEMENT, table.id()),
                  row -> visitor.visit(row.getLong(1), row.getString(2), record(row))));
    }
  }

  private static StatsParameters record(ResultSet row) throws SQLException {
    Map<String, String> record = new HashMap<>();
    record.put(StatsParameters.FINGERPRINT, row.getString(3));
    record.put(StatsParameters.SUPPLEMENT, row.getString(4));
    record.values().removeIf(Objects::isNull);
    return StatsParameters.of(record);
  }

  @Override
  public void write(TableName table, List<StatsUpdate> updates) throws SQLException {
    ParamsTable owner = ParamsTable.of(updates.get(0).target());
    if (!prepared.contains(owner)
        && updates.stream().anyMatch(update -> !update.columns().isEmpty())) {
      ColumnTable.prepare(database, owner);
      prepared.add(owner);
    }
    ColumnTable columns = new ColumnTable(database, owner);
    database.write(
        transaction ->
            new ConditionalWrite(transaction, database.dialect(), updates).run(table, columns));
  }

  @Override
  public Map<String, DatabaseSwitch> databaseSwitches() throws SQLException {
    Map<String, DatabaseSwitch> switches = new HashMap<>();
    if (database.has("DBS", "DATABASE_PARAMS")) {
      String sql =
          String.format(
              "select %s, d.NAME, p.PARAM_VALUE from DATABASE_PARAMS p join DBS d on d.DB_ID ="
                  + " p.DB_ID where p.PARAM_KEY = ?",
              database.hasCatalogs() ? "d.CTLG_NAME" : "''");
      database.run(
          transaction ->
              transaction.query(
                  sql,
                  singletonList(DatabaseSwitch.KEY),
                  row ->
                      switches.put(
                          TableName.of(row.getString(1), row.getString(2), "").qualifiedDatabase(),
                          DatabaseSwitch.parse(Objects.toString(row.getString(3), "")))));
    }
    return switches;
  }

  @Override
  public String sweepLease() throws SQLException {
    return database.inTransaction(
        transaction -> new SweepRecord(transaction, database.dialect()).read());
  }

  @Override
  public void replaceSweepLease(String expected, String value) throws SQLException {
    database.write(
        transaction -> new SweepRecord(transaction, database.dialect()).replace(expected, value));
  }

  private boolean hasPartitions() throws SQLException {
    return database.has("PARTITIONS", "PARTITION_PARAMS");
  }

  private static Descriptor descriptor(ResultSet row) throws SQLException {
    return new Descriptor(row.getString(1), row.getString(2), row.getString(3));
  }
}
