package io.freshstats.testing;

import static io.freshstats.testing.Figures.eventually;

import io.freshstats.FreshStatsMXBean;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.metastore.api.Database;
import org.apache.hadoop.hive.metastore.api.Table;

/**
 * Tables that the listener has passed over, so that only an event or a read brings them statistics.
 */
public final class QuietTables {
  private QuietTables() {}

  /**
   * Creates a new database with the table in it. The database is a replication target meanwhile, so
   * the listener passes the table over, and its promotion fires no event for the table.
   */
  public static void create(Metastore metastore, Table table, List<?> partitions) throws Exception {
    Client client = metastore.client();
    String location = "file:" + metastore.directory().resolve(table.getDbName());
    Database database =
        new Database(table.getDbName(), null, location, Map.of("repl.target.for", "true"));
    client.thrift.create_database(database);
    client.create(table);
    if (!partitions.isEmpty()) {
      client.addPartitions(table, partitions);
    }
    FreshStatsMXBean metrics = metastore.jmx().freshStats();
    eventually().until(() -> metrics.getSweepsCompleted() > 0 && metrics.getQueuedTables() == 0);
    database.setParameters(Map.of("repl.target.for", "false"));
    client.thrift.alter_database(database.getName(), database);
  }
}
