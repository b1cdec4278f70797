package io.freshstats.columns.store;

import static java.util.Collections.emptyList;

import io.freshstats.jdbc.SqlTransaction;
import java.sql.SQLException;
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
   * @throws StoreException if a later release has created it, in a format that we do not know
   */
  static boolean exists(StoreDatabase database) {
    int version = database.inTransaction(Schema::version);
    if (version > VERSION) {
      throw database.address.failure(
          "it has format " + version + ", and this release knows " + VERSION + "; upgrade the jar");
    }
    return version == VERSION;
  }

  /**
   * Creates the tables that are missing, so it is safe after or beside another run. The version is
   * written last, and marks the schema as complete.
   */
  static void create(StoreDatabase database) {
    for (String table : TABLES) {
      database.inTransaction(transaction -> createTable(transaction, table));
    }
    database.run(
        transaction -> {
          if (version(transaction) <= 0) {
            transaction.execute("insert into freshstats_format values (" + VERSION + ")");
          }
        });
  }

  private static boolean createTable(SqlTransaction transaction, String table) throws SQLException {
    String product = transaction.databaseProduct();
    String bytes =
        product.equals("PostgreSQL")
            ? "bytea"
            : product.equals("Apache Derby") ? "varchar(32000) for bit data" : "blob";
    return executeUnless(
        transaction, "create table " + table.replace("BYTES", bytes), "X0Y32|42P07|42710|42S01");
  }

  private static int version(SqlTransaction transaction) throws SQLException {
    String sql = "select max(version) from freshstats_format";
    return executeUnless(transaction, sql, "42X05|42Y07|42P01|42S02")
        ? transaction.list(sql, emptyList(), row -> row.getInt(1)).get(0)
        : 0;
  }

  /** Executes a statement. If it fails with an expected SQL state, rolls back and returns false. */
  private static boolean executeUnless(
      SqlTransaction transaction, String sql, String expectedStates) throws SQLException {
    try {
      transaction.execute(sql);
      return true;
    } catch (SQLException failure) {
      if (!String.valueOf(failure.getSQLState()).matches(expectedStates)) {
        throw failure;
      }
      transaction.rollBack();
      return false;
    }
  }
}
