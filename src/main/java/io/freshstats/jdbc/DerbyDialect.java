package io.freshstats.jdbc;

import com.google.common.collect.Lists;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The dialect of embedded Derby. Derby's SQL has no NOWAIT. But the engine runs in our JVM, so
 * reflection can tell it to fail a transaction that would have to wait for a lock.
 *
 * <p>Readers take locks in Derby too, so that mode is set for all of our transactions.
 */
final class DerbyDialect implements Dialect {
  private final Class<?> embeddedConnection;
  private final Method languageConnection;
  private final Method transaction;
  private final Method setNoLockWait;

  private DerbyDialect(ClassLoader derby) throws ReflectiveOperationException {
    embeddedConnection = derby.loadClass("org.apache.derby.impl.jdbc.EmbedConnection");
    languageConnection = embeddedConnection.getDeclaredMethod("getLanguageConnection");
    languageConnection.setAccessible(true);
    transaction = languageConnection.getReturnType().getMethod("getTransactionExecute");
    setNoLockWait = transaction.getReturnType().getMethod("setNoLockWait", boolean.class);
  }

  static Dialect of(Connection connection) throws SQLException {
    if (!connection.getMetaData().getDriverName().contains("Embedded")) {
      throw Dialect.unsupported("a Derby network server");
    }
    try {
      return new DerbyDialect(connection.unwrap(Connection.class).getClass().getClassLoader());
    } catch (ReflectiveOperationException | RuntimeException e) {
      throw Dialect.unsupported("a release of Derby that we do not know (" + e + ")");
    }
  }

  @Override
  public <T> T around(Connection connection, Connections.Work<T> work) throws SQLException {
    Object engineTransaction =
        call(transaction, call(languageConnection, connection.unwrap(embeddedConnection)));
    call(setNoLockWait, engineTransaction, true);
    try {
      return work.run(connection);
    } finally {
      // The connection goes back to the metastore, whose own transactions must wait as before.
      call(setNoLockWait, engineTransaction, false);
    }
  }

  private static Object call(Method method, Object target, Object... arguments)
      throws SQLException {
    try {
      return method.invoke(target, arguments);
    } catch (ReflectiveOperationException e) {
      throw new SQLException("Could not call Derby's " + method.getName(), e);
    }
  }

  @Override
  public String firstRows(String select, int rows) {
    return select + " fetch first " + rows + " rows only";
  }

  @Override
  public String forShare(String select) {
    return select + " with rs";
  }

  @Override
  public String forUpdate(String select) {
    return select + " with rs";
  }

  /**
   * Locks the rows with an UPDATE that changes nothing, since only an UPDATE takes a lasting
   * exclusive lock in Derby.
   *
   * <p>Unlike the other dialects, this one waits for a locked row, because a refused lock would
   * roll the client's transaction back. Our own transactions never wait, so they release rows soon.
   */
  @Override
  public List<Long> lockDescriptors(SqlTransaction transaction, List<Long> ids)
      throws SQLException {
    transaction.update(
        "update SDS set NUM_BUCKETS = NUM_BUCKETS where SD_ID = ?",
        Lists.transform(ids, Collections::singletonList));
    return ids;
  }

  @Override
  public boolean insertsFirst() {
    return true;
  }

  @Override
  public boolean isConflict(SQLException failure) {
    // Lock timeout, deadlock, duplicate key, owner gone.
    return Arrays.asList("40XL1", "40001", "23505", "23503").contains(failure.getSQLState());
  }

  @Override
  public boolean isMissingTable(SQLException failure) {
    return Arrays.asList("42X05", "42Y07").contains(failure.getSQLState());
  }
}
