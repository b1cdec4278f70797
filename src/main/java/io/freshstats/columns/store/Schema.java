package io.freshstats.columns.store;

import static java.util.Collections.emptyList;
import static java.util.Collections.emptySet;

import com.google.common.collect.ImmutableMap;
import io.freshstats.jdbc.SqlTransaction;
import java.sql.SQLException;
import java.util.Set;
import java.util.TreeSet;

/** The store's tables. docs/column-statistics.md describes the format. */
final class Schema {
  static final int VERSION = 2;

  /** Lists each format whose tables the store has. A migrated store has those of format 1 too. */
  static final String FORMATS = "freshstats_format";

  /** The columns of each table. The types in capitals differ between databases. */
  static final ImmutableMap<String, String> TABLES =
      ImmutableMap.of(
          "freshstats_names",
          "table_id bigint not null primary key, name_id bigint not null,"
              + " table_name varchar(2000) not null, missing_since bigint not null,"
              + " unique (name_id, table_id)",
          "freshstats_headers",
          "entry_id bigint not null primary key, table_id bigint not null,"
              + " location_id bigint not null, header LONG_BYTES not null,"
              + " unique (table_id, entry_id), unique (location_id, entry_id)",
          "freshstats_sketches",
          "entry_id bigint not null, column_id bigint not null, counts SHORT_BYTES not null,"
              + " distinct_values SHORT_BYTES not null, quantiles SHORT_BYTES not null,"
              + " primary key (entry_id, column_id)",
          "freshstats_manifests",
          "table_id bigint not null, chunk_no integer not null, chunk SHORT_BYTES not null,"
              + " primary key (table_id, chunk_no)",
          FORMATS,
          "version integer not null primary key");

  /** The most bytes that a value of the type SHORT_BYTES can have. */
  static final int SHORT_BYTES = 32_000;

  private Schema() {}

  /** Returns the formats whose tables the store has; none if no store has been made yet. */
  static Set<Integer> formats(StoreDatabase database) {
    return database.address.isAbsent() ? emptySet() : database.inTransaction(Schema::formats);
  }

  /**
   * Does what {@link #formats} does, for a store that is going to be used.
   *
   * @throws StoreException if a later release has given the store a format that we do not know
   */
  static Set<Integer> knownFormats(StoreDatabase database) {
    Set<Integer> formats = formats(database);
    for (int format : formats) {
      if (format > VERSION) {
        throw database.address.failure(
            "it has format "
                + format
                + ", and this release knows "
                + VERSION
                + "; upgrade the jar");
      }
    }
    return formats;
  }

  /**
   * Creates the tables that are missing, so it is safe after a killed run and beside another one.
   * The version is written last, and marks the schema as complete.
   */
  static void create(StoreDatabase database) {
    TABLES.forEach(
        (name, columns) ->
            database.inTransaction(transaction -> createTable(transaction, name, columns)));
    database.run(
        transaction -> {
          if (!formats(transaction).contains(VERSION)) {
            transaction.execute("insert into " + FORMATS + " values (" + VERSION + ")");
          }
        });
  }

  private static boolean createTable(SqlTransaction transaction, String name, String columns)
      throws SQLException {
    String product = transaction.databaseProduct();
    String shortBytes = "blob";
    String longBytes = "mediumblob";
    if (product.equals("PostgreSQL")) {
      shortBytes = "bytea";
      longBytes = "bytea";
    } else if (product.equals("Apache Derby")) {
      shortBytes = "varchar(" + SHORT_BYTES + ") for bit data";
      longBytes = "blob";
    }
    String typed = columns.replace("SHORT_BYTES", shortBytes).replace("LONG_BYTES", longBytes);
    return executeUnless(
        transaction, "create table " + name + " (" + typed + ")", "X0Y32|42P07|42710|42S01");
  }

  private static Set<Integer> formats(SqlTransaction transaction) throws SQLException {
    String sql = "select version from " + FORMATS;
    return executeUnless(transaction, sql, "42X05|42Y07|42P01|42S02")
        ? new TreeSet<>(transaction.list(sql, emptyList(), row -> row.getInt(1)))
        : emptySet();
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
