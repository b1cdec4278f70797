package io.freshstats.catalog;

import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** The metastore's database: its dialect, the shape of its schema, and transactions on it. */
public final class MetastoreDb {
  /** What is done in one transaction. */
  interface Work<T> {
    T run(SqlTransaction session) throws SQLException;
  }

  /** Work without a result. */
  interface Action {
    void run(SqlTransaction session) throws SQLException;
  }

  private final Connections connections;
  private final Dialect dialect;
  private final Map<String, Set<String>> columns = new ConcurrentHashMap<>();

  /**
   * Connects, to learn what database this is.
   *
   * @throws UnsupportedMetastoreException if we have no safe write for it
   */
  public MetastoreDb(Connections connections) throws SQLException {
    this.connections = connections;
    this.dialect = connections.inTransaction(Dialect::of);
  }

  <T> T inTransaction(Work<T> work) throws SQLException {
    try {
      return connections.inTransaction(
          pooled ->
              dialect.around(
                  pooled, connection -> work.run(new SqlTransaction(connection, dialect))));
    } catch (SQLException failure) {
      if (anyInChain(failure, dialect::isConflict)) {
        throw new ConflictException(String.valueOf(failure.getMessage()));
      }
      throw failure;
    }
  }

  void run(Action action) throws SQLException {
    inTransaction(
        session -> {
          action.run(session);
          return true;
        });
  }

  /** The clause that cuts a result short. */
  String firstRows(int rows) {
    return dialect.firstRows(rows);
  }

  /** Whether the tables exist. A schema that Hive creates by itself gets each on its first use. */
  public boolean has(String... tables) throws SQLException {
    for (String table : tables) {
      if (columnsOf(table).isEmpty()) {
        return false;
      }
    }
    return true;
  }

  /** Whether the schema has catalogs, as it does from Hive 3 on. */
  boolean hasCatalogs() throws SQLException {
    return columnsOf("DBS").contains("CTLG_NAME");
  }

  private Set<String> columnsOf(String table) throws SQLException {
    Set<String> found = columns.get(table);
    if (found != null) {
      return found;
    }
    try {
      found = inTransaction(session -> session.columnsOf(table));
    } catch (SQLException failure) {
      if (anyInChain(failure, dialect::isMissingTable)) {
        return Collections.emptySet();
      }
      throw failure;
    }
    columns.put(table, found);
    return found;
  }

  /** A failed batch hides the real failure behind its own. */
  private static boolean anyInChain(SQLException failure, Predicate<SQLException> test) {
    for (Throwable each : failure) {
      if (each instanceof SQLException && test.test((SQLException) each)) {
        return true;
      }
    }
    return false;
  }
}
