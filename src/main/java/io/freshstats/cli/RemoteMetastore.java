package io.freshstats.cli;

import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import io.freshstats.hive.HiveObjects;
import io.freshstats.settings.Identifiers;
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
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.hadoop.hive.metastore.Warehouse;
import org.apache.hadoop.hive.metastore.api.ClientCapabilities;
import org.apache.hadoop.hive.metastore.api.ClientCapability;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.FireEventRequest;
import org.apache.hadoop.hive.metastore.api.FireEventRequestData;
import org.apache.hadoop.hive.metastore.api.GetTableRequest;
import org.apache.hadoop.hive.metastore.api.NoSuchObjectException;
import org.apache.hadoop.hive.metastore.api.Partition;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.TException;
import org.apache.thrift.transport.TTransportException;
import org.jspecify.annotations.Nullable;

/**
 * A running metastore, through those calls that every version has. None of them changes a table or
 * partition. Threads take turns, so that an audit is one client to the server.
 */
final class RemoteMetastore implements AutoCloseable {
  /** The metastore refused one call, and may well answer the next. */
  static final class RefusedException extends CommandException {
    RefusedException(String message, Throwable cause) {
      super(message, cause);
    }
  }

  private interface Call<T> {
    T on(ThriftHiveMetastore.Iface metastore) throws TException;
  }

  /** What Hive's own client asks for at a time. */
  private static final int PAGE_SIZE = 300;

  /**
   * Without this capability, Hive 3 refuses to show an insert-only table. 2.3 has no name for it.
   */
  private static final int INSERT_ONLY_TABLES = 2;

  final Site site;
  final String uri;
  private final @Nullable String catalog;
  private final ThriftConnection connection;
  private final Map<String, Map<String, String>> databaseParameters = new ConcurrentHashMap<>();

  RemoteMetastore(MetastoreOptions options) {
    this(new Site(options.site), options);
  }

  RemoteMetastore(Site site, MetastoreOptions options) {
    this.site = site;
    this.catalog = options.catalog == null ? null : options.catalog.toLowerCase(Locale.ROOT);
    this.uri =
        site.uri(options)
            .orElseThrow(
                () ->
                    new CommandException(
                        "no metastore is named in a hive-site.xml; give --uri thrift://host:9083"));
    this.connection = new ThriftConnection(site, uri);
  }

  /** The name that a person typed, which is in the database {@code default} if it has none. */
  TableName name(String text) {
    List<String> parts = Identifiers.split(text);
    if (parts.isEmpty() || parts.size() > 2) {
      throw new CommandException("'" + text + "' is no table name; write it as DATABASE.TABLE");
    }
    return new TableName(
        catalog, parts.size() == 1 ? "default" : parts.get(0), parts.get(parts.size() - 1));
  }

  /** The value that the server runs with; empty text if it has none. */
  String setting(String key) {
    return call("read " + key, metastore -> metastore.get_config_value(key, ""));
  }

  List<String> databases() {
    return call(
        "list the databases",
        metastore ->
            catalog == null
                ? metastore.get_all_databases()
                : metastore.get_databases(inCatalog("*")));
  }

  List<TableName> tables(String database) {
    return call("list " + database, metastore -> metastore.get_all_tables(inCatalog(database)))
        .stream()
        .map(table -> new TableName(catalog, database, table))
        .collect(toList());
  }

  /** The table, unless it does not exist. */
  Optional<RemoteTable> find(TableName name) {
    GetTableRequest request = new GetTableRequest(name.database(), name.table());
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
            Table table = metastore.get_table_req(request).getTable();
            return Optional.of(new RemoteTable(table, parametersOf(name.database())));
          } catch (NoSuchObjectException e) {
            return Optional.empty();
          }
        });
  }

  RemoteTable table(TableName name) {
    return find(name)
        .orElseThrow(
            () ->
                new CommandException(
                    "there is no table " + name + "; list them with: freshstats audit --all"));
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

  private String inCatalog(String database) {
    return catalog == null ? database : "@" + catalog + "#" + database;
  }

  private synchronized <T> T call(String what, Call<T> call) {
    try {
      return call.on(connection.calls);
    } catch (TTransportException e) {
      throw new CommandException(
          "the metastore at "
              + uri
              + " did not answer ("
              + Failures.describe(e)
              + "); check that it is running, and that hive-site.xml has its security settings",
          e);
    } catch (TException e) {
      throw new RefusedException(
          "the metastore would not " + what + " (" + Failures.describe(e) + "); see its log", e);
    }
  }

  @Override
  public void close() {
    connection.close();
  }

  /** A table as it was when it was read, and the way to its partitions as they are now. */
  final class RemoteTable {
    final StoredTable stored;
    private final Table thrift;
    private final String database;

    private RemoteTable(Table thrift, Map<String, String> databaseParameters) {
      this.thrift = thrift;
      this.stored = HiveObjects.table(thrift, databaseParameters);
      this.database = inCatalog(thrift.getDbName());
    }

    List<String> partitionNames() {
      return call(
          "list the partitions of " + stored.name(),
          metastore -> metastore.get_partition_names(database, thrift.getTableName(), (short) -1));
    }

    /** The partitions that a spec names: one, or several if it leaves keys out. */
    List<String> partitionNames(String text) {
      if (!stored.isPartitioned()) {
        throw new CommandException(stored.name() + " has no partitions; leave out --partition");
      }
      List<String> keys =
          thrift.getPartitionKeys().stream().map(FieldSchema::getName).collect(toList());
      List<String> values = PartitionSpec.values(text, keys, stored.name());
      List<String> names =
          values.contains("")
              ? partitionNames().stream().filter(name -> fits(name, values)).collect(toList())
              : existing(values);
      if (names.isEmpty()) {
        throw new CommandException(
            stored.name() + " has no partition " + text + "; check the spec, or add it first");
      }
      return names;
    }

    private List<String> existing(List<String> values) {
      String name = call("name a partition", unused -> HiveObjects.partitionName(thrift, values));
      return page(singletonList(name)).stream().map(StatsTarget::partitionName).collect(toList());
    }

    private boolean fits(String name, List<String> wanted) {
      List<String> values = valuesOf(name);
      return IntStream.range(0, wanted.size())
          .allMatch(key -> wanted.get(key).isEmpty() || wanted.get(key).equals(values.get(key)));
    }

    private List<String> valuesOf(String name) {
      return call("parse " + name, unused -> Warehouse.getPartValuesFromPartName(name));
    }

    /** Reads those of the partitions that still exist, a page at a time. */
    void forEachPage(List<String> names, Consumer<List<StatsTarget>> visitor) {
      for (int start = 0; start < names.size(); start += PAGE_SIZE) {
        visitor.accept(page(names.subList(start, Math.min(names.size(), start + PAGE_SIZE))));
      }
    }

    private List<StatsTarget> page(List<String> names) {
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
                      0));
            }
            return page;
          });
    }

    /** Tells the server's listeners that files have come, to a partition or anywhere. */
    void announceInsert(Optional<String> partitionName) {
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
