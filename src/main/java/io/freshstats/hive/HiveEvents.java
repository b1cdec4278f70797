package io.freshstats.hive;

import static io.freshstats.stats.StatsParameters.SPARK_NUM_ROWS;
import static io.freshstats.stats.StatsParameters.SPARK_TOTAL_SIZE;
import static java.util.Collections.emptyList;
import static java.util.Collections.emptyMap;
import static java.util.Collections.singletonList;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.freshstats.stats.Cause;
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
import java.util.OptionalLong;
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
    return ifOfInterest(table).map(stored -> TableChange.of(stored.name(), Cause.DDL));
  }

  /**
   * The change for an alter. A table that has just become skipped still gets one, because it may
   * have statistics of ours on its partitions alone.
   *
   * @param endsWrite whether the client had stripped the table's size, as Spark does after a write
   */
  public static Optional<TableChange> ofAlter(Table before, Table after, boolean endsWrite) {
    TableName name = HiveObjects.name(after);
    if (endsWrite && name.equals(HiveObjects.name(before))) {
      return Optional.of(TableChange.of(name, Cause.WRITE));
    }
    Optional<StoredTable> old = ifOfInterest(before);
    return old.isPresent()
        ? Optional.of(TableChange.of(name, causeOfAlter(before, after, old.get())))
        : ofCreate(after);
  }

  /** Tells from the table before and after an alter what the alter may have done to the files. */
  private static Cause causeOfAlter(Table before, Table after, StoredTable old) {
    StoredTable altered = HiveObjects.table(after, emptyMap());
    StatsParameters stored = old.target().statistics();
    StatsParameters sent = altered.target().statistics();
    if (!altered.name().equals(old.name())) {
      return old.isPartitioned() && stored.isFingerprinted() ? Cause.RENAME : Cause.DDL;
    }
    if (sent.lostSparkSize()) {
      return Cause.WRITE;
    }
    OptionalLong sentSize = sent.number(SPARK_TOTAL_SIZE);
    boolean bringsAnalysis =
        sent.hasUnseenAnalysis()
            || sent.hasDelivery()
            || (sentSize.isPresent() && !sentSize.equals(stored.number(SPARK_TOTAL_SIZE)));
    boolean repeatsAnalysis = sent.equals(stored) && sent.number(SPARK_NUM_ROWS).isPresent();
    boolean changesStatistics = !sent.equals(stored);
    if (((bringsAnalysis && changesStatistics) || repeatsAnalysis)
        && Definitions.digest(before) == Definitions.digest(after)) {
      boolean isFromOurJob =
          changesStatistics && altered.isPartitioned() && PublicationMark.isCurrent(sent);
      return isFromOurJob ? Cause.PUBLICATION : Cause.ANALYSIS;
    }
    // The job may change its note in each round of a backlog, which must not cost a listing each.
    if (changesStatistics
        && sent.withoutAnalysisNote().equals(stored.withoutAnalysisNote())
        && Definitions.digest(before) == Definitions.digest(after)) {
      return altered.isPartitioned() ? Cause.PUBLICATION : Cause.METADATA;
    }
    // An alter that changes nothing at all is how some writers say that there are new files.
    boolean metadataOnly =
        altered.hasSameFilesAs(old) && !untouched(before).equals(untouched(after));
    return metadataOnly ? Cause.METADATA : Cause.DDL;
  }

  /** A copy of the table without the parameters that every alter changes. */
  private static Table untouched(Table table) {
    Table copy = table.deepCopy();
    copy.setParameters(
        Maps.filterKeys(HiveObjects.copy(table.getParameters()), key -> !TOUCHED.contains(key)));
    return copy;
  }

  /**
   * The change for partitions that were added, altered or dropped. Its cause is {@code NEW_FILES}.
   */
  public static Optional<TableChange> ofPartitions(Table table, Iterator<Partition> partitions)
      throws MetaException {
    List<String> names = new ArrayList<>();
    while (partitions.hasNext()) {
      names.add(HiveObjects.partitionName(table, partitions.next().getValues()));
    }

    return ifOfInterest(table)
        .filter(stored -> !names.isEmpty())
        .map(stored -> TableChange.ofFiles(stored.name(), names));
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
        TableChange.ofFiles(
            tableOf(event),
            spec.isEmpty() ? emptyList() : singletonList(Warehouse.makePartName(spec, false))));
  }

  /** The statistics of an insert's table. Hive 2.3 does not tell them. */
  public static StatsParameters statisticsOf(InsertEvent event) {
    return INSERT_TABLE.isPresent()
        ? HiveObjects.statistics(event.getTableObj())
        : StatsParameters.NONE;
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
    return ifOfInterest(table).map(stored -> TableChange.ofFiles(stored.name(), names));
  }

  /** The table, if it gets statistics from us or still has some that must be removed. */
  private static Optional<StoredTable> ifOfInterest(Table thrift) {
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
