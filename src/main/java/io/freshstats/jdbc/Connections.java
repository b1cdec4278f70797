package io.freshstats.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** A source of transactions on one database. */
public interface Connections {
  /** What is done in one transaction. */
  interface Work<T> {
    T run(Connection connection) throws SQLException;
  }

  /** Runs the work at READ COMMITTED, and commits unless it throws. */
  <T> T inTransaction(Work<T> work) throws SQLException;

  /**
   * Makes the metastore create the database table of one of its model classes. This is for a schema
   * that is auto-created, in which each table appears only on first use.
   */
  default void createTableOf(String modelClass) throws SQLException {}
}
