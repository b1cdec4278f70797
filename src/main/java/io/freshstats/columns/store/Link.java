package io.freshstats.columns.store;

import io.freshstats.support.Failures;
import io.freshstats.support.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Transactions on the store's database. They must be safe to repeat, and are when it helps. */
final class Link implements AutoCloseable {
  interface Work<T> {
    T run(Connection connection) throws SQLException;
  }

  private static final Logger LOG = LoggerFactory.getLogger(Link.class);
  private static final int MAX_ATTEMPTS = 8;
  private static final long LONGEST_WAIT_FOR_DERBY_MILLIS = Duration.ofMinutes(30).toMillis();

  final StoreAddress address;
  private final boolean writing;
  private final Optional<EmbeddedDerby> embedded;
  private @Nullable Connection connection;

  /** Only a link for writing creates an embedded database, or waits for another process's. */
  Link(StoreAddress address, boolean writing) {
    this.address = address;
    this.writing = writing;
    this.embedded = address.embeddedDirectory().map(EmbeddedDerby::in);
    embedded.ifPresent(EmbeddedDerby::acquire);
  }

  <T> T inTransaction(Work<T> work) {
    // Derby takes 20 s to notice a deadlock, so this JVM's transactions take turns there.
    synchronized (embedded.map(derby -> derby.turn).orElse(this)) {
      return persistently(work);
    }
  }

  private <T> T persistently(Work<T> work) {
    for (int attempt = 1; ; attempt++) {
      Connection open = connection == null ? connect() : connection;
      try {
        T result = work.run(open);
        open.commit();
        return result;
      } catch (SQLException failure) {
        // A server may also have dropped a connection that was idle during a long scan.
        boolean lost = !rollBack(open);
        if (attempt == MAX_ATTEMPTS || !(lost || isConflict(failure))) {
          throw address.failure(Failures.describe(failure));
        }
        pause(ThreadLocalRandom.current().nextLong(20L << attempt));
      }
    }
  }

  private Connection connect() {
    long start = Threads.now();
    for (int attempt = 0; ; attempt++) {
      try {
        Connection opened =
            writing && embedded.isPresent() ? address.connect("create") : address.connect();
        connection = opened;
        opened.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        opened.setAutoCommit(false);
        return opened;
      } catch (SQLException failure) {
        if (!EmbeddedDerby.isInUse(failure)) {
          throw address.failure(Failures.describe(failure));
        }
        if (!writing || Threads.now() - start > LONGEST_WAIT_FOR_DERBY_MILLIS) {
          throw address.failure("another process has it open; PostgreSQL or MySQL can be shared");
        }
        if (attempt == 0) {
          LOG.warn("Waiting for another process to close the store at {}", address);
        }
        pause(500);
      }
    }
  }

  /** Whether the connection is still of use. */
  private boolean rollBack(Connection open) {
    try {
      open.rollback();
      return true;
    } catch (SQLException lost) {
      disconnect();
      return false;
    }
  }

  /** A duplicate key or a deadlock: another run is storing the same entries. */
  private static boolean isConflict(SQLException failure) {
    for (Throwable each : failure) {
      if (each instanceof SQLException
          && String.valueOf(((SQLException) each).getSQLState()).matches("(23|40).*")) {
        return true;
      }
    }
    return false;
  }

  private void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw address.failure("the wait for it was interrupted");
    }
  }

  private void disconnect() {
    try (Connection open = connection) {
      connection = null;
      if (open != null) {
        open.rollback();
      }
    } catch (SQLException alreadyLost) {
      // Nothing is left to release.
    }
  }

  @Override
  public void close() {
    disconnect();
    embedded.ifPresent(derby -> derby.release(address));
  }
}
