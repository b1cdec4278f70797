package io.freshstats.hive;

import io.freshstats.stats.ColumnRows;
import io.freshstats.stats.Descriptor;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.hadoop.hive.metastore.Warehouse;
import org.apache.hadoop.hive.metastore.api.ColumnStatistics;
import org.apache.hadoop.hive.metastore.api.ColumnStatisticsDesc;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.MetaException;
import org.apache.hadoop.hive.metastore.api.StorageDescriptor;
import org.apache.hadoop.hive.metastore.api.Table;
import org.jspecify.annotations.Nullable;

/** Copies what we need out of Hive's Thrift objects, which others share. */
public final class HiveObjects {
  // Only the last releases of 2.3 have these.
  private static final Optional<Method> TABLE_CATALOG = getter(Table.class, "getCatName");
  private static final Optional<Method> DATABASE_CATALOG = getter(Database.class, "getCatalogName");

  private static final Optional<Method> STATISTICS_CATALOG =
      getter(ColumnStatisticsDesc.class, "getCatName");

  private HiveObjects() {}

  public static TableName name(Table table) {
    return TableName.of(catalog(TABLE_CATALOG, table), table.getDbName(), table.getTableName());
  }

  /** The name of the table that some column statistics belong to. */
  public static TableName name(ColumnStatistics statistics) {
    ColumnStatisticsDesc owner = statistics.getStatsDesc();
    return TableName.of(
        catalog(STATISTICS_CATALOG, owner), owner.getDbName(), owner.getTableName());
  }

  public static @Nullable String catalogOf(Database database) {
    return catalog(DATABASE_CATALOG, database);
  }

  /** The table without what only its database knows: its id and its column statistics. */
  public static StoredTable table(Table table, Map<String, String> databaseParameters) {
    StorageDescriptor storage = table.getSd();
    boolean hasSerde = storage != null && storage.isSetSerdeInfo();
    return new StoredTable(
        0,
        name(table),
        Objects.toString(table.getTableType(), ""),
        new ArrayList<>(types(table.getPartitionKeys()).values()),
        types(storage == null ? null : storage.getCols()),
        descriptor(storage),
        hasSerde ? copy(storage.getSerdeInfo().getParameters()) : Collections.emptyMap(),
        copy(table.getParameters()),
        databaseParameters,
        ColumnRows.NONE);
  }

  public static StatsParameters statistics(Table table) {
    return StatsParameters.of(copy(table.getParameters()));
  }

  /** For the table of a pre-event alone, which is on its way to a client or into the catalog. */
  public static void replaceStatistics(Table table, StatsParameters old, StatsParameters wanted) {
    if (!wanted.equals(old)) {
      Map<String, String> parameters =
          new HashMap<>(table.isSetParameters() ? table.getParameters() : Collections.emptyMap());
      parameters.keySet().removeAll(old.asMap().keySet());
      parameters.putAll(wanted.asMap());
      table.setParameters(parameters);
    }
  }

  private static Map<String, String> types(@Nullable List<FieldSchema> columns) {
    Map<String, String> types = new LinkedHashMap<>();
    if (columns != null) {
      columns.forEach(
          column ->
              types.put(
                  Objects.toString(column.getName(), "").toLowerCase(Locale.ROOT),
                  Objects.toString(column.getType(), "")));
    }
    return types;
  }

  public static Descriptor descriptor(@Nullable StorageDescriptor storage) {
    if (storage == null) {
      return new Descriptor(null, null, null);
    }
    String serde = storage.isSetSerdeInfo() ? storage.getSerdeInfo().getSerializationLib() : null;
    return new Descriptor(storage.getLocation(), storage.getInputFormat(), serde);
  }

  /** The name under which the catalog keeps the partition with these values. */
  public static String partitionName(Table table, List<String> values) throws MetaException {
    return Warehouse.makePartName(table.getPartitionKeys(), values);
  }

  public static Map<String, String> copy(@Nullable Map<String, String> parameters) {
    Map<String, String> copy = new HashMap<>();
    if (parameters != null) {
      parameters.forEach((key, value) -> copy.put(key, Objects.toString(value, "")));
    }
    return copy;
  }

  /** A method that only some versions of Hive have. */
  static Optional<Method> getter(Class<?> type, String name, Class<?>... parameters) {
    try {
      return Optional.of(type.getMethod(name, parameters));
    } catch (NoSuchMethodException e) {
      return Optional.empty();
    }
  }

  private static @Nullable String catalog(Optional<Method> getter, Object target) {
    return getter.map(method -> (String) call(method, target)).orElse(null);
  }

  static @Nullable Object call(Method getter, Object target, Object... arguments) {
    try {
      return getter.invoke(target, arguments);
    } catch (ReflectiveOperationException e) {
      // The metastore retries a failure of its database only if that reaches it unwrapped.
      if (e.getCause() instanceof RuntimeException) {
        throw (RuntimeException) e.getCause();
      }
      throw new IllegalStateException("Could not call " + getter, e);
    }
  }
}
