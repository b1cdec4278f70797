package io.freshstats.columns.store;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;

/** The store's tables. docs/column-statistics.md describes the format. */
final class Schema {
  static final int VERSION = 1;

  private static final List<String> TABLES =
      Arrays.asList(
          "freshstats_tables (table_id bigint not null primary key, table_name varchar(2000) not"
              + " null)",
          "freshstats_entries (entry_id bigint not null primary key, table_id bigint not null,"
              + " row_count bigint not null, covered varchar(4000) not null,"
              + " unique (table_id, entry_id))",
          "freshstats_columns (entry_id bigint not null, column_no integer not null,"
              + " summary BYTES not null, quantiles BYTES not null,"
              + " primary key (entry_id, column_no))",
          "freshstats_format (version integer not null primary key)");

  private Schema() {}

  /**
   * Whether the schema is there.
   *
   * @throws StoreException if it is that of a later release
   */
  static boolean exists(Link link) {
    int version = link.inTransaction(Schema::version);
    if (version > VERSION) {
      throw link.address.failure(
          "it has format " + version + ", and this release knows " + VERSION + "; upgrade the jar");
    }
    return version == VERSION;
  }

  /** Goes on where another run stopped or still is. The version comes last, as the sign of done. */
  static void create(Link link) {
    for (String table : TABLES) {
      link.inTransaction(connection -> createTable(connection, table));
    }
    link.inTransaction(
        connection ->
            version(connection) > 0
                || execute(connection, "insert into freshstats_format values (" + VERSION + ")"));
  }

  private static boolean createTable(Connection connection, String table) throws SQLException {
    String product = connection.getMetaData().getDatabaseProductName();
    String bytes =
        product.equals("PostgreSQL")
            ? "bytea"
            : product.equals("Apache Derby") ? "varchar(32000) for bit data" : "blob";
    return executeUnless(
        connection, "create table " + table.replace("BYTES", bytes), "X0Y32|42P07|42710|42S01");
  }

  private static int version(Connection connection) throws SQLException {
    String sql = "select max(version) from freshstats_format";
    if (!executeUnless(connection, sql, "42X05|42Y07|42P01|42S02")) {
      return 0;
    }
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      return row.next() ? row.getInt(1) : 0;
    }
  }

  /** False if the statement fails in one of the expected ways. */
  private static boolean executeUnless(Connection connection, String sql, String expectedStates)
      throws SQLException {
    try {
      return execute(connection, sql);
    } catch (SQLException failure) {
      if (!String.valueOf(failure.getSQLState()).matches(expectedStates)) {
        throw failure;
      }
      connection.rollback();
      return false;
    }
  }

  private static boolean execute(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
      return true;
    }
  }
}
