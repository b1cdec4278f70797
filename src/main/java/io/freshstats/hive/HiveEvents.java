package io.freshstats.hive;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.freshstats.stats.Eligibility;
import io.freshstats.stats.PublicationMark;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableChange;
import io.freshstats.stats.TableName;
import java.lang.reflect.Method;
import java.util.ArrayList;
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

/**
 * Turns what the metastore's events carry into changes. A result is empty if the event alone shows
 * that there is nothing to do, as for a view or an Iceberg table.
 */
public final class HiveEvents {
  private static final Optional<Method> INSERT_TABLE =
      HiveObjects.getter(InsertEvent.class, "getTableObj");

  private static final ImmutableSet<String> TOUCHED =
      ImmutableSet.of("transient_lastDdlTime", "last_modified_time", "last_modified_by");

  private HiveEvents() {}

  public static Optional<TableChange> ofCreate(Table table) {
    return ifServed(table).map(TableChange::ofDdl);
  }

  /**
   * The change for an alter. A table that has just become skipped still gets one, because it may
   * have statistics of ours on its partitions alone.
   *
   * @param endsWrite whether the client had stripped the table's size, as Spark does after a write
   */
  public static Optional<TableChange> ofAlter(Table before, Table after, boolean endsWrite) {
    if (endsWrite) {
      return Optional.of(TableChange.ofWrite(HiveObjects.name(after)));
    }
    Optional<StoredTable> old = ifServed(before);
    if (!old.isPresent()) {
      return ofCreate(after);
    }
    StoredTable altered = HiveObjects.table(after, emptyMap());
    StatsParameters sent = altered.target().statistics();
    if (altered.isPartitioned()
        && (sent.hasUnseenAnalysis() || sent.hasDelivery())
        && !sent.equals(old.get().target().statistics())
        && PublicationMark.isCurrent(sent)
        && Definitions.digest(before) == Definitions.digest(after)
        && altered.name().equals(old.get().name())) {
      return Optional.of(TableChange.ofPublication(altered.name()));
    }
    // An alter that changes nothing at all is how some writers say that there are new files.
    boolean metadataOnly =
        altered.hasSameFilesAs(old.get()) && !untouched(before).equals(untouched(after));
    return Optional.of(
        metadataOnly ? TableChange.ofMetadata(altered.name()) : TableChange.ofDdl(altered));
  }

  private static Table untouched(Table table) {
    Table copy = table.deepCopy();
    copy.setParameters(
        Maps.filterKeys(HiveObjects.copy(table.getParameters()), key -> !TOUCHED.contains(key)));
    return copy;
  }

  public static Optional<TableChange> ofNewPartitions(Table table, Iterator<Partition> partitions)
      throws MetaException {
    List<String> names = new ArrayList<>();
    boolean haveFiles = false;
    while (partitions.hasNext()) {
      Partition partition = partitions.next();
      names.add(HiveObjects.partitionName(table, partition.getValues()));
      // The metastore has listed them, unless it has just made their directory.
      haveFiles |= StatsParameters.of(HiveObjects.copy(partition.getParameters())).claimsData();
    }
    return haveFiles
        ? ifServed(table).map(stored -> TableChange.ofNewFiles(stored, names))
        : ofNames(table, names);
  }

  public static Optional<TableChange> ofPartitions(Table table, Iterator<Partition> partitions)
      throws MetaException {
    List<String> names = new ArrayList<>();
    while (partitions.hasNext()) {
      names.add(HiveObjects.partitionName(table, partitions.next().getValues()));
    }
    return ofNames(table, names);
  }

  private static Optional<TableChange> ofNames(Table table, List<String> names) {
    return ifServed(table)
        .filter(stored -> !names.isEmpty())
        .map(stored -> TableChange.of(stored.name(), names));
  }

  /** A change of the partition with these values, or of the table if they do not name one. */
  public static Optional<TableChange> ofSpec(Table table, Map<String, String> spec)
      throws MetaException {
    Map<String, String> byKey = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    byKey.putAll(spec);
    List<String> values =
        table.getPartitionKeys().stream()
            .map(key -> byKey.get(key.getName()))
            .collect(Collectors.toList());
    return ofWrite(table, values.contains(null) ? emptyList() : values);
  }

  /** Hive 2.3 gives names where later versions give objects. */
  @SuppressWarnings("unchecked")
  public static Optional<TableChange> ofInsert(InsertEvent event) throws MetaException {
    if (INSERT_TABLE.isPresent()) {
      return ofWrite(event.getTableObj(), valuesOf(event.getPartitionObj()));
    }
    Map<String, String> spec = (Map<String, String>) get(event, "getPartitionKeyValues");
    return Optional.of(
        TableChange.of(
            tableOf(event),
            spec.isEmpty() ? emptyList() : singletonList(Warehouse.makePartName(spec, false))));
  }

  public static TableName tableOf(InsertEvent event) {
    return INSERT_TABLE.isPresent()
        ? HiveObjects.name(event.getTableObj())
        : TableName.of(null, (String) get(event, "getDb"), (String) get(event, "getTable"));
  }

  /** Hive 4.2 can reload several partitions in one event, and then leaves the single one unset. */
  @SuppressWarnings("unchecked")
  public static Optional<TableChange> ofReload(
      Object event, Table table, @Nullable Partition partition) throws MetaException {
    List<Partition> several =
        HiveObjects.getter(event.getClass(), "getPartitions")
            .map(getter -> (List<Partition>) HiveObjects.call(getter, event))
            .orElse(emptyList());
    return several.isEmpty()
        ? ofWrite(table, valuesOf(partition))
        : ofPartitions(table, several.iterator());
  }

  private static List<String> valuesOf(@Nullable Partition partition) {
    return partition == null ? emptyList() : partition.getValues();
  }

  private static Optional<TableChange> ofWrite(Table table, List<String> values)
      throws MetaException {
    List<String> names =
        values.isEmpty() ? emptyList() : singletonList(HiveObjects.partitionName(table, values));
    return ifServed(table).map(stored -> TableChange.of(stored.name(), names));
  }

  /** The table, if it gets statistics from us or still has some that must be removed. */
  private static Optional<StoredTable> ifServed(Table thrift) {
    return Optional.of(HiveObjects.table(thrift, emptyMap()))
        .filter(
            table ->
                !Eligibility.ALL_NAMES.skip(table).isPresent()
                    || table.target().statistics().isFingerprinted());
  }

  private static Object get(InsertEvent event, String getter) {
    Method method = HiveObjects.getter(InsertEvent.class, getter).get();
    return Objects.requireNonNull(HiveObjects.call(method, event), getter);
  }
}
