package io.freshstats.hive;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;

import io.freshstats.stats.Skip;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.hadoop.hive.metastore.Warehouse;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.events.InsertEvent;
import org.jspecify.annotations.Nullable;

/** What an event says may have changed: a whole table, or some partitions of it. */
public final class Change {
  private static final Optional<Method> INSERT_TABLE =
      HiveObjects.getter(InsertEvent.class, "getTableObj");

  private final TableName table;
  private final List<String> partitions;
  private final boolean wholeTable;
  private final boolean concernsUs;
  private final boolean lostSparkSize;
  private final boolean bringsFirstFiles;

  private Change(TableName table, List<String> partitions) {
    this.table = table;
    this.partitions = partitions;
    this.wholeTable = partitions.isEmpty();
    this.concernsUs = true;
    this.lostSparkSize = false;
    this.bringsFirstFiles = false;
  }

  /**
   * Reads an event's table.
   *
   * @param wasServed whether we may have written to its partitions, though not to the table
   * @param hasFiles whether the metastore found files in one of the partitions
   */
  private Change(
      Table thrift,
      List<String> partitions,
      boolean wholeTable,
      boolean wasServed,
      boolean hasFiles) {
    StoredTable stored = HiveObjects.table(thrift, emptyMap());
    StatsParameters statistics = stored.target().statistics();
    boolean toRetract = wasServed || statistics.isFingerprinted();
    this.table = stored.name();
    this.partitions = partitions;
    this.wholeTable = wholeTable;
    this.concernsUs =
        (wholeTable || !partitions.isEmpty())
            && Skip.of(stored).map(skip -> skip.removesOurStatistics() && toRetract).orElse(true);
    this.lostSparkSize = statistics.lostSparkSize();
    this.bringsFirstFiles =
        hasFiles && statistics.fingerprint().filter(it -> it.measurement().size() == 0).isPresent();
  }

  public static Change ofTable(Table table) {
    return new Change(
        table, emptyList(), /* wholeTable= */ true, /* wasServed= */ false, /* hasFiles= */ false);
  }

  public static Change ofAlter(Table before, Table after) {
    boolean wasServed = !Skip.of(HiveObjects.table(before, emptyMap())).isPresent();
    return new Change(after, emptyList(), /* wholeTable= */ true, wasServed, /* hasFiles= */ false);
  }

  public static Change ofPartitions(Table table, Iterator<Partition> partitions)
      throws MetaException {
    List<String> names = new ArrayList<>();
    boolean hasFiles = false;
    while (partitions.hasNext()) {
      Partition partition = partitions.next();
      names.add(HiveObjects.partitionName(table, partition.getValues()));
      StatsParameters statistics = StatsParameters.of(HiveObjects.copy(partition.getParameters()));
      hasFiles |= statistics.number(StatsParameters.TOTAL_SIZE).orElse(0) > 0;
    }
    return new Change(table, names, /* wholeTable= */ false, /* wasServed= */ false, hasFiles);
  }

  /** A change of the partition with these values, or of the table if they do not name one. */
  public static Change ofSpec(Table table, Map<String, String> spec) throws MetaException {
    Map<String, String> byKey = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    byKey.putAll(spec);
    List<String> values =
        table.getPartitionKeys().stream()
            .map(key -> byKey.get(key.getName()))
            .collect(Collectors.toList());
    if (values.isEmpty() || values.contains(null)) {
      return ofTable(table);
    }
    String name = HiveObjects.partitionName(table, values);
    return new Change(
        table,
        Collections.singletonList(name),
        /* wholeTable= */ false,
        /* wasServed= */ false,
        /* hasFiles= */ false);
  }

  /** Hive 2.3 gives names where later versions give objects. */
  @SuppressWarnings("unchecked")
  public static Change ofInsert(InsertEvent event) throws MetaException {
    if (INSERT_TABLE.isPresent()) {
      return ofWrite(event.getTableObj(), event.getPartitionObj());
    }
    TableName name =
        new TableName(null, (String) get(event, "getDb"), (String) get(event, "getTable"));
    Map<String, String> spec = (Map<String, String>) get(event, "getPartitionKeyValues");
    return new Change(
        name,
        spec.isEmpty()
            ? emptyList()
            : Collections.singletonList(Warehouse.makePartName(spec, false)));
  }

  /** Hive 4.2 can reload several partitions in one event, and then leaves the single one unset. */
  @SuppressWarnings("unchecked")
  public static Change ofReload(Object event, Table table, @Nullable Partition partition)
      throws MetaException {
    List<Partition> several =
        HiveObjects.getter(event.getClass(), "getPartitions")
            .map(getter -> (List<Partition>) HiveObjects.call(getter, event))
            .orElse(emptyList());
    return several.isEmpty() ? ofWrite(table, partition) : ofPartitions(table, several.iterator());
  }

  private static Change ofWrite(Table table, @Nullable Partition partition) throws MetaException {
    return partition == null
        ? ofTable(table)
        : ofPartitions(table, Collections.singleton(partition).iterator());
  }

  private static Object get(InsertEvent event, String getter) {
    Method method = HiveObjects.getter(InsertEvent.class, getter).get();
    return Objects.requireNonNull(HiveObjects.call(method, event), getter);
  }

  public TableName table() {
    return table;
  }

  public boolean isWholeTable() {
    return wholeTable;
  }

  /** The partitions that were added, altered or dropped. */
  public List<String> partitions() {
    return partitions;
  }

  /** False if the event alone shows that there is nothing to do, as for a view or Iceberg table. */
  public boolean concernsUs() {
    return concernsUs;
  }

  /** Whether the table now lacks the Spark size that we gave it. */
  public boolean lostSparkSize() {
    return lostSparkSize;
  }

  /** Whether partitions with files come to a table that was empty. */
  public boolean bringsFirstFiles() {
    return bringsFirstFiles;
  }
}
