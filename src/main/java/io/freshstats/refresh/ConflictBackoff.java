package io.freshstats.refresh;

import io.freshstats.support.Clock;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** The pauses between attempts at a conditional write. They hold no thread. */
final class ConflictBackoff {
  static final int MAX_ATTEMPTS = 6;
  private static final int FIRST_PAUSE_MILLIS = 4;

  private final Clock clock;
  private final Random random;

  ConflictBackoff(Clock clock, Random random) {
    this.clock = clock;
    this.random = random;
  }

  /**
   * Doubles with each attempt, and varies so that we do not fall into step with a client's loop.
   */
  CompletableFuture<Long> pause(int attempt) {
    int least = FIRST_PAUSE_MILLIS << attempt;
    long millis = (long) least + random.nextInt(least);
    CompletableFuture<Long> over = new CompletableFuture<>();
    clock.schedule(millis, () -> over.complete(millis));
    return over;
  }
}
