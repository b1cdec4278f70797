package io.freshstats.columns.store;

import com.google.common.primitives.Ints;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import dev.failsafe.RetryPolicyBuilder;
import dev.failsafe.function.CheckedSupplier;
import io.freshstats.jdbc.DirectConnection;
import io.freshstats.jdbc.SqlTransaction;
import io.freshstats.support.Failures;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The connection to the sketch store. A transaction is retried after a transient failure, so each
 * must be safe to repeat.
 */
final class StoreDatabase implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StoreDatabase.class);
  private static final int MAX_ATTEMPTS = 8;
  private static final Duration PAUSE_FOR_DERBY = Duration.ofMillis(500);

  final StoreAddress address;
  private final boolean writing;
  private final Duration patience;
  private final Optional<EmbeddedDerby> embedded;
  private @Nullable DirectConnection connection;

  /**
   * Prepares a connection, which is opened on first use.
   *
   * @param writing whether to create an embedded database that is missing
   * @param patience how long to wait for another process to close an embedded database
   */
  StoreDatabase(StoreAddress address, boolean writing, Duration patience) {
    this.patience = patience;
    this.address = address;
    this.writing = writing;
    this.embedded = address.embeddedDirectory().map(EmbeddedDerby::in);
    embedded.ifPresent(EmbeddedDerby::acquire);
  }

  <T> T inTransaction(SqlTransaction.Work<T> work) {
    RetryPolicyBuilder<T> retries =
        RetryPolicy.<T>builder()
            .handleIf(this::isTransient)
            .withMaxAttempts(MAX_ATTEMPTS)
            .withDelayFn(
                tried ->
                    Duration.ofMillis(
                        ThreadLocalRandom.current().nextLong(20L << tried.getAttemptCount())));
    // Derby takes 20 s to notice a deadlock, so this JVM runs one transaction at a time.
    synchronized (embedded.map(derby -> derby.turn).orElse(this)) {
      return retrying(
          retries, () -> connected().inTransaction(open -> work.run(new SqlTransaction(open))));
    }
  }

  void run(SqlTransaction.Action action) {
    inTransaction(
        transaction -> {
          action.run(transaction);
          return true;
        });
  }

  /**
   * True for a duplicate key or a deadlock, which mean that another run is storing the same
   * entries. Also true for a lost connection, since a server may drop one that idles during a long
   * scan.
   */
  private boolean isTransient(Throwable failure) {
    boolean lost = connection != null && connection.isClosed();
    return Failures.anyInChain(
        failure, each -> lost || String.valueOf(each.getSQLState()).matches("(23|40).*"));
  }

  private DirectConnection connected() {
    if (connection == null || connection.isClosed()) {
      RetryPolicyBuilder<DirectConnection> whileInUse =
          RetryPolicy.<DirectConnection>builder()
              .handleIf(failure -> EmbeddedDerby.isInUse(failure))
              .withMaxRetries(Ints.saturatedCast(patience.toMillis() / PAUSE_FOR_DERBY.toMillis()))
              .withDelay(PAUSE_FOR_DERBY)
              .onRetryScheduled(
                  retry -> {
                    if (retry.getAttemptCount() == 1) {
                      LOG.warn("Waiting for another process to close the store at {}", address);
                    }
                  });
      boolean create = writing && embedded.isPresent();
      connection =
          retrying(
              whileInUse,
              () -> new DirectConnection(create ? address.connect("create") : address.connect()));
    }
    return connection;
  }

  private <T> T retrying(RetryPolicyBuilder<T> policy, CheckedSupplier<T> attempt) {
    try {
      return Failsafe.with(policy.build()).get(attempt);
    } catch (FailsafeException wrapper) {
      Throwable failure = Failures.unwrap(wrapper);
      if (failure instanceof InterruptedException) {
        throw address.failure("the wait for it was interrupted");
      }
      throw address.failure(
          EmbeddedDerby.isInUse(failure)
              ? "another process has it open; PostgreSQL or MySQL can be shared"
              : Failures.describe(failure));
    }
  }

  @Override
  public void close() {
    if (connection != null) {
      connection.close();
    }
    embedded.ifPresent(derby -> derby.release(address));
  }
}
