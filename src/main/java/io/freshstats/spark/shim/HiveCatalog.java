package io.freshstats.spark.shim;

import static io.freshstats.spark.shim.Reflection.call;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Multimaps;
import io.freshstats.stats.Digest;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.TableName;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogWithListener;
import scala.Function0;

/**
 * The metastore behind Spark's catalog, with the parameters that Spark hides. All calls use
 * reflection: a Spark without Hive support lacks these classes, and one with it keeps Hive's in a
 * separate class loader.
 */
public final class HiveCatalog {
  private final Object client;

  private HiveCatalog(Object client) {
    this.client = client;
  }

  /** Empty if the catalog is no Hive metastore. */
  public static Optional<HiveCatalog> of(SparkSession session) {
    ExternalCatalog external =
        ((ExternalCatalogWithListener) SparkShim.catalog(session).externalCatalog()).unwrapped();
    return external.getClass().getName().equals("org.apache.spark.sql.hive.HiveExternalCatalog")
        ? Optional.of(new HiveCatalog(call(external, "client")))
        : Optional.empty();
  }

  /** Fetches many tables in one call, which does not trigger the listener's check on read. */
  @SuppressWarnings("unchecked")
  public List<CatalogTable> tables(String database, List<String> names) {
    return Scala.list(
        (scala.collection.Iterable<CatalogTable>)
            callClient("getTablesByName", database, Scala.seq(names)));
  }

  /** Returns for each table a digest that changes with its definition or its statistics. */
  public Map<TableName, Long> digests(Collection<TableName> names) {
    Map<TableName, Long> digests = new HashMap<>();
    Multimaps.index(names, TableName::database)
        .asMap()
        .forEach(
            (database, those) -> {
              List<String> wanted = those.stream().map(TableName::table).collect(toList());
              for (CatalogTable table : tables(database, wanted)) {
                Map<String, String> parameters = new TreeMap<>(Scala.javaMap(table.properties()));
                parameters.putAll(Scala.javaMap(table.ignoredProperties()));
                digests.put(
                    TableName.of(null, database, table.identifier().table()),
                    Digest.of(
                        parameters.toString(),
                        table.storage().hashCode(),
                        table.schema().hashCode(),
                        table.createTime()));
              }
            });
    return digests;
  }

  public RawTable read(TableName name) {
    return new RawTable(callClient("getRawHiveTable", name.database(), name.table()));
  }

  /**
   * Makes Hive's client set up its user now, if it has not yet. Call this before partitions are
   * listed.
   *
   * <p>The client does that on first need, and replaces its connection as it does so. A listing of
   * partitions takes the connection first and asks for the user second. As the first such call, it
   * would find its connection closed, log "MetaStoreClient lost connection", and sleep a second.
   */
  public void authenticate() {
    Function0<Object> setUp = () -> call(callClient("getState"), "getAuthenticator");
    try {
      callClient("withHiveState", setUp);
    } catch (NoClassDefFoundError incompleteHive) {
      // Reflection needs every type that Hive's session names. The listing works without this step.
    }
  }

  /**
   * Calls Spark's Hive client through its interface. Reflection on the class itself would fail,
   * because it names types that Hive 3 no longer has.
   */
  private Object callClient(String method, Object... arguments) {
    Class<?> api =
        Arrays.stream(client.getClass().getInterfaces())
            .filter(type -> type.getSimpleName().equals("HiveClient"))
            .findFirst()
            .get();
    return Reflection.callAs(api, client, method, arguments);
  }

  /** A table as the metastore returned it. */
  public final class RawTable {
    public final StatsParameters statistics;
    final Map<String, String> columns = new LinkedHashMap<>();
    private final Map<String, String> parameters;
    private final Object table;

    @SuppressWarnings("unchecked")
    private RawTable(Object table) {
      this.table = table;
      Object thrift = call(call(table, "rawTable"), "getTTable");
      if (!((List<?>) call(thrift, "getPartitionKeys")).isEmpty()) {
        authenticate();
      }
      this.parameters = (Map<String, String>) call(thrift, "getParameters");
      this.statistics = StatsParameters.of(parameters);
      for (Object column : (List<?>) call(call(thrift, "getSd"), "getCols")) {
        columns.put(
            call(column, "getName").toString().toLowerCase(Locale.ROOT),
            call(column, "getType").toString());
      }
    }

    /**
     * Writes the whole table back with these statistics, as ANALYZE does. Returns false without a
     * write if the table already has them.
     */
    public boolean replace(Map<String, String> wanted) {
      if (wanted.equals(statistics.asMap())) {
        return false;
      }
      Map<String, String> all = new HashMap<>(parameters);
      all.keySet().removeIf(StatsParameters::isKey);
      all.putAll(wanted);
      callClient("alterTableProps", table, Scala.map(all));
      return true;
    }
  }
}
