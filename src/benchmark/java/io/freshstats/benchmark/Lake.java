package io.freshstats.benchmark;

import static io.freshstats.testing.Client.partitionedTable;
import static io.freshstats.testing.Figures.eventually;

import io.freshstats.FreshStatsMXBean;
import io.freshstats.settings.Settings;
import io.freshstats.testing.Client;
import io.freshstats.testing.DatabaseServer;
import io.freshstats.testing.HiveVersion;
import io.freshstats.testing.Metastore;
import io.freshstats.testing.MetastoreConfig;
import io.freshstats.testing.Spark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.hadoop.hive.metastore.api.FieldSchema;
import org.apache.hadoop.hive.metastore.api.Table;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.thrift.TException;

/** A metastore 3.1.3 on a PostgreSQL of its own, with Hive's official schema, and large tables. */
final class Lake implements AutoCloseable {
  static final int ROWS_PER_FILE = 1000;

  /** What the metastore has asked of its database. */
  record Load(long statements, double millis) {
    Load since(Load before) {
      return new Load(statements - before.statements, millis - before.millis);
    }
  }

  final DatabaseServer database;
  final Metastore metastore;
  private final Path directory;
  private final Connection connection;
  private long nextId = 1_000_000_000;

  /** The listener leaves tables and databases alone whose names start with {@code peer}. */
  Lake(Path directory, UnaryOperator<MetastoreConfig> settings) throws Exception {
    this.directory = directory;
    database =
        DatabaseServer.start(DatabaseServer.Product.POSTGRESQL)
            .withOfficialSchema(HiveVersion.V3_1);
    try (Connection setUp = database.connect();
        Statement statement = setUp.createStatement()) {
      statement.execute("alter system set shared_preload_libraries = pg_stat_statements");
      statement.execute("create extension pg_stat_statements");
    }
    database.stop();
    database.resume();
    connection = database.connect();
    MetastoreConfig config =
        new MetastoreConfig(HiveVersion.V3_1)
            .on(database)
            .withBothListeners()
            .set("hive.freshstats.tables.exclude", "peer*")
            .set("hive.freshstats.databases.exclude", "peer*");
    metastore = settings.apply(config).start(directory.resolve("metastore"));
  }

  Spark startSpark(Map<String, String> settings) throws IOException {
    String version = System.getProperty("freshstats.test.spark", "V3_5");
    return startSpark(Spark.Version.valueOf(version), settings);
  }

  Spark startSpark(Spark.Version version, Map<String, String> settings) throws IOException {
    Map<String, String> all = new HashMap<>(metastore.sparkSettings());
    all.putAll(settings);
    return Spark.start(version, directory.resolve("spark"), all);
  }

  /** Writes one Parquet file into each of the directories {@code p=0} and so on. */
  static Path writePartitions(Path root, int partitions) throws IOException {
    Path model = Files.createDirectories(root).resolve(".model");
    MessageType schema = MessageTypeParser.parseMessageType("message row { optional int64 id; }");
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new org.apache.hadoop.fs.Path(model.toUri()))
            .withType(schema)
            .build()) {
      for (long id = 0; id < ROWS_PER_FILE; id++) {
        writer.write(new SimpleGroup(schema).append("id", id));
      }
    }
    return copyIntoPartitions(model, root, partitions);
  }

  static Path copyIntoPartitions(Path file, Path root, int partitions) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    for (int p = 0; p < partitions; p++) {
      Files.write(Files.createDirectories(root.resolve("p=" + p)).resolve("data.parquet"), bytes);
    }
    return root;
  }

  /**
   * Creates a Parquet table whose partitions have no statistics and of which no listener has heard.
   * They go straight into the database, since the metastore would take minutes to add them.
   */
  Table create(String name, Object location, int partitions) throws Exception {
    return create(name, location, partitions, List.of(new FieldSchema("id", "bigint", null)));
  }

  Table create(String name, Object location, int partitions, List<FieldSchema> columns)
      throws Exception {
    Table table = partitionedTable("peer_new", location);
    String parquet = "org.apache.hadoop.hive.ql.io.parquet.";
    table.getSd().setCols(columns);
    table.getSd().setInputFormat(parquet + "MapredParquetInputFormat");
    table.getSd().setOutputFormat(parquet + "MapredParquetOutputFormat");
    table.getSd().getSerdeInfo().setSerializationLib(parquet + "serde.ParquetHiveSerDe");
    table.getPartitionKeys().get(0).setType("int");
    metastore.client().create(table);
    String each =
        """
         from generate_series(0, %d) n, "TBLS" t join "SDS" s using ("SD_ID") join "SERDES" r using ("SERDE_ID")
        where "TBL_NAME" = 'peer_new';
        """
            .formatted(partitions - 1);
    execute(
        """
        insert into "SERDES" ("SERDE_ID", "SLIB") select NEW, "SLIB" EACH
        insert into "SDS" ("SD_ID", "SERDE_ID", "CD_ID", "LOCATION", "INPUT_FORMAT", "OUTPUT_FORMAT",
          "IS_COMPRESSED", "NUM_BUCKETS", "IS_STOREDASSUBDIRECTORIES")
          select NEW, NEW, "CD_ID", "LOCATION" || '/p=' || n, "INPUT_FORMAT", "OUTPUT_FORMAT", false, 0, false EACH
        insert into "PARTITIONS" ("PART_ID", "SD_ID", "TBL_ID", "PART_NAME", "CREATE_TIME", "LAST_ACCESS_TIME")
          select NEW, NEW, "TBL_ID", 'p=' || n, 1, 0 EACH
        insert into "PARTITION_KEY_VALS" select NEW, n, 0 EACH
        analyze
        """
            .replace("NEW", nextId + " + n")
            .replace("EACH", each));
    nextId += partitions;
    try (PreparedStatement rename =
        connection.prepareStatement(
            "update \"TBLS\" set \"TBL_NAME\" = ? where \"TBL_NAME\" = 'peer_new'")) {
      rename.setString(1, name);
      rename.executeUpdate();
    }
    table.setTableName(name);
    return table;
  }

  /** Creates a table on each of the directories that {@link #writePartitions} made, as quickly. */
  void createUnpartitioned(Object root, int tables) throws Exception {
    create("peer_model", root, tables);
    execute(
        """
        insert into "TBLS" ("TBL_ID", "SD_ID", "DB_ID", "TBL_NAME", "TBL_TYPE", "CREATE_TIME", "LAST_ACCESS_TIME", "RETENTION")
          select "PART_ID", p."SD_ID", "DB_ID", 't' || "PART_ID", "TBL_TYPE", 1, 0, 0
          from "PARTITIONS" p join "TBLS" using ("TBL_ID");
        delete from "PARTITION_KEY_VALS";
        delete from "PARTITIONS";
        analyze
        """);
  }

  /** After this, the next read of any small table has it checked. */
  static void letChecksLapse() throws InterruptedException {
    Thread.sleep(Settings.byDefault().checkInterval().toMillis() + 100);
  }

  void execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    }
  }

  /** Has the listener look at a whole table now. */
  void announce(String table) throws TException {
    metastore.client().fire(table, List.of(), Client.insertEvent(metastore.version()));
  }

  /** Ends the listener's looks at a table, so that they take no time from a peer. */
  void retire(String table) throws TException {
    metastore.client().alter(table, it -> it.setTableName("peer_was_" + table));
  }

  void awaitRows(String table, long partitions) throws Exception {
    poll(
        """
        select "PARAM_VALUE" as probe from "TBLS" join "TABLE_PARAMS" using ("TBL_ID")
        where "TBL_NAME" = ? and "PARAM_KEY" = 'numRows' and "PARAM_VALUE" = ?
        """,
        table,
        "" + partitions * ROWS_PER_FILE);
  }

  void awaitPartitionRows(String table, int partition) throws Exception {
    poll(
        """
        select "PARAM_VALUE" as probe from "TBLS" join "PARTITIONS" using ("TBL_ID")
        join "PARTITION_PARAMS" using ("PART_ID")
        where "TBL_NAME" = ? and "PART_NAME" = ? and "PARAM_KEY" = 'numRows'
        """,
        table,
        "p=" + partition);
  }

  /** Asks the database, so as not to load the metastore, and less often as the wait grows. */
  private void poll(String sql, String first, String second) throws Exception {
    long start = System.nanoTime();
    try (PreparedStatement query = connection.prepareStatement(sql)) {
      query.setString(1, first);
      query.setString(2, second);
      for (long waited = 0; waited < 1_200_000; waited = (System.nanoTime() - start) / 1_000_000) {
        try (ResultSet row = query.executeQuery()) {
          if (row.next()) {
            return;
          }
        }
        Thread.sleep(1 + waited / 50);
      }
    }
    throw new IllegalStateException(first + " never got its figures: " + metastore.problems());
  }

  Load load() throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery(
                "select sum(calls) as probe, sum(total_exec_time) from pg_stat_statements"
                    + " where query not like '%probe%'")) {
      row.next();
      return new Load(row.getLong(1), row.getDouble(2));
    }
  }

  FreshStatsMXBean listener() {
    return metastore.jmx().freshStats();
  }

  void awaitIdle() {
    eventually().until(() -> listener().getQueuedTables() == 0);
  }

  @Override
  public void close() throws SQLException {
    metastore.close();
    connection.close();
    database.close();
  }
}
