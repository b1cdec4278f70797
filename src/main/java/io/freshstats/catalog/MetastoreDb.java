package io.freshstats.catalog;

import com.google.common.cache.CacheBuilder;
import io.freshstats.jdbc.Connections;
import io.freshstats.jdbc.Dialect;
import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.support.Failures;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * The metastore's database: its dialect, the shape of its schema, and transactions on it.
 *
 * <p>Statements are written with keywords in lower case and Hive's identifiers in upper case. Those
 * are quoted here, as PostgreSQL needs them to be.
 */
public final class MetastoreDb {
  private static final Pattern IDENTIFIER = Pattern.compile("(?<![\\w'])[A-Z][A-Z_]+(?![\\w'])");

  /**
   * The size of the cache of adapted statements, which is enough for all of our fixed ones. It
   * needs a limit because an insert on MySQL has a different text for each number of rows.
   */
  private static final int MAX_ADAPTED = 200;

  private final Connections connections;
  private final Dialect dialect;
  private final Map<String, Set<String>> columns = new ConcurrentHashMap<>();
  private final Map<String, String> adapted =
      CacheBuilder.newBuilder().maximumSize(MAX_ADAPTED).<String, String>build().asMap();

  /**
   * Connects, to learn what database this is.
   *
   * @throws UnsupportedMetastoreException if that database cannot lock without waiting
   */
  public MetastoreDb(Connections connections) throws SQLException {
    this.connections = connections;
    this.dialect = connections.inTransaction(Dialect::of);
  }

  /** Runs work in a new transaction. A clash with another one throws {@link ConflictException}. */
  <T> T inTransaction(SqlTransaction.Work<T> work) throws SQLException {
    try {
      return connections.inTransaction(
          pooled -> dialect.around(pooled, connection -> work.run(transactionOn(connection))));
    } catch (SQLException failure) {
      if (Failures.anyInChain(failure, dialect::isConflict)) {
        throw new ConflictException(String.valueOf(failure.getMessage()));
      }
      throw failure;
    }
  }

  void run(SqlTransaction.Action action) throws SQLException {
    inTransaction(
        transaction -> {
          action.run(transaction);
          return true;
        });
  }

  /** Runs a transaction that takes locks. */
  void write(SqlTransaction.Action write) throws SQLException {
    run(transaction -> dialect.write(transaction, write));
  }

  /** Wraps a connection whose transaction is already open, such as that of a client's call. */
  SqlTransaction transactionOn(Connection connection) {
    return new SqlTransaction(connection, this::adapt);
  }

  Dialect dialect() {
    return dialect;
  }

  private String adapt(String sql) {
    return adapted.computeIfAbsent(
        sql, plain -> dialect.adapt(IDENTIFIER.matcher(plain).replaceAll("\"$0\"")));
  }

  /**
   * Whether all of these database tables exist. In an auto-created schema, a table appears only on
   * first use.
   */
  public boolean has(String... tables) throws SQLException {
    for (String table : tables) {
      if (columnsOf(table).isEmpty()) {
        return false;
      }
    }
    return true;
  }

  void createTableOf(String modelClass) throws SQLException {
    connections.createTableOf(modelClass);
  }

  /** Whether the schema has catalogs, as it does from Hive 3 on. */
  boolean hasCatalogs() throws SQLException {
    return columnsOf("DBS").contains("CTLG_NAME");
  }

  /** The column names of a database table; none if it is missing. Only a found table is cached. */
  Set<String> columnsOf(String table) throws SQLException {
    Set<String> found = columns.get(table);
    if (found != null) {
      return found;
    }
    try {
      found = inTransaction(transaction -> transaction.columnsOf(table));
    } catch (SQLException failure) {
      if (Failures.anyInChain(failure, dialect::isMissingTable)) {
        return Collections.emptySet();
      }
      throw failure;
    }
    columns.put(table, found);
    return found;
  }
}
