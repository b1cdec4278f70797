package io.freshstats.hive;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.freshstats.stats.ColumnRows;
import io.freshstats.stats.StatsParameters;
import io.freshstats.stats.StatsTarget;
import io.freshstats.stats.StoredTable;
import io.freshstats.stats.TableName;
import io.freshstats.support.Failures;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.Warehouse;
import org.apache.hadoop.hive.metastore.api.ClientCapabilities;
import org.apache.hadoop.hive.metastore.api.ClientCapability;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.FireEventRequest;
import org.apache.hadoop.hive.metastore.api.FireEventRequestData;
import org.apache.hadoop.hive.metastore.api.GetTablesRequest;
import org.apache.hadoop.hive.metastore.api.NoSuchObjectException;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.hadoop.hive.metastore.api.UnknownDBException;
import org.apache.thrift.TException;
import org.apache.thrift.transport.TTransportException;
import org.jspecify.annotations.Nullable;

/**
 * A client of a running metastore. It uses only calls that every Hive version has, and none that
 * changes a table or partition. Threads share one connection and make one call at a time, so that
 * an audit loads the server like a single client.
 */
public final class RemoteMetastore implements AutoCloseable {
  private interface Call<T> {
    T on(ThriftHiveMetastore.Iface metastore) throws TException;
  }

  /** Partitions fetched in one call; the same number as in Hive's own client. */
  private static final int PAGE_SIZE = 300;

  /**
   * The client capability without which Hive 3 refuses to return an insert-only table. It is given
   * by number because Hive 2.3's enum lacks it.
   */
  private static final int INSERT_ONLY_TABLES = 2;

  public final String uri;
  private final @Nullable String catalog;
  private final ThriftConnection connection;
  private final Map<String, Map<String, String>> databaseParameters = new ConcurrentHashMap<>();

  /**
   * Connects to the metastore.
   *
   * @param configuration is modified, so pass a copy
   * @param catalog the catalog of all names, or null for the server's default
   */
  public RemoteMetastore(Configuration configuration, String uri, @Nullable String catalog) {
    this.catalog = catalog == null ? null : catalog.toLowerCase(Locale.ROOT);
    this.uri = uri;
    this.connection = new ThriftConnection(configuration, uri);
  }

  public TableName name(String database, String table) {
    return TableName.of(catalog, database, table);
  }

  /** The value that the server runs with; empty text if it has none. */
  public String setting(String key) {
    return call("read " + key, metastore -> metastore.get_config_value(key, ""));
  }

  public List<String> databases() {
    return call(
        "list the databases",
        metastore ->
            catalog == null
                ? metastore.get_all_databases()
                : metastore.get_databases(inCatalog("*")));
  }

  public List<TableName> tables(String database) {
    return call("list " + database, metastore -> metastore.get_all_tables(inCatalog(database)))
        .stream()
        .map(table -> name(database, table))
        .collect(toList());
  }

  /**
   * Returns the table as it is stored, or empty if it does not exist. This avoids {@code
   * get_table_req}, which would trigger the listener's check on read and could return a copy with a
   * hidden size.
   */
  public Optional<RemoteTable> find(TableName name) {
    GetTablesRequest request = new GetTablesRequest(name.database());
    request.setTblNames(singletonList(name.table()));
    ClientCapability capability = ClientCapability.findByValue(INSERT_ONLY_TABLES);
    if (capability != null) {
      request.setCapabilities(new ClientCapabilities(singletonList(capability)));
    }
    if (catalog != null) {
      request.setCatName(catalog);
    }
    return call(
        "read " + name,
        metastore -> {
          try {
            for (Table table : metastore.get_table_objects_by_name_req(request).getTables()) {
              // Hive 4 takes the database's name for a pattern.
              if (table.getDbName().equalsIgnoreCase(name.database())) {
                // This call fetches nothing. It fires a pre-event, so that an authorizer can refuse
                // us as it would for get_table.
                metastore.get_partitions_by_names(
                    inCatalog(name.database()), name.table(), emptyList());
                return Optional.of(new RemoteTable(table, parametersOf(name.database())));
              }
            }
            return Optional.empty();
          } catch (UnknownDBException | NoSuchObjectException e) {
            return Optional.empty();
          }
        });
  }

  private Map<String, String> parametersOf(String database) throws TException {
    Map<String, String> parameters = databaseParameters.get(database);
    if (parameters == null) {
      parameters =
          HiveObjects.copy(connection.calls.get_database(inCatalog(database)).getParameters());
      databaseParameters.put(database, parameters);
    }
    return parameters;
  }

  /**
   * Prefixes a database name with the catalog, in the form that Thrift calls take from Hive 3 on.
   */
  private String inCatalog(String database) {
    return catalog == null ? database : "@" + catalog + "#" + database;
  }

  private synchronized <T> T call(String what, Call<T> call) {
    try {
      return call.on(connection.calls);
    } catch (TTransportException e) {
      throw new MetastoreException(
          "the metastore at "
              + uri
              + " did not answer ("
              + Failures.describe(e)
              + "); check that it is running, and that hive-site.xml has its security settings",
          e);
    } catch (TException e) {
      throw new MetastoreException.Refused(
          "the metastore would not " + what + " (" + Failures.describe(e) + "); see its log", e);
    }
  }

  @Override
  public void close() {
    connection.close();
  }

  /** A snapshot of a table. Its partitions are fetched from the metastore on each request. */
  public final class RemoteTable {
    public final StoredTable stored;
    private final Table thrift;
    private final String database;

    private RemoteTable(Table thrift, Map<String, String> databaseParameters) {
      this.thrift = thrift;
      this.stored = HiveObjects.table(thrift, databaseParameters);
      this.database = inCatalog(thrift.getDbName());
    }

    public List<String> partitionNames() {
      return call(
          "list the partitions of " + stored.name(),
          metastore -> metastore.get_partition_names(database, thrift.getTableName(), (short) -1));
    }

    public List<String> partitionKeys() {
      return thrift.getPartitionKeys().stream().map(FieldSchema::getName).collect(toList());
    }

    /** Names the partitions that have these values for their keys. Empty text matches any value. */
    public List<String> partitionNames(List<String> values) {
      if (values.contains("")) {
        return partitionNames().stream().filter(name -> fits(name, values)).collect(toList());
      }
      String name = call("name a partition", unused -> HiveObjects.partitionName(thrift, values));
      return read(singletonList(name)).stream().map(StatsTarget::partitionName).collect(toList());
    }

    private boolean fits(String name, List<String> wanted) {
      List<String> values = valuesOf(name);
      return IntStream.range(0, wanted.size())
          .allMatch(key -> wanted.get(key).isEmpty() || wanted.get(key).equals(values.get(key)));
    }

    private List<String> valuesOf(String name) {
      return call("parse " + name, unused -> Warehouse.getPartValuesFromPartName(name));
    }

    /**
     * Returns the named partitions in pages. Each page is fetched when the iteration reaches it.
     */
    public Iterable<List<StatsTarget>> pages(List<String> names) {
      return Iterables.transform(Lists.partition(names, PAGE_SIZE), this::read);
    }

    /** Reads those of the partitions that still exist. */
    public List<StatsTarget> read(List<String> names) {
      return call(
          "read the partitions of " + stored.name(),
          metastore -> {
            List<StatsTarget> page = new ArrayList<>();
            for (Partition partition :
                metastore.get_partitions_by_names(database, thrift.getTableName(), names)) {
              page.add(
                  stored.partition(
                      0,
                      HiveObjects.partitionName(thrift, partition.getValues()),
                      HiveObjects.descriptor(partition.getSd()),
                      StatsParameters.of(HiveObjects.copy(partition.getParameters())),
                      ColumnRows.NONE));
            }
            return page;
          });
    }

    /**
     * Tells the server's listeners of new files in a partition, or in the table if none is named.
     */
    public void fireInsertEvent(Optional<String> partitionName) {
      FireEventRequest request =
          new FireEventRequest(true, FireEventRequestData.insertData(new EmptyInsert()));
      request.setDbName(thrift.getDbName());
      request.setTableName(thrift.getTableName());
      partitionName.map(this::valuesOf).ifPresent(request::setPartitionVals);
      if (catalog != null) {
        request.setCatName(catalog);
      }
      call("take an event for " + stored.name(), to -> to.fire_listener_event(request));
    }
  }
}
