package io.freshstats.schedule;

import io.freshstats.refresh.RefreshResult;
import io.freshstats.stats.Measurement;
import io.freshstats.stats.StatsParameters;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * The clients whose calls wait for one table's work. Not thread-safe.
 *
 * <p>Each request gets a sequence number, and the work that follows from it inherits that number. A
 * client waits only for the numbers up to its arrival, so a stream of later events cannot hold it.
 */
final class WaitingClients {
  /** What a client learns when its wait ends. */
  static final class Answer {
    /** The table's statistics, if a task has read or written them during the wait. */
    Optional<StatsParameters> statistics = Optional.empty();

    /** Whether all the work that the client waited for has ended. */
    boolean isFinished;

    /** Whether a change that was known at the client's arrival, or found for it, is unmeasured. */
    boolean hasUnmeasuredChange;
  }

  /** One waiting call. */
  static final class Client {
    /** Completes when the wait ends. */
    final CompletableFuture<Answer> released = new CompletableFuture<>();

    private final Answer answer = new Answer();
    private long sequence;
  }

  private final TableRequests requests;

  /** In the order of their arrival. */
  private final Deque<Client> clients = new ArrayDeque<>(0);

  private long lastSequence;

  /** Results that have read no statistics have the version 0. */
  private long statisticsVersion = 1;

  private long latestSize;

  /** A hash of the latest statistics, because those of a wide table that was analyzed are large. */
  private OptionalInt statisticsHash = OptionalInt.empty();

  WaitingClients(TableRequests requests) {
    this.requests = requests;
  }

  long nextSequence() {
    return ++lastSequence;
  }

  /** Adds a client that waits for all work so far. */
  Client add() {
    Client client = new Client();
    client.sequence = lastSequence;
    clients.add(client);
    return client;
  }

  /** Whether some client waits for this request. */
  boolean waitFor(Request request) {
    return request.isAwaited
        && !clients.isEmpty()
        && request.sequence <= clients.getLast().sequence;
  }

  /**
   * Passes a task's statistics on to the clients. Returns false if later ones are already known.
   */
  boolean noteStatistics(RefreshResult result) {
    if (result.statisticsVersion < statisticsVersion) {
      return false;
    }
    statisticsVersion = result.statisticsVersion;
    statisticsHash =
        result
            .statistics
            .map(stored -> OptionalInt.of(stored.hashCode()))
            .orElse(OptionalInt.empty());
    latestSize =
        result.statistics.flatMap(StatsParameters::recorded).map(Measurement::size).orElse(0L);
    clients.forEach(client -> client.answer.statistics = result.statistics);
    return true;
  }

  /** Whether a client's copy has other statistics than a task last read or wrote. */
  boolean differsFromLatest(StatsParameters copy) {
    return statisticsHash.isPresent() && statisticsHash.getAsInt() != copy.hashCode();
  }

  /** Whether a task has last seen the table larger than a client's copy has it. */
  boolean hasGrownSince(StatsParameters copy) {
    return latestSize > copy.recorded().map(Measurement::size).orElse(0L);
  }

  /** Releases the clients for which no work is left. */
  void releaseThoseDone() {
    releaseIf(client -> !requests.awaitedUpTo(client.sequence).findAny().isPresent());
  }

  /** Releases one client, whose time is up. */
  void release(Client client) {
    releaseIf(client::equals);
  }

  void releaseAll() {
    releaseIf(client -> true);
  }

  /** Ends the wait of the chosen clients, and tells each how far its work has come. */
  private void releaseIf(Predicate<Client> chosen) {
    for (Client client : new ArrayList<>(clients)) {
      if (chosen.test(client) && clients.remove(client)) {
        client.answer.isFinished = !requests.awaitedUpTo(client.sequence).findAny().isPresent();
        client.answer.hasUnmeasuredChange = requests.hasUnmeasuredChange(client.sequence);
        client.released.complete(client.answer);
      }
    }
  }
}
