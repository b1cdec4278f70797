package io.freshstats.catalog;

import io.freshstats.schedule.SweepCatalog;
import io.freshstats.settings.Settings;
import io.freshstats.stats.Cause;
import io.freshstats.stats.ColumnRows;
import io.freshstats.stats.DatabaseSwitch;
import io.freshstats.stats.Descriptor;
import io.freshstats.stats.PartitionOutline;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableChange;
import io.freshstats.stats.TableName;
import io.freshstats.stats.TableOutline;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** A catalog of text tables with the real one's conditional write, and faults to be switched on. */
public final class InMemoryCatalog implements Catalog, SweepCatalog {
  /** A table or partition. Tests change it as a client's DDL would. */
  public static final class Row {
    public final Map<String, String> parameters = new HashMap<>();
    public final Map<String, Row> partitions = new TreeMap<>();
    public String location;

    /** Whether a client's transaction holds it. */
    public boolean locked;

    private long id;
    public boolean partitioned;
  }

  public final Map<String, Row> tables = new TreeMap<>();

  /** Sees each update of ours just before it is applied. */
  public BiConsumer<Row, StatsUpdate> beforeWrite = (row, update) -> {};

  /** Runs before each call, so a test can act between the read and the write of one step. */
  public Runnable beforeCall = () -> {};

  /** The shares of writes that meet a conflict, and of calls that fail. */
  public double conflicts;

  public double failures;
  public int writes;

  /** The transactions that were rolled back for a conflict. */
  public int failedWrites;

  /** Whether each commit is refused, as during a drop on PostgreSQL. */
  public boolean refusesCommits;

  /** Where new tables and partitions lie. */
  public String store = "file:";

  private final Random random;
  private long ids;
  private String lease = "";

  public InMemoryCatalog(Random random) {
    this.random = random;
  }

  public Row createTable(String name, boolean partitioned) {
    Row table = add(tables, name, store + "/" + name + "-" + ids);
    table.partitioned = partitioned;
    return table;
  }

  public Row addPartition(String table, String name) {
    return add(tables.get(table).partitions, name, store + "/" + table + "/" + name + "-" + ids);
  }

  private Row add(Map<String, Row> to, String name, String location) {
    Row row = new Row();
    row.id = ++ids;
    row.location = location;
    to.put(name, row);
    return row;
  }

  /**
   * Returns the event for an alter of a table. If the test has stripped the table's size, as Spark
   * does, this fills it in as the metastore's guard would.
   */
  public TableChange alter(String name) {
    StatsTarget table = stored(name).target();
    if (!table.statistics().lostSparkSize()) {
      return TableChange.of(name(name), Cause.DDL);
    }
    tables
        .get(name)
        .parameters
        .putAll(Settings.byDefault().policy().fillSparkSize(table, ++ids).asMap());
    return TableChange.of(name(name), Cause.WRITE);
  }

  public static TableName name(String table) {
    return TableName.of(null, "default", table);
  }

  public StoredTable stored(String name) {
    Row row = tables.get(name);
    return new StoredTable(
        row.id,
        name(name),
        "EXTERNAL_TABLE",
        row.partitioned ? List.of("string") : List.of(),
        Map.of("line", "string"),
        descriptor(row),
        Map.of(),
        new HashMap<>(row.parameters),
        Map.of(),
        ColumnRows.NONE);
  }

  private static Descriptor descriptor(Row row) {
    return new Descriptor(
        row.location,
        "org.apache.hadoop.mapred.TextInputFormat",
        "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe");
  }

  private void mayFail() throws SQLException {
    beforeCall.run();
    if (random.nextDouble() < failures) {
      throw new SQLException("injected failure");
    }
  }

  @Override
  public List<TableOutline> tablesAfter(long tableId) throws SQLException {
    mayFail();
    return tables.entrySet().stream()
        .map(
            it ->
                TableOutline.of(
                    it.getValue().id, name(it.getKey()), it.getValue().partitions.size(), 0))
        .filter(table -> table.id() > tableId)
        .sorted(Comparator.comparingLong(TableOutline::id))
        .toList();
  }

  @Override
  public Optional<StoredTable> table(TableName name) throws SQLException {
    mayFail();
    return Optional.of(name.table()).filter(tables::containsKey).map(this::stored);
  }

  private Map<String, Row> partitionsOf(StoredTable table) throws SQLException {
    mayFail();
    Row row = tables.get(table.name().table());
    return row != null && row.id == table.id() ? row.partitions : Map.of();
  }

  @Override
  public long[] partitionIds(StoredTable table) throws SQLException {
    return partitionsOf(table).values().stream().mapToLong(row -> row.id).sorted().toArray();
  }

  @Override
  public List<PartitionOutline> partitionOutlines(StoredTable table, int limit)
      throws SQLException {
    return partitionsOf(table).entrySet().stream()
        .map(
            it ->
                PartitionOutline.of(
                    it.getValue().id,
                    it.getKey(),
                    it.getValue().location,
                    it.getValue().parameters.get(StatsParameters.FINGERPRINT)))
        .sorted(Comparator.comparingLong(PartitionOutline::id).reversed())
        .limit(limit)
        .toList();
  }

  @Override
  public List<StatsTarget> partitionsWithIds(StoredTable table, long[] wanted) throws SQLException {
    return partitions(table, it -> Arrays.binarySearch(wanted, it.getValue().id) >= 0);
  }

  @Override
  public List<StatsTarget> partitionsNamed(StoredTable table, List<String> names)
      throws SQLException {
    Set<String> wanted = Set.copyOf(names);
    return partitions(table, it -> wanted.contains(it.getKey()));
  }

  private List<StatsTarget> partitions(StoredTable table, Predicate<Map.Entry<String, Row>> which)
      throws SQLException {
    return partitionsOf(table).entrySet().stream()
        .filter(which)
        .map(
            it ->
                table.partition(
                    it.getValue().id,
                    it.getKey(),
                    descriptor(it.getValue()),
                    StatsParameters.of(it.getValue().parameters),
                    ColumnRows.NONE))
        .toList();
  }

  @Override
  public void forEachFingerprint(StoredTable table, FingerprintVisitor visitor)
      throws SQLException {
    partitionsOf(table)
        .forEach((name, row) -> visitor.visit(row.id, name, StatsParameters.of(row.parameters)));
  }

  @Override
  public void write(TableName table, List<StatsUpdate> updates) throws SQLException {
    mayFail();
    List<Row> rows = new ArrayList<>();
    for (StatsUpdate update : updates) {
      StatsTarget target = update.target();
      Row row = tables.get(table.table());
      row =
          row == null || target.partitionName().isEmpty()
              ? row
              : row.partitions.get(target.partitionName());
      if (row == null
          || row.locked
          || row.id != target.id()
          || !row.location.equals(target.descriptorLocation())
          || !StatsParameters.of(row.parameters).equals(target.statistics())
          || random.nextDouble() < conflicts) {
        failedWrites++;
        throw new ConflictException("changed or in use");
      }
      rows.add(row);
    }
    if (refusesCommits) {
      failedWrites++;
      throw new ConflictException("a drop is under way", false);
    }
    for (int i = 0; i < rows.size(); i++) {
      beforeWrite.accept(rows.get(i), updates.get(i));
      rows.get(i).parameters.keySet().removeAll(updates.get(i).removed());
      rows.get(i).parameters.putAll(updates.get(i).wanted().asMap());
      writes++;
    }
  }

  @Override
  public Map<String, DatabaseSwitch> databaseSwitches() {
    return Map.of();
  }

  @Override
  public String sweepLease() throws SQLException {
    mayFail();
    return lease;
  }

  @Override
  public void replaceSweepLease(String expected, String value) throws SQLException {
    if (!replaceLease(expected, value)) {
      throw new ConflictException("another metastore has taken the sweep");
    }
  }

  @Override
  public String lease() throws SQLException {
    return sweepLease();
  }

  @Override
  public boolean replaceLease(String expected, String value) throws SQLException {
    boolean asExpected = sweepLease().equals(expected);
    lease = asExpected ? value : lease;
    return asExpected;
  }
}
