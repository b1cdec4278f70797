package io.freshstats.jdbc;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The dialect of MySQL and MariaDB. The connections are borrowed from the metastore, so any session
 * setting that we change must be restored.
 */
final class MySqlDialect implements Dialect {
  private static final Pattern VERSION = Pattern.compile("(\\d{1,3})\\.(\\d{1,3})");

  private final boolean mariaDb;

  private MySqlDialect(boolean mariaDb) {
    this.mariaDb = mariaDb;
  }

  /**
   * Picks the dialect by the server's version text. The driver's product name is no guide, because
   * either driver connects to either database and reports its own name.
   */
  static Dialect of(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SELECT VERSION()")) {
      return forVersion(row.next() ? row.getString(1) : "");
    }
  }

  static Dialect forVersion(String version) {
    boolean mariaDb = version.contains("MariaDB");
    Matcher number = VERSION.matcher(version);
    int release =
        number.lookingAt()
            ? Integer.parseInt(number.group(1)) * 1000 + Integer.parseInt(number.group(2))
            : 0;
    if (release < (mariaDb ? 10_006 : 8_000) || version.contains("TiDB")) {
      throw Dialect.unsupported((mariaDb ? "" : "MySQL ") + version);
    }
    return new MySqlDialect(mariaDb);
  }

  @Override
  public String adapt(String sql) {
    String quoted = sql.replace('"', '`');
    return mariaDb && !sql.startsWith("select")
        ? "SET STATEMENT innodb_lock_wait_timeout = 0 FOR " + quoted
        : quoted;
  }

  /**
   * Converts the column to one character set. Some sites change the collation of single columns,
   * and a UNION refuses certain mixtures.
   */
  @Override
  public String inUnion(String column) {
    return "convert(" + column + " using utf8mb4)";
  }

  /**
   * On MySQL, lowers the session's lock timeout to its minimum of one second during the write.
   * MariaDB needs no such step, because {@link #adapt} gives each change a timeout of 0.
   */
  @Override
  public void write(SqlTransaction transaction, SqlTransaction.Action write) throws SQLException {
    if (mariaDb) {
      write.run(transaction);
      return;
    }
    long seconds =
        transaction
            .list("select @@innodb_lock_wait_timeout", emptyList(), row -> row.getLong(1))
            .get(0);
    try {
      transaction.execute("set innodb_lock_wait_timeout = 1");
      write.run(transaction);
    } finally {
      transaction.execute("set innodb_lock_wait_timeout = " + seconds);
    }
  }

  /**
   * On MySQL, inserts each trial row alone and rolls it back. Only an insert can detect another
   * session's lock on a gap in an index; a locking read cannot.
   *
   * <p>The trial's foreign key is not checked, because the check would lock the owner's row and
   * hold that lock while the insert waits.
   */
  @Override
  public void tryInserts(SqlTransaction transaction, Supplier<List<Insert>> trials)
      throws SQLException {
    if (mariaDb) {
      return;
    }
    for (Insert trial : trials.get()) {
      transaction.update(
          "insert /*+ set_var(foreign_key_checks = 0) */ " + trial.into(),
          singletonList(trial.values()));
      transaction.execute("rollback");
    }
  }

  @Override
  public void insert(SqlTransaction transaction, ParameterRows added) throws SQLException {
    transaction.update("insert " + added.into(added.rows().size()), added.asOneRow());
  }

  @Override
  public String forShare(String select) {
    return mariaDb ? select + " lock in share mode nowait" : Dialect.super.forShare(select);
  }

  @Override
  public boolean insertsFirst() {
    return true;
  }

  @Override
  public boolean isConflict(SQLException failure) {
    // Lock wait timeout, NOWAIT, deadlock, duplicate key, owner gone, row changed since the read.
    return Arrays.asList(1205, 3572, 1213, 1062, 1452, 1020).contains(failure.getErrorCode());
  }

  @Override
  public boolean isMissingTable(SQLException failure) {
    return failure.getErrorCode() == 1146;
  }
}
