package io.freshstats.catalog;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * The one value through which the metastores on a database agree on who sweeps. It is a parameter
 * of the database {@code default}, which cannot be dropped, so that we need no table of our own.
 */
public class SweepRecord {
  public static final String KEY = "freshstats.sweep";

  private final MetastoreDb database;

  public SweepRecord(MetastoreDb database) {
    this.database = database;
  }

  /** The value, or empty text if there is none. */
  public String read() throws SQLException {
    return database.inTransaction(session -> read(session, homeId(session), ""));
  }

  /**
   * Replaces the value. Empty text removes it.
   *
   * @throws ConflictException if it is not the expected one, or someone else is writing it
   */
  public void replace(String expected, String value) throws SQLException {
    database.run(
        session -> session.dialect().write(session, unused -> replace(session, expected, value)));
  }

  private static void replace(SqlTransaction session, String expected, String value)
      throws SQLException {
    Dialect dialect = session.dialect();
    long id = homeId(session);
    if (expected.isEmpty() && !value.isEmpty()) {
      // The primary key refuses it if another metastore was first.
      dialect.insert(session, new NewParameters("DATABASE_PARAMS", "DB_ID").add(id, KEY, value));
      lockHome(session, id);
      return;
    }
    lockHome(session, id);
    if (!read(session, id, dialect.updateLock()).equals(expected)) {
      throw new ConflictException("another metastore has taken the sweep");
    }
    String row = " where DB_ID = ? and PARAM_KEY = ?";
    if (value.isEmpty()) {
      session.update("delete from DATABASE_PARAMS" + row, singletonList(Arrays.asList(id, KEY)));
    } else {
      session.update(
          "update DATABASE_PARAMS set PARAM_VALUE = ?" + row,
          singletonList(Arrays.asList(value, id, KEY)));
    }
  }

  private static void lockHome(SqlTransaction session, long id) throws SQLException {
    List<Long> found = new ArrayList<>();
    session.query(
        "select DB_ID from DBS where DB_ID = ? " + session.dialect().shareLock(),
        singletonList(id),
        row -> found.add(row.getLong(1)));
    if (found.isEmpty()) {
      throw new ConflictException("the database default does not exist yet");
    }
  }

  private static long homeId(SqlTransaction session) throws SQLException {
    long[] id = {0};
    session.query(
        "select min(DB_ID) from DBS where NAME = 'default'",
        emptyList(),
        row -> id[0] = row.getLong(1));
    return id[0];
  }

  private static String read(SqlTransaction session, long id, String lock) throws SQLException {
    List<String> values = new ArrayList<>();
    session.query(
        "select PARAM_VALUE from DATABASE_PARAMS where DB_ID = ? and PARAM_KEY = ? " + lock,
        Arrays.asList(id, KEY),
        row -> values.add(Objects.toString(row.getString(1), "")));
    return values.isEmpty() ? "" : values.get(0);
  }
}
